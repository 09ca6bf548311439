"""Growing a redaction pattern until it hides every secret key."""

import re
from collections.abc import Iterable

from lakewire.spark.configuration import CATALOG

SPARK_DEFAULT = "(?i)secret|password|token|access[.]?key|credential"
# Only newer patch releases hide `credential`, so no more than this can be counted on.
SURE_DEFAULT = SPARK_DEFAULT.removesuffix("|credential")


def hides(pattern: str, key: str) -> bool:
    """A Java pattern that Python cannot read counts as hiding nothing."""
    try:
        return re.search(pattern, key) is not None
    except (re.error, RecursionError, OverflowError):
        return False


def grown(pattern: str | None, keys: Iterable[str]) -> str | None:
    """`pattern`, or Spark's default, joined with what it misses. None if it misses nothing."""
    exposed = {_term(key) for key in keys if not hides(pattern or SURE_DEFAULT, key)}
    terms = sorted(term for term in exposed if term not in (pattern or ""))
    return "|".join([pattern or SPARK_DEFAULT, *terms]) if terms else None


def _term(key: str) -> str:
    if key.startswith(CATALOG):
        return r"^spark[.]sql[.]catalog[.][^.]+[.]" + _literal(key[len(CATALOG) :].partition(".")[2]) + "$"
    return "fs[.]s3a[.].*" + _literal(".".join(key.split(".")[-2:])) + "$"


def _literal(text: str) -> str:
    """Escaped in a way that Java and Python read alike, and without backslashes for the usual keys."""
    return "".join("[.]" if c == "." else c if c.isalnum() or c in "-_" or not c.isascii() else f"\\{c}" for c in text)
