"""`grnfit example`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.activities.options import EXAMPLE as GENOME_EXAMPLE
from grnfit.loops.options import EXAMPLE as LOOP_EXAMPLE
from grnfit.sem import options as sem
from grnfit.terminal.commands import Overwrite


def example(
    name: Annotated[
        str, Argument(help=f"cold-shock, {GENOME_EXAMPLE}, {LOOP_EXAMPLE} or {sem.EXAMPLE}.")
    ] = "cold-shock",
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="The folder to write.", show_default="its name"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Copy an example's input files, as a pattern for your own.

    Example: grnfit example cold-shock -o my-study
    """
    from grnfit.terminal.examples import copy_example, example_credit, example_files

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
    elif name == sem.EXAMPLE:
        commands = [f"sem discover {' '.join(tables.values())} --n {sem.EXAMPLE_PROFILES} -o {name}-factors"]
    print(f"{example_credit(name)}\nFit it with:", *(f"  grnfit {command}" for command in commands), sep="\n")
