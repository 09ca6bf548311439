"""One catalog in Gravitino's answer, reduced to the allow-list."""

import re
from typing import Any

from lakewire.discovery.inventory import Catalog
from lakewire.uris import MASK

_LOCATION = re.compile(r"([a-z][a-z0-9+.-]{0,15})://(?:[^/@]*@)?([\w.-]*)", re.I | re.ASCII)
_LONGEST_VALUE = 1024


def parse_catalog(item: Any, fallback_name: str) -> Catalog:
    """A malformed catalog becomes one with a fault, so that the rest still count."""
    name = item.get("name") if isinstance(item, dict) else None
    if not isinstance(name, str) or not name:
        return Catalog(fallback_name, fault="the server's entry for it is malformed: it has no name")
    name = name.encode(errors="replace").decode()
    provider, properties = item.get("provider"), item.get("properties")
    properties = {} if properties is None else properties
    if not isinstance(provider, str) or not isinstance(properties, dict):
        part = "properties are" if isinstance(provider, str) else "provider is"
        return Catalog(name, fault=f"the server's entry for it is malformed: its {part} not usable")
    try:
        location = _LOCATION.match(_text(properties, "warehouse") or _text(properties, "location"))
        return Catalog(
            name=name,
            provider=_text(item, "provider"),
            marker=_text(properties, "format"),
            in_use=_text(properties, "in-use").lower() != "false",
            rest_name=_text(properties, "iceberg-rest-catalog-name"),
            data_access=_text(properties, "data-access"),
            scheme=location[1].lower() if location else "",
            bucket=location[2] if location else "",
            region=_text(properties, "s3-region") or _text(properties, "lance.storage.region"),
        )
    except ValueError as error:
        return Catalog(name, fault=f"the server's entry for it is malformed: {error}")


def _text(values: dict[str, Any], key: str) -> str:
    value = values.get(key)
    if value is None or value == MASK:
        return ""
    if isinstance(value, dict | list) or len(text := str(value)) > _LONGEST_VALUE:
        raise ValueError(f"its {key} is not a short text")
    return text.strip(" ").encode(errors="replace").decode()
