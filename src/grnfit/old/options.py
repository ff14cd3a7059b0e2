"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnfit.errors import InputError
from grnfit.writing.formats import check_format

_INPUT, _RUN = "Input", "Running"

Workbook = Annotated[
    Path | None, Argument(help="A GRNmap workbook, in place of separate tables.", show_default=False)
]
Saved = Annotated[Path, Argument(metavar="DIR", help="A folder that `grnfit fit` wrote.", show_default=False)]
NetworkFile = Annotated[
    Path | None,
    Option(
        "--network",
        help="An edge list (regulator, target), a matrix, SIF or GraphML.",
        rich_help_panel=_INPUT,
    ),
]
ExpressionFiles = Annotated[
    list[Path] | None,
    Option(
        "--expression",
        help="A table, GEO series matrix or .h5ad. Give it once per file.",
        rich_help_panel=_INPUT,
    ),
]
SteadyStates = Annotated[
    Path | None,
    Option("--steady-states", help="A row per sample and a column per gene.", rich_help_panel=_INPUT),
]
Knockouts = Annotated[
    Path | None,
    Option("--knockouts", help="Steady states with a column 'deleted'.", rich_help_panel=_INPUT),
]
Stimulus = Annotated[
    str | None,
    Option(
        "--stimulus",
        metavar="START:END",
        help="When a perturbation acts on each time course.",
        rich_help_panel=_INPUT,
    ),
]
Stimulated = Annotated[
    list[str] | None,
    Option(
        "--stimulated",
        metavar="GENE",
        help="A gene that the stimulus acts on. Give it once per gene.",
        show_default="searched for",
        rich_help_panel=_INPUT,
    ),
]
Given = Annotated[
    list[str] | None,
    Option(
        "--given",
        metavar="GENE",
        help="A regulator to take as measured, smoothed, with no equation. Give it once per gene.",
        rich_help_panel=_INPUT,
    ),
]
SignsFile = Annotated[
    Path | None,
    Option("--signs", help="Known signs: columns regulator, target and sign.", rich_help_panel=_INPUT),
]
DegradationFile = Annotated[
    Path | None,
    Option("--degradation", help="Columns gene and degradation, or half_life.", rich_help_panel=_INPUT),
]
ParameterFile = Annotated[
    Path | None,
    Option("--parameters", help="Parameters to hold, bound or start from.", rich_help_panel=_INPUT),
]
SampleSheet = Annotated[
    Path | None,
    Option(
        "--samples",
        help="Each sample's time and condition. `grnfit check` writes a template.",
        rich_help_panel=_INPUT,
    ),
]
NamesFile = Annotated[
    Path | None,
    Option("--names", help="The gene that each alias or probe stands for.", rich_help_panel=_INPUT),
]
Scale = Annotated[
    str | None,
    Option(
        "--scale",
        help="log2-ratio, log2, linear or counts.",
        show_default="log2-ratio",
        rich_help_panel=_INPUT,
    ),
]
Baseline = Annotated[
    str | None,
    Option(
        "--baseline",
        help="Whose time 0 a mutant's ratios are against: own or wild-type.",
        show_default="own",
        rich_help_panel=_INPUT,
    ),
]
Layer = Annotated[str | None, Option("--layer", help="Of an AnnData, in place of X.", rich_help_panel=_INPUT)]
Example = Annotated[
    str | None,
    Option("--example", help="A built-in example: cold-shock or feed-forward.", rich_help_panel=_INPUT),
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
NoReport = Annotated[bool, Option("--no-report", help="Write tables only.")]
Figures = Annotated[
    str | None,
    Option(
        "--figures", metavar="svg|pdf|png", callback=check_format, help="Also save each figure as a file."
    ),
]
Seed = Annotated[
    int, Option("--seed", min=0, help="The same seed gives the same result.", rich_help_panel=_RUN)
]
Workers = Annotated[
    int | None,
    Option("--workers", min=1, help="Threads to use.", show_default="one per core", rich_help_panel=_RUN),
]
Scheduler = Annotated[
    str | None,
    Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.", rich_help_panel=_RUN),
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
