"""`grnfit report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from grnfit.terminal.commands import Figures


def report(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="The folder of a fit, of activities, a loop or an SEM.")
    ],
    figures: Figures = None,
) -> None:
    """Rebuild report.html, with any analyses run since.

    Example: grnfit report result --figures pdf
    """
    from grnfit.loading import write_report

    page = write_report(folder, figures=figures)
    print(f"The report is {page}" + (f", with the {figures} figures beside it" if figures else ""))
