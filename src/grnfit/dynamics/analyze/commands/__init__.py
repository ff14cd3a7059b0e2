"""`grnfit analyze`."""

import typer

from grnfit.dynamics.analyze.commands import checks, controls

app = typer.Typer(
    help="Ask a question of a fit. The answer goes to DIR/analyses.",
    epilog="Example: grnfit analyze next-experiment result",
    no_args_is_help=True,
)
app.add_typer(checks.app)
app.add_typer(controls.app)
