"""`grnfit activity`."""

import sys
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
    from grnfit.example_files import example_credit, example_files
    from grnfit.writing.folders import check_folder

    if bool(example) == bool(network) or (example and expression):
        raise InputError(f"Give --network with --expression, or --example {EXAMPLE}.")
    if example:
        files = example_files(example, needing="expression")
        print(example_credit(example), end="", file=sys.stderr)
        network, expression = files["network"], [files["expression"]]
    check_folder(output, overwrite)
    found = api.activity(network, expression or None, **options)
    found.save(output, overwrite=overwrite, report=not no_report, figures=figures)
    print(f"{found.described(output)}\nResults are in {output}")
