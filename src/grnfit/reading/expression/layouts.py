"""The three shapes of an expression table."""

import re
from collections.abc import Callable, Collection
from itertools import combinations

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.numerics import Floats, Ints
from grnfit.reading.expression import samples
from grnfit.reading.expression.samples import Course
from grnfit.reading.headings import (
    ANNOTATION,
    GENE,
    IGNORED,
    REPLICATE,
    SAMPLE,
    TIME,
    VALUE,
)
from grnfit.reading.jobs import Job, current_job, naming_column, usable_rows
from grnfit.reading.labels import are_ordinals, parse_time
from grnfit.reading.names import Spellings, column_genes, gene_column, name_key, namesakes, row_genes
from grnfit.reading.tables import Table, words
from grnfit.reading.tables.files import check_cells
from grnfit.reading.tables.numbers import MISSING
from grnfit.reading.tables.table import TOP

SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"})


def read_courses(table: Table, *, series_are_replicates: bool, advice: str) -> list[Course]:
    """`advice` says how to get a sample sheet."""
    table = table.untitled((*GENE, *TIME)).headed()
    if not table.headings[-1] and parse_time(table.headings[0]) and is_text(table, 0):
        table = table.with_corner()
    faults = Faults()
    time, gene = samples.time_column(table), naming_column(table)
    if time is not None and not _mostly_times(table.rows(slice(TOP)).column(time)):
        time = None if any(map(parse_time, table.headings)) else time  # a corner that heads the first row
    if time is not None and gene is not None and (value := _value_column(table, gene, time)) is not None:
        courses = _long(table, gene, time, value, faults)
    elif time is not None and gene is None and (value := VALUE.column(table)) is not None:
        raise InputError(
            f"{table.name} has the columns '{table.headings[time]}' and '{table.headings[value]}' of a long "
            f"table. Head its column of gene names 'gene', or give {GENE.advice}."
        )
    elif time is not None:
        courses = _row_per_sample(table, time, series_are_replicates, faults)
    elif _has_unlabelled_times(table):
        notices.warning(f"{table.name}: the first column has no heading, and was read as the time.")
        courses = _row_per_sample(table, 0, series_are_replicates, faults)
    elif (job := current_job()) and not job.needs_times and not _has_timed_headings(table, gene):
        courses = _untimed(table, gene, job, faults)
    elif any(map(parse_time, table.headings)):
        courses = _row_per_gene(table, gene, faults, advice)
    else:
        raise InputError(
            f"{table.name}: found no times among the headings {listing(map(repr, table.headings), 5)}. "
            "Head each column with its time (gene, 0, 15, 30), "
            f"name a column of times with {TIME.advice}, or give a "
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
            f"{table.name} has a gene and a time column. Head the column of measurements 'value', "
            f"or give {VALUE.advice}."
        )
    return rest[0] if len(rest) == 1 else None


def _measured(table: Table, used: set[int | None], is_idle: Callable[[int], bool], faults: Faults) -> Table:
    """The columns that neither have a use already nor are idle."""
    used = used | samples.describing_columns(table)
    columns = [column for column in range(table.width) if column not in used and not is_idle(column)]
    table.leave_out_all_but({*used, *columns}, faults)
    return table.columns(columns)


def sample_columns(table: Table, gene: int) -> list[int]:
    """Of a table with a row for each gene: those that hold neither text, other names nor annotation."""
    idle = {gene, *ANNOTATION.columns(table), *IGNORED.columns(table)}
    return [
        column
        for column, heading in enumerate(table.headings)
        if heading
        and column not in idle
        and heading not in GENE
        and (parse_time(heading) or not is_text(table, column))
    ]


def _first_names(table: Table) -> int:
    """The column of genes, where no heading shows it. pandas may have numbered the rows before it."""
    return 1 if not table.headings[0] and not is_text(table, 0) and is_text(table, 1) else 0


def _has_timed_headings(table: Table, gene: int | None) -> bool:
    headings = table.columns(sample_columns(table, gene or 0)).headings
    return _mostly_times(headings) and not are_ordinals(headings)


