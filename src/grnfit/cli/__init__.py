"""The command line. Commands import the library when they run, so that `--help` is quick."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from grnfit.activities.commands import activity
from grnfit.cli import example, report
from grnfit.dynamics.analyze import commands as analyze
from grnfit.dynamics.commands import check, fit, simulate
from grnfit.dynamics.export import commands as export
from grnfit.dynamics.levels import commands as levels
from grnfit.loops import commands as loops
from grnfit.preparation import commands as prep
from grnfit.sem import commands as sem
from grnfit.terminal.console import reporting

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000

app = typer.Typer(
    help="Fit models of gene regulatory networks to expression data.",
    epilog="Example: grnfit fit --example cold-shock -o result",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(no_args_is_help=True)(activity)
app.command(no_args_is_help=True)(fit)
app.command(no_args_is_help=True)(check)
app.command(no_args_is_help=True)(prep.prep)
app.command(no_args_is_help=True)(simulate)
app.command(no_args_is_help=True)(report.report)
app.command(no_args_is_help=True)(levels.levels)
app.command(no_args_is_help=True)(export.export)
app.add_typer(analyze.app, name="analyze")
app.add_typer(loops.app, name="loops")
app.add_typer(sem.app, name="sem")
app.command()(example.example)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"grnfit {version('grnfit')}")
        raise typer.Exit


@app.callback()
def _common(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    context.with_resource(reporting())


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Windows' cp1252 has no Greek letters, for one
    # The libraries make a million objects that live to the end. Searching them for garbage, as they load
    # and again at exit, took a fifth of a small fit's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    app(prog_name="grnfit")
