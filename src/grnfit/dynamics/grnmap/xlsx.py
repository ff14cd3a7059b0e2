"""Sheets of plain values as an .xlsx file."""

import io
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

Rows = Sequence[Sequence[object]]


def write_sheets(sheets: Mapping[str, Rows], path: Path) -> None:
    """Text is never written as a formula or a link, and a missing value leaves no cell behind."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(0, 0, max(len(str(cells[0])) for cells in rows if cells) + 2)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if pd.isna(cell):
                        continue
                    if isinstance(cell, bool | np.bool_):
                        sheet.write_boolean(row, column, bool(cell))
                    elif isinstance(cell, Real) and math.isfinite(cell):
                        sheet.write_number(row, column, cell)
                    else:
                        sheet.write_string(row, column, str(cell))
    path.write_bytes(content.getvalue())
