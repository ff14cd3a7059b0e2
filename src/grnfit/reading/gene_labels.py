"""The rows or columns of a table that name its genes, and the rows that a command can do without."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from grnfit.errors import Faults, listing, notices
from grnfit.numerics import Floats
from grnfit.reading.headings import CONDITION, GENE, IGNORED, is_annotation
from grnfit.reading.names import DATE_FAULT, Spellings, dates, exact_key, may_become_date, repeats
from grnfit.reading.naming import probe_means
from grnfit.reading.tables import MISSING, Table
from grnfit.reading.times import parse_time

TALLY = re.compile(
    r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand.)?totals?(.counts?|.reads)?)|Sum"
)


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


def gene_values(table: Table, column: int, values: Floats, faults: Faults) -> tuple[list[str], Floats]:
    """The genes of a table's rows, each once. Counts in several rows, as of a gene's isoforms, add up."""
    # Under a time, the column holds counts, and the names are missing.
    if not table.request.counted or parse_time(table.headings[column]):
        return row_genes(table, column, faults), values
    genes = gene_column(table, column, faults)
    if not all(genes):  # a fault already
        return genes, values
    genes = Spellings.of_rows(genes).respell(genes)
    _refuse_stacked(table, genes, faults)
    distinct, [sums] = probe_means(genes, [values], summed=True)
    return list(distinct), sums


def _refuse_stacked(table: Table, genes: list[str], faults: Faults) -> None:
    """If most genes have several rows that have no names of their own, those may be different samples."""
    sizes = list(Counter(genes).values())
    if 2 * sizes.count(1) >= len(sizes):
        return
    parting = []
    for at, heading in enumerate(table.headings):
        cells = table.column(at)
        if table.is_text(at) and len(set(cells)) == len(cells):
            return
        pairs = len(set(zip(genes, cells, strict=True)))
        is_idle = is_annotation(heading) or IGNORED.fits(heading, table.request)
        if (
            not is_idle
            and pairs > len(sizes)
            and (table.is_text(at) or pairs == len(sizes) * len(set(cells)))
        ):
            parting.append(heading)
    if parting or len(set(sizes)) == 1:
        faults.add(
            f"{table.name}: most genes have several rows"
            + (f", which differ in '{parting[0]}'" if parting else "")
            + ". If those are samples, give each its own column or, in a table with times, give "
            f"{CONDITION.advice}. If they are transcripts to be summed, add a column of their names."
        )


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
    """Without totals, and faulty rows of genes that are not in the network. With `once`, repeats are."""
    request, names = table.request, table.column(gene)
    tallies = [row for row, name in enumerate(names) if TALLY.fullmatch(name) and not request.knows(name)]
    if 0 < len(tallies) < len(table):
        shown = listing(dict.fromkeys(names[row] for row in tallies))
        notices.warning(f"{table.name}: left out rows of totals, which are no gene's: {shown}.")
        table = table.without_rows(tallies)
        names = table.column(gene)
    if not request.genes:
        return table
    cells = table.columns(measured)
    odd = ~np.isfinite(cells.numbers)
    odd = np.argwhere(odd & cells.filled if odd.any() else odd[:0])
    spellings = cells.text[odd[:, 0], odd[:, 1]].tolist()
    faulty = {
        row
        for row, text in zip(odd[:, 0].tolist(), spellings, strict=True)
        if not text or text.casefold() not in MISSING
    }
    counts = Counter(exact_key(name) for name in names if once or name.casefold() in MISSING)
    repeated = {name for name, count in counts.items() if count > 1}
    faulty |= {
        row for row, name in enumerate(names) if not name or (repeated and exact_key(name) in repeated)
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
