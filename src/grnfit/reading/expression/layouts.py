"""The three shapes of an expression table."""

import re
from collections.abc import Callable

import numpy as np

from grnfit.arrays import Floats, Ints
from grnfit.errors import Faults, InputError, listing, notices
from grnfit.reading.expression import samples
from grnfit.reading.expression.samples import Course
from grnfit.reading.headings import (
    GENE,
    REPLICATE,
    TIME,
    VALUE,
)
from grnfit.reading.names import Spellings, column_genes, gene_column, row_genes
from grnfit.reading.tables import Table, words
from grnfit.reading.tables.files import check_cells
from grnfit.reading.tables.numbers import MISSING
from grnfit.reading.tables.table import TOP
from grnfit.reading.times import parse_time

NO_TIMES = "found no times among the headings"


def read_courses(table: Table, *, series_are_replicates: bool, advice: str) -> list[Course]:
    """`advice` says how to get a sample sheet."""
    table = table.untitled((*GENE, *TIME)).headed()
    if not table.headings[-1] and parse_time(table.headings[0]) and is_text(table, 0):
        table = table.with_corner()
    faults = Faults()
    time, gene = samples.time_column(table), GENE.column(table)
    if time is not None and not _mostly_times(table.rows(slice(TOP)).column(time)):
        time = None if any(map(parse_time, table.headings)) else time  # a corner that heads the first row
    if time is not None and gene is not None and (value := _value_column(table, gene, time)) is not None:
        courses = _long(table, gene, time, value, faults)
    elif time is not None and gene is None and (value := VALUE.column(table)) is not None:
        raise InputError(
            f"{table.name} has the columns '{table.headings[time]}' and '{table.headings[value]}' of a long "
            "table. Head its column of gene names 'gene'."
        )
    elif time is not None:
        courses = _row_per_sample(table, time, series_are_replicates, faults)
    elif _has_unlabelled_times(table):
        notices.warning(f"{table.name}: the first column has no heading, and was read as the time.")
        courses = _row_per_sample(table, 0, series_are_replicates, faults)
    elif any(map(parse_time, table.headings)):
        courses = _row_per_gene(table, gene, faults, advice)
    else:
        raise InputError(
            f"{table.name}: {NO_TIMES} {listing(map(repr, table.headings), 5)}. "
            f"Head each column with its time (gene, 0, 15, 30), add a column headed 'time', or give a "
            f"sample sheet. {advice} If the samples have no time, give the table as --steady-states or "
            "--knockouts."
        )
    faults.raise_if_any()
    return courses


def _mostly_times(labels: list[str]) -> bool:
    return 2 * sum(parse_time(label) is not None for label in labels) > len(labels)


def is_text(table: Table, column: int) -> bool:
    """Whether a column holds words and no numbers, so that it cannot be measurements."""
    if not np.isnan(table.numbers[:, column]).all():
        return False
    cells = [cell for cell in table.column(column) if cell.casefold() not in MISSING]
    return 2 * sum(not re.match(r"\W*\d", cell) for cell in cells) > len(cells)


def _has_unlabelled_times(table: Table) -> bool:
    labels = table.column(0)
    counts_rows = any(labels == list(map(str, range(first, first + len(table)))) for first in (0, 1))
    is_other = table.headings[0] or counts_rows or _mostly_times(table.headings[1:])
    return not is_other and _mostly_times(labels)


def _value_column(table: Table, gene: int, time: int) -> int | None:
    if (column := VALUE.column(table)) is not None:
        return column
    known = {gene, time, REPLICATE.column(table), *samples.describing_columns(table)}
    rest = [column for column, heading in enumerate(table.headings) if heading and column not in known]
    rest = [column for column in rest if not is_text(table, column)]
    if len(rest) != 1 and words(table.headings[gene]) not in ("id", "name"):  # these may name samples
        raise InputError(
            f"{table.name} has a gene and a time column. Head the column of measurements 'value'."
        )
    return rest[0] if len(rest) == 1 else None


def _measured(table: Table, used: set[int | None], is_idle: Callable[[int], bool], faults: Faults) -> Table:
    """The columns that neither have a use already nor are idle."""
    used = used | samples.describing_columns(table)
    columns = [column for column in range(table.width) if column not in used and not is_idle(column)]
    table.leave_out_all_but({*used, *columns}, faults)
    return table.columns(columns)


