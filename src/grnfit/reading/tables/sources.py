"""From whatever the user gave to a `Table`. A file's content decides how it is read, not its extension."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from grnfit.errors import InputError, listing, notices
from grnfit.reading.tables.delimited import read_delimited
from grnfit.reading.tables.files import read_bytes
from grnfit.reading.tables.frames import as_frame, read_frame
from grnfit.reading.tables.spreadsheets import Spreadsheet, is_spreadsheet
from grnfit.reading.tables.table import NO_REQUEST, Request, Table, words

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | pd.Series"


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
