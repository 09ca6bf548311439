"""An inventory as a file: for `--snapshot`, and for the cache."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from lakewire import files, uris
from lakewire.discovery.inventory import MAX_CATALOGS, Catalog, Inventory, lists_too_many
from lakewire.errors import SettingsError

FORMAT_VERSION = 1
MAX_BYTES = 64 * files.MIB
_REWRITE = "write it again with `lakewire snapshot --output FILE`."
_DEFAULTS = Catalog("")._asdict()
_KINDS = {str: "text", bool: "true or false", list: "a list"}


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
        line = error.line_in(text) if isinstance(error, _Fault) else 1
        raise NotASnapshotError(f"{path}:{line}: this is not a lakewire snapshot: {error}.", _REWRITE) from None


class _Fault(ValueError):
    """JSON's parser keeps no positions, so the line is found again from the catalog's name, if any, and the key."""

    def __init__(self, message: str, key: str, within: dict[str, Any]) -> None:
        super().__init__(message)
        self._key, self._name = key, within.get("name")

    def line_in(self, text: str) -> int:
        spellings = (re.escape(json.dumps(self._name, ensure_ascii=only)) for only in (True, False))
        named = self._name and re.search(rf'"name"\s*:\s*({"|".join(spellings)})', text)
        start = text.rfind("{", 0, named.start()) if named else 0
        found = re.compile(rf'"{re.escape(self._key)}"\s*:').search(text, max(start, 0))
        return text.count("\n", 0, found.start() if found else start) + 1


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise _Fault(f'"{key}" is set twice', key, values)
    return values


def _inventory(data: Any, path: Path) -> Inventory:
    if not isinstance(data, dict) or type(version := data.get("format_version")) is not int or version < 1:
        raise _Fault("it has no format_version that is a whole number", "format_version", {})
    if version > FORMAT_VERSION:
        raise SettingsError(
            f"{path} has snapshot format version {version}; this lakewire reads up to version {FORMAT_VERSION}.",
            "upgrade lakewire.",
        )
    items, only = _field(data, "catalogs", list), _field(data, "only", list, optional=True)
    catalogs: dict[str, Catalog] = {}
    for number, item in enumerate(items, 1):
        catalog = _catalog(number, item)
        if catalogs.setdefault(catalog.name, catalog) is not catalog:
            raise _Fault(f'it lists the catalog "{catalog.name}" twice', "name", item)
    if not uris.is_http(_field(data, "uri", str)):
        raise _Fault('"uri" is not an http:// or https:// address', "uri", data)
    return Inventory(
        uri=data["uri"],
        metalake=_field(data, "metalake", str),
        catalogs=tuple(sorted(catalogs.values())),
        server_version=_field(data, "server_version", str, optional=True),
        iceberg_uri=_field(data, "iceberg_uri", str, optional=True),
        only=None if only is None else tuple(map(str, only)),
        source="file",
    )


def _catalog(number: int, item: Any) -> Catalog:
    if not isinstance(item, dict) or not isinstance(item.get("name"), str) or not item["name"]:
        raise _Fault(f"catalog {number} in its list has no name", "catalogs", {})
    if (unknown := min(item.keys() - _DEFAULTS.keys(), default=None)) is not None:
        raise _Fault(f'the catalog "{item["name"]}" has the unknown field "{unknown}"', unknown, item)
    return Catalog(**{key: _field(item, key, type(_DEFAULTS[key])) for key in item})


def _field(data: dict[str, Any], key: str, kind: type, *, optional: bool = False) -> Any:
    value = data.get(key)
    if not isinstance(value, kind) and not (optional and value is None):
        raise _Fault(f'"{key}" is missing or is not {_KINDS[kind]}', key, data)
    return value
