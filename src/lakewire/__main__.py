"""`python -m lakewire`."""

from lakewire.cli.entry import lakewire

lakewire()
