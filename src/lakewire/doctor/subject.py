"""What is examined: the user's Spark configuration, with the plan on top."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from lakewire import resolver, uris
from lakewire.discovery import inventory
from lakewire.doctor.catalog import Catalog
from lakewire.doctor.tokens import Tokens
from lakewire.errors import LakewireError, ServerError
from lakewire.generator.formats import FORMATS
from lakewire.generator.option import Option
from lakewire.generator.plan import Plan
from lakewire.generator.selection import same
from lakewire.planning.planner import Planner
from lakewire.secret import Secret
from lakewire.settings.loading import PLUGIN_PACKAGE
from lakewire.settings.model import Settings
from lakewire.spark.configuration import Configuration, by_catalog, catalog_key
from lakewire.spark.installation import Installation, Version
from lakewire.spark.properties import Entry


@dataclass(repr=False)
class Subject:
    """`failure` is why there is no plan, or only part of one. `heard` are the warnings that planning gave.

    `keyless` are the catalogs whose storage keys from Gravitino could not be asked for, and `key_failure` is why not.
    `refused_keys` are those that the plan skips for want of them, with the reason.
    """

    conf: Configuration
    installation: Installation | None
    planner: Planner
    plan: Plan
    tokens: Tokens
    failure: ServerError | None = None
    heard: list[str] = field(default_factory=list)
    secrets: dict[Secret, str] = field(default_factory=dict)
    unreadable: dict[Secret, LakewireError] = field(default_factory=dict)
    keyless: list[str] = field(default_factory=list)
    key_failure: ServerError | None = None
    refused_keys: dict[str, str] = field(default_factory=dict)
    now: float = field(default_factory=time.time)

    @property
    def settings(self) -> Settings:
        return self.planner.settings

    @property
    def offline(self) -> bool:
        return self.settings.snapshot is not None

    @property
    def spark(self) -> Version:
        return self.plan.spark

    @property
    def driver_is_elsewhere(self) -> bool:
        return self.conf.is_cluster_mode

    @property
    def executors_are_elsewhere(self) -> bool:
        master = self.conf.effective.get("spark.master", "local")
        is_here = master.startswith("local") or (master.startswith("spark:") and uris.is_loopback(master))
        return self.driver_is_elsewhere or not is_here

    @cached_property
    def written(self) -> list[Entry]:
        """The lines of the file that count."""
        return list({entry.key: entry for entry in self.conf.entries}.values())

    @cached_property
    def options(self) -> dict[str, Option]:
        """Every key in effect, with the place that it comes from."""
        kept = (entry for entry in self.written if entry.key not in self.plan.superseded)
        options = {entry.key: Option(entry.key, entry.value, entry.origin) for entry in kept}
        changed = {key: new for key, new in self.plan.options.items() if self.conf.effective.get(key) != new.value}
        return {**self.plan.options, **options, **changed}

    @cached_property
    def listed(self) -> dict[str, inventory.Catalog]:
        return {catalog.name: catalog for catalog in self.planner.inventory.catalogs} if self.planner.inventory else {}

    @cached_property
    def by_name(self) -> dict[str, Catalog]:
        """Every name that has a key, even one with no class."""
        keys = by_catalog(self.options)
        generated = {entry.spark_name: self.listed[entry.name] for entry in self.plan.catalogs}
        return {name: self._catalog(name, keys[name], generated.get(name)) for name in sorted(keys)}

    @cached_property
    def catalogs(self) -> list[Catalog]:
        """Those of Iceberg and Lance."""
        return [catalog for catalog in self.by_name.values() if catalog.format]

    @cached_property
    def blocks(self) -> dict[str, Catalog]:
        """The catalogs that lakewire's block and the plan both hold, as plain spark-submit would load them."""
        keys = by_catalog({entry.key: Option(entry.key, entry.value, entry.origin) for entry in self.written})
        names = (str(entry.spark_name) for entry in self.plan.catalogs)
        alone = (replace(self.by_name[n], keys=keys[n]) for n in names if catalog_key(n) in self.conf.managed)
        return {catalog.name: catalog for catalog in alone if catalog.format}

    def _catalog(self, name: str, keys: Mapping[str, Option], source: inventory.Catalog | None) -> Catalog:
        written = self.conf.effective.get(catalog_key(name))
        in_file = written is not None and not written.startswith(PLUGIN_PACKAGE)
        catalog = Catalog(name, keys, self.secrets, self.spark, in_file)
        is_redirected = any(catalog_key(name, key) in self.conf.user for key in ("uri", catalog.name_key))
        if source is None or is_redirected:
            source = self.listed.get(catalog.rest_name) if self.is_on_our_service(catalog) else None
        return Catalog(name, keys, self.secrets, self.spark, in_file, source, catalog_key(name) in self.plan.options)

    def is_on_our_service(self, catalog: Catalog) -> bool:
        if not (self.planner.inventory and catalog.is_rest and catalog.format in FORMATS):
            return False
        return same(resolver.resolve(catalog.format, self.settings, self.planner.inventory).uri, catalog.uri)
