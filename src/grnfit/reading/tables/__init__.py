"""Delimited text, spreadsheets and data frames as one kind of grid, which knows where each cell came from."""

from grnfit.reading.tables.sources import Source, read_table
from grnfit.reading.tables.table import Table, words

__all__ = ["Source", "Table", "read_table", "words"]
