"""The sheets that have a row per gene. Rows are matched to the network by name, never by position."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from grnfit.arrays import Floats
from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.io.expression.samples import heading_times
from grnfit.io.matrices import corner_orientation, read_matrix
from grnfit.io.names import Spellings, column_genes, row_genes
from grnfit.io.tables import Table
from grnfit.network import Network

TIME_TOLERANCE = 1e-6  # relative: Excel's filled series differ from typed numbers in the last digits


def read_network_sheet(table: Table) -> Network:
    faults = Faults()
    table = _matrix_sheet(table)
    genes = Spellings(column_genes(table.columns(slice(1, None)), faults))
    complete = np.asarray(np.isin(table.numbers[:, 1:], (0, 1)).all(axis=1))  # unlike scratch work
    lone = [
        (row, 0)
        for row, name in enumerate(table.column(0))
        if name and complete[row] and not genes.find(name)
    ]
    table.report(faults, lone, "gene {cell} has a row but no column. Add one, or delete the row.")
    table = _gene_rows(table, genes.names, faults)
    matrix = read_matrix(table, "rows-are-targets", faults)
    odd = np.argwhere(~np.isin(np.nan_to_num(matrix.values), (0, 1))) + np.array([0, 1])
    table.report(faults, odd, "{cell} is neither 0 nor 1. Weights belong in the network_weights sheet.")
    faults.raise_if_any()
    if not matrix.edges:
        raise InputError(f"{table.name} has no edges.")
    return Network.from_edges(matrix.edges, matrix.targets)


def read_weights(table: Table, network: Network) -> list[float]:
    """The weight of each of the network's edges. Cells off the edges are not read."""
    faults = Faults()
    table = _gene_rows(_matrix_sheet(table), network.genes, faults)
    cells = table.columns(slice(1, None))
    regulators = Spellings(network.genes).respell(column_genes(cells, faults))
    columns = {gene: column for column, gene in enumerate(regulators)}
    for gene in dict.fromkeys(regulator for regulator, _ in network.edges if regulator not in columns):
        faults.add(
            f"{table.name} has no column for gene {gene}.{suggestion(gene, set(columns) - {*network.genes})}"
        )
    faults.raise_if_any()
    rows = {gene: row for row, gene in enumerate(network.genes)}
    places = [(rows[target], columns[regulator]) for regulator, target in network.edges]
    weights = [float(cells.numbers[place]) for place in places]
    wrong = [place for place, weight in zip(places, weights, strict=True) if not np.isfinite(weight)]
    cells.report(faults, wrong, "this edge needs a number as its weight, not '{cell}'.")
    faults.raise_if_any()
    return weights


def read_gene_values(
    table: Table, genes: Sequence[str], sign: Literal["any", "not negative", "positive"] = "any"
) -> list[float]:
    """The number beside each gene."""
    if table.width < 2:
        raise InputError(f"{table.name} needs two columns: the gene and its value.")
    faults = Faults()
    has_header = Spellings(genes).find(table.cell(0, 0)) is None
    cells = _gene_rows(table.headed() if has_header else table, genes, faults).columns([1])
    values = cells.values(faults, required=True)
    if sign == "positive":
        cells.report(faults, np.argwhere(values <= 0), "{cell} must be above zero.")
    elif sign == "not negative":
        cells.report(faults, np.argwhere(values < 0), "{cell} cannot be negative.")
    faults.raise_if_any()
    return values[:, 0].tolist()


def read_time_course(table: Table, genes: Sequence[str], listed: Sequence[float]) -> tuple[Floats, Floats]:
    """The times of the columns that expression_timepoints lists, and their values, genes x columns."""
    faults = Faults()
    cells = _gene_rows(table.untitled().headed(), genes, faults).columns(slice(1, None))
    headed = np.array([bool(heading) for heading in cells.headings], dtype=bool)
    cells = cells.columns(headed | cells.filled.any(axis=0))
    times, _ = heading_times(cells, faults)
    values = cells.values(faults)
    faults.raise_if_any()
    if as_text := np.count_nonzero((cells.text != "") & ~np.isnan(values)):
        notices.warning(
            f"{table.name}: read {as_text:,} numbers that are stored as text. GRNmap leaves them out."
        )
    if (np.diff(times) < -TIME_TOLERANCE * times[1:]).any():
        notices.warning(f"{table.name}: the times are out of order. Each column was read at its own heading.")

    close = np.isclose(times[:, None], np.array(listed or times), rtol=TIME_TOLERANCE, atol=0)
    used = close.any(axis=1)
    if not np.isfinite(values[:, used]).any():
        raise InputError(
            f"{table.name} has no values at the times in expression_timepoints ({_list(listed)})."
        )
    if not used.all():
        notices.warning(
            f"{table.name}: the columns at times {_list(times[~used])} were left out, as in GRNmap. "
            "To fit them, add those times to expression_timepoints."
        )
    if listed and not close.any(axis=0).all():
        notices.warning(
            f"{table.name} has no column for times {_list(np.array(listed)[~close.any(axis=0)])}."
        )
    return np.array(listed or times)[close.argmax(axis=1)][used], values[:, used]


def _list(times: Sequence[float] | Floats) -> str:
    return listing(dict.fromkeys(f"{time:g}" for time in times))


def _matrix_sheet(table: Table) -> Table:
    """The headed columns, without scratch cells beside them."""
    table = table.untitled().headed()
    if corner_orientation(table.headings[0]) == "rows-are-regulators":
        raise InputError(
            f"{table.heading_place(0)} says that rows are regulators, but GRNmap's rows are targets. "
            "Transpose the matrix if it needs it, and write 'cols regulators/rows targets' there."
        )
    return table.columns(
        [0, *(column for column, heading in enumerate(table.headings) if column and heading)]
    )


def _gene_rows(table: Table, genes: Sequence[str], faults: Faults) -> Table:
    """The rows of these genes, in this order. Others are scratch, or genes taken out of the network."""
    names = Spellings(genes).respell(table.column(0))
    wanted = set(genes)
    row_genes(table.rows([row for row, name in enumerate(names) if name in wanted]), 0, faults)
    rows = {name: row for row, name in enumerate(names)}
    others = [name or table.line(row) for row, name in enumerate(names) if name not in wanted]
    for gene in genes:
        if gene not in rows:
            faults.add(f"{table.name} has no row for gene {gene}.{suggestion(gene, others) or ' Add one.'}")
    if others:
        notices.warning(
            f"{table.name}: rows that name no gene of the network were left out: {listing(others)}."
        )
    return table.rows(np.array([rows[gene] for gene in genes if gene in rows], dtype=np.int64))
