"""The whole sandbox, started and stopped as one."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

from typing_extensions import Self

from lakewire.sandbox.backends import start_backends
from lakewire.sandbox.catalogs import DEFAULT_CATALOGS, SandboxCatalog
from lakewire.sandbox.gravitino import Backends, Gravitino
from lakewire.sandbox.workspace import Workspace

__all__ = ["DEFAULT_CATALOGS", "Sandbox", "SandboxCatalog"]


class Sandbox:
    """Runs inside `with`, on loopback and free ports, and leaves no process or file behind.

    `gravitino` makes the stand-in from the catalogs and the real servers' ports.
    """

    def __init__(
        self,
        catalogs: Iterable[SandboxCatalog] = DEFAULT_CATALOGS,
        *,
        gravitino: Callable[[Sequence[SandboxCatalog], Backends], Gravitino] = Gravitino,
    ) -> None:
        self.catalogs = tuple(catalogs)
        self._make_gravitino = gravitino

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.workspace = stack.enter_context(Workspace())
            backends = start_backends(self.workspace, self.catalogs)
            self.gravitino = stack.enter_context(self._make_gravitino(self.catalogs, backends))
            self.uri, self.metalake = self.gravitino.uri, self.gravitino.metalake
            self.iceberg_uri, self.lance_uri = self.gravitino.iceberg_uri, self.gravitino.lance_uri
            self.environment = self.gravitino.environment
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
