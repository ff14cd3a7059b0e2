"""`grnfit activity`."""

from typing import Annotated

from typer import Option

from grnfit.activities.options import EXAMPLE, ActivityOptions
from grnfit.errors import InputError
from grnfit.reading.options import INPUT
from grnfit.terminal.commands import (
    ExpressionFiles,
    Figures,
    NetworkFile,
    NoReport,
    OutputFolder,
    Overwrite,
    command,
    files_among,
)


@command(ActivityOptions)
def activity(
    options: ActivityOptions,
    output: OutputFolder,
    network: NetworkFile = None,
    expression: ExpressionFiles = None,
    example: Annotated[
        str | None, Option(help=f"A built-in example: {EXAMPLE}.", rich_help_panel=INPUT)
    ] = None,
    no_report: NoReport = False,
    figures: Figures = None,
    overwrite: Overwrite = False,
) -> None:
    """Find which regulators respond, and which edges act, from a genome's data and a prior network.

    Example: grnfit activity --example stress -o activity
    """
    from grnfit.activities import api
    from grnfit.activities.result import Activities
    from grnfit.terminal.examples import credited_example

    if bool(example) == bool(network) or (example and expression):
        raise InputError(f"Give --network with --expression, or --example {EXAMPLE}.")
    if example:
        files = credited_example(example)
        network, expression = files["network"], [files["expression"]]
    inputs = files_among(network, expression, *options.values())
    Activities._check_folder(output, overwrite, not no_report, figures, inputs)
    found = api.activity(network, expression or None, **options)
    found.save(output, overwrite=overwrite, report=not no_report, figures=figures)
    print(f"{found.described(output)}\nResults are in {output}")
