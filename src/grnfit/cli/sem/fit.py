"""`grnfit sem fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from grnfit.cli import options

_INPUT, _FIT = "Input", "Fit"


def fit(
    output: options.OutputFolder,
    model: Annotated[Path, Option(help="A text file in lavaan's syntax.", rich_help_panel=_INPUT)],
    data: Annotated[
        Path | None, Option(help="Profiles, with the genes in rows or in columns.", rich_help_panel=_INPUT)
    ] = None,
    cov: Annotated[
        Path | None, Option(help="A labelled covariance matrix, in place of --data.", rich_help_panel=_INPUT)
    ] = None,
    n: Annotated[
        int | None, Option("--n", help="The number of profiles behind --cov.", rich_help_panel=_INPUT)
    ] = None,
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

    Example: grnfit sem fit --model model.lav --data profiles.csv -o sem
    """
    from grnfit.api import sem
    from grnfit.io.output import check_folder

    check_folder(output, overwrite)
    found = sem.fit(model, data, cov=cov, n=n, names=names, likelihood=likelihood, starts=starts, seed=seed)
    found.save(output, overwrite=overwrite, report=not no_report, figures=figures)
    print(f"{found}\nResults are in {output}")
