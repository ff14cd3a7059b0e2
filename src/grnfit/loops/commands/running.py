"""From a loop command's options to its results."""

from typing import Any

from grnfit.errors import InputError
from grnfit.loops.commands.example import EXAMPLE, fill_in
from grnfit.old.cli_findings import find_and_save
from grnfit.old.options import deletions


def run(function: str, example: str | None, **given: Any) -> None:
    """Call the function of this name in `grnfit.loops`."""
    from grnfit.loops import api as loops

    if example:
        fill_in(example, given)
    if "network" in given and not (given["network"] and given["expression"]):
        raise InputError("Give --network and --expression.")
    if "genes" in given and not (given["genes"] and given["expression"]):
        raise InputError(f"Give the genes X Y Z and --expression, or --example {EXAMPLE}.")
    given["deleted"] = deletions(given["deleted"])
    find_and_save(getattr(loops, function), **given)
