"""The REST services' addresses: the override, else what the server advertises, else a guess that says so."""

from dataclasses import dataclass
from typing import NamedTuple

from lakewire import uris
from lakewire.discovery.inventory import Inventory, runs_as_configuration
from lakewire.settings.model import Settings


class _Usual(NamedTuple):
    port: int
    tls_port: int
    path: str


_USUAL = {"iceberg": _Usual(9001, 9433, "/iceberg/"), "lance": _Usual(9101, 9533, "/lance")}
_GRAVITINO_TLS_PORT = 8433


@dataclass(frozen=True, repr=False)
class Endpoint:
    uri: str
    origin: str
    warning: str | None = None


def resolve(table_format: str, settings: Settings, inventory: Inventory) -> Endpoint:
    if override := settings.formats[table_format].uri:
        return given(table_format, override, settings.origin(f"{table_format}.uri"))
    advertised = inventory.iceberg_uri if table_format == "iceberg" else None
    objection = _objection(advertised, inventory.uri) if advertised else None
    if advertised and not objection:
        return Endpoint(advertised, "advertised by Gravitino")
    scheme, host, port = uris.origin(inventory.uri)
    usual = _USUAL[table_format]
    service_port = usual.tls_port if (scheme, port) == ("https", _GRAVITINO_TLS_PORT) else usual.port
    uri = f"{scheme}://{uris.bracketed(host)}:{service_port}{usual.path}"
    because = f", because the advertised {advertised} {objection}" if objection else ""
    warning = (
        f"the {table_format.title()} REST URI {uri} is inferred from {inventory.uri}{because}. That service is assumed "
        f'to serve the metalake "{inventory.metalake}". To override it, set {table_format}.uri (--{table_format}-uri, '
        f"or spark.sql.gravitino.{table_format}.restUri)."
    )
    return Endpoint(uri, "inferred from uri", warning)


def given(table_format: str, uri: str, origin: str) -> Endpoint:
    # Lance's client appends "/v1" as it is, and Gravitino answers a double slash with 404.
    return Endpoint(uri.rstrip("/") if table_format == "lance" else uri, origin)


def _objection(advertised: str, server: str) -> str | None:
    if not uris.is_http(advertised) or runs_as_configuration(advertised) or uris.has_password(advertised):
        return "is not a plain http(s) address"
    if uris.is_loopback(advertised) and not uris.is_loopback(server):
        return "is a loopback address of that machine"
    if uris.origin(server)[0] == "https" and uris.origin(advertised)[0] == "http":
        return "would drop TLS"
    return None
