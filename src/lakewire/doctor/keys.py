"""Checks of the keys in the properties file: those that are lost, dropped, read by nobody or at odds."""

import re
from collections.abc import Iterator

from lakewire import uris
from lakewire.doctor import vocabulary
from lakewire.doctor.catalog import Catalog
from lakewire.doctor.finding import Observation, error, ok, warning
from lakewire.doctor.subject import Subject
from lakewire.spark.configuration import CATALOG, HADOOP, JOINED_KEYS, REDACTION, catalog_key, catalog_of, items
from lakewire.spark.properties import Entry
from lakewire.text import count, nearest

_SPARK_KEYS = (*JOINED_KEYS, "spark.sql.defaultCatalog", "spark.plugins")


def label(key: str) -> str:
    """A key without its catalog's name, so that the same slip in many catalogs is one finding."""
    return (key.removeprefix(CATALOG).partition(".")[2] or "the class") if catalog_of(key) else key


def hadoop_key(key: str) -> str | None:
    """The name that Hadoop gets, from `spark.hadoop.` or from a catalog's `hadoop.`."""
    prefix = catalog_key(name, "hadoop.") if (name := catalog_of(key)) else HADOOP
    return key.removeprefix(prefix) if key.startswith(prefix) else None


def file_read(subject: Subject) -> Iterator[Observation]:
    if entries := subject.conf.defaults:
        yield ok("settings", "settings", f"read {count(len(entries), 'key')} from {entries[0].source}.")


def set_twice(subject: Subject) -> Iterator[Observation]:
    last = {entry.key: entry for entry in subject.written}
    for entry in subject.conf.entries:
        if _is_lost(entry, winner := last[entry.key]):
            is_list = entry.key in JOINED_KEYS and entry.key != REDACTION
            fix = "join the values on one line, with commas." if is_list else "keep only the line that you mean."
            fix = "run lakewire conf --update on this file." if entry.managed or winner.managed else fix
            seen = warning("duplicate-key", "settings", f"{label(entry.key)} is set twice, and the first is lost.", fix)
            yield from (seen.about(catalog_of(entry.key), line.origin) for line in (entry, winner))


def _is_lost(entry: Entry, winner: Entry) -> bool:
    if entry.key == REDACTION:
        return entry.value not in winner.value
    return (
        not set(items(entry.value)) <= set(items(winner.value))
        if entry.key in JOINED_KEYS
        else entry.value != winner.value
    )


def dropped(subject: Subject) -> Iterator[Observation]:
    for entry in subject.conf.defaults:
        if entry.key.startswith("spark."):
            continue
        # A line with no value may be the rest of a wrapped secret, so it is not repeated.
        if re.fullmatch(r"[A-Za-z][\w-]*(\.[\w-]+)+", entry.key) and entry.value.strip("="):
            meant = HADOOP + entry.key if entry.key.startswith("fs.") else "spark." + _without_typo(entry.key)
            text, fix = f'Spark drops {entry.key}, as it does not start with "spark.".', f"did you mean {meant}?"
        else:
            text = 'Spark drops this line, as it does not start with "spark.".'
            fix = "write it as `spark.KEY VALUE`. If it continues the line before, end that one with a backslash."
        yield warning("unread-key", "settings", text, fix).about(None, entry.origin)


def _without_typo(key: str) -> str:
    head, _, rest = key.partition(".")
    return rest if nearest(head, ["spark"], cutoff=0.75) else key


def misspelled(subject: Subject) -> Iterator[Observation]:
    for entry in subject.written:
        meant = nearest(entry.key, _SPARK_KEYS, cutoff=0.93)
        if found := re.match(r"spark\.(sql\.catalogs|catalog|sql\.catelog|sql\.Catalog)\.", entry.key):
            meant = CATALOG + entry.key[found.end() :]
        elif found := re.match(r"spark\.(?:fs\.|hadoop\.(?=s3a\.))", entry.key):
            meant = f"{HADOOP}fs.{entry.key[found.end() :]}"
        if meant and meant != entry.key:
            seen = warning("unread-key", "settings", f"Spark has no key {entry.key}.", f"did you mean {meant}?")
            yield seen.about(None, entry.origin)


