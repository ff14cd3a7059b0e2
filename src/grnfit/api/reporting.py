"""Rebuilding the report of a result folder."""

from os import PathLike
from pathlib import Path

from grnfit.api.findings import write_findings_page
from grnfit.api.result import load, write_figures, write_fit_page
from grnfit.errors import InputError, notices
from grnfit.io.additions import adding_to
from grnfit.io.analyses import RECORD, fit_identity, read_analyses, read_findings
from grnfit.io.saved import ARCHIVE
from grnfit.report.analyses import findings_figure
from grnfit.report.formats import REPORT, check_format
from grnfit.report.style import save_figure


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
