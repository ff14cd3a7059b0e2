"""Opening a result folder of any kind, and rebuilding its report."""

from os import PathLike
from pathlib import Path
from typing import Any

from grnfit.errors import InputError
from grnfit.writing.formats import ARCHIVE, REPORT, check_format
from grnfit.writing.records import RECORD, blaming_edits, read_record


def load(folder: str | PathLike[str]) -> Any:
    """Open a result that `grnfit fit` or `grnfit activity` wrote, as a `Result` or as `Activities`."""
    place = Path(folder)
    if (place / RECORD).is_file():
        from grnfit.activities.result import KINDS

        if (record := read_record(place)).kind in KINDS:
            with blaming_edits(place, record):
                return KINDS[record.kind]._of(record)
    from grnfit.dynamics.result import load

    return load(place)


def write_report(folder: str | PathLike[str], *, figures: str | None = None) -> Path:
    """Write `report.html` anew in the folder of a fit, of activities, a loop or an SEM, and return its path.

    A fit's report takes in the analyses run since. `figures` also saves each figure as "svg", "pdf" or "png".
    """
    figures, place = check_format(figures), Path(folder)
    place = place.parent if place.name in (ARCHIVE, RECORD, REPORT) else place
    if (place / RECORD).is_file():
        _rebuild_findings(place, figures)
    elif (place / ARCHIVE).is_file():
        load(place)._redraw(place, figures)
    else:
        raise InputError(
            f"{place} holds no result. Name a folder that grnfit fit, activity, loops or sem wrote."
        )
    return place / REPORT


def _rebuild_findings(folder: Path, figures: str | None) -> None:
    from grnfit.activities import result as activities
    from grnfit.loops import result as loops
    from grnfit.sem import result as sem

    record = read_record(folder)
    kinds: dict[str, Any] = {**activities.KINDS, **loops.KINDS, **sem.KINDS}
    if record.of_fit:
        raise InputError(
            f"{folder} is an analysis, which appears in its fit's report. Name the fit's folder."
        )
    if record.kind not in kinds:
        raise InputError(f"{folder} holds a result of the kind {record.kind}, which this grnfit lacks.")
    with blaming_edits(folder, record):
        kinds[record.kind]._of(record)._redraw(folder, figures)
