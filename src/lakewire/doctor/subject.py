"""What is examined: the user's Spark configuration, with the plan on top."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from lakewire import resolver, uris
from lakewire.delivery.shared import Inputs
from lakewire.discovery import inventory
from lakewire.discovery.listing import few_names, list_catalogs
from lakewire.discovery.source import connect
from lakewire.doctor.catalog import Catalog
from lakewire.doctor.tokens import Tokens
from lakewire.errors import LakewireError, ServerError
from lakewire.generator.formats import FORMATS
from lakewire.generator.option import Option
from lakewire.generator.plan import Plan
from lakewire.generator.selection import same
from lakewire.generator.target import Target
from lakewire.planning.destination import Destination
from lakewire.planning.planner import Planner
from lakewire.secret import Secret
from lakewire.settings.loading import PLUGIN_PACKAGE
from lakewire.settings.model import Settings
from lakewire.spark.configuration import CATALOG, Configuration, catalog_key
from lakewire.spark.installation import Installation, Version
from lakewire.spark.properties import Entry
from lakewire.transport.identity import OAuth2

_log = logging.getLogger("lakewire")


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

    @property
    def has_gravitinos_plugin(self) -> bool:
        return "gravitino" in self.conf.effective.get("spark.plugins", "").lower()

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
        keys = _by_name(self.options)
        generated = {entry.spark_name: self.listed[entry.name] for entry in self.plan.catalogs}
        return {name: self._catalog(name, keys[name], generated.get(name)) for name in sorted(keys)}

    @cached_property
    def catalogs(self) -> list[Catalog]:
        """Those of Iceberg and Lance."""
        return [catalog for catalog in self.by_name.values() if catalog.format]

    @cached_property
    def blocks(self) -> dict[str, Catalog]:
        """The catalogs that lakewire's block and the plan both hold, as plain spark-submit would load them."""
        keys = _by_name({entry.key: Option(entry.key, entry.value, entry.origin) for entry in self.written})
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


def _by_name(options: Mapping[str, Option]) -> dict[str, dict[str, Option]]:
    keys: dict[str, dict[str, Option]] = {}
    for key, option in options.items():
        if key.startswith(CATALOG):
            name, _, sub_key = key.removeprefix(CATALOG).partition(".")
            keys.setdefault(name, {})[sub_key] = option
    return keys


def gather(inputs: Inputs) -> Subject:
    """Raises `SettingsError` for wrong settings or an unreadable file. A server's failure is part of the result."""
    with _listening() as heard:
        installation, conf = inputs.installation(), inputs.configuration()
        settings = inputs.settings(conf)
        if conf.is_cluster_mode:
            destination = Destination.elsewhere(Target(conf), settings, installation.build if installation else None)
        else:
            destination = Destination.here(Target(conf), settings, installation)
        subject = Subject(conf, installation, Planner(settings), Plan(destination.target.spark), Tokens(settings))
        if settings.active or settings.require:
            _plan(subject, destination)
            _add_storage_keys(subject, destination)
    subject.heard = list(dict.fromkeys(heard))
    _read_secrets(subject)
    return subject


def _plan(subject: Subject, destination: Destination) -> None:
    planner, settings = subject.planner, subject.settings
    try:
        if settings.active and not subject.offline:
            # Not through `discover`, which writes the cache even when it does not read it.
            with connect(settings, planner.identity) as server:
                planner.inventory = list_catalogs(server, few_names(settings), strict=False)
            if isinstance(planner.identity, OAuth2):
                subject.tokens.adopt(planner.identity)
        subject.plan = planner.plan(destination, again=True, jars=False, keys=False)
    except ServerError as failure:
        subject.failure = failure
        if planner.inventory is not None:  # A required catalog is missing, and the others can still be checked.
            include = (*settings.include, *settings.require)
            planner.settings = settings.model_copy(update={"require": (), "include": include})
            subject.plan = planner.plan(destination, again=True, jars=False, keys=False)


def _add_storage_keys(subject: Subject, destination: Destination) -> None:
    """A second plan, so that a failure here leaves the first to be checked."""
    settings = subject.settings
    wanting = {
        entry.name: str(entry.spark_name)
        for entry in subject.plan.catalogs
        if (settings.catalog(entry.name).storage_credentials or settings.formats[str(entry.format)].storage_credentials)
        == "gravitino"
    }
    try:
        if wanting and not subject.offline:
            subject.plan = subject.planner.plan(destination, again=True, jars=False, keys=True)
    except ServerError as failure:
        subject.key_failure = failure
    if subject.offline or subject.key_failure:
        subject.keyless = list(wanting.values())
    subject.refused_keys = {entry.name: str(entry.reason) for entry in subject.plan.skipped if entry.name in wanting}


def _read_secrets(subject: Subject) -> None:
    identity = subject.planner.catalog_identity
    values = (option.value for option in subject.plan.options.values())
    for secret in dict.fromkeys(value for value in values if isinstance(value, Secret)):
        try:
            if not (isinstance(identity, OAuth2) and secret == identity.authorization):
                subject.secrets[secret] = secret.reveal()
            elif not subject.offline:
                subject.secrets[secret] = f"Bearer {subject.tokens.fetch_for(identity)}"
        except LakewireError as error:
            subject.unreadable[secret] = error


@contextmanager
def _listening() -> Iterator[list[str]]:
    """Take the warnings out of the log, even under --quiet: they become findings."""
    heard: list[str] = []
    own_level, level = _log.level, _log.getEffectiveLevel()

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno == logging.WARNING:
            heard.append(record.getMessage())
        return record.levelno != logging.WARNING

    _log.addFilter(keep)
    _log.setLevel(min(level, logging.WARNING))
    try:
        yield heard
    finally:
        _log.setLevel(own_level)
        _log.removeFilter(keep)
