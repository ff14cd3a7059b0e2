"""The command line. Commands import the library when they run, so that `--help` is quick."""

import atexit
import gc
import io
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from grnfit.activities.commands import activity
from grnfit.activities.options import EXAMPLE as GENOME_EXAMPLE
from grnfit.activities.score_command import score
from grnfit.dynamics.analyze import commands as analyze
from grnfit.dynamics.commands import check, export, fit, levels, simulate
from grnfit.loops import commands as loops
from grnfit.loops.options import EXAMPLE as LOOP_EXAMPLE
from grnfit.preparation.commands import prep
from grnfit.sem import commands as sem
from grnfit.sem.options import EXAMPLE as SEM_EXAMPLE
from grnfit.sem.options import EXAMPLE_PROFILES
from grnfit.terminal.commands import CommandGroup, Figures, Overwrite
from grnfit.terminal.console import reporting

_OBJECTS_BETWEEN_COLLECTIONS = 5_000_000

app = typer.Typer(
    cls=CommandGroup,
    help="Fit models of gene regulatory networks to expression data.",
    epilog="Example: grnfit fit --example cold-shock -o result",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"grnfit {version('grnfit')}")
        raise typer.Exit


@app.callback()
def _common(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", metavar="", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    context.with_resource(reporting())


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder of a fit, of activities, a loop or an SEM.")
    ],
    figures: Figures = None,
) -> None:
    """Rebuild report.html, with any analyses run since.

    Example: grnfit report result --figures pdf
    """
    from grnfit.loading import write_report

    page = write_report(folder, figures=figures)
    print(f"The report is {page}" + (f", with the {figures} figures beside it" if figures else ""))


def example(
    name: Annotated[
        str, typer.Argument(help=f"cold-shock, {GENOME_EXAMPLE}, {LOOP_EXAMPLE} or {SEM_EXAMPLE}.")
    ] = "cold-shock",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="The folder to write.", show_default="its name"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Copy an example's input files, as a pattern for your own.

    Example: grnfit example cold-shock -o my-study
    """
    from grnfit.terminal.commands import copy_example, example_credit, example_files

    folder = output or Path(name)
    copy_example(name, folder, overwrite)
    tables = {
        option: f"--{option} {shlex.quote((folder / path.name).as_posix())}"
        for option, path in example_files(name).items()
    }
    commands = [f"fit {' '.join(tables.values())} -o {name}-fit"]
    if name == GENOME_EXAMPLE:
        commands = [f"activity {' '.join(tables.values())} -o {name}-activity"]
    elif name == LOOP_EXAMPLE:
        commands = [f"loops {verb} X Y Z {tables['expression']} -o loop-{verb}" for verb in ("fit", "test")]
        commands.append(f"loops scan {tables['network']} {tables['expression']} -o loop-scan")
    elif name == SEM_EXAMPLE:
        commands = [f"sem discover {' '.join(tables.values())} --n {EXAMPLE_PROFILES} -o {name}-factors"]
    print(f"{example_credit(name)}\nFit it with:", *(f"  grnfit {command}" for command in commands), sep="\n")


for _command in (activity, score, fit, check, prep, simulate, report, levels, export):
    app.command(no_args_is_help=True)(_command)
for _name, _group in {"analyze": analyze, "loops": loops, "sem": sem}.items():
    app.add_typer(_group.app, name=_name)
app.command()(example)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Windows' cp1252 has no Greek letters, for one
    # The libraries and the compiler make millions of objects that live to the end. Searching them for
    # garbage, as they load and again at exit, took a fifth of a small fit's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # An idle thread of OpenBLAS would spin for long before it sleeps. This is log2 of the cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Once it has freed a large block, glibc reuses smaller ones without new page faults: see mallopt(3).
    bytes(1 << 24)
    app(prog_name="grnfit")
