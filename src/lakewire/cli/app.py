"""The `lakewire` command."""

from typing import Annotated

import typer

from lakewire.cli import conf, credentials, demo, doctor, jars, sandbox, shim, snapshot, submit
from lakewire.cli.console import reporting, show
from lakewire.cli.list import list_catalogs
from lakewire.version import __version__

# Typer's own tracebacks would print local variables, secrets among them.
app = typer.Typer(
    no_args_is_help=True, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
app.command("list")(list_catalogs)
app.command()(conf.conf)
app.command()(submit.submit)
app.command()(shim.shim)
app.command()(snapshot.snapshot)
app.command()(jars.jars)
app.command()(doctor.doctor)
app.command()(credentials.credentials)
app.command()(sandbox.sandbox)
app.command()(demo.demo)


def _print_version(asked: bool) -> None:
    if asked:
        show(f"lakewire {__version__}\n")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Spark configuration for every Iceberg and Lance catalog that Apache Gravitino knows."""


def main() -> None:
    with reporting():
        app(prog_name="lakewire")
