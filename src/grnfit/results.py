"""Rebuilding the report of a result folder."""

from os import PathLike
from pathlib import Path

from grnfit.dynamics.result import rebuild_report
from grnfit.dynamics.saved import ARCHIVE
from grnfit.errors import InputError
from grnfit.old.analyses import RECORD, read_findings
from grnfit.old.figures import findings_figure
from grnfit.old.presented import write_findings_page
from grnfit.page.style import save_figure
from grnfit.writing.additions import adding_to
from grnfit.writing.formats import REPORT, check_format


def write_report(folder: str | PathLike[str], *, figures: str | None = None) -> Path:
    """Write `report.html` anew in the folder of a fit, a loop analysis or an SEM, and return its path.

    A fit's report takes in the analyses run since. `figures` also saves each figure as "svg", "pdf" or "png".
    """
    figures, place = check_format(figures), Path(folder)
    place = place.parent if place.name in (ARCHIVE, RECORD, REPORT) else place
    if (place / RECORD).is_file():
        _rebuild_findings(place, figures)
    elif (place / ARCHIVE).is_file():
        rebuild_report(place, figures)
    else:
        raise InputError(f"{place} holds no result. Name a folder that grnfit fit, loops or sem wrote.")
    return place / REPORT


def _rebuild_findings(folder: Path, figures: str | None) -> None:
    findings, of_fit = read_findings(folder)
    if of_fit:
        raise InputError(
            f"{folder} is an analysis, which appears in its fit's report. Name the fit's folder."
        )
    figure = findings_figure(findings)
    with adding_to(folder) as staging:
        if figures:
            save_figure(figure, staging / f"figure.{figures}")
        write_findings_page(findings, figure, staging)
