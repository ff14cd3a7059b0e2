"""`grnfit sem efa`."""

from typing import Annotated

from typer import Option

from grnfit.old import options
from grnfit.old.cli_findings import find_and_save
from grnfit.sem.commands import options as shared


def efa(
    output: options.OutputFolder,
    data: shared.Profiles = None,
    cov: shared.Covariance = None,
    n: shared.Count = None,
    genes: Annotated[
        list[str] | None,
        Option(
            "--gene",
            help="A gene to include. Repeat for each.",
            show_default="all",
            rich_help_panel=shared.INPUT,
        ),
    ] = None,
    names: options.NamesFile = None,
    factors: Annotated[
        str, Option(metavar="N|parallel|eigenvalue", help="How many factors, or the rule that chooses.")
    ] = "parallel",
    seed: options.Seed = 0,
    no_report: options.NoReport = False,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Count the factors behind a set of genes, and find which genes load on each.

    Example: grnfit sem efa --data profiles.csv -o factors
    """
    given = dict(locals())
    from grnfit.sem import api as sem

    find_and_save(sem.efa, **given)
