"""`grnfit simulate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from grnfit.cli import options


def simulate(
    folder: options.Saved,
    knockout: Annotated[
        list[str] | None, Option(metavar="GENE", help="Delete a gene. Repeat it to delete several together.")
    ] = None,
    each_knockout: Annotated[bool, Option("--each-knockout", help="Delete every gene in turn.")] = False,
    steady_state: Annotated[
        bool, Option("--steady-state", help="Give where each gene settles, as time inf.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The CSV file to write.", show_default="standard output")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Predict what the fitted network does when genes are deleted.

    Example: grnfit simulate result --knockout RAP1 -o rap1.csv
    """
    from grnfit.api.result import load
    from grnfit.io.output import new_file, write_csv

    table = load(folder).simulate(knockout or (), each_knockout=each_knockout, steady_state=steady_state)
    if output is None:
        write_csv(table, sys.stdout)
    else:
        with new_file(output, overwrite, inputs=[folder / "fit.json"]) as staging:
            write_csv(table, staging)
