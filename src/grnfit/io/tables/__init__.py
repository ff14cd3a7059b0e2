"""Delimited text, spreadsheets and data frames as one kind of grid, which knows where each cell came from."""

from grnfit.io.tables.sources import Source, read_table
from grnfit.io.tables.table import Table, words

__all__ = ["Source", "Table", "read_table", "words"]
