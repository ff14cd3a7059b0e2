"""Tables as CSV files."""

import io
import re
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TextIO

import numpy as np
import orjson
import pandas as pd

from grnfit.numerics import Floats
from grnfit.writing.encoding import significant

# Text that already looks protected gains another apostrophe, so that reading is the exact inverse of writing.
_NEEDS_PROTECTION = re.compile(r"'*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[,"\n]')


def protect(text: str) -> str:
    """The text as a CSV cell should hold it."""
    return "'" + text if _NEEDS_PROTECTION.match(text) else text


def unprotect(text: str) -> str:
    """The text that `protect` was given."""
    return text[1:] if text.startswith("'") and _NEEDS_PROTECTION.match(text) else text


_BLOCK_ROWS, _BLOCK_CELLS = 50_000, 1_000_000  # so few at a time are Python objects


def write_csv(
    table: pd.DataFrame,
    destination: Path | TextIO,
    *,
    rounded: Collection[str] = (),
    wrote: Callable[[int], None] = lambda cells: None,
) -> None:
    """Text that a spreadsheet would run as a formula is marked as text.

    Numbers keep every digit, except that the `rounded` columns keep ten.
    `wrote` is told the size of each block of cells.
    """
    if isinstance(destination, Path):
        with destination.open("w", encoding="utf-8", newline="") as file:
            return write_csv(table, file, rounded=rounded, wrote=wrote)
    destination.write(_lines([[_cell(name)] for name in table.columns]))
    step = min(_BLOCK_ROWS, _BLOCK_CELLS // max(table.shape[1], 1) + 1)
    for start in range(0, len(table), step):
        block = table.iloc[start : start + step]
        destination.write(_lines([_cells(column, name in rounded) for name, column in block.items()]))
        wrote(block.size)


def print_csv(table: pd.DataFrame) -> None:
    """In a file or a pipe it is UTF-8, like every other table, whatever the system's own encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(table, sys.stdout)


def _lines(columns: list[list[str]]) -> str:
    lines = map(",".join, zip(*columns, strict=True))
    return "\n".join(line or '""' for line in lines) + "\n"  # a reader would skip an empty line


def _cells(column: pd.Series, rounded: bool) -> list[str]:
    if column.dtype.kind == "f":
        numbers = column.to_numpy(float, na_value=np.nan)
        return _numbers(significant(numbers, 10) if rounded else numbers)
    if pd.api.types.infer_dtype(column) not in ("string", "integer", "boolean", "categorical"):
        return list(map(_cell, column.to_numpy(object, na_value="")))
    codes, distinct = column.factorize()
    return list(np.array([*map(_cell, distinct), ""], dtype=object)[codes])


def _numbers(numbers: Floats) -> list[str]:
    """As `repr` spells them. orjson is ten times as fast, and agrees wherever there is no exponent."""
    text = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)
    cells, size = text[1:-1].decode().replace("null", "").split(","), np.abs(numbers)
    others = np.flatnonzero((size >= 1e16) | ((size < 1e-4) & (size > 0)))
    for at, number in zip(others.tolist(), numbers[others].tolist(), strict=True):
        cells[at] = repr(number)
    return cells


def _cell(value: object) -> str:
    text = protect(value).replace("\r\n", "\n").replace("\r", "\n") if isinstance(value, str) else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
