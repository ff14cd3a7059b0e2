"""Delimited text, spreadsheets and data frames as one kind of grid, which knows where each cell came from."""

from grnfit.reading.tables.files import check_cells, check_counts, read_bytes
from grnfit.reading.tables.sources import Source, path_of, read_frame, read_pairs, read_table
from grnfit.reading.tables.table import (
    MISSING,
    MOST_FAULTS,
    NO_REQUEST,
    TOP,
    Request,
    Table,
    parse_number,
    words,
)

__all__ = [
    "MISSING",
    "MOST_FAULTS",
    "NO_REQUEST",
    "TOP",
    "Request",
    "Source",
    "Table",
    "check_cells",
    "check_counts",
    "parse_number",
    "path_of",
    "read_bytes",
    "read_frame",
    "read_pairs",
    "read_table",
    "words",
]
