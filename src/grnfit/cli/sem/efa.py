"""`grnfit sem efa`."""

from typing import Annotated

from typer import Option

from grnfit.cli import options
from grnfit.cli.sem import options as shared


def efa(
    output: options.OutputFolder,
    data: shared.Profiles = None,
    cov: shared.Covariance = None,
    n: shared.Count = None,
    gene: Annotated[
        list[str] | None,
        Option(help="A gene to include. Repeat for each.", show_default="all", rich_help_panel=shared.INPUT),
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
    from grnfit.api import sem
    from grnfit.io.output import check_folder

    check_folder(output, overwrite)
    found = sem.efa(data, cov=cov, n=n, factors=factors, genes=gene, names=names, seed=seed)
    found.save(output, overwrite=overwrite, report=not no_report, figures=figures)
    print(f"{found}\nResults are in {output}")
