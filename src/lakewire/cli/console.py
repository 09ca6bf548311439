"""Results go to standard output and everything else to standard error. This is where errors become two lines."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from lakewire.errors import LakewireError, SettingsError
from lakewire.text import printable

_PREFIXES = {logging.DEBUG: "debug", logging.INFO: "note", logging.WARNING: "warning"}
_log = logging.getLogger("lakewire")


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because a spinner swaps it to keep lines above itself.
        print(f"{_PREFIXES.get(record.levelno, 'error')}: {printable(record.getMessage())}", file=sys.stderr)


def set_verbosity(*, verbose: bool = False, quiet: bool = False) -> None:
    _log.setLevel(logging.DEBUG if verbose else logging.ERROR if quiet else logging.INFO)


def show(text: str) -> None:
    """Print a result, which ends in a line break already."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Else Python fails again as it exits.
        if isinstance(error, BrokenPipeError):
            sys.exit(141)
        raise SettingsError(f"cannot write to standard output: {error.strerror}.") from None


@contextmanager
def reporting() -> Iterator[None]:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed, and print would then send our messages to the other one.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))
    handler = _Lines()
    _log.addHandler(handler)
    set_verbosity()
    try:
        yield
    except LakewireError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        _log.removeHandler(handler)
        _log.setLevel(logging.NOTSET)
