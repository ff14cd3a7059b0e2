"""GEO series matrices: lines that describe the samples, then a table of probes by samples."""

import numpy as np

from grnfit.errors import InputError
from grnfit.reading.tables import Table

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_DESCRIBING = ("!Sample_characteristics", "!Sample_source_name", "!Sample_label_ch")
SECOND_CHANNEL = " (channel 2)"


def is_series_matrix(table: Table) -> bool:
    return table.cell(0, 0).startswith("!Series_") or bool((table.text[:, 0] == _BEGIN).any())


def read_series_matrix(table: Table) -> tuple[Table, dict[str, dict[str, str]]]:
    """The table of values, and each sample's title and characteristics by its accession."""
    begin, end = (np.flatnonzero(table.text[:, 0] == mark) for mark in (_BEGIN, _END))
    if not len(begin) or not len(end):
        raise InputError(f"{table.name} is a GEO series matrix that stops before {_END}. Download it again.")
    if end[0] - begin[0] < 3:
        raise InputError(
            f"{table.name} describes samples, but its table of values is empty, as is usual for RNA-seq. "
            "Download the values from the series' supplementary files at GEO, and give that table."
        )
    accessions = table.row(begin[0] + 1)[1:]
    facts: dict[str, dict[str, str]] = {accession: {} for accession in accessions}
    for kind, *cells in map(table.row, range(begin[0])):
        for accession, cell in zip(accessions, cells, strict=True):
            # One line may hold a different characteristic for each sample.
            key, colon, value = cell.partition(":")
            if kind == "!Sample_title":
                facts[accession]["title"] = cell
            elif kind.startswith(_DESCRIBING) and cell:
                if not (colon and kind.startswith(_DESCRIBING[0])):
                    key, value = kind.split("_")[1], cell
                key = key.strip() + SECOND_CHANNEL * kind.endswith("ch2")
                facts[accession][key] = f"{facts[accession].get(key, '')} {value.strip()}".strip()
    return table.rows(slice(begin[0] + 1, end[0])).compact(), facts