def misspelled_for_s3a(subject: Subject) -> Iterator[Observation]:
    for entry in subject.written:
        found = re.fullmatch(r"(fs\.s3a\.(?:bucket\.[^.]+\.)?)(.+)", hadoop_key(entry.key) or "")
        # A bucket's name may have dots, which leave a part of it before the key.
        if not found or any(f".{found[2]}".endswith(f".{key}") for key in vocabulary.S3A):
            continue
        dotted = re.sub(r"[-_]", ".", found[2]).lower()
        if meant := vocabulary.MISTAKEN_FOR_S3A.get(dotted) or nearest(dotted, vocabulary.S3A, cutoff=0.92):
            seen = warning(
                "unread-key", "settings", f"S3A reads no key {found[0]}.", f"did you mean {found[1]}{meant}?"
            )
            yield seen.about(catalog_of(entry.key), entry.origin)


def classless(subject: Subject) -> Iterator[Observation]:
    """Sub-keys alone are also how a user adjusts a catalog that lakewire or Gravitino's plugin registers."""
    if subject.failure or subject.conf.has_gravitinos_plugin:
        return
    for name, catalog in subject.by_name.items():
        if "" not in catalog.keys and name not in subject.listed:
            close = nearest(name, [other.name for other in subject.catalogs], cutoff=0.75)
            fix = f'did you mean the catalog "{close}"?' if close else f"set {CATALOG}NAME to the catalog's class."
            seen = warning("unread-key", "settings", "there are sub-keys but no class, so there is no catalog.", fix)
            yield seen.about(name, catalog.place(next(iter(catalog.keys))))


def unknown_sub_keys(subject: Subject) -> Iterator[Observation]:
    for catalog in subject.catalogs:
        for key in filter(None, catalog.keys):
            if seen := (_for_iceberg if catalog.format == "iceberg" else _for_lance)(catalog, key):
                yield seen.about(catalog.name, catalog.place(key))


def _for_iceberg(catalog: Catalog, key: str) -> Observation | None:
    # Hive, Glue, JDBC and custom clients have keys of their own, and only the stores' are the same for all.
    is_custom = "." in catalog.properties.get("rest.auth.type", "") or "client.factory" in catalog.keys
    if vocabulary.is_among(key, vocabulary.ICEBERG) or not (
        key.startswith("s3.") or (catalog.is_rest and not is_custom)
    ):
        return None
    meant = vocabulary.MISTAKEN["iceberg"].get(key) or vocabulary.closest(key, vocabulary.ICEBERG, cutoff=0.7)
    fix = f"did you mean {meant}?" if meant else "remove it, unless a class of your own reads it."
    return warning("unread-key", "settings", f"Iceberg's client reads no key {key}.", fix)


def _for_lance(catalog: Catalog, key: str) -> Observation | None:
    prefix = catalog.lance_line.header_prefix
    if key.startswith("header.") and not key.startswith(prefix):
        # lakewire writes both prefixes where it cannot see the jar.
        twin = prefix + key.removeprefix("header.")
        meant = None if twin in catalog.keys else twin
    elif vocabulary.is_among(key, vocabulary.LANCE) or not catalog.is_rest:
        meant = None
    else:
        meant = vocabulary.MISTAKEN["lance"].get(key) or vocabulary.closest(key, vocabulary.LANCE, cutoff=0.8)
    text = f"this Lance client reads no key {key}."
    return warning("unread-key", "settings", text, f"did you mean {meant}?") if meant else None


def catalog_type(subject: Subject) -> Iterator[Observation]:
    for catalog in (catalog for catalog in subject.catalogs if catalog.format == "iceberg"):
        named = catalog.keys.keys() & {"type", "catalog-impl"}
        if len(named) == 2:
            seen = error(
                "catalog-type", "settings", "type is set beside catalog-impl; Iceberg refuses both.", "keep one."
            )
            yield from (seen.about(catalog.name, catalog.place(key)) for key in ("type", "catalog-impl"))
        elif not named and uris.is_http(catalog.uri):
            text = "there is no type, so Iceberg takes its HTTP uri for a Hive metastore's."
            yield error("catalog-type", "settings", text, "set type=rest.").about(catalog.name, catalog.place())
