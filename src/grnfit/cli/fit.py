"""`grnfit fit`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from grnfit.cli import options
from grnfit.cli.console import progress_bar
from grnfit.errors import FitError, InputError

_MODEL = "Model"


def fit(
    output: options.OutputFolder,
    workbook: options.Workbook = None,
    network: options.NetworkFile = None,
    expression: options.ExpressionFiles = None,
    degradation: options.DegradationFile = None,
    parameters: options.ParameterFile = None,
    deleted: options.Deleted = None,
    orientation: options.Orientation = None,
    series_are_replicates: options.SeriesAreReplicates = False,
    example: Annotated[
        str | None, Option(help="A built-in example: cold-shock.", rich_help_panel="Input")
    ] = None,
    objective: Annotated[
        str | None,
        Option(help="standard (for tables), paper, or grnmap (for a workbook).", rich_help_panel=_MODEL),
    ] = None,
    alpha: Annotated[
        str | None, Option(help="The penalty: a number, auto or lcurve.", rich_help_panel=_MODEL)
    ] = None,
    kinetics: Annotated[
        str | None, Option(help="sigmoid or michaelis-menten.", rich_help_panel=_MODEL)
    ] = None,
    forward: Annotated[
        bool | None,
        Option(
            "--forward/--estimate",
            help="Only simulate the given or stored values, or fit.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    starts: Annotated[int | None, Option(min=1, help="Local fits to run.", rich_help_panel="Running")] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    no_report: Annotated[bool, Option("--no-report", help="Write tables only.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Fit a network to expression data.

    Example: grnfit fit --network edges.csv --expression wt.csv --degradation rates.csv -o result
    """
    from grnfit.api import fitting
    from grnfit.io.examples import example_credit, example_files
    from grnfit.io.output import check_folder

    if sum(map(bool, (workbook, example, network or expression))) != 1 or bool(network) != bool(expression):
        raise InputError("Give one of: a GRNmap workbook; --network with --expression; or --example.")
    if example:
        files = example_files(example)
        network, expression, degradation = (
            files["network"],
            [files["expression"]],
            degradation or files["degradation"],
        )
        print(example_credit(example), end="", file=sys.stderr)
    check_folder(output, overwrite)
    choices: dict[str, Any] = {"objective": objective, "orientation": orientation}
    with progress_bar() as progress:
        result = fitting.fit(
            workbook or network,
            expression,
            degradation=degradation,
            parameters=parameters,
            deleted=options.deletions(deleted),
            series_are_replicates=series_are_replicates,
            alpha=alpha,
            kinetics=kinetics,
            forward=forward,
            starts=starts,
            seed=seed,
            workers=workers,
            progress=progress,
            **choices,
        )
    inputs: list[Path | None] = [workbook, network, *(expression or []), degradation, parameters]
    result.save(output, overwrite=overwrite, report=not no_report, inputs=filter(None, inputs))
    print(f"{result}\nResults are in {output}")
    if not result.converged:
        raise FitError("The fit did not converge. Try more --starts, or a larger --alpha.")
