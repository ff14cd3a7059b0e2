"""Excel and OpenDocument files."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError

from grnfit.errors import InputError
from grnfit.reading.tables.extents import check_extents
from grnfit.reading.tables.files import check_bytes, check_cells
from grnfit.reading.tables.numbers import TEXT, drop_ambiguous, parse_number
from grnfit.reading.tables.table import Table

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_spreadsheet(content: bytes) -> bool:
    return content.startswith((ZIP, OLD_EXCEL))


class Spreadsheet:
    """A file of sheets, each read when it is asked for."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        with self._reading():
            if content.startswith(ZIP):
                archive = zipfile.ZipFile(io.BytesIO(content))
                check_bytes(name, sum(part.file_size for part in archive.filelist))
                check_extents(name, archive)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.sheets = self._book.sheet_names

    def table(self, sheet: str) -> Table:
        name = f"{self.name}, sheet {sheet}"
        with self._reading():
            cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
            check_cells(name, cells.height * cells.width)
            grid: list[Any] = cells.to_python(preserve_errors=True)
        # Empty rows and columns go first, so that a stray cell far from the table costs little.
        used_rows = _used(grid)
        used_columns = _used(zip(*(grid[row] for row in used_rows), strict=True))
        rows = ([grid[row][column] for column in used_columns] for row in used_rows)
        shape = (len(used_rows), len(used_columns))
        text, numbers = np.zeros(shape, dtype=TEXT), np.empty(shape)
        for index, row in enumerate(rows):
            text[index] = spelled = [_text(cell) for cell in row]
            numbers[index] = [
                cell if type(cell) in (float, int) else parse_number(word)
                for cell, word in zip(row, spelled, strict=True)
            ]
        drop_ambiguous(text, numbers, comma_expected=False)
        top, left = cells.start or (0, 0)
        places = np.array(used_rows, dtype=int) + top + 1, np.array(used_columns, dtype=int) + left + 1
        return Table(name, "sheet", text, numbers, *places).compact()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, KeyError, ParseError) as error:
            raise InputError(
                f"{self.name} is not a readable spreadsheet ({error}). Save it as .xlsx with no password."
            ) from error


def _used(lines: Iterable[Sequence[object]]) -> list[int]:
    return [index for index, line in enumerate(lines) if line.count("") < len(line)]


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return "" if type(cell) in (float, int) else str(cell).strip()
