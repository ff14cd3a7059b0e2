"""`grnfit simulate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from grnfit.errors import InputError
from grnfit.old import options
from grnfit.terminal.console import progress_bar

_USUAL_FOLD = 4


def simulate(
    folder: options.Saved,
    knockout: Annotated[
        list[str] | None, Option(metavar="GENE", help="Delete a gene. Repeat it to delete several together.")
    ] = None,
    overexpress: Annotated[
        list[str] | None,
        Option(
            metavar="GENE[=FOLD]",
            help=f"Hold a gene at FOLD (by default {_USUAL_FOLD}) times its reference level.",
        ),
    ] = None,
    times: Annotated[
        list[float] | None, Option("--time", help="A time to give. Repeat it for several.")
    ] = None,
    condition: Annotated[
        str | None, Option(help="The series to start from.", show_default="the first wild type")
    ] = None,
    deletion: Annotated[
        str | None,
        Option(
            help="settled: the strain is grown with the change. sudden: the change is made at time 0.",
            show_default="as in the fit",
        ),
    ] = None,
    each_knockout: Annotated[bool, Option("--each-knockout", help="Delete every gene in turn.")] = False,
    steady_state: Annotated[
        bool, Option("--steady-state", help="Give where each gene settles, as time inf.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The CSV file to write.", show_default="standard output")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Predict what the fitted network does when genes are deleted or overexpressed.

    Example: grnfit simulate result --knockout RAP1 -o rap1.csv
    """
    from grnfit.dynamics.result import load
    from grnfit.writing.csv_files import write_csv
    from grnfit.writing.folders import check_file, new_file

    folds: dict[str, float] = {}
    for gene, fold in map(_gene_and_fold, overexpress or []):
        if gene in folds and folds[gene] != fold:
            raise InputError(f"{gene} is given two different levels. Keep one.")
        folds[gene] = fold
    if output:
        check_file(output, overwrite)
    with progress_bar() as progress:
        table = load(folder).simulate(
            knockout or (),
            overexpress=folds,
            each_knockout=each_knockout,
            steady_state=steady_state,
            times=times,
            condition=condition,
            deletion=deletion,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if output is None:
        write_csv(table, sys.stdout)
    else:
        with new_file(output, overwrite, inputs=[folder / "fit.json"]) as staging:
            write_csv(table, staging)


def _gene_and_fold(text: str) -> tuple[str, float]:
    gene, _, fold = text.rpartition("=")
    try:
        return (gene, float(fold)) if gene else (text, _USUAL_FOLD)
    except ValueError:
        raise InputError(f"--overexpress takes GENE or GENE=FOLD, such as RAP1=4, not {text}.") from None
