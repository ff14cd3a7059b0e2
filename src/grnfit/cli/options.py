"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.errors import InputError

_INPUT, _RUN = "Input", "Running"

Workbook = Annotated[
    Path | None, Argument(help="A GRNmap workbook, in place of separate tables.", show_default=False)
]
Saved = Annotated[Path, Argument(metavar="DIR", help="A folder that `grnfit fit` wrote.", show_default=False)]
NetworkFile = Annotated[
    Path | None,
    Option(
        "--network", help="An edge list (regulator, target) or a labelled matrix.", rich_help_panel=_INPUT
    ),
]
ExpressionFiles = Annotated[
    list[Path] | None,
    Option("--expression", help="A wide or long table. Give it once per condition.", rich_help_panel=_INPUT),
]
DegradationFile = Annotated[
    Path | None,
    Option("--degradation", help="Columns gene and degradation, or half_life.", rich_help_panel=_INPUT),
]
ParameterFile = Annotated[
    Path | None,
    Option("--parameters", help="Parameters to hold, bound or start from.", rich_help_panel=_INPUT),
]
Deleted = Annotated[
    list[str] | None,
    Option(
        "--deleted",
        metavar="FILE=GENE",
        help="The gene deleted in a table or condition.",
        rich_help_panel=_INPUT,
    ),
]
Orientation = Annotated[
    str | None,
    Option(
        "--orientation", help="Of a matrix: rows-are-targets or rows-are-regulators.", rich_help_panel=_INPUT
    ),
]
SeriesAreReplicates = Annotated[
    bool,
    Option(
        "--series-are-replicates",
        help="Where a time column starts over, a replicate begins.",
        rich_help_panel=_INPUT,
    ),
]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Seed = Annotated[
    int, Option("--seed", min=0, help="The same seed gives the same result.", rich_help_panel=_RUN)
]
Workers = Annotated[
    int | None,
    Option("--workers", min=1, help="Threads to use.", show_default="one per core", rich_help_panel=_RUN),
]


def deletions(pairs: list[str] | None) -> dict[str, list[str]]:
    """The `--deleted` options, as the genes deleted in each file or condition."""
    found: dict[str, list[str]] = {}
    for pair in pairs or []:
        place, _, gene = pair.partition("=")
        if not place or not gene:
            raise InputError(f"--deleted takes FILE=GENE, such as dcin5.csv=CIN5, not {pair}.")
        found.setdefault(place, []).append(gene)
    return found
