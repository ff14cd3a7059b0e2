"""A workbook's network, for those who need none of its data."""

from pathlib import Path

import numpy as np

from grnfit.arrays import Floats
from grnfit.errors import Faults
from grnfit.network import Network
from grnfit.reading.tables.files import read_bytes
from grnfit.reading.tables.spreadsheets import is_spreadsheet
from grnfit.reading.workbook.book import Book
from grnfit.reading.workbook.reader import read_workbook
from grnfit.reading.workbook.sheets import read_network_sheet


def workbook_network(path: Path) -> tuple[Network, Floats | None] | None:
    """The network and, from an output workbook, its fitted weights. None for any other kind of file."""
    if not is_spreadsheet(read_bytes(path)):
        return None
    book, faults = Book(path), Faults()
    if "network" not in book or "degradation_rates" not in book:
        return None
    if "network_optimized_weights" not in book:
        network = read_network_sheet(book["network"], faults)
        faults.raise_if_any()
        return network, None
    workbook = read_workbook(path)  # which checks the stored values against the stored curves
    network = workbook.study.network
    stored = {(row.regulator, row.gene): row.value for row in workbook.stored if row.kind == "weight"}
    return network, np.array([stored.get(edge, np.nan) for edge in network.edges], float) if stored else None
