"""`grnfit sem`."""

import typer

from grnfit.sem.commands import discover, efa, fit

app = typer.Typer(
    help="Structural equation models: unmeasured proteins between measured genes.",
    epilog="Example: grnfit sem fit --model model.lav --data profiles.csv -o sem",
    no_args_is_help=True,
)
app.command(no_args_is_help=True)(fit.fit)
app.command(no_args_is_help=True)(discover.discover)
app.command(no_args_is_help=True)(efa.efa)
