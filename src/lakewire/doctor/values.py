"""Checks of values: those that do not mean what they look like, and secrets that others can read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from lakewire import files, uris
from lakewire.doctor.finding import Observation, error, skipped, warning
from lakewire.doctor.jvm import system_properties
from lakewire.doctor.keys import hadoop_key, label
from lakewire.doctor.reading import HadoopReader, Reader, jar_placeholders, literal_flaws
from lakewire.doctor.subject import Subject
from lakewire.errors import SettingsError
from lakewire.generator import redaction
from lakewire.secret import is_driver_reference, is_secret_key
from lakewire.settings.sparkkeys import PREFIX
from lakewire.spark.configuration import CATALOG, HADOOP, JARS, JOINED_KEYS, PACKAGES, REDACTION, catalog_of, items
from lakewire.spark.installation import Version, conf_directory
from lakewire.spark.properties import Entry
from lakewire.transport.identity import NO_PASSWORD

_ABOUT_THE_LAKE = (CATALOG, PREFIX, f"{HADOOP}fs.", "spark.sql.defaultCatalog", "spark.plugins", *JOINED_KEYS)
_JAR_LISTS = (JARS, PACKAGES, "spark.jars.excludes", "spark.jars.repositories")
_DRIVER_VARIABLES = ("spark.kubernetes.driverEnv.", "spark.kubernetes.driver.secretKeyRef.", "spark.yarn.appMasterEnv.")
# The first patch of each Spark whose default pattern is known to hide `credential`.
_HIDES_CREDENTIAL: dict[Version, Version] = {(3, 5): (3, 5, 10), (4, 0): (4, 0, 5), (4, 1): (4, 1, 4)}
_KEY_ID = re.compile(r"(?<!secret.)access[._-]?key([._-]id)?$", re.I)


def _read_values(subject: Subject) -> Iterator[tuple[Entry, Reader | HadoopReader]]:
    """The file's, even where the plan replaces them, since plain spark-submit reads those; then the plan's."""
    planned = (Entry(key, o.value, o.origin) for key, o in subject.options.items() if isinstance(o.value, str))
    defined = {*filter(None, map(hadoop_key, subject.options)), *system_properties(subject.conf.effective, "driver")}
    for entry in (*subject.written, *planned):
        if name := hadoop_key(entry.key):
            if name.startswith("fs."):
                yield entry, HadoopReader(defined)
        elif catalog := subject.by_name.get(catalog_of(entry.key) or ""):
            yield entry, catalog.reader if catalog.class_name else replace(catalog.reader, takes_env=True)


def taken_literally(subject: Subject) -> Iterator[Observation]:
    for entry in subject.written:
        for flaw in literal_flaws(label(entry.key), entry.value) if entry.key.startswith(_ABOUT_THE_LAKE) else ():
            yield flaw.about(catalog_of(entry.key), entry.origin)


def placeholders(subject: Subject) -> Iterator[Observation]:
    knows_spark = subject.settings.spark_version or (subject.installation and subject.installation.build)
    for entry, reader in _read_values(subject):
        for flaw in reader.placeholders(label(entry.key), entry.value):
            if isinstance(reader, Reader) and not knows_spark and "${env:" in entry.value:
                flaw = replace(flaw, severity="warning", text=f"{flaw.text} No Spark is found; 4.1 would expand it.")
            yield flaw.about(catalog_of(entry.key), entry.origin)


def placeholders_in_jar_lists(subject: Subject) -> Iterator[Observation]:
    for entry in subject.written:
        for item in items(entry.value) if entry.key in _JAR_LISTS else ():
            yield from (flaw.about(None, entry.origin) for flaw in jar_placeholders(entry.key, item))


def unset_variables(subject: Subject) -> Iterator[Observation]:
    for entry, reader in _read_values(subject):
        for name in reader.unset_variables(entry.value):
            text = f"{label(entry.key)} names the variable {name}, which is not set here"
            if _is_set_for_the_driver(name, subject):
                seen = skipped("unset-variable", "settings", f"{text}, though Spark may set it for the driver.")
            else:
                effect = reader.if_unset(entry.value)
                fix = f"export {name} where the driver runs, before Spark starts."
                seen = error("unset-variable", "settings", f"{text}, so {effect} without a word.", fix)
            yield seen.about(catalog_of(entry.key), entry.origin)


def _is_set_for_the_driver(name: str, subject: Subject) -> bool:
    if folder := conf_directory(subject.installation):
        with suppress(SettingsError):
            if re.search(rf"(?m)^[^#\n]*\b{re.escape(name)}=".encode(), files.read(folder / "spark-env.sh")):
                return True
    return any(prefix + name in subject.conf.effective for prefix in _DRIVER_VARIABLES)


def _secrets_in_clear(subject: Subject) -> Iterator[Entry]:
    for entry in subject.conf.entries:
        is_key_id = _KEY_ID.search(entry.key)
        is_named_so = entry.key.startswith(_ABOUT_THE_LAKE) and is_secret_key(entry.key) and not is_key_id
        is_value = entry.value not in ("", NO_PASSWORD) and not is_driver_reference(entry.value)
        if is_value and (is_named_so or uris.has_password(entry.value)):
            yield entry


def clear_secrets(subject: Subject) -> Iterator[Observation]:
    for entry in _secrets_in_clear(subject):
        text = f"{label(entry.key)} holds a secret in clear, for anyone who can read the file."
        fix = "write env:NAME for an Iceberg REST key or ${env.NAME} for a Hadoop one, or let lakewire supply it."
        yield warning("clear-secret", "settings", text, fix).about(catalog_of(entry.key), entry.origin)


def unredacted(subject: Subject) -> Iterator[Observation]:
    own = subject.conf.effective.get(REDACTION)
    is_patched = subject.spark >= _HIDES_CREDENTIAL.get(subject.spark[:2], max(_HIDES_CREDENTIAL.values()))
    pattern = own or (redaction.SPARK_DEFAULT if is_patched else redaction.SURE_DEFAULT)
    for entry in _secrets_in_clear(subject):
        # Spark hides a pair when the pattern matches either half.
        if not (redaction.hides(pattern, entry.key) or redaction.hides(pattern, entry.value)):
            text = f"{REDACTION} does not match {label(entry.key)}, so Spark's UI, event log and SET show its value."
            fix = f"set {REDACTION} to {redaction.grown(pattern, [entry.key])}"
            yield warning("redaction", "settings", text, fix).about(catalog_of(entry.key), entry.origin)
