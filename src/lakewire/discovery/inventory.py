"""The inventory: the little that lakewire keeps of a server's catalogs."""

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

MAX_CATALOGS = 50_000
# Gravitino writes three objects and about thirty values, which leaves room for what later versions add.
_OBJECTS_PER_CATALOG = 20
_VALUES_PER_CATALOG = 60


def lists_too_many(document: str | bytes) -> bool:
    """Whether a JSON text is past the limit, found without building it, which would take many times its size."""
    objects = 0

    def measure(item: dict[str, object]) -> None:
        nonlocal objects
        objects += 1
        too_long = any(isinstance(value, list) and len(value) > MAX_CATALOGS for value in item.values())
        if too_long or objects > _OBJECTS_PER_CATALOG * MAX_CATALOGS:
            raise OverflowError

    def count(mark: str) -> int:
        return document.count(mark) if isinstance(document, str) else document.count(mark.encode())

    if count(",") + count("[") > _VALUES_PER_CATALOG * MAX_CATALOGS:
        return True
    try:
        if count("{") > MAX_CATALOGS:
            json.loads(document, object_hook=measure)
    except OverflowError:
        return True
    except (ValueError, RecursionError):
        pass  # Whoever reads the text says what is wrong with it.
    return False


class Catalog(NamedTuple):
    """These fields are the allow-list: no other catalog property leaves discovery.

    `fault` says why the server could not describe the catalog. `scheme` and `bucket` are those of its storage.
    """

    name: str
    provider: str = ""
    marker: str = ""
    in_use: bool = True
    rest_name: str = ""
    data_access: str = ""
    scheme: str = ""
    bucket: str = ""
    region: str = ""
    fault: str = ""

    @property
    def wants_vending(self) -> bool:
        return self.data_access.lower() == "vended-credentials"


@dataclass(frozen=True)
class Inventory:
    """`only` holds the names that were asked for, where the catalogs were loaded by name rather than listed.

    `source` is "stale" for a cached copy that stands in for a server that is down.
    """

    uri: str
    metalake: str
    catalogs: tuple[Catalog, ...]
    server_version: str | None = None
    iceberg_uri: str | None = None
    only: tuple[str, ...] | None = None
    source: Literal["server", "file", "stale"] = field(default="server", compare=False)


def runs_as_configuration(value: str) -> bool:
    """Whether Spark or Iceberg would act on this text, by reading the driver's environment or starting a new key."""
    return "${" in value or value.lstrip().startswith("env:") or not value.isprintable()
