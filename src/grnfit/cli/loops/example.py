"""`--example`, for every loop command."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from grnfit.errors import InputError

EXAMPLE = "feed-forward"
_Example = Annotated[
    str | None, Option("--example", help=f"A built-in example: {EXAMPLE}.", rich_help_panel="Input")
]


def with_example(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the option, which fills in its files, and its genes unless they are named."""

    @wraps(command)
    def run(example: str | None, **values: Any) -> None:
        if example:
            from grnfit.io.examples import example_credit, example_files

            if values["expression"] or values.get("network"):
                raise InputError("Give your own files or --example, not both.")
            files = example_files(example, needing="expression")
            print(example_credit(example), end="", file=sys.stderr)
            values["expression"] = [files["expression"]]
            if "network" in values:
                values["network"] = files["network"]
            elif example == EXAMPLE:
                values["genes"] = values["genes"] or ["X", "Y", "Z"]
        command(**values)

    option = inspect.Parameter("example", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_Example)
    run.__signature__ = inspect.Signature([*inspect.signature(command).parameters.values(), option])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {"example": _Example}
    return run
