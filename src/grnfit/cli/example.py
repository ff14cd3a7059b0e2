"""`grnfit example`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.cli import options


def example(
    name: Annotated[str, Argument(help="Which example.")] = "cold-shock",
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="The folder to write.", show_default="its name"),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Copy an example's input files, as a pattern for your own.

    Example: grnfit example cold-shock -o my-study
    """
    from grnfit.io.examples import copy_example, example_credit, example_files

    folder = output or Path(name)
    copy_example(name, folder, overwrite)
    tables = (
        f"--{option} {shlex.quote(str(folder / path.name))}" for option, path in example_files(name).items()
    )
    print(f"{example_credit(name)}\nFit it with:\n  grnfit fit {' '.join(tables)} -o {name}-fit")
