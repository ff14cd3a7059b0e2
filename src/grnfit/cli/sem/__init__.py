"""`grnfit sem`."""

import typer

app = typer.Typer(
    help="Structural equation models: unmeasured proteins between measured genes.",
    epilog="Example: grnfit sem fit --model model.lav --data profiles.csv -o sem",
    no_args_is_help=True,
)
