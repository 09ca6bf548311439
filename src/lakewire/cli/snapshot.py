from pathlib import Path
from typing import Annotated

import typer

from lakewire.cli.options import AllowShrink, reads_a_server
from lakewire.delivery.shared import Inputs
from lakewire.delivery.snapshotfile import as_snapshot


@reads_a_server
def command(
    inputs: Inputs,
    output: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    allow_shrink: AllowShrink = False,
) -> None:
    """Save the server's catalogs, without secrets, for use with --snapshot."""
    as_snapshot(inputs, output).write(allow_shrink=allow_shrink)
