"""The options of structural equation models."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, TypedDict

from grnfit.options import Option
from grnfit.reading.options import INPUT, NamesOption, NetworkLayout, Table
from grnfit.tasks.options import RUNNING, Running

EXAMPLE, EXAMPLE_PROFILES = "gal", 4013
_input, _fit, _search, _check = (
    partial(Option, panel=panel) for panel in (INPUT, "Fit", "Search", "Resampling")
)


class SemOptions(TypedDict, total=False):
    """The options that every command of `sem` takes."""

    cov: Annotated[Table, _input("A labelled covariance matrix, in place of profiles.", typed=Path)]
    n: Annotated[int | None, _input("The number of profiles behind --cov.")]
    names: NamesOption
    # None until it is given, so that even a seed of 0 is refused where nothing is random.
    seed: Annotated[
        int | None, Option("The same seed gives the same result.", least=0, shown="0", panel=RUNNING)
    ]


class SemFitOptions(SemOptions, total=False):
    """The options of `sem fit`."""

    likelihood: Annotated[
        str, _fit("Use N, as lavaan does, or N - 1, as AMOS does.", "normal", metavar="normal|wishart")
    ]
    starts: Annotated[int | None, _fit("Starting points to try.", least=1, shown="up to 10, as needed")]


class FactorOptions(SemOptions, total=False):
    """The options of `sem efa`."""

    factors: Annotated[
        int | str,
        _fit("How many, or the rule that chooses.", "parallel", typed=str, metavar="N|parallel|eigenvalue"),
    ]
    genes: Annotated[
        Sequence[str] | None,
        _input("A gene to include. Repeat for each.", shown="all", flag="--gene", typed=list[str]),
    ]


class DiscoveryOptions(SemOptions, NetworkLayout, Running, total=False):
    """The options of `sem discover`."""

    regulator: Annotated[str | None, _search("The top of the chain.", shown="that of the deepest")]
    stages: Annotated[int | None, _search("The most regulators in the chain.", least=1)]
    procedure: Annotated[
        str, _search("Search by BIC, or stepwise as Aburatani 2011.", "bic", metavar="bic|paper")
    ]
    outliers: Annotated[str | None, _search("Blank each gene's extreme values first.", metavar="grubbs")]
    bootstrap: Annotated[int, _check("Resamples to search again, for each path's frequency.", 0, least=0)]
    held_out: Annotated[bool, _check("Test the search on experiments left out of it.", False)]
    experiments: Annotated[Table, _check("A table of sample and experiment.", typed=Path)]
