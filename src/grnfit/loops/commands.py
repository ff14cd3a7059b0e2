"""The commands of `grnfit loops`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from grnfit import loops
from grnfit.errors import InputError
from grnfit.loops.options import EXAMPLE, LoopFitOptions, ScanOptions, TestOptions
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


def _add_command_for_one_loop(name: str, group: type, description: str) -> None:
    @app.command(name, help=description, no_args_is_help=True)
    @command(group)
    def run(
        options: Mapping[str, Any],
        output: OutputFolder,
        genes: Genes = None,
        expression: ExpressionFiles = None,
        example: Example = None,
        no_report: NoReport = False,
        figures: Figures = None,
        overwrite: Overwrite = False,
    ) -> None:
        if example:
            _, expression = _example_files(example, expression)
        if example == EXAMPLE:
            genes = genes or ["X", "Y", "Z"]
        if not (genes and expression):
            raise InputError(f"Give the genes X Y Z and --expression, or --example {EXAMPLE}.")
        _run(name, (genes, expression), options, output, overwrite, no_report, figures)


_add_command_for_one_loop(
    "fit",
    LoopFitOptions,
    "Fit one loop: its type, its rates and thresholds with their intervals, and its curves.\n\n"
    "The type gives associations, not activation or repression: activity can fall while mRNA rises.\n\n"
    "Example: grnfit loops fit GCN4 LEU3 ILV5 --expression genome.csv -o loop",
)
_add_command_for_one_loop(
    "test",
    TestOptions,
    "Test one loop: against random regulators and, given a noise level, for lack of fit.\n\n"
    "Example: grnfit loops test GCN4 LEU3 ILV5 --expression genome.csv --noise 0.25 -o loop-test",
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
    if example:
        network, expression = _example_files(example, network, expression)
    if not (network and expression):
        raise InputError("Give --network and --expression.")
    _run("scan", (network, expression), options, output, overwrite, no_report, figures)


def _run(name: str, inputs: tuple[object, ...], options: Mapping[str, Any], *saving: Any) -> None:
    """Call the public function. What did not converge is saved too, before the command fails."""
    from grnfit.loops.result import KINDS, ConvergenceError

    kind, arguments = KINDS[f"loop-{name}"], [*inputs, *options.values()]
    try:
        find_and_save(kind, lambda: getattr(loops, name)(*inputs, **options), arguments, *saving)
    except ConvergenceError as error:
        reached = error.result
        find_and_save(kind, lambda: reached, arguments, *saving)
        raise


def _example_files(example: str, *own_files: object) -> tuple[Path, list[Path]]:
    from grnfit.terminal.examples import credited_example

    if any(own_files):
        raise InputError("Give your own files or --example, not both.")
    files = credited_example(example)
    return files["network"], [files["expression"]]
