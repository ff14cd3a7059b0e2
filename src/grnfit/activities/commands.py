"""`grnfit activity`."""

from typing import Annotated

from typer import Option

from grnfit.activities.options import EXAMPLE, ActivityOptions
from grnfit.errors import InputError
from grnfit.reading.options import INPUT
from grnfit.terminal.commands import (
    ExpressionFiles,
    NetworkFile,
    Output,
    command,
    credited_example,
)


@command(ActivityOptions)
def activity(
    options: ActivityOptions,
    output: Output,
    network: NetworkFile = None,
    expression: ExpressionFiles = None,
    example: Annotated[
        str | None, Option(help=f"A built-in example: {EXAMPLE}.", rich_help_panel=INPUT)
    ] = None,
) -> None:
    """Find which regulators respond, and which edges act, from a genome's data and a prior network.

    Example: grnfit activity --example stress -o activity
    """
    from grnfit.activities import api
    from grnfit.activities.result import Activities

    if bool(example) == bool(network) or (example and (expression or options.get("statistics"))):
        raise InputError(f"Give --network with --expression or --statistics, or --example {EXAMPLE}.")
    if example:
        files = credited_example(example)
        network, expression = files["network"], [files["expression"]]
    output.fill(Activities, lambda: api.activity(network, expression or None, **options))
