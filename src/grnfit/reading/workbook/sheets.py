"""A workbook's sheets, by any layout's names. Genes are matched to the network by name, never by row."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices, suggestion
from grnfit.expression.parameters import DEGRADATION, PRODUCTION, WEIGHT, Kind, Parameter
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.reading.edge_tables import corner_orientation, read_matrix
from grnfit.reading.expression.samples import heading_times
from grnfit.reading.gene_labels import column_genes, row_genes
from grnfit.reading.names import Spellings, name_key
from grnfit.reading.tables import Table, read_bytes, words
from grnfit.reading.tables.spreadsheets import Spreadsheet, is_spreadsheet

TIME_TOLERANCE = 1e-6  # relative: Excel's filled series differ from typed numbers in the last digits
DATA_SUFFIX = "_log2_expression"
CURVES_SUFFIX = "_log2_optimized_expression"
LONGEST_SHEET_NAME = 31  # Excel's limit
_OLDER_NAMES = {
    "threshold_b": "network_b",
    "optimized_threshold_b": "network_optimized_b",
    "wt" + DATA_SUFFIX: "log2_concentrations",
    "wt" + CURVES_SUFFIX: "log2_optimized_concentrations",
}


def read_network_sheet(table: Table, faults: Faults) -> Network:
    """As much of the network as can be read, so that the other sheets can be checked in the same pass."""
    table = _matrix_sheet(table, faults)
    genes = Spellings(column_genes(table.columns(slice(1, None)), faults, name_key))
    complete = np.asarray(np.isin(table.numbers[:, 1:], (0, 1)).all(axis=1))  # unlike scratch work
    lone = [
        row for row, name in enumerate(table.column(0)) if name and complete[row] and not genes.find(name)
    ]
    table.report_rows(faults, lone, 0, "gene {cell} has a row but no column. Add one, or delete the row.")
    table = _gene_rows(table, genes.names, faults)
    matrix = read_matrix(table, "rows-are-targets", faults)
    odd = np.argwhere(~np.isin(np.nan_to_num(matrix.values), (0, 1))) + np.array([0, 1])
    table.report(faults, odd, "{cell} is neither 0 nor 1. Weights belong in the network_weights sheet.")
    if not matrix.edges:
        faults.add(f"{table.name} has no edges.")
    spelled = Spellings([*matrix.targets, *matrix.regulators])
    edges = [(regulator, target) for regulator, target in map(spelled.respell, matrix.edges)]
    return Network.from_edges(edges, spelled.names)


def read_weights(table: Table, network: Network) -> list[Parameter]:
    """The weight of each of the network's edges. Cells off the edges are not read."""
    faults = Faults()
    table = _gene_rows(_matrix_sheet(table, faults), network.genes, faults)
    cells = table.columns(slice(1, None))
    regulators = Spellings(network.genes).respell(column_genes(cells, faults, name_key))
    columns = {gene: column for column, gene in enumerate(regulators)}
    for gene in dict.fromkeys(regulator for regulator, _ in network.edges if regulator not in columns):
        faults.add(
            f"{table.name} has no column for gene {gene}.{suggestion(gene, set(columns) - {*network.genes})}"
        )
    rows = {gene: row for row, gene in enumerate(Spellings(network.genes).respell(table.column(0)))}
    places = {
        (regulator, target): (rows[target], columns[regulator])
        for regulator, target in network.edges
        if target in rows and regulator in columns
    }
    wrong = [place for place in places.values() if not np.isfinite(cells.numbers[place])]
    cells.report(faults, wrong, "this edge needs a number as its weight, not '{cell}'.")
    faults.raise_if_any()
    return [
        Parameter(WEIGHT, target, regulator, value=float(cells.numbers[place]))
        for (regulator, target), place in places.items()
    ]


def read_gene_values(
    table: Table, kind: Kind, genes: Sequence[str], *, optional: bool = False
) -> list[Parameter]:
    """The number beside each gene. A blank is the median of degradation rates, or left out if `optional`."""
    table = _one_id_column(table, genes)
    if table.width < 2:
        raise InputError(f"{table.name} needs two columns: the gene and its value.")
    faults = Faults()
    has_header = Spellings(genes).find(table.cell(0, 0)) is None or np.isnan(table.numbers[0, 1])
    cells = _gene_rows(table.headed() if has_header else table, genes, faults).columns([1])
    values = cells.values(faults)
    if kind == DEGRADATION:
        cells.report(faults, np.argwhere(values <= 0), "{cell} must be above zero.")
    elif kind == PRODUCTION:
        cells.report(faults, np.argwhere(values < 0), "{cell} cannot be negative.")
    faults.raise_if_any()
    given = {
        gene: value for gene, value in zip(genes, values[:, 0].tolist(), strict=True) if not np.isnan(value)
    }
    if blank := [gene for gene in genes if gene not in given]:
        if kind == DEGRADATION and given:
            median = float(np.median(list(given.values())))
            given |= dict.fromkeys(blank, median)
            notices.warning(
                f"{table.name}: genes with no rate were given the median, {median:.4g}: {listing(blank)}."
            )
        elif optional:
            notices.warning(
                f"{table.name} has no value for {listing(blank)}, so the fit starts from its own."
            )
        else:
            for gene in blank:
                cells.report(faults, [(genes.index(gene), 0)], f"a number is needed here, for gene {gene}.")
            faults.raise_if_any()
    return [Parameter(kind, gene, value=given[gene]) for gene in genes if gene in given]


