"""The jars that each catalog will find: Spark's and the user's, and for a generated one those added at launch."""

import re
import zipfile
import zlib
from contextlib import suppress

from lakewire.doctor.catalog import Catalog
from lakewire.doctor.subject import Subject
from lakewire.spark import versions
from lakewire.spark.classpath import Classpath, Jar, class_file
from lakewire.spark.configuration import JARS, PACKAGES
from lakewire.spark.installation import Build, Version, parse_version
from lakewire.spark.versions import LanceLine, Library

# A class file's major version is its Java's plus this.
_CLASS_VERSION_OFFSET = 44


class Libraries:
    def __init__(self, subject: Subject, build: Build) -> None:
        clients = subject.planner.clients
        self.build = build
        self.own = Classpath.of(subject.conf.effective, subject.installation).jars
        self.added = Classpath.of({JARS: ",".join(clients.jars), PACKAGES: ",".join(clients.packages)}, None).jars
        self._providers: dict[Library, list[Jar]] = {}

    def providers(self, library: Library, *, at_launch: bool) -> list[Jar]:
        """A file that is named twice counts once."""
        if library not in self._providers:
            found = (jar for jar in (*self.added, *self.own) if jar.provides(library))
            unique = {jar.path.resolve() if jar.path else jar.name: jar for jar in found}
            self._providers[library] = sorted(unique.values(), key=lambda jar: jar not in self.own)
        return [jar for jar in self._providers[library] if at_launch or jar in self.own]

    def find(self, library: Library, catalog: Catalog) -> Jar | None:
        return next(iter(self.providers(library, at_launch=not catalog.in_file)), None)

    def lance(self, catalog: Catalog) -> tuple[LanceLine, Jar] | None:
        """The bundle of the catalog's own line, else of the other."""
        lines = sorted(versions.LANCE_LINES, key=lambda line: line != catalog.lance_line)
        return next(((line, jar) for line in lines if (jar := self.find(line.library, catalog))), None)

    def runtime(self, catalog: Catalog) -> Jar | None:
        if catalog.format == "iceberg":
            return self.find(versions.ICEBERG, catalog)
        return found[1] if (found := self.lance(catalog)) else None

    def iceberg_version(self, catalog: Catalog) -> Version | None:
        jar = self.find(versions.ICEBERG, catalog) if catalog.format == "iceberg" else None
        return parse_version(jar.iceberg_version) if jar else None


def shown(jar: Jar) -> str:
    """Its name without the group that Spark puts before a package's."""
    return re.sub(r"^(org|com)\.[a-z.]+_", "", jar.name)


def built_for(jar: Jar) -> tuple[str, str] | None:
    """The Spark minor and the Scala in its name."""
    found = re.search(r"-(\d\.\d+)_(2\.\d+)\b", jar.name)
    return (found[1], found[2]) if found else None


def least_java(jar: Jar, library: Library) -> int | None:
    """From the class itself, else from the first known Iceberg release that is at least as new."""
    with suppress(OSError, KeyError, zipfile.BadZipFile, zlib.error), zipfile.ZipFile(jar.path or "") as archive:
        if (head := archive.read(class_file(library.marker))[:8]).startswith(b"\xca\xfe\xba\xbe"):
            return int.from_bytes(head[6:], "big") - _CLASS_VERSION_OFFSET
    if library != versions.ICEBERG or not (version := parse_version(jar.iceberg_version)):
        return None
    newer = [r for r in versions.ICEBERG_RELEASES if (parse_version(r.version) or ())[:2] >= version[:2]]
    return (newer[-1] if newer else versions.ICEBERG_RELEASES[0]).least_java
