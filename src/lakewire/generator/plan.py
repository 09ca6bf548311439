"""The plan: what Spark is to get, and what became of each catalog."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from lakewire.generator import table
from lakewire.generator.option import Option, referenced, revealed
from lakewire.secret import Secret, masked
from lakewire.spark.identifiers import quoted
from lakewire.spark.installation import Version
from lakewire.uris import MASK

_HEADINGS = ("catalog", "in Spark", "format", "status", "reason")


@dataclass(frozen=True)
class CatalogEntry:
    """One catalog of the server. `spark_name` is None if it is skipped, and `reason` is None if it is not."""

    name: str
    spark_name: str | None
    format: str | None
    status: Literal["registered", "skipped"]
    reason: str | None = None


@dataclass(frozen=True, repr=False)
class Plan:
    """`superseded` are keys of an earlier block or identity that must not stay in effect beside `options`."""

    spark: Version
    entries: tuple[CatalogEntry, ...] = ()
    options: Mapping[str, Option] = field(default_factory=dict)
    extensions: tuple[str, ...] = ()
    superseded: frozenset[str] = frozenset()
    warnings: tuple[str, ...] = ()

    @property
    def catalogs(self) -> list[CatalogEntry]:
        """The catalogs that Spark gets."""
        return [entry for entry in self.entries if entry.status == "registered"]

    @property
    def skipped(self) -> list[CatalogEntry]:
        """The server's other catalogs, each with its reason."""
        return [entry for entry in self.entries if entry.status == "skipped"]

    @cached_property
    def conf(self) -> dict[str, str]:
        """The Spark keys, with references for secrets. Raises `SettingsError` where no reference can work."""
        return referenced(self.options.values(), self.spark)

    def reveal(self) -> dict[str, str]:
        """The Spark keys with the values of their secrets, read now."""
        return revealed(self.options.values())

    def masked(self) -> dict[str, str]:
        """The Spark keys as they may be shown."""
        return {
            key: MASK if isinstance(option.value, Secret) else masked(key, option.value)
            for key, option in self.options.items()
        }

    @cached_property
    def secret_keys(self) -> list[str]:
        return [key for key, option in self.options.items() if isinstance(option.value, Secret)]

    @property
    def variables(self) -> list[str]:
        """The variables that `conf` refers to, which must be set where Spark runs."""
        return sorted({name for key in self.secret_keys for name in self.options[key].variables})

    def _rows(self) -> table.Rows:
        return [
            (e.name, quoted(e.spark_name) if e.spark_name else "", e.format or "", e.status, e.reason or "")
            for e in self.entries
        ]

    def __repr__(self) -> str:
        return table.as_text(_HEADINGS, self._rows())

    def _repr_html_(self) -> str:
        return table.as_html(_HEADINGS, self._rows())
