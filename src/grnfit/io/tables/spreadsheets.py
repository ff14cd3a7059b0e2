"""Excel and OpenDocument files."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError

from grnfit.errors import InputError
from grnfit.io.tables.files import check_bytes, check_cells
from grnfit.io.tables.numbers import TEXT, drop_ambiguous, parse_number
from grnfit.io.tables.table import Table

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_spreadsheet(content: bytes) -> bool:
    return content.startswith((ZIP, OLD_EXCEL))


class Spreadsheet:
    """A file of sheets, each read when it is asked for."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        with self._reading():
            if content.startswith(ZIP):
                check_bytes(
                    name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist)
                )
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.sheets = self._book.sheet_names

    def table(self, sheet: str) -> Table:
        name = f"{self.name}, sheet {sheet}"
        with self._reading():
            cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
            check_cells(name, cells.height * cells.width)
            rows: list[Any] = cells.to_python(preserve_errors=True)
        shape = (len(rows), len(rows[0]) if rows else 0)
        text, numbers = np.zeros(shape, dtype=TEXT), np.empty(shape)
        for index, row in enumerate(rows):
            text[index] = spelled = [_text(cell) for cell in row]
            numbers[index] = [
                cell if type(cell) in (float, int) else parse_number(word)
                for cell, word in zip(row, spelled, strict=True)
            ]
        drop_ambiguous(text, numbers, comma_expected=False)
        top, left = cells.start or (0, 0)
        table = Table(
            name, "sheet", text, numbers, np.arange(shape[0]) + top + 1, np.arange(shape[1]) + left + 1
        )
        return table.compact()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (CalamineError, zipfile.BadZipFile, OSError) as error:
            raise InputError(
                f"{self.name} is not a readable spreadsheet ({error}). Save it as .xlsx with no password."
            ) from error


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return "" if type(cell) in (float, int) else str(cell).strip()
