"""A catalog's static storage keys, fetched on demand and never part of the inventory."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lakewire.discovery.gravitino import Gravitino
from lakewire.discovery.inventory import runs_as_configuration
from lakewire.discovery.listing import AT_A_TIME
from lakewire.secret import LiteralSecret, Secret
from lakewire.uris import MASK

# Gravitino's names and the Spark client's. The same answers hold the JDBC password, which is not among these.
_OPTION_OF_PROPERTY = {
    "s3-access-key-id": "s3.access-key-id",
    "s3-secret-access-key": "s3.secret-access-key",
    "oss-access-key-id": "client.access-key-id",
    "oss-secret-access-key": "client.access-key-secret",
    "azure-storage-account-name": "adls.auth.shared-key.account.name",
    "azure-storage-account-key": "adls.auth.shared-key.account.key",
    "lance.storage.access_key_id": "storage.access_key_id",
    "lance.storage.secret_access_key": "storage.secret_access_key",
}
_STATIC_TYPES = ("s3-secret-key", "oss-secret-key", "azure-account-key")

# Catalog options, or why the catalog cannot be used.
StorageKeys = dict[str, Secret] | str


def fetch_storage_keys(server: Gravitino, names: Sequence[str]) -> dict[str, StorageKeys]:
    with ThreadPoolExecutor(AT_A_TIME) as pool:
        return dict(zip(names, pool.map(lambda name: _keys_of(server, name), names), strict=True))


def _keys_of(server: Gravitino, name: str) -> StorageKeys:
    """From 1.3.0 Iceberg's keys have an endpoint of their own. Before that, and for Lance, they are properties."""
    answer = server.in_metalake("objects", "catalog", name, "credentials")
    listed = answer.json.get("credentials")
    static = (
        [item for item in listed if _get(item, "credentialType") in _STATIC_TYPES] if isinstance(listed, list) else []
    )
    found = {key: value for item in static for key, value in _allowed(_get(item, "credentialInfo")).items()}
    if not found and (answer.ok or answer.status == 404):
        answer = server.in_metalake("catalogs", name)
        found = _allowed(_get(answer.json.get("catalog"), "properties"))
    if answer.status in (400, 403, 404, 409, 500):
        return f"Gravitino does not give its storage keys: {answer.summary}"
    if not answer.ok or not answer.json:
        raise server.refusal(answer)
    if any(map(runs_as_configuration, found.values())):
        return "a storage key from the server holds a line break, ${ or env:, which Spark would act on"
    return {key: LiteralSecret("storage_credentials: gravitino", value) for key, value in found.items()}


def _get(item: Any, key: str) -> Any:
    return item.get(key) if isinstance(item, dict) else None


def _allowed(properties: Any) -> dict[str, str]:
    values = {option: _get(properties, key) for key, option in _OPTION_OF_PROPERTY.items()}
    return {
        option: value.strip()
        for option, value in values.items()
        if isinstance(value, str) and value.strip() not in ("", MASK)
    }
