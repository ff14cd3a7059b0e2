"""The rows or columns of a table that name its genes, and the rows that a command can do without."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from grnfit.errors import Faults, listing, notices
from grnfit.reading.headings import GENE
from grnfit.reading.names import DATE_FAULT, dates, exact_key, may_become_date, repeats
from grnfit.reading.tables import MISSING, Table

_TALLY = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|(Grand )?Total")


def gene_column(table: Table, column: int, faults: Faults, what: str = "gene") -> list[str]:
    """A column that names a gene in every row."""
    genes = table.names(column, faults, what)
    table.report_rows(faults, dates(genes), column, DATE_FAULT)
    return genes


def row_genes(table: Table, column: int, faults: Faults, key: Callable[[str], str] = exact_key) -> list[str]:
    """A column that names each gene once."""
    genes = gene_column(table, column, faults)
    problem = "gene {cell} already has a row above. Keep one of the two."
    table.report_rows(faults, repeats(genes, key), column, problem)
    return genes


def column_genes(table: Table, faults: Faults, key: Callable[[str], str] = exact_key) -> list[str]:
    """Headings that name each gene once."""
    genes = table.headings
    blank = [column for column, gene in enumerate(genes) if not gene]
    table.report_headings(faults, blank, "this column has no gene name. Name it, or delete the column.")
    table.report_headings(faults, dates(genes), DATE_FAULT)
    table.report_headings(
        faults, repeats(genes, key), "gene {cell} already has a column. Keep one of the two."
    )
    return genes


def naming_column(table: Table) -> int | None:
    """The column of genes. Of several kinds of identifier, it is the one that the network uses most."""
    headed = GENE.ranked(table)
    if not table.request.genes or not headed or GENE.chosen(table.headings, table.request):
        return GENE.column(table)
    # The names of the rows may stand under no heading, or under an unknown one.
    columns = list(dict.fromkeys([*headed, *([0] if np.isnan(table.numbers[:, 0]).all() else [])]))
    return columns[0] if len(columns) == 1 else max(columns, key=lambda at: count_known(table, at))


def count_known(table: Table, column: int) -> int:
    """The number of names in a column that may be requested genes."""
    return sum(map(table.request.knows, set(table.column(column))))


def usable_rows(table: Table, gene: int, measured: list[int], *, once: bool = True) -> Table:
    """Without the faulty rows of genes that are not in the network. With `once`, a repeat is a fault."""
    if not (request := table.request).genes:
        return table
    names, cells = table.column(gene), table.columns(measured)
    odd = np.argwhere(~np.isfinite(cells.numbers) & cells.filled)
    spellings = cells.text[odd[:, 0], odd[:, 1]].tolist()
    faulty = {
        row
        for row, text in zip(odd[:, 0].tolist(), spellings, strict=True)
        if not text or text.casefold() not in MISSING
    }
    counts = Counter(map(exact_key, names) if once else ())
    repeated = {name for name, count in counts.items() if count > 1}
    faulty |= {
        row
        for row, name in enumerate(names)
        if not name or _TALLY.fullmatch(name) or (repeated and exact_key(name) in repeated)
    }
    # A row that has lost its name may be that of a gene which the network has and the table lacks.
    dated = set(dates(names))
    if not faulty and not dated:
        return table
    nameless = dated | {row for row in faulty if not names[row]}
    present = set(map(str.casefold, names)) if nameless else set()
    lacking = [name for name in request.genes if name.casefold() not in present] if nameless else []
    suspect = dated if any(map(may_become_date, lacking)) else set()
    if lacking and len(present) <= len(request.genes):
        suspect = nameless
    unused = sorted(row for row in (faulty | dated) - suspect if not request.knows(names[row]))
    if not unused or len(unused) == len(table):
        return table
    notices.warning(
        f"{table.name}: left out rows that are repeated, unreadable or no gene's, and that the network does "
        f"not need: {listing(dict.fromkeys(names[row] or table.line(row) for row in unused))}."
    )
    return table.without_rows(unused)
