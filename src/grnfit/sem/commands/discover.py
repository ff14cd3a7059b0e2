"""`grnfit sem discover`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from grnfit.errors import InputError
from grnfit.old import options
from grnfit.old.cli_findings import find_and_save
from grnfit.sem.commands import options as shared

_SEARCH, _CHECKS = "Search", "Checks"


def discover(
    output: options.OutputFolder,
    network: options.NetworkFile = None,
    expression: shared.Profiles = None,
    cov: shared.Covariance = None,
    n: shared.Count = None,
    names: options.NamesFile = None,
    orientation: options.Orientation = None,
    example: Annotated[
        str | None, Option(help=f"A built-in example: {shared.EXAMPLE}.", rich_help_panel=shared.INPUT)
    ] = None,
    regulator: Annotated[
        str | None,
        Option(help="The top of the chain.", show_default="that of the deepest", rich_help_panel=_SEARCH),
    ] = None,
    stages: Annotated[
        int | None, Option(help="The most regulators in the chain.", rich_help_panel=_SEARCH)
    ] = None,
    procedure: Annotated[
        str,
        Option(
            metavar="bic|paper", help="Search by BIC, or stepwise as Aburatani 2011.", rich_help_panel=_SEARCH
        ),
    ] = "bic",
    outliers: Annotated[
        str | None,
        Option(metavar="grubbs", help="Blank each gene's extreme values first.", rich_help_panel=_SEARCH),
    ] = None,
    bootstrap: Annotated[
        int, Option(help="Resamples to search again, for each path's frequency.", rich_help_panel=_CHECKS)
    ] = 0,
    held_out: Annotated[
        bool,
        Option("--held-out", help="Test the search on experiments left out of it.", rich_help_panel=_CHECKS),
    ] = False,
    experiments: Annotated[
        Path | None, Option(help="A table of sample and experiment.", rich_help_panel=_CHECKS)
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    no_report: options.NoReport = False,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the unmeasured proteins and complexes between a chain of regulators and their targets.

    Signs are associations, not activation or repression: activity can fall while mRNA rises.

    Example: grnfit sem discover --network targets.csv --expression profiles.csv -o factors
    """
    given = {name: value for name, value in locals().items() if name != "example"}
    from grnfit.example_files import example_credit, example_files
    from grnfit.sem import api as sem

    if example:
        if network or expression or cov:
            raise InputError("Give your own files or --example, not both.")
        files = example_files(example, needing="cov")
        print(example_credit(example), end="", file=sys.stderr)
        given |= {
            "network": files["network"],
            "cov": files["cov"],
            "n": shared.EXAMPLE_PROFILES if n is None else n,
        }
    elif not network:
        raise InputError(f"Give --network, a list of regulators and targets; or --example {shared.EXAMPLE}.")
    find_and_save(sem.discover, **given)
