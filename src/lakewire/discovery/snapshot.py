"""An inventory as a file: for `--snapshot`, and for the cache."""

import json
from itertools import starmap
from pathlib import Path
from typing import Any

from lakewire import files
from lakewire.discovery.inventory import MAX_CATALOGS, Catalog, Inventory, lists_too_many
from lakewire.errors import SettingsError

FORMAT_VERSION = 1
MAX_BYTES = 64 * files.MIB
_REWRITE = "write it again with `lakewire snapshot --output FILE`."
_DEFAULTS = Catalog("")._asdict()


class NotASnapshotError(SettingsError):
    """The file is damaged, or is some other kind of file."""


def dumps(inventory: Inventory) -> str:
    """Sorted, one catalog a line, so that it diffs well in git."""
    head = {
        "format_version": FORMAT_VERSION,
        "uri": inventory.uri,
        "metalake": inventory.metalake,
        "server_version": inventory.server_version,
        "iceberg_uri": inventory.iceberg_uri,
        "only": inventory.only,
    }
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    catalogs = (
        json.dumps({key: value for key, value in zip(_DEFAULTS, catalog, strict=True) if value != _DEFAULTS[key]})
        for catalog in inventory.catalogs
    )
    return "\n".join(["{", *lines, '  "catalogs": [', ",\n".join(f"    {line}" for line in catalogs), "  ]", "}", ""])


def load(path: Path) -> Inventory:
    text = files.decode(files.read(path, MAX_BYTES), path)
    if lists_too_many(text):
        raise SettingsError(f"{path} lists more than the limit of {MAX_CATALOGS:,} catalogs.")
    try:
        return _inventory(json.loads(text, object_pairs_hook=_without_duplicates), path)
    except json.JSONDecodeError as error:
        raise NotASnapshotError(
            f"{path}:{error.lineno}: this snapshot is not valid JSON: {error.msg}.", _REWRITE
        ) from None
    except (ValueError, RecursionError) as error:
        raise NotASnapshotError(f"{path} is not a lakewire snapshot: {error}.", _REWRITE) from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f'"{next(key for key in values if keys.count(key) > 1)}" is set twice')
    return values


def _inventory(data: Any, path: Path) -> Inventory:
    if not isinstance(data, dict) or type(version := data.get("format_version")) is not int or version < 1:
        raise ValueError("it has no format_version that is a whole number")
    if version > FORMAT_VERSION:
        raise SettingsError(
            f"{path} has snapshot format version {version}; this lakewire reads up to version {FORMAT_VERSION}.",
            "upgrade lakewire.",
        )
    items, only = _field(data, "catalogs", list), _field(data, "only", list, optional=True)
    catalogs = {catalog.name: catalog for catalog in starmap(_catalog, enumerate(items, 1))}
    if len(catalogs) < len(items):
        raise ValueError("it lists a catalog twice")
    return Inventory(
        uri=_field(data, "uri", str),
        metalake=_field(data, "metalake", str),
        catalogs=tuple(sorted(catalogs.values())),
        server_version=_field(data, "server_version", str, optional=True),
        iceberg_uri=_field(data, "iceberg_uri", str, optional=True),
        only=None if only is None else tuple(map(str, only)),
    )


def _catalog(number: int, item: Any) -> Catalog:
    if not isinstance(item, dict) or not isinstance(item.get("name"), str) or not item["name"]:
        raise ValueError(f"catalog {number} in its list has no name")
    if unknown := item.keys() - _DEFAULTS.keys():
        raise ValueError(f'the catalog "{item["name"]}" has the unknown field "{min(unknown)}"')
    return Catalog(**{key: _field(item, key, type(_DEFAULTS[key])) for key in item})


def _field(data: dict[str, Any], key: str, kind: type, *, optional: bool = False) -> Any:
    value = data.get(key)
    if not isinstance(value, kind) and not (optional and value is None):
        raise ValueError(f'"{key}" is missing or is not {_KINDS[kind]}')
    return value


_KINDS = {str: "text", bool: "true or false", list: "a list"}
