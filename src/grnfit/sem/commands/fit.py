"""`grnfit sem fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from grnfit.old import options
from grnfit.old.cli_findings import find_and_save
from grnfit.sem.commands import options as shared

_FIT = "Fit"


def fit(
    output: options.OutputFolder,
    model: Annotated[Path, Option(help="A text file in lavaan's syntax.", rich_help_panel=shared.INPUT)],
    data: shared.Profiles = None,
    cov: shared.Covariance = None,
    n: shared.Count = None,
    names: options.NamesFile = None,
    likelihood: Annotated[
        str,
        Option(
            metavar="normal|wishart",
            help="Use N, as lavaan does, or N - 1, as AMOS does.",
            rich_help_panel=_FIT,
        ),
    ] = "normal",
    starts: Annotated[
        int | None,
        Option(help="Starting points to try.", show_default="up to 10, as needed", rich_help_panel=_FIT),
    ] = None,
    seed: options.Seed = 0,
    no_report: options.NoReport = False,
    figures: options.Figures = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Fit a model that you have written: weights, standard errors, fit indices and a path diagram.

    Signs are associations, not activation or repression: activity can fall while mRNA rises.

    Example: grnfit sem fit --model model.lav --data profiles.csv -o sem
    """
    given = dict(locals())
    from grnfit.sem import api as sem

    find_and_save(sem.fit, **given)
