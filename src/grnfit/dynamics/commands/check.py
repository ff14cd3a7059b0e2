"""`grnfit check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from grnfit.errors import InputError
from grnfit.old import options
from grnfit.old.cli_inputs import Inputs, with_inputs


@with_inputs
def check(
    inputs: Inputs,
    kinetics: Annotated[str | None, Option(help="Check the parameters against these kinetics.")] = None,
    write_samples: Annotated[
        Path | None,
        Option(metavar="FILE", help="Only write a sample sheet for --expression, for you to complete."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List every fault of the input, or say how it was understood. Nothing is fitted.

    Example: grnfit check --network edges.csv --expression wt.csv --degradation rates.csv
    """
    from grnfit.dynamics import checking

    if write_samples is None:
        if inputs.network and not inputs.has_data:
            print(checking.check_network(**inputs.arguments()))
        else:
            print(checking.check(kinetics=kinetics, **inputs.arguments()))
        print("No faults were found.")
        return
    if not inputs.expression:
        raise InputError("--write-samples needs --expression, whose samples it lists.")
    sheet = checking.write_samples(
        inputs.expression, write_samples, layer=inputs.layer, overwrite=overwrite, inputs=inputs.files
    )
    timed = (sheet["time"] != "").sum()
    print(
        f"{write_samples} lists {len(sheet):,} samples, {timed:,} with a time filled in.\n"
        "Check each time and condition, delete the rows that you do not want, and add "
        f"--samples {write_samples}."
    )
