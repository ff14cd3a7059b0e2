"""Saved analyses, each in its own folder within the result that it is about."""

from pathlib import Path

from grnfit.dynamics.analyze import kinds
from grnfit.dynamics.analyze.analysis import ANALYSES, Analysis
from grnfit.errors import InputError
from grnfit.writing.records import RECORD, blaming_edits, edited_parts, read_record

KINDS = kinds()


def read_analyses(folder: Path, of_fit: str) -> tuple[list[Analysis], list[str]]:
    """The analyses of this fit, and a sentence on each other one in its folder."""
    found, left_out = [], []
    for place in sorted(path.parent for path in folder.glob(f"{ANALYSES}/*/{RECORD}")):
        try:
            record = read_record(place)
            if record.of_fit != of_fit:
                raise InputError("It is of an earlier fit.")
            if record.kind not in KINDS:
                raise InputError(f"This grnfit has no analysis called {record.kind}.")
            analysis = KINDS[record.kind]._of(record)
            if edited_parts(place, record):
                with blaming_edits(place, record):
                    analysis.plot()
            found.append(analysis)
        except InputError as error:
            left_out.append(f"The analysis {place.name} is left out. {error} Run it again with --overwrite.")
    return found, left_out
