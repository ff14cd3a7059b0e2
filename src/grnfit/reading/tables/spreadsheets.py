"""Excel and OpenDocument files.

calamine allocates the whole rectangle that a sheet's values span, and aborts the process if it cannot. So
the rectangle is measured first, from the cells: a sheet's stated dimension also counts mere formats.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError

from grnfit.errors import InputError
from grnfit.reading.tables.files import check_bytes, check_cells
from grnfit.reading.tables.table import TEXT, Table, drop_ambiguous, parse_number

MAX_SPARSE_CELLS = 20_000_000  # of a rectangle that is over nine tenths empty

# A cell that has only a format closes at once.
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)??r=["']([A-Z]{1,3})(\d{1,9})[^>/]*>(?!</)""")

_Extent = tuple[str, int, int, int]  # a sheet's name, last row, last column and number of values
ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def check_extents(name: str, archive: ZipFile) -> None:
    from xlsxwriter.utility import xl_col_to_name

    parts = archive.namelist()
    if "xl/workbook.bin" in parts:
        raise InputError(f"{name} is a binary workbook (.xlsb). Save it as .xlsx.")
    if not any(part == "content.xml" or part.startswith("xl/") for part in parts):
        raise InputError(f"{name} is a zip archive, not a spreadsheet. Unpack it, and give the table in it.")
    extents = _ods_extents(archive) if "content.xml" in parts else _xlsx_extents(archive)
    for sheet, rows, columns, filled in extents:
        if rows * columns > max(MAX_SPARSE_CELLS, 10 * filled):
            raise InputError(
                f"{name}, sheet {sheet}: {filled:,} cells are spread as far as row {rows:,} and column "
                f"{xl_col_to_name(columns - 1)}. Delete the stray cells outside the table."
            )
        check_cells(f"{name}, sheet {sheet}", rows * columns)


def _xlsx_extents(archive: ZipFile) -> Iterator[_Extent]:
    from xlsxwriter.utility import xl_cell_to_rowcol

    sheets = _xlsx_sheets(archive)
    for part in archive.namelist():
        if sheet := sheets.get(PurePosixPath(part).name):
            rows = columns = filled = 0
            with archive.open(part) as stream:
                for cells in filter(None, map(_XLSX_CELL.findall, _blocks(stream))):
                    letters = {cell[0] for cell in cells}
                    rows = max(rows, *map(int, {cell[1] for cell in cells}))
                    columns = max(columns, *(xl_cell_to_rowcol(f"{x.decode()}1")[1] + 1 for x in letters))
                    filled += len(cells)
            yield sheet, rows, columns, filled


def _xlsx_sheets(archive: ZipFile) -> dict[str, str]:
    """Each sheet's name, by the name of its file."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    return {
        files[value]: sheet.get("name", "")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """The XML a piece at a time, with no tag cut in two."""
    rest = b""
    while block := stream.read(1 << 22):
        whole, mark, rest = (rest + block).rpartition(b"<")
        rest = mark + rest[:1000]
        yield whole


def _ods_extents(archive: ZipFile) -> Iterator[_Extent]:
    """OpenDocument numbers no cells. It counts repeats of rows and of cells."""
    row = column = rows = columns = filled = filled_in_row = 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            tag = element.tag.rpartition("}")[2]
            attributes = {key.rpartition("}")[2]: value for key, value in element.items()}
            if tag in ("table-cell", "covered-table-cell"):
                repeats = int(attributes.get("number-columns-repeated", 1))
                column += repeats
                if "value-type" in attributes:
                    columns, filled_in_row = max(columns, column), filled_in_row + repeats
            elif tag == "table-row":
                repeats = int(attributes.get("number-rows-repeated", 1))
                row += repeats
                rows, filled = row if filled_in_row else rows, filled + filled_in_row * repeats
                column = filled_in_row = 0
            elif tag == "table":
                yield attributes.get("name", ""), rows, columns, filled
                row = rows = columns = filled = 0
            element.clear()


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