def _untimed(table: Table, gene: int | None, job: Job, faults: Faults) -> list[Course]:
    """Samples that are known by their names alone, either way round."""
    if table.headings[0] and not table.headings[-1] and is_text(table, 0):
        table, gene = table.with_corner(), 0
    label = _first_names(table) if gene is None else gene
    if sum(map(job.knows, table.headings)) > sum(map(job.knows, set(table.column(label)))):
        if any(group.deleted for group in samples.groups(table, Faults())):
            raise InputError(f"{table.name} has samples with deleted genes. Give it as --knockouts.")
        idle = [not h or h in SAMPLE or h in GENE or is_text(table, c) for c, h in enumerate(table.headings)]
        measured = _measured(table, {0 if idle[0] else None}, idle.__getitem__, faults)
        genes, values = column_genes(measured, faults), measured.values(faults).T
        names = table.column(0) if idle[0] else [""] * len(table)
    else:
        columns = sample_columns(table, label)
        table = usable_rows(table, label, columns)
        table.leave_out_all_but({label, *columns}, faults)
        measured = table.columns(columns)
        genes, values, names = row_genes(table, label, faults), measured.values(faults), measured.headings
    if totals := [name for name in names if words(name) in SUMMARIES]:
        faults.add(
            f"{table.name}: '{totals[0]}' seems to sum up other samples. Delete it, or rename the sample."
        )
    notices.warning(f"{table.name} states no times, so each sample stands alone, under its own name.")
    kept = np.flatnonzero(~np.isnan(values).all(axis=0)).tolist()
    if len(kept) < len(names):
        notices.warning(f"{table.name}: samples with no values were left out ({len(names) - len(kept):,}).")
    named = tuple(names[sample] or f"sample {sample + 1}" for sample in kept)
    group = samples.Group("", (), None, np.arange(len(table)))
    return [Course(group, genes, np.full(len(kept), np.inf), None, values[:, kept], samples=named)]


def _row_per_gene(table: Table, gene: int | None, faults: Faults, advice: str) -> list[Course]:
    headings = table.headings
    if gene is None:
        gene = _first_names(table)
        if headings[gene] and np.isfinite(table.header.numbers[0, gene] if table.header else np.nan):
            raise InputError(f"{table.name} has no column of gene names. Put one before the first time.")
    columns = sample_columns(table, gene)
    table = usable_rows(
        table, gene, columns, once=not samples.describing_columns(table) - {None, *IGNORED.columns(table)}
    )
    measured = _measured(table, {gene}, lambda column: column not in columns, faults)
    if headings[gene] and headings[gene] not in GENE and _may_be_data(headings[gene], measured):
        raise InputError(
            f"{table.heading_place(gene)}: this row looks like measurements. Add a header above it "
            f"(gene, 0, 15, 30), or if it is the header, write 'gene' in this cell or give {GENE.advice}."
        )
    times, unit = samples.heading_times(measured, faults, advice)
    values = measured.values(faults)
    names = table.columns([gene])
    return [
        Course(group, row_genes(names.rows(group.rows), 0, faults), times, unit, values[group.rows])
        for group in samples.groups(table, faults)
    ]


def _may_be_data(corner: str, measured: Table) -> bool:
    """Whether a first row of plain numbers, after an unknown word, may as well be a gene's values."""
    assert measured.header
    first, below = measured.header.numbers[0], measured.numbers[:TOP]
    if not np.isfinite(first).all() or corner in TIME or not set(words(corner).split()).isdisjoint(GENE):
        return False
    if (job := current_job()) and job.knows(corner):
        return True
    if (first % 1 > 0).any() != (below % 1 > 0).any():
        return bool((first % 1 > 0).any() and (np.diff(first) < 0).any() and len(set(first)) == len(first))
    has_repeats = len(set(first.tolist())) < len(first)
    is_orderly = (np.diff(first) >= 0).all() or has_repeats
    starts_well = first[0] == 0 < first.max() or (first % 1 > 0).any()
    return not (is_orderly and starts_well) or any(map(str.isdecimal, corner))


