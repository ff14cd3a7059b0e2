"""Files and data frames, opened as tables. A file's content decides how it is read, not its extension."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.numerics import Floats
from grnfit.reading.tables.delimited import read_delimited
from grnfit.reading.tables.files import check_table, read_bytes
from grnfit.reading.tables.spreadsheets import Spreadsheet, is_spreadsheet
from grnfit.reading.tables.table import (
    NO_REQUEST,
    TEXT,
    PartialText,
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
_BLOCK = 2**22  # cells that are converted at once
_SMALL = 10_000  # cells, up to which an array of text is quicker than PartialText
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
    check_table(name, frame.size)
    labels = [" ".join(map(str, label)) if isinstance(label, tuple) else label for label in frame.columns]
    numeric = np.array([kind.kind in "biuf" for kind in frame.dtypes], dtype=bool)
    levels = [level for level in range(frame.index.nlevels) if _holds_data(frame, level, numeric.all())]
    labels[:0] = [frame.index.names[level] for level in levels]
    if len(levels) == 1 and labels[0] is not None and frame.columns.name is not None:
        labels[0] = f"{labels[0]}/{frame.columns.name}"  # a pivot table's corner

    numbers = np.empty((len(frame) + 1, len(labels)))
    plain, step = np.flatnonzero(numeric), max(_BLOCK // max(len(frame), 1), 1)
    for part in (plain[at : at + step] for at in range(0, len(plain), step)):
        numbers[1:, part + len(levels)] = frame.iloc[:, part].to_numpy(dtype=float, na_value=np.nan)
    others = {at: frame.index.get_level_values(level) for at, level in enumerate(levels)}
    others |= {at + len(levels): frame.iloc[:, at] for at in np.flatnonzero(~numeric).tolist()}
    return _table(name, labels, numbers, others, 1 - len(levels))


def read_pairs(name: str, headings: tuple[str, str], pairs: "Mapping[Any, Any] | pd.Series") -> Table:
    """Keys beside their values, with none of the fixed cost of a data frame."""
    keys, values = list(pairs.keys()), list(pairs.values() if isinstance(pairs, Mapping) else pairs)
    return _table(name, list(headings), np.empty((len(keys) + 1, 2)), {0: keys, 1: values}, 1).compact()


def _table(name: str, labels: list[Any], numbers: Floats, cells: dict[int, Any], first: int) -> Table:
    """`numbers` is completed from the labels, and from the `cells` of the columns that may hold text."""
    headings, numbers[0] = _cells(labels)
    headings[np.strings.startswith(headings, "Unnamed: ")] = ""  # how pandas reads an empty heading
    text, worded = np.zeros((len(numbers), len(cells) + 1), dtype=TEXT), list(cells)
    text[0, :-1], slots = headings[worded], np.full(len(labels), len(cells))
    for slot, (at, column) in enumerate(cells.items()):
        slots[at], (text[1:, slot], numbers[1:, at]) = slot, _cells(column)
    plain = slots == len(cells)
    for own, where in ((text[:, :-1], np.s_[:, worded]), (headings[None, plain], np.s_[:1, plain])):
        drop_ambiguous(own, parsed := numbers[where], comma_expected=False)
        numbers[where] = parsed
    rows = np.arange(len(numbers))
    grid = PartialText(headings[None], text, slots, rows)
    whole = np.asarray(grid) if numbers.size <= _SMALL else cast(Texts, grid)
    return Table(name, "frame", whole, numbers, rows, np.arange(len(labels)) + first)


def _holds_data(frame: "pd.DataFrame", level: int, all_numeric: Any) -> bool:
    index = frame.index.get_level_values(level)
    if index.name is not None:
        return index.name not in frame.columns
    if index.dtype.kind not in "iu":
        return True
    counts_rows = np.array_equal(index, np.arange(len(frame)))
    return not counts_rows and bool(all_numeric)


def _cells(column: Any) -> tuple[Texts, Floats]:
    import pandas as pd

    given = np.fromiter(column, dtype=object, count=len(column))
    cells = np.where(pd.isna(given), "", given).tolist()
    spelled = ["" if isinstance(cell, int | float | np.number) else str(cell).strip() for cell in cells]
    numbers = [
        cell if isinstance(cell, int | float | np.number) else parse_number(word)
        for cell, word in zip(cells, spelled, strict=True)
    ]
    return np.array(spelled, dtype=TEXT), np.array(numbers, dtype=float)


def path_of(source: object) -> Path | None:
    if isinstance(source, Path):
        return source.expanduser()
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