def _row_per_gene(table: Table, gene: int | None, faults: Faults, advice: str) -> list[Course]:
    headings = table.headings
    if gene is None:
        gene = 1 if not headings[0] and not is_text(table, 0) and is_text(table, 1) else 0
        if headings[gene] and np.isfinite(table.header.numbers[0, gene] if table.header else np.nan):
            raise InputError(f"{table.name} has no column of gene names. Put one before the first time.")
    measured = _measured(
        table,
        {gene},
        lambda c: not headings[c] or (not parse_time(headings[c]) and is_text(table, c)),
        faults,
    )
    times, unit = samples.heading_times(measured, faults, advice)
    if headings[gene] and words(headings[gene]) not in GENE and _look_measured(times):
        raise InputError(
            f"{table.heading_place(gene)}: this row looks like measurements. Add a header above it "
            "(gene, 0, 15, 30), or if it is the header, write 'gene' in this cell."
        )
    values = measured.values(faults)
    names = table.columns([gene])
    return [
        Course(group, row_genes(names.rows(group.rows), 0, faults), times, unit, values[group.rows])
        for group in samples.groups(table, faults)
    ]


def _look_measured(times: Floats) -> bool:
    disordered = len(set(times.tolist())) == len(times) and (np.diff(times) < 0).any()
    return bool((times % 1 > 0).any() and disordered)


def _row_per_sample(table: Table, time: int, series_are_replicates: bool, faults: Faults) -> list[Course]:
    replicate = REPLICATE.column(table)
    labels = [words(heading) in ("", "id", "sample") for heading in table.headings]
    measured = _measured(table, {time, replicate}, lambda c: labels[c] or is_text(table, c), faults)
    genes, values = column_genes(measured, faults), measured.values(faults)
    times, unit = samples.column_times(table, time, faults)

    courses = []
    for group in samples.groups(table, faults):
        one_series = series_are_replicates or replicate is not None
        series = np.split(group.rows, [] if one_series else samples.series_starts(times[group.rows]))
        if len(series) > 1:
            notices.warning(
                f"{table.name}: the time starts over on {table.line(series[1][0])}, so its {len(series)} "
                "series are separate conditions. If they are replicates, add a column headed 'replicate'."
            )
        for number, rows in enumerate(series, start=1):
            numbered = number if len(series) > 1 else None
            courses.append(Course(group, genes, times[rows], unit, values[rows].T, numbered))
    return courses


def _long(table: Table, gene: int, time: int, value: int, faults: Faults) -> list[Course]:
    replicate = REPLICATE.column(table)
    table.leave_out_all_but({gene, time, value, replicate, *samples.describing_columns(table)}, faults)
    genes, gene_codes = _coded(gene_column(table, gene, faults))
    times, unit = samples.column_times(table, time, faults)
    values = table.columns([value]).values(faults)[:, 0]
    replicates = None if replicate is None else _coded(table.column(replicate))[1]

    courses, width = [], 0
    for group in samples.groups(table, faults):
        rows = group.rows
        distinct, time_codes = np.unique(times[rows], return_inverse=True)
        cells = gene_codes[rows] * len(distinct) + time_codes
        if replicates is None:
            repeat = _occurrence(cells)
            if repeat.any():
                notices.warning(f"{table.name}: rows with the same gene and time were read as replicates.")
        else:
            repeat = replicates[rows]
            again = rows[(_occurrence(cells * (repeat.max() + 1) + repeat) > 0) & ~np.isnan(times[rows])]
            problem = (
                "{cell} already has a value for this time and replicate. Keep one, or number them apart."
            )
            table.report(faults, [(row, gene) for row in again], problem)
        stride = repeat.max() + 1
        sample_codes, columns = np.unique(time_codes * stride + repeat, return_inverse=True)
        width += len(sample_codes)
        check_cells(table.name, len(genes) * width)
        grid = np.full((len(genes), len(sample_codes)), np.nan)
        grid[gene_codes[rows], columns] = values[rows]
        courses.append(Course(group, genes, distinct[sample_codes // stride], unit, grid))
    return courses


def _coded(names: list[str]) -> tuple[list[str], Ints]:
    """The distinct names, and the position among them of each."""
    spellings = Spellings(names)
    position = {name: index for index, name in enumerate(spellings.names)}
    return list(position), np.array([position[name] for name in spellings.respell(names)], dtype=np.int64)


def _occurrence(codes: Ints) -> Ints:
    """How many times each code has come before."""
    order = np.argsort(codes, kind="stable")
    ranks = np.empty_like(codes)
    ranks[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return ranks