def _row_per_sample(table: Table, time: int, series_are_replicates: bool, faults: Faults) -> list[Course]:
    replicate = REPLICATE.column(table)
    labels = [words(heading) in ("", "id", "sample") for heading in table.headings]
    measured = _measured(table, {time, replicate}, lambda c: labels[c] or is_text(table, c), faults)
    genes, values = column_genes(measured, faults), measured.values(faults)
    times, unit = samples.column_times(table, time, faults)
    used = {time, replicate, *samples.describing_columns(table)}
    texts = [c for c in range(table.width) if c not in used and not labels[c] and is_text(table, c)]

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
            alike = np.unique(times[rows], return_inverse=True)[1]
            samples.question_columns(
                table.rows(rows).columns(texts), range(len(texts)), alike, times[rows], faults
            )
            numbered = number if len(series) > 1 else None
            courses.append(Course(group, genes, times[rows], unit, values[rows].T, numbered))
    return courses


def _long(table: Table, gene: int, time: int, value: int, faults: Faults) -> list[Course]:
    replicate = REPLICATE.column(table)
    table = usable_rows(table, gene, [value], once=False)
    used = {gene, time, value, replicate, *samples.describing_columns(table)}
    table.leave_out_all_but(used, faults)
    unused = [column for column in range(table.width) if column not in used]
    names, groups = gene_column(table, gene, faults), samples.groups(table, faults)
    times, unit = samples.column_times(table, time, faults)
    genes, gene_codes = _coded(names, _side_by_side(names, times, groups))
    values = table.columns([value]).values(faults)[:, 0]
    replicates = None if replicate is None else _coded(table.column(replicate))[1]

    courses, width = [], 0
    for group in groups:
        rows = group.rows
        distinct, time_codes = np.unique(times[rows], return_inverse=True)
        cells = gene_codes[rows] * len(distinct) + time_codes
        if replicates is None:
            repeat = _occurrence(cells)
            if repeat.any():
                samples.question_columns(table.rows(rows), unused, cells, times[rows], faults)
                notices.warning(f"{table.name}: rows with the same gene and time were read as replicates.")
        else:
            repeat = replicates[rows]
            again = rows[(_occurrence(cells * (repeat.max() + 1) + repeat) > 0) & ~np.isnan(times[rows])]
            problem = (
                "{cell} already has a value for this time and replicate. Keep one, or number them apart."
            )
            job = current_job()
            needed = [(row, gene) for row in again if not job or not job.needs_times or job.knows(names[row])]
            table.report(faults, needed, problem)
        stride = repeat.max() + 1
        sample_codes, columns = np.unique(time_codes * stride + repeat, return_inverse=True)
        width += len(sample_codes)
        check_cells(table.name, len(genes) * width)
        grid = np.full((len(genes), len(sample_codes)), np.nan)
        grid[gene_codes[rows], columns] = values[rows]
        courses.append(Course(group, genes, distinct[sample_codes // stride], unit, grid))
    return courses


def _side_by_side(names: list[str], times: Floats, groups: list[samples.Group]) -> set[str]:
    """The keys of names whose letter cases are two genes: each has rows at most of the same times."""
    keys = namesakes(set(names))
    cells: dict[str, dict[str, set[tuple[str, float]]]] = {key: {} for key in keys}
    for group in groups if keys else ():
        for row in group.rows.tolist():
            if (key := name_key(names[row])) in keys:
                cells[key].setdefault(names[row], set()).add((group.label, times[row]))
    return {
        key
        for key, own in cells.items()
        if any(2 * len(a & b) > len(a | b) for a, b in combinations(own.values(), 2))
    }


def _coded(names: list[str], apart: Collection[str] = ()) -> tuple[list[str], Ints]:
    """The distinct names, and the position among them of each."""
    spellings = Spellings(names, apart)
    position = {name: index for index, name in enumerate(spellings.names)}
    return list(position), np.array([position[name] for name in spellings.respell(names)], dtype=np.int64)


def _occurrence(codes: Ints) -> Ints:
    """How many times each code has come before."""
    order = np.argsort(codes, kind="stable")
    ranks = np.empty_like(codes)
    ranks[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return ranks
