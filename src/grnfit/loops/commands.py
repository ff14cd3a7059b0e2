"""The commands of `grnfit loops`."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Argument, Option, Typer

from grnfit import loops
from grnfit.errors import InputError
from grnfit.loops.options import EXAMPLE, LoopFitOptions, ScanOptions, TestOptions
from grnfit.reading.options import INPUT
from grnfit.terminal.commands import (
    CommandGroup,
    ExpressionFiles,
    NetworkFile,
    Output,
    command,
    credited_example,
)

Example = Annotated[str | None, Option(help=f"A built-in example: {EXAMPLE}.", rich_help_panel=INPUT)]
Genes = Annotated[
    list[str] | None,
    Argument(metavar="X Y Z", help="X regulates Y, and both regulate Z.", show_default=False),
]

app = Typer(
    cls=CommandGroup,
    help="Feed-forward loops: X regulates Y, and both regulate Z.",
    epilog="Example: grnfit loops scan --network edges.csv --expression genome.csv -o scan",
    no_args_is_help=True,
)


def _add_command_for_one_loop(name: str, group: type, description: str) -> None:
    @app.command(name, help=description, no_args_is_help=True)
    @command(group)
    def run(
        options: Mapping[str, Any],
        output: Output,
        genes: Genes = None,
        expression: ExpressionFiles = None,
        example: Example = None,
    ) -> None:
        if example:
            expression = [credited_example(example, expression)["expression"]]
        if example == EXAMPLE:
            genes = genes or ["X", "Y", "Z"]
        if not (genes and expression):
            raise InputError(f"Give the genes X Y Z and --expression, or --example {EXAMPLE}.")
        _run(name, output, genes, expression, **options)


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
    output: Output,
    network: NetworkFile = None,
    expression: ExpressionFiles = None,
    example: Example = None,
) -> None:
    """Rank every feed-forward loop of a network against random regulators from the same experiment.

    Example: grnfit loops scan --network edges.csv --expression genome.csv -o scan
    """
    if example:
        files = credited_example(example, network, expression)
        network, expression = files["network"], [files["expression"]]
    if not (network and expression):
        raise InputError("Give --network and --expression.")
    _run("scan", output, network, expression, **options)


def _run(name: str, output: Output, *inputs: object, **options: Any) -> None:
    """Call the public function. What did not converge is saved too, before the command fails."""
    from grnfit.loops.result import KINDS, ConvergenceError

    try:
        output.fill(kind := KINDS[f"loop-{name}"], lambda: getattr(loops, name)(*inputs, **options))
    except ConvergenceError as error:
        reached = error.result
        output.fill(kind, lambda: reached)
        raise
