"""One catalog as Spark will load it, whoever wrote its keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from lakewire.discovery import inventory
from lakewire.doctor.reading import Reader
from lakewire.generator.option import Option
from lakewire.secret import Secret
from lakewire.spark import versions
from lakewire.spark.installation import Version
from lakewire.spark.versions import LanceLine

_PACKAGES = {"org.apache.iceberg.": "iceberg", "org.lance.": "lance", "com.lancedb.": "lance"}
_REST_CATALOG = "org.apache.iceberg.rest.RESTCatalog"


@dataclass(frozen=True, repr=False, eq=False)
class Catalog:
    """`keys` are its sub-keys, with its class under the empty one. `secrets` holds those that could be read.

    `in_file` means that plain spark-submit would load it. `listed` is the catalog of Gravitino that it stands for.
    """

    name: str
    keys: Mapping[str, Option]
    secrets: Mapping[Secret, str]
    spark: Version
    in_file: bool
    listed: inventory.Catalog | None = None
    is_generated: bool = False

    def _written(self, key: str) -> str:
        value = self.keys[key].value if key in self.keys else ""
        return value if isinstance(value, str) else self.secrets.get(value, "")

    @property
    def class_name(self) -> str:
        return self._written("")

    @cached_property
    def format(self) -> str | None:
        return next((name for package, name in _PACKAGES.items() if self.class_name.startswith(package)), None)

    @cached_property
    def is_rest(self) -> bool:
        if self.format == "iceberg":
            return self._written("type").lower() == "rest" or self._written("catalog-impl") == _REST_CATALOG
        return self.format == "lance" and self._written("impl").lower() == "rest"

    @property
    def is_iceberg_rest(self) -> bool:
        return self.is_rest and self.format == "iceberg"

    @property
    def lance_line(self) -> LanceLine:
        return next(line for line in versions.LANCE_LINES if self.class_name.startswith(f"{line.group}."))

    @property
    def reader(self) -> Reader:
        return Reader(self.spark, takes_env=self.is_iceberg_rest)

    @cached_property
    def properties(self) -> dict[str, str]:
        """What its client receives, secrets included."""
        values = {
            key: self.reader.read(value) if isinstance(value, str) else self.secrets.get(value)
            for key, (_, value, _, _) in self.keys.items()
        }
        return {key: value for key, value in values.items() if key and value is not None}

    @cached_property
    def doubtful(self) -> list[str]:
        """The sub-keys whose values cannot be known here, or are not what they look like."""
        return [
            key
            for key, (_, value, _, _) in self.keys.items()
            if (self.reader.is_doubtful(value) if isinstance(value, str) else value not in self.secrets)
        ]

    @property
    def uri(self) -> str:
        return self.properties.get("uri", "")

    @property
    def name_key(self) -> str:
        return "warehouse" if self.format == "iceberg" else "parent"

    @property
    def rest_name(self) -> str:
        return self.properties.get(self.name_key, "")

    @cached_property
    def headers(self) -> dict[str, str]:
        """The headers that its keys ask for. Lance's current line reads the old one's prefix too."""
        prefixes = {"header."} if self.format == "iceberg" else {self.lance_line.header_prefix, "headers."}
        parted = ((*key.partition("."), value) for key, value in self.properties.items())
        return {name: value for prefix, dot, name, value in parted if prefix + dot in prefixes}

    def place(self, key: str = "") -> str | None:
        return self.keys[key].origin if key in self.keys else None

    def place_in_file(self) -> str | None:
        return self.place() if self.in_file else None


def lookup(values: Mapping[str, str], name: str) -> str | None:
    """A header's value, whatever the case of its name."""
    return next((value for key, value in values.items() if key.lower() == name.lower()), None)
