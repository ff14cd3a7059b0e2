"""`grnfit loops`."""

import typer

from grnfit.loops.commands import scan, triple

app = typer.Typer(
    help="Feed-forward loops: X regulates Y, and both regulate Z.",
    epilog="Example: grnfit loops scan --network edges.csv --expression genome.csv -o scan",
    no_args_is_help=True,
)
for command in (triple.fit, triple.test, scan.scan):
    app.command(no_args_is_help=True)(command)
