"""Files and data frames, opened as tables. A file's content decides how it is read, not its extension."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.numerics import Floats
from grnfit.reading.tables.delimited import read_delimited
from grnfit.reading.tables.files import read_bytes
from grnfit.reading.tables.spreadsheets import Spreadsheet, is_spreadsheet
from grnfit.reading.tables.table import (
    NO_REQUEST,
    TEXT,
    Request,
    Table,
    Texts,
    drop_ambiguous,
    parse_number,
    words,
)

if TYPE_CHECKING:
    import pandas as pd

# The headings of a Series whose index or values have no name, where only one reading is possible.
_SERIES_HEADINGS = {
    "experiments": ("sample", "experiment"),
    "names": ("alias", "gene"),
    "samples": ("sample", ""),
    "signs": ("regulator", "target", "sign"),
}
Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | pd.Series"


def as_frame(series: "pd.Series", what: str) -> "pd.DataFrame":
    """The table that a Series stands for: its index, and then its values."""
    own = [*series.index.names, series.name]
    usual = _SERIES_HEADINGS.get(what, ())
    if len(usual) == len(own):
        own = [heading if name is None else name for name, heading in zip(own, usual, strict=True)]
    return series.rename_axis(own[:-1]).to_frame("" if own[-1] is None else own[-1])


def read_frame(name: str, frame: "pd.DataFrame") -> Table:
    """The frame with its column labels as row 0, and its index in front unless that only counts rows."""
    import pandas as pd

    labels = [" ".join(map(str, label)) if isinstance(label, tuple) else label for label in frame.columns]
    columns = [column for _, column in frame.items()]
    levels = [level for level in range(frame.index.nlevels) if _holds_data(frame, level)]
    labels[:0] = [frame.index.names[level] for level in levels]
    if len(levels) == 1 and labels[0] is not None and frame.columns.name is not None:
        labels[0] = f"{labels[0]}/{frame.columns.name}"  # a pivot table's corner
    columns[:0] = [frame.index.get_level_values(level).to_series() for level in levels]

    shape = (len(frame) + 1, len(columns))
    text, numbers = np.zeros(shape, dtype=TEXT), np.empty(shape)
    text[0], numbers[0] = _cells(pd.Series(labels, dtype=object))
    text[0][np.strings.startswith(text[0], "Unnamed: ")] = ""  # how pandas reads an empty heading
    for index, column in enumerate(columns):
        if _is_numeric(column):
            numbers[1:, index] = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            text[1:, index], numbers[1:, index] = _cells(column)
    drop_ambiguous(text, numbers, comma_expected=False)
    return Table(name, "frame", text, numbers, np.arange(shape[0]), np.arange(shape[1]) + 1 - len(levels))


def _is_numeric(column: "pd.Series") -> bool:
    return column.dtype.kind in "biuf"


def _holds_data(frame: "pd.DataFrame", level: int) -> bool:
    index = frame.index.get_level_values(level)
    if index.name is not None:
        return index.name not in frame.columns
    if index.dtype.kind not in "iu":
        return True
    counts_rows = np.array_equal(index, np.arange(len(frame)))
    return not counts_rows and all(_is_numeric(column) for _, column in frame.items())


def _cells(column: "pd.Series") -> tuple[Texts, Floats]:
    cells = column.astype(object).where(column.notna(), "").tolist()
    spelled = ["" if isinstance(cell, int | float | np.number) else str(cell).strip() for cell in cells]
    numbers = [
        cell if isinstance(cell, int | float | np.number) else parse_number(word)
        for cell, word in zip(cells, spelled, strict=True)
    ]
    return np.array(spelled, dtype=TEXT), np.array(numbers, dtype=float)


def path_of(source: object) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def read_table(source: Source, what: str, request: Request = NO_REQUEST, content: bytes = b"") -> Table:
    """The cells of a source. `what` names a data frame in messages, and picks among several sheets.

    A caller that has read the file already passes its `content`.
    """
    if path := path_of(source):
        content = content or read_bytes(path)
        if is_spreadsheet(content):
            table = _choose_sheet(Spreadsheet(str(path), content), what)
        else:
            table = read_delimited(str(path), content).compact()
    else:
        import pandas as pd

        if isinstance(source, pd.Series):
            source = as_frame(source, what)
        if not isinstance(source, pd.DataFrame):
            raise InputError(f"Give the {what} as a file or a data frame, not as {type(source).__name__}.")
        table = read_frame(f"The {what} data frame", source).compact()
    if not len(table):
        raise InputError(f"{table.name} is empty.")
    return replace(table, request=request)


def _choose_sheet(book: Spreadsheet, what: str) -> Table:
    topic = what.split()[0]
    named = [sheet for sheet in book.sheets if words(sheet) == topic]
    named = named or [sheet for sheet in book.sheets if topic in words(sheet).split()]
    tables = {sheet: book.table(sheet) for sheet in named or book.sheets}
    used = {sheet: table for sheet, table in tables.items() if len(table) > 1 and table.width > 1} or tables
    if len(used) != 1 and any(map(len, used.values())):
        raise InputError(
            f"{book.name} has several sheets that may hold the {topic}: {listing(used)}. "
            f"Name the right one '{topic}', or save it as a file of its own."
        )
    if not used:
        raise InputError(f"{book.name} has no sheets.")
    sheet, table = next(iter(used.items()))
    if len(book.sheets) > 1:
        notices.warning(f"{book.name}: the {topic} was read from sheet {sheet}.")
    return table
