"""Rebuilding the report of a result folder."""

from os import PathLike
from pathlib import Path

from grnfit.dynamics.result import load, write_figures, write_fit_page
from grnfit.dynamics.saved import ARCHIVE
from grnfit.errors import InputError, notices
from grnfit.old.analyses import RECORD, fit_identity, read_analyses, read_findings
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
        _rebuild_fit(place, figures)
    else:
        raise InputError(f"{place} holds no result. Name a folder that grnfit fit, loops or sem wrote.")
    return place / REPORT


def _rebuild_fit(folder: Path, figures: str | None) -> None:
    result = load(folder)
    analyses, left_out = read_analyses(folder, fit_identity(result))
    for sentence in left_out:
        notices.warning(sentence)
    with adding_to(folder) as staging:
        write_fit_page(result, staging, analyses, left_out)
        if figures:
            write_figures(result, staging, figures, analyses)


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
