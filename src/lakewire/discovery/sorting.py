"""Sorting catalogs into Iceberg, Lance and unsupported."""

from lakewire.discovery.inventory import Catalog

_FORMAT_OF_PROVIDER = {"lakehouse-iceberg": "iceberg", "lakehouse-generic": "lance"}


def format_of(catalog: Catalog, *, require_marker: bool) -> str | None:
    table_format = _FORMAT_OF_PROVIDER.get(catalog.provider.lower())
    if table_format == "lance" and require_marker and catalog.marker.lower() != "lance":
        return None
    return table_format


def may_be(table_format: str, catalog: Catalog) -> bool:
    return format_of(catalog, require_marker=False) == table_format


def why_unsupported(catalog: Catalog) -> str:
    if not may_be("lance", catalog):
        return f'its provider is "{catalog.provider}"; only {" and ".join(_FORMAT_OF_PROVIDER)} can be registered'
    found = f'has format="{catalog.marker}", not' if catalog.marker else "lacks the property"
    return f"this generic catalog {found} format=lance; set that in Gravitino, or set lance.require_marker to false"
