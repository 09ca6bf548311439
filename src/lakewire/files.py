"""Reading users' files within a limit, and replacing them without ever leaving half of one."""

import codecs
import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from lakewire.errors import SettingsError

MIB = 1024 * 1024
MAX_FILE_BYTES = 16 * MIB
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def home_path(path: str | Path) -> Path:
    """`path` with its `~` expanded. An unknown `~user` stays, to fail as a missing file."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise SettingsError(f"{path} is over the limit of {limit // MIB} MiB.")
    return data


def wide_encoding(data: bytes) -> str | None:
    """The codec for a file saved as UTF-16 or UTF-32, which is what Windows tools call "Unicode"."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) > 1 and (data[0] == 0) != (data[1] == 0):
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return None


def decode(data: bytes, path: Path) -> str:
    encoding = wide_encoding(data) or "utf-8-sig"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        name = encoding.removesuffix("-sig").upper()
        raise SettingsError(f"{path}:{line}: this line is not {name} text.", "save the file as UTF-8.") from None


def replace(path: Path, data: bytes, *, private: bool = False) -> None:
    """Give `path` new content in one step, keeping its owner, mode and symlinks. `private` forces mode 0600."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A device or a pipe, such as /dev/stdout, cannot be swapped.
        else:
            _swap(Path(os.path.realpath(path)), data, private)
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}.", "nothing was changed.") from None


def draft_beside(path: Path) -> Path:
    """A name to write under before moving to `path`, which no other run shares."""
    return path.with_name(f".lakewire-{secrets.token_hex(8)}.tmp")


def _swap(path: Path, data: bytes, private: bool) -> None:
    before = path.stat() if path.exists() else None
    draft = draft_beside(path)
    try:
        mode = 0o600 if private or before else 0o666
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            file.flush()
            if before:
                _keep_owner(file.fileno(), before)
                os.fchmod(file.fileno(), 0o600 if private else stat.S_IMODE(before.st_mode))
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def _keep_owner(descriptor: int, before: os.stat_result) -> None:
    now = os.fstat(descriptor)
    if (now.st_uid, now.st_gid) != (before.st_uid, before.st_gid):
        try:
            os.fchown(descriptor, before.st_uid, before.st_gid)
        except PermissionError as error:
            raise PermissionError(error.errno, "only its owner or root can replace it and keep its owner") from None
