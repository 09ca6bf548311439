"""The inventory: the little that lakewire keeps of a server's catalogs."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_CATALOGS = 50_000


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
    """`only` holds the names that were asked for, where the catalogs were loaded by name rather than listed."""

    uri: str
    metalake: str
    catalogs: tuple[Catalog, ...]
    server_version: str | None = None
    iceberg_uri: str | None = None
    only: tuple[str, ...] | None = None


def runs_as_configuration(value: str) -> bool:
    """Whether Spark or Iceberg would act on this text, by reading the driver's environment or starting a new key."""
    return "${" in value or value.lstrip().startswith("env:") or not value.isprintable()
