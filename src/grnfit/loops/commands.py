"""`grnfit loops`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from grnfit import loops
from grnfit.errors import InputError
from grnfit.loops.options import EXAMPLE, FitOptions, ScanOptions, TestOptions
from grnfit.reading.options import INPUT
from grnfit.terminal.commands import (
    ExpressionFiles,
    Figures,
    NetworkFile,
    NoReport,
    OutputFolder,
    Overwrite,
    command,
    find_and_save,
)

Example = Annotated[str | None, Option(help=f"A built-in example: {EXAMPLE}.", rich_help_panel=INPUT)]
Genes = Annotated[
    list[str] | None,
    Argument(metavar="X Y Z", help="X regulates Y, and both regulate Z.", show_default=False),
]

app = Typer(
    help="Feed-forward loops: X regulates Y, and both regulate Z.",
    epilog="Example: grnfit loops scan --network edges.csv --expression genome.csv -o scan",
    no_args_is_help=True,
)


@app.command(no_args_is_help=True)
@command(FitOptions)
def fit(
    options: FitOptions,
    output: OutputFolder,
    genes: Genes = None,
    expression: ExpressionFiles = None,
    example: Example = None,
    no_report: NoReport = False,
    figures: Figures = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit one loop: its type, its rates and thresholds with their intervals, and its curves.

    The type gives associations, not activation or repression: activity can fall while mRNA rises.

    Example: grnfit loops fit GCN4 LEU3 ILV5 --expression genome.csv -o loop
    """
    from grnfit.loops.result import LoopFit

    inputs = _one_loop(genes, expression, example)
    arguments = [expression, *options.values()]
    find_and_save(
        LoopFit, lambda: loops.fit(*inputs, **options), arguments, output, overwrite, no_report, figures
    )


@app.command(no_args_is_help=True)
@command(TestOptions)
def test(
    options: TestOptions,
    output: OutputFolder,
    genes: Genes = None,
    expression: ExpressionFiles = None,
    example: Example = None,
    no_report: NoReport = False,
    figures: Figures = None,
    overwrite: Overwrite = False,
) -> None:
    """Test one loop: against random regulators and, given a noise level, for lack of fit.

    Example: grnfit loops test GCN4 LEU3 ILV5 --expression genome.csv --noise 0.25 -o loop-test
    """
    from grnfit.loops.result import LoopTest

    inputs = _one_loop(genes, expression, example)
    arguments = [expression, *options.values()]
    find_and_save(
        LoopTest, lambda: loops.test(*inputs, **options), arguments, output, overwrite, no_report, figures
    )


@app.command(no_args_is_help=True)
@command(ScanOptions)
def scan(
    options: ScanOptions,
    output: OutputFolder,
    network: NetworkFile = None,
    expression: ExpressionFiles = None,
    example: Example = None,
    no_report: NoReport = False,
    figures: Figures = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank every feed-forward loop of a network against random regulators from the same experiment.

    Example: grnfit loops scan --network edges.csv --expression genome.csv -o scan
    """
    from grnfit.loops.result import LoopScan

    if example:
        network, expression = _example_files(example, network, expression)
    if not (network and expression):
        raise InputError("Give --network and --expression.")
    arguments = [network, expression, *options.values()]
    find_and_save(
        LoopScan,
        lambda: loops.scan(network, expression, **options),
        arguments,
        output,
        overwrite,
        no_report,
        figures,
    )


def _one_loop(genes: Genes, expression: ExpressionFiles, example: Example) -> tuple[list[str], list[Path]]:
    if example:
        _, expression = _example_files(example, expression)
    if example == EXAMPLE:
        genes = genes or ["X", "Y", "Z"]
    if not (genes and expression):
        raise InputError(f"Give the genes X Y Z and --expression, or --example {EXAMPLE}.")
    return genes, expression


def _example_files(example: str, *own_files: object) -> tuple[Path, list[Path]]:
    from grnfit.terminal.examples import credited_example

    if any(own_files):
        raise InputError("Give your own files or --example, not both.")
    files = credited_example(example)
    return files["network"], [files["expression"]]
