"""Checks of Spark's session extensions, and of Gravitino's own plugin."""

from collections.abc import Iterator

from lakewire.doctor.catalog import Catalog
from lakewire.doctor.finding import Observation, error, skipped, warning
from lakewire.doctor.libraries import Libraries
from lakewire.doctor.subject import Subject
from lakewire.generator.generate import PLUGIN_ICEBERG_SUPPORT
from lakewire.spark import versions
from lakewire.spark.configuration import EXTENSIONS, items
from lakewire.text import nearest

_LIBRARY_OF = {versions.ICEBERG_EXTENSION: ("iceberg", versions.ICEBERG)} | {
    line.extension: ("lance", line.library) for line in versions.LANCE_LINES if line.extension
}


def missing(subject: Subject, libraries: Libraries | None) -> Iterator[Observation]:
    """The plan brings the extensions of generated catalogs."""
    named = items(subject.conf.effective.get(EXTENSIONS))
    for catalog in subject.catalogs:
        extension = _wanted(catalog, libraries) if catalog.in_file else None
        if extension and not any(extension in name for name in named):
            text = f"{EXTENSIONS} lacks {extension}, so the SQL that it adds will not parse."
            yield warning("extension", "spark", text, "add it to that list, after a comma.").about(catalog.name)


def _wanted(catalog: Catalog, libraries: Libraries | None) -> str | None:
    if catalog.format == "iceberg":
        return versions.ICEBERG_EXTENSION
    extension, jar = catalog.lance_line.extension, libraries.runtime(catalog) if libraries else None
    return None if extension and jar and jar.holds(extension) is False else extension


def not_in_a_jar(subject: Subject, libraries: Libraries) -> Iterator[Observation]:
    place = next((entry.origin for entry in subject.written if entry.key == EXTENSIONS), None)
    jars = (*libraries.own, *libraries.added)
    for name in items(subject.conf.effective.get(EXTENSIONS)):
        if any(jar.holds(name) for jar in jars) or _is_another_checks(name, subject, libraries):
            continue
        close = nearest(name, _LIBRARY_OF.keys() - {name}, cutoff=0.85)
        may_be_unseen = name not in _LIBRARY_OF and not close and any(jar.path is None for jar in libraries.own)
        if may_be_unseen or (subject.driver_is_elsewhere and not close):
            yield skipped("extension", "spark", f"{name} may be in a jar or package that cannot be opened from here.")
        else:
            text = f"the extension {name} is in no jar. Spark only logs that, and starts without it."
            fix = f"did you mean {close}?" if close else f"add its jar, or take it out of {EXTENSIONS}."
            yield error("extension", "spark", text, fix).about(None, place)


def _is_another_checks(name: str, subject: Subject, libraries: Libraries) -> bool:
    """Whether its library is known only by name, or is missing for a catalog, which is a finding already."""
    if name not in _LIBRARY_OF:
        return False
    table_format, library = _LIBRARY_OF[name]
    if jars := libraries.providers(library, at_launch=True):
        return any(jar.holds(name) is None for jar in jars)
    return any(catalog.format == table_format and not libraries.runtime(catalog) for catalog in subject.catalogs)


def plugin(subject: Subject) -> Iterator[Observation]:
    conf = subject.conf.effective
    if subject.conf.has_gravitinos_plugin and conf.get(PLUGIN_ICEBERG_SUPPORT, "").lower() == "true":
        text = (
            f"Gravitino's plugin with {PLUGIN_ICEBERG_SUPPORT}=true breaks partition and branch DDL on REST catalogs."
        )
        seen, place = (
            warning("plugin", "spark", text, "set it to false."),
            subject.options[PLUGIN_ICEBERG_SUPPORT].origin,
        )
        yield from (seen.about(catalog.name, place) for catalog in subject.catalogs if catalog.is_iceberg_rest)