def read_time_course(table: Table, genes: Sequence[str], listed: Sequence[float]) -> tuple[Floats, Floats]:
    """The times of the columns that expression_timepoints lists, and their values, genes x columns."""
    faults = Faults()
    table = _one_id_column(table, genes).untitled().headed()
    cells = _gene_rows(table, genes, faults).columns(slice(1, None))
    headed = np.array([bool(heading) for heading in cells.headings], dtype=bool)
    cells = cells.columns(headed | cells.filled.any(axis=0))
    times, _ = heading_times(cells, faults)
    values = cells.measurements(faults)
    if as_text := np.count_nonzero((cells.text != "") & ~np.isnan(values)):
        notices.warning(
            f"{table.name}: read {as_text:,} numbers that are stored as text. GRNmap leaves them out."
        )
    matched = _listed_times(table.name, times, listed)
    used = ~np.isnan(matched)
    faults.raise_if_any()
    if np.isnan(values[:, used]).all():
        where = f" at the times in expression_timepoints ({_list(listed)})" if listed else ""
        raise InputError(f"{table.name} has no values{where}.")
    return matched[used], values[:, used]


def _listed_times(sheet: str, times: Floats, listed: Sequence[float]) -> Floats:
    """The listed time that each heading stands for, or NaN. With no list, every heading counts."""
    if (np.diff(times) < -TIME_TOLERANCE * times[1:]).any():
        notices.warning(f"{sheet}: the times are out of order. Each column was read at its own heading.")
    wanted = np.array(listed or np.unique(times))
    if not wanted.size:
        return times
    close = np.isclose(times[:, None], wanted, rtol=TIME_TOLERANCE, atol=0)
    used = close.any(axis=1)
    if (omitted := times[~used & ~np.isnan(times)]).size:
        notices.warning(
            f"{sheet}: the columns at times {_list(omitted)} were left out, because expression_timepoints "
            "omits them. To fit them, add those times there, or correct their headings."
        )
    if listed and not close.any(axis=0).all():
        notices.warning(f"{sheet} has no column for times {_list(wanted[~close.any(axis=0)])}.")
    return np.where(used, wanted[close.argmax(axis=1)], np.nan)


def _list(times: Sequence[float] | Floats) -> str:
    return listing(dict.fromkeys(f"{time:g}" for time in times))


def _one_id_column(table: Table, genes: Sequence[str]) -> Table:
    """The older layouts give each gene a systematic and a standard name. Keep the one in the network."""
    if table.width < 2:
        return table
    known = Spellings(genes)
    first = sum(known.find(name) is not None for name in table.column(0))
    second = sum(
        known.find(name) is not None for name in table.text[np.isnan(table.numbers[:, 1]), 1].tolist()
    )
    if second > first:
        return table.columns(slice(1, None))
    if words(table.cell(0, 1)) in ("standard name", "systematic name"):
        return table.columns([0, *range(2, table.width)])
    return table


def _matrix_sheet(table: Table, faults: Faults) -> Table:
    """The headed columns, without scratch cells beside them."""
    table = table.untitled().headed()
    if corner_orientation(table.headings[0]) == "rows-are-regulators":
        faults.add(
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
    row_genes(table.rows([row for row, name in enumerate(names) if name in wanted]), 0, faults, name_key)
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


class Book:
    """A GRNmap workbook, whose sheets are found by their current names, whatever their case and spaces."""

    def __init__(self, path: Path) -> None:
        content = read_bytes(path)
        if not is_spreadsheet(content):
            raise InputError(f"{path} is not an Excel workbook. Give tables with --network and --expression.")
        self.name = str(path)
        self._file = Spreadsheet(self.name, content)
        self._names = Spellings(self._file.sheets)

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> Table:
        sheet = self._find(name)
        if sheet is None:
            raise InputError(
                f"{self.name} has no sheet named {name}. Its sheets: {listing(self._file.sheets, 20)}."
            )
        table = self._file.table(sheet)
        if not len(table):
            raise InputError(f"{table.name} is empty.")
        return table

    @property
    def is_oldest(self) -> bool:
        """Layout A: the wild type alone, with means in place of replicates."""
        return self._names.find("log2_concentrations") is not None

    @property
    def is_oldest_output(self) -> bool:
        """These hold no settings and no starting thresholds."""
        return self.is_oldest and "network_optimized_weights" in self

    def strains(self, genes: Sequence[str]) -> list[str]:
        """Every strain that has a sheet of data."""
        bare = Spellings(["wt", *(f"d{gene}" for gene in genes)])
        found = ["wt"] if self.is_oldest else []
        for sheet in map(str.strip, self._file.sheets):
            if sheet.casefold().endswith(DATA_SUFFIX):
                found.append(sheet[: -len(DATA_SUFFIX)])
            elif bare.find(sheet):
                found.append(sheet)
        return list(Spellings(found).names)

    def _find(self, name: str) -> str | None:
        # Layout B names a sheet of data after its strain alone.
        spellings = (name, name.removesuffix(DATA_SUFFIX), _OLDER_NAMES.get(name.casefold(), name))
        return next(filter(None, map(self._names.find, spellings)), None)


def curves_sheet(strain: str) -> str:
    """GRNmap's name for the sheet of a strain's curves, or a shorter one where Excel would refuse that."""
    usual = strain + CURVES_SUFFIX
    return usual if len(usual) <= LONGEST_SHEET_NAME else f"{strain}_log2_optimized"
