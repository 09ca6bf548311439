"""Spark's properties files: reading them as Spark does, and writing lines that Spark reads back unchanged."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import javaproperties

from lakewire import files
from lakewire.errors import SettingsError

BEGIN = "# BEGIN lakewire"
END = "# END lakewire"
BOM = "\ufeff"
MAX_KEYS = 500_000

_log = logging.getLogger("lakewire")
_MARKER = re.compile(r"\s*#\s*(BEGIN|END) lakewire\s*")
_LINE_END = re.compile(r"\r\n?|\n")
_UNDECODED = re.compile("[\udc80-\udcff]")
# Spark trims these from both ends of a value, even where they are escaped.
_TRIMMED = "".join(chr(code) for code in range(33) if chr(code) not in "\r\n")
_ESCAPED_IN_VALUE = re.compile(r"[^ -\[\]-~]")
_ESCAPED_IN_KEY = re.compile(r"[^!-9;<>-\[\]-~]")


class Entry(NamedTuple):
    """One Spark key, and where it was set. `managed` means inside lakewire's block."""

    key: str
    value: str
    source: str
    line: int = 0
    managed: bool = False

    @property
    def origin(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source

    def __repr__(self) -> str:
        return f"Entry({self.key} from {self.origin})"


@dataclass(frozen=True)
class PropertiesFile:
    """`text` holds every byte, valid UTF-8 or not. `block` is the span of lakewire's block in it, markers included."""

    path: Path
    text: str = field(repr=False)
    entries: tuple[Entry, ...]
    block: tuple[int, int] | None


def load(path: Path) -> PropertiesFile:
    return from_bytes(files.read(path), path)


def from_bytes(data: bytes, path: Path) -> PropertiesFile:
    if files.wide_encoding(data):
        _log.warning("%s is UTF-16 or UTF-32. Spark itself reads no key from it until it is saved as UTF-8.", path)
        return parse(files.decode(data, path), path)
    parsed = parse(data.decode("utf-8", "surrogateescape"), path)
    if parsed.text.startswith(BOM) and parsed.entries and parsed.entries[0].line == 1:
        _log.warning("%s:1: a byte order mark makes Spark itself drop %s.", path, parsed.entries[0].key)
    return parsed


def parse(text: str, path: Path) -> PropertiesFile:
    entries: list[Entry] = []
    begin: tuple[int, int] | None = None
    block: tuple[int, int] | None = None
    source = str(path)
    for element, offset, line in _elements(text, path):
        if isinstance(element, javaproperties.KeyValue):
            value = _readable(element.value).strip(_TRIMMED)
            entries.append(Entry(_readable(element.key), value, source, line, managed=begin is not None))
            if len(entries) > MAX_KEYS:
                raise SettingsError(f"{path} is over the limit of {MAX_KEYS:,} keys.")
        elif marker := _MARKER.fullmatch(element.source):
            if marker[1] == "BEGIN" and (begin or block):
                raise _broken(path, line, f'a second "{BEGIN}"')
            if marker[1] == "BEGIN":
                begin = offset, line
            elif begin:
                block, begin = (begin[0], offset + len(element.source)), None
            else:
                raise _broken(path, line, f'"{END}" without "{BEGIN}" before it')
    if begin:
        raise _broken(path, begin[1], f'"{BEGIN}" without "{END}" after it')
    return PropertiesFile(path, text, tuple(entries), block)


def _elements(text: str, path: Path) -> Iterator[tuple[javaproperties.PropertiesElement, int, int]]:
    offset, line = int(text.startswith(BOM)), 1
    try:
        for element in javaproperties.parse(io.StringIO(text[offset:], newline="")):
            yield element, offset, line
            offset += len(element.source)
            line += len(_LINE_END.findall(element.source))
    except javaproperties.InvalidUEscapeError:
        raise SettingsError(
            f"{path}:{line}: Spark cannot read this line: \\u needs four hex digits after it.", "double each backslash."
        ) from None


def _readable(text: str) -> str:
    return text if text.isascii() else _UNDECODED.sub("\ufffd", text)


def _broken(path: Path, line: int, fault: str) -> SettingsError:
    return SettingsError(
        f"{path}:{line}: lakewire's block is broken: {fault}.", "mend the markers, or delete the whole block."
    )


def format_line(key: str, value: str) -> str:
    """One line of ASCII, without its line end, so that it reads the same in a file of any encoding."""
    if value != value.strip(_TRIMMED):
        raise SettingsError(f"the value of {key} starts or ends with white space, which Spark's files cannot hold.")
    return f"{_ESCAPED_IN_KEY.sub(_escape, key)}={_ESCAPED_IN_VALUE.sub(_escape, value)}"


def _escape(found: re.Match[str]) -> str:
    return javaproperties.escape(found[0])
