"""The configuration that a Spark has before lakewire adds to it, in Spark's own precedence."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from lakewire.spark import properties
from lakewire.spark.installation import Installation, conf_directory
from lakewire.spark.properties import Entry

T = TypeVar("T")
CATALOG = "spark.sql.catalog."
EXTENSIONS = "spark.sql.extensions"
JARS = "spark.jars"
PACKAGES = "spark.jars.packages"
REDACTION = "spark.redaction.regex"
HADOOP = "spark.hadoop."
JOINED_KEYS = (EXTENSIONS, JARS, PACKAGES, REDACTION)


@dataclass(frozen=True)
class Configuration:
    """Both lists run from weakest to strongest. A job's own properties file turns `defaults_apply` off."""

    defaults: tuple[Entry, ...] = ()
    job: tuple[Entry, ...] = ()
    defaults_apply: bool = True

    @cached_property
    def entries(self) -> list[Entry]:
        """What Spark keeps: it drops every key that is not its own."""
        layers = (*self.defaults, *self.job) if self.defaults_apply else self.job
        return [entry for entry in layers if entry.key.startswith("spark.")]

    @cached_property
    def effective(self) -> dict[str, str]:
        return {entry.key: entry.value for entry in self.entries}

    @cached_property
    def user(self) -> dict[str, str]:
        """What would be in effect without lakewire's block."""
        return {entry.key: entry.value for entry in self.entries if not entry.managed}

    @cached_property
    def managed(self) -> dict[str, str]:
        """The keys that only lakewire's block sets."""
        return {key: value for key, value in self.effective.items() if key not in self.user}

    @property
    def is_cluster_mode(self) -> bool:
        mode = self.effective.get("spark.submit.deployMode") or os.environ.get("DEPLOY_MODE", "")
        return mode.strip().lower() == "cluster"

    @property
    def has_gravitinos_plugin(self) -> bool:
        return "gravitino" in self.effective.get("spark.plugins", "").lower()

    def seen_live(self, values: Mapping[str, str], source: str) -> "Configuration":
        """A running Spark's keys, which bear no marks. A value equal to one of ours keeps that one's origin."""
        known = {(entry.key, entry.value): entry for entry in self.defaults}
        defaults = [known[item] for item in values.items() if item in known]
        job = [Entry(key, value, source) for key, value in values.items() if (key, value) not in known]
        return Configuration(tuple(defaults), tuple(job))


def read_defaults(installation: Installation | None, instead: Path | None = None) -> tuple[Entry, ...]:
    if instead is not None:
        return properties.load(instead).entries
    folder = conf_directory(installation)
    if folder is None or not (folder / "spark-defaults.conf").is_file():
        return ()
    return properties.load(folder / "spark-defaults.conf").entries


def items(value: str | None) -> list[str]:
    """The items of one of Spark's comma-separated lists."""
    return [item.strip() for item in (value or "").split(",") if item.strip()]


def joined(value: str | None, more: Iterable[str]) -> str:
    """One of Spark's lists, with the items that it lacks at its end."""
    theirs = items(value)
    return ",".join([*theirs, *(item for item in more if item not in theirs)])


def by_catalog(conf: Mapping[str, T]) -> dict[str, dict[str, T]]:
    """Each catalog's sub-keys. Its class stands under the empty key."""
    catalogs: dict[str, dict[str, T]] = {}
    for key, value in conf.items():
        if key.startswith(CATALOG):
            name, _, option = key[len(CATALOG) :].partition(".")
            catalogs.setdefault(name, {})[option] = value
    return catalogs


def catalog_key(name: str, option: str = "") -> str:
    return f"{CATALOG}{name}.{option}" if option else CATALOG + name


def catalog_of(key: str) -> str | None:
    return key[len(CATALOG) :].partition(".")[0] if key.startswith(CATALOG) else None
