"""Where the two programs start. They are short-lived, so the garbage collector's passes are mostly wasted."""

import atexit
import gc


def _collect_rarely() -> None:
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def lakewire() -> None:
    _collect_rarely()
    from lakewire.cli.app import main

    main()


def lakewire_submit() -> None:
    _collect_rarely()
    from lakewire.cli.wrapper import main

    main()
