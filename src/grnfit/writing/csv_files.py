"""Tables as CSV files."""

import csv
import io
import re
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

# Text that already looks protected gains another apostrophe, so that reading is the exact inverse of writing.
_NEEDS_PROTECTION = re.compile(r"'*[=+\-@]")


def protect(text: str) -> str:
    """The text as a CSV cell should hold it."""
    return "'" + text if _NEEDS_PROTECTION.match(text) else text


def unprotect(text: str) -> str:
    """The text that `protect` was given."""
    return text[1:] if text.startswith("'") and _NEEDS_PROTECTION.match(text) else text


_BLOCK_ROWS, _BLOCK_CELLS = 50_000, 2_000_000  # so few at a time are Python objects


def write_csv(
    table: pd.DataFrame,
    destination: Path | TextIO,
    *,
    rounded: Collection[str] = (),
    wrote: Callable[[int], None] = lambda cells: None,
) -> None:
    """Text that a spreadsheet would run as a formula is marked as text.

    Numbers keep every digit, except that the `rounded` columns keep ten, which is twice as fast.
    `wrote` is told the size of each block of cells.
    """
    if isinstance(destination, Path):
        with destination.open("w", encoding="utf-8", newline="") as file:
            return write_csv(table, file, rounded=rounded, wrote=wrote)
    writer = csv.writer(destination, lineterminator="\n")
    writer.writerow(map(_cell, table.columns))
    step = min(_BLOCK_ROWS, _BLOCK_CELLS // max(table.shape[1], 1) + 1)
    for start in range(0, len(table), step):
        block = table.iloc[start : start + step]
        writer.writerows(
            zip(*(_cells(column, name in rounded) for name, column in block.items()), strict=True)
        )
        wrote(block.size)


def print_csv(table: pd.DataFrame) -> None:
    """In a file or a pipe it is UTF-8, like every other table, whatever the system's own encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(table, sys.stdout)


def _cells(column: pd.Series, rounded: bool) -> list[Any]:
    if column.dtype.kind == "f" and rounded:
        column = column.map("{:.10g}".format, na_action="ignore")
    elif not pd.api.types.is_numeric_dtype(column):
        column = column.map(_cell, na_action="ignore")
    return list(column.to_numpy(object, na_value=""))


def _cell(value: object) -> str:
    # The writer quotes a line feed, but before Python 3.13 not a lone carriage return.
    return protect(value).replace("\r\n", "\n").replace("\r", "\n") if isinstance(value, str) else str(value)
