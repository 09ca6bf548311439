"""Signs of life on a terminal. Anywhere else these draw nothing and cost nothing."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 0.5


def _on_terminal() -> bool:
    quiet = logging.getLogger("lakewire").getEffectiveLevel() > logging.WARNING
    in_background = threading.current_thread() is not threading.main_thread()
    return sys.stderr is not None and sys.stderr.isatty() and not quiet and not in_background


@contextmanager
def spinner(describe: Callable[[], str]) -> Iterator[None]:
    """Show a spinner beside `describe()` once the block has run for half a second."""
    if not _on_terminal():
        yield
        return
    done = threading.Event()

    def spin() -> None:
        if done.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(describe())) as status:
            while not done.wait(_PATIENCE):
                status.update(Text(describe()))

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def bar(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Show a progress bar. Yields the function that moves it one step, from any thread."""
    if not _on_terminal():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(description, total=total)
        yield lambda: progress.advance(task)
