"""Options that the loop commands share."""

from typing import Annotated

from typer import Option

from grnfit.loops.commands.example import EXAMPLE

MODEL, TEST = "Model", "Test"

Example = Annotated[
    str | None, Option("--example", help=f"A built-in example: {EXAMPLE}.", rich_help_panel="Input")
]
Types = Annotated[
    list[str] | None,
    Option(
        "--type",
        help="The loop types to try: C1 to C4, I1 to I4, coherent or incoherent. Their signs are "
        "associations with the regulators' mRNA.",
        show_default="all",
        rich_help_panel=MODEL,
    ),
]
Gate = Annotated[
    str, Option("--gate", metavar="and|or", help="How X and Y combine at Z.", rich_help_panel=MODEL)
]
Exponent = Annotated[float, Option("--exponent", help="Of the Hill functions.", rich_help_panel=MODEL)]
Complete = Annotated[
    float,
    Option(
        "--complete", help="The share of the time points at which a gene needs a value.", rich_help_panel=TEST
    ),
]
Pseudocount = Annotated[
    float | None,
    Option(
        "--pseudocount",
        help="Added to linear values or counts before their logarithm.",
        show_default="0.5 for counts",
        rich_help_panel="Input",
    ),
]
