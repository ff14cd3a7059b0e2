"""`--example`, for every loop command."""

import sys
from typing import Any

from grnfit.errors import InputError

EXAMPLE = "feed-forward"


def fill_in(example: str, given: dict[str, Any]) -> None:
    """The example's files, and its genes unless they are named."""
    from grnfit.example_files import example_credit, example_files

    if given["expression"] or given.get("network"):
        raise InputError("Give your own files or --example, not both.")
    files = example_files(example, needing="expression")
    print(example_credit(example), end="", file=sys.stderr)
    given["expression"] = [files["expression"]]
    if "network" in given:
        given["network"] = files["network"]
    elif example == EXAMPLE:
        given["genes"] = given["genes"] or ["X", "Y", "Z"]
