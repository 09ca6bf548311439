"""`python -m lakewire`."""

from lakewire.cli.app import main

main()
