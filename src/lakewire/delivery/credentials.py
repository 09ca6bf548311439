"""A table's vended storage keys, for clients that have no Iceberg FileIO to renew them."""

import time
from collections.abc import Sequence

from typing_extensions import Unpack

from lakewire.delivery.shared import Inputs
from lakewire.discovery.icebergrest import IcebergRest, prefix_of, table_properties
from lakewire.discovery.source import discover
from lakewire.errors import ServerError, SettingsError
from lakewire.generator.selection import check_required, select
from lakewire.generator.tableformat import Candidate
from lakewire.generator.target import Target
from lakewire.planning.planner import Planner
from lakewire.settings.keywords import Keywords
from lakewire.settings.model import Settings
from lakewire.spark.identifiers import split_table
from lakewire.text import moment
from lakewire.transport.http import Client, Deadline, Service
from lakewire.transport.identity import sendable
from lakewire.transport.renewal import Lease, Renewing, timestamp

# For temporary keys whose server does not say when they expire. STS issues none for less than 15 minutes.
ASSUMED_SECONDS = 300
_HOW_TO_VEND = "in Gravitino, give the catalog credential-providers=s3-token and a role to assume."


def table_credentials(table: str, **settings: Unpack[Keywords]) -> Renewing[dict[str, str]]:
    """Keys for `CATALOG.NAMESPACE.TABLE` that renew themselves: each `.get()` gives valid `s3.*` properties."""
    return vended_keys(Inputs(settings), table)


def vended_keys(inputs: Inputs, table: str) -> Renewing[dict[str, str]]:
    catalog, namespace, name = split_table(table)
    settings = inputs.settings(inputs.configuration())
    catalog = next((original for original, own in settings.catalogs.items() if own.name == catalog), catalog)
    planner = Planner(settings.model_copy(update={"include": (), "exclude": (), "require": (catalog,)}))
    selection = select(discover(planner.settings, planner.identity), planner.settings, Target())
    check_required(selection, planner.settings)
    candidate = selection.candidates[0]
    if candidate.format.name != "iceberg":
        raise SettingsError(f'"{catalog}" is a {candidate.format.name} catalog; only Iceberg catalogs vend keys.')
    planner.warn(filter(None, [candidate.endpoint.warning]))
    keys = Renewing(lambda: _load(planner, candidate, namespace, name), settings.renewal)
    keys.get()
    return keys


def _load(planner: Planner, candidate: Candidate, namespace: Sequence[str], name: str) -> Lease[dict[str, str]]:
    """From a table load, not the credentials endpoint: for some tables that one answers with the JDBC password."""
    table = ".".join([candidate.catalog.name, *namespace, name])
    service = Service("the Iceberg REST service", candidate.endpoint.uri)
    with Client(planner.settings.tls, Deadline(planner.settings.timeout)) as client:
        rest = IcebergRest(client, service, planner.catalog_identity, _headers(planner.settings, candidate))
        config = rest.config(candidate.rest_name)
        if not config.ok:
            raise config.error(f"{service} answered {config.summary}.", "`lakewire doctor` finds the cause.")
        loaded = rest.load_table(prefix_of(config), namespace, name, vending=True)
    if loaded.status in (400, 406):
        raise loaded.error(f"{service} vends no credentials for {table}: {loaded.summary}.", _HOW_TO_VEND)
    if not loaded.ok:
        raise loaded.error(
            f"{service} cannot load {table}: {loaded.summary}.", "check the name, and the user's grants."
        )
    keys = {key: value for key, value in table_properties(loaded).items() if key.startswith("s3.")}
    if not (keys.get("s3.access-key-id") and keys.get("s3.secret-access-key")):
        scheme = str(loaded.json.get("metadata-location")).partition(":")[0][:20]
        why = (
            "the catalog has no credential provider"
            if scheme.startswith("s3")
            else f"it is stored on {scheme}:, not S3"
        )
        raise ServerError(f"{service} vends no credentials for {table}: {why}.", _HOW_TO_VEND)
    expires_at = timestamp(keys.get("s3.session-token-expires-at-ms"), per_second=1000)
    return Lease(keys, expires_at or (time.time() + ASSUMED_SECONDS if "s3.session-token" in keys else None))


def _headers(settings: Settings, candidate: Candidate) -> dict[str, str]:
    properties = {**settings.iceberg.properties, **candidate.settings.properties}
    return sendable({key.removeprefix("header."): v for key, v in properties.items() if key.startswith("header.")})


def credential_process(lease: Lease[dict[str, str]]) -> dict[str, str | int]:
    """The keys in the form that AWS's `credential_process` setting expects."""
    keys = lease.value
    fields: dict[str, str | int | None] = {
        "Version": 1,
        "AccessKeyId": keys["s3.access-key-id"],
        "SecretAccessKey": keys["s3.secret-access-key"],
        "SessionToken": keys.get("s3.session-token"),
        "Expiration": moment(lease.expires_at) if lease.expires_at else None,
    }
    return {name: value for name, value in fields.items() if value}
