"""What follows from a store's settings, whichever client reads it."""

from collections.abc import Iterator

from lakewire import uris
from lakewire.generator.option import Option
from lakewire.generator.tableformat import Candidate
from lakewire.secret import Value
from lakewire.settings.model import Store

# Stores other than AWS accept any region, and every client insists on one.
_ANY_REGION = "us-east-1"


def facets(store: Store, *, catalog_region: str = "", with_keys: bool = True) -> dict[str, Value]:
    """The store's values, under the settings' own names."""
    path_style = store.path_style
    if path_style is None and store.url and _cannot_have_subdomains(uris.host(store.url)):
        path_style = True
    values: dict[str, Value | None] = {
        "endpoint": store.url,
        "region": store.region or (catalog_region or _ANY_REGION if store.url else None),
        "path_style": None if path_style is None else str(path_style).lower(),
        "ssl": "false" if store.ssl is False or (store.url or "").startswith("http:") else None,
    }
    if with_keys:
        values |= {"access_key": store.access_key, "secret_key": store.secret_key, "session_token": store.session_token}
    return {name: value for name, value in values.items() if value is not None}


def catalog_facets(candidate: Candidate) -> dict[str, Value]:
    if candidate.store is None:
        return {}
    with_keys = candidate.credentials == "auto" and not candidate.vends
    return facets(candidate.store, catalog_region=candidate.catalog.region, with_keys=with_keys)


def spelled(values: dict[str, Value], spelling: dict[str, str], store_name: str | None) -> Iterator[Option]:
    """The values that a client has a key for, under its keys."""
    for name, key in spelling.items():
        if name in values:
            yield Option(key, values[name], f"stores.{store_name}")


def _cannot_have_subdomains(host: str) -> bool:
    return bool(uris.ip_address(host)) or "." not in host or ".svc." in f"{host}." or host.endswith(".cluster.local")
