"""The three shapes of an expression table."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from typing import cast

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.numerics import Floats, Ints
from grnfit.reading.expression import samples
from grnfit.reading.expression.references import replicate_stems
from grnfit.reading.expression.samples import ConditionRows, SampleBlock
from grnfit.reading.expression.wide import (
    WideTable,
    first_names,
    nonempty_samples,
    read_unlisted,
    sample_columns,
)
from grnfit.reading.gene_labels import gene_column, gene_values, naming_column, usable_rows
from grnfit.reading.headings import (
    CONDITION,
    GENE,
    IGNORED,
    REPLICATE,
    SAMPLE,
    TIME,
    TRANSCRIPT,
    VALUE,
    split_quantity,
)
from grnfit.reading.names import Spellings, name_key, namesakes
from grnfit.reading.tables import TOP, Table, check_cells, read_frame, words
from grnfit.reading.tables.table import as_slice
from grnfit.reading.times import are_ordinals, parse_time

_WIDEST_LONG = 12  # columns


def read_blocks(table: Table, series_are_replicates: bool, advice: str) -> list[SampleBlock]:
    """`advice` says how to get a sample sheet."""
    table = table.untitled((*GENE.headings(table.request), *TIME.headings(table.request))).headed()
    if table.lacks_corner and parse_time(table.headings[0]) and table.is_text(0):
        table = table.with_corner()
    faults = Faults()
    time, gene = samples.time_column(table), naming_column(table)
    if time is not None and not _mostly_times(table.rows(slice(TOP)).column(time)):
        time = None if any(map(parse_time, table.headings)) else time  # a corner that heads the first row
    if time is not None and gene is not None and (value := _value_column(table, gene, time)) is not None:
        blocks = _long(table, gene, time, value, faults)
    elif time is not None and gene is None and (value := VALUE.column(table)) is not None:
        raise InputError(
            f"{table.name} has the columns '{table.headings[time]}' and '{table.headings[value]}' of a long "
            f"table. Head its column of gene names 'gene', or give {GENE.advice}."
        )
    elif time is not None:
        blocks = _row_per_sample(table, time, series_are_replicates, faults)
    elif _has_unlabelled_times(table):
        notices.warning(f"{table.name}: the first column has no heading, and was read as the time.")
        blocks = _row_per_sample(table, 0, series_are_replicates, faults)
    elif not table.request.needs_times and not _has_timed_headings(table, gene):
        blocks = _untimed(table, gene, faults)
    elif any(map(parse_time, table.headings)):
        blocks = _row_per_gene(table, gene, faults, advice)
    else:
        raise InputError(
            f"{table.name}: found no times among the headings {listing(map(repr, table.headings), 5)}. "
            "Head each column with its time (gene, 0, 15, 30), "
            f"name a column of times with {TIME.advice}, or give a "
            f"sample sheet. {advice} If the samples have no time, give the table as --steady-states or "
            "--knockouts."
        )
    faults.raise_if_any()
    return blocks


def with_row_per_sample(table: Table) -> Table:
    """A long table with no times, as a row for each sample. Any other table stays as it is."""
    import pandas as pd

    top = table.rows(slice(TOP)).untitled(GENE.headings(table.request)).headed()
    roles = [next(iter(role.columns(top)), None) for role in (GENE, SAMPLE, VALUE)]
    if None in roles or top.width > _WIDEST_LONG or samples.time_column(top) is not None:
        return table
    gene, sample, value = cast(list[int], roles)
    body, faults = table.untitled(GENE.headings(table.request)).headed(), Faults()
    names, genes = body.column(sample), gene_column(body, gene, faults)
    values = pd.Series(
        body.columns([value]).measurements(faults)[:, 0], pd.MultiIndex.from_arrays([names, genes])
    )
    body.report_rows(
        faults, np.flatnonzero(values.index.duplicated()), gene, "{cell} is listed twice for this sample."
    )
    faults.raise_if_any()
    others = pd.DataFrame(
        {body.headings[at]: body.column(at) for at in range(body.width) if at not in roles}, names
    )
    about = others.loc[:, others.groupby(level=0).nunique().max() == 1].groupby(level=0, sort=False).first()
    if left := others.columns.difference(about.columns).tolist():
        notices.warning(f"{table.name}: these columns are not used: {listing(left)}.")
    frame = about.join(values.unstack(sort=False)).rename_axis(body.headings[sample])
    return replace(read_frame(table.name, frame), request=table.request)


def _mostly_times(labels: list[str]) -> bool:
    return 2 * sum(parse_time(label) is not None for label in labels) > len(labels)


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
    rest = [column for column in rest if not table.is_text(column)]
    if len(rest) != 1 and words(table.headings[gene]) not in ("id", "name"):  # these may name samples
        raise InputError(
            f"{table.name} has a gene and a time column. Head the column of measurements 'value', "
            f"or give {VALUE.advice}."
        )
    return rest[0] if len(rest) == 1 else None


def _has_timed_headings(table: Table, gene: int | None) -> bool:
    headings = table.columns(sample_columns(table, gene or 0)).headings
    return _mostly_times(headings) and not are_ordinals(headings)


def _untimed(table: Table, gene: int | None, faults: Faults) -> list[SampleBlock]:
    """Samples that are known by a column of conditions, or by their names alone, either way round."""
    if table.lacks_corner and table.is_text(0):
        table, gene = table.with_corner(), 0
    wide = WideTable.by_genes(table, first_names(table) if gene is None else gene)
    used = {wide.label}
    if wide.row_per_sample:
        if any(group.deleted for group in samples.groups(table, Faults())):
            raise InputError(f"{table.name} has samples with deleted genes. Give it as --knockouts.")
        about = {*SAMPLE.columns(table), *GENE.columns(table), *REPLICATE.columns(table)}
        idle = [not one or at in about or _describes(table, at, one) for at, one in enumerate(table.headings)]
        label = 0 if idle[0] else None
        used = {label, *samples.describing_columns(table)}
        wide = WideTable(table, True, label, [at for at in wide.measured if not idle[at] and at not in used])
    wide, genes, values = read_unlisted(wide, used, faults, takes_sheet=True)
    names = wide.samples if wide.row_per_sample else _without_quantity(wide.samples)
    names = [name or f"sample {number}" for number, name in enumerate(names, 1)]
    kept = nonempty_samples(table, values)
    stated = wide.row_per_sample and CONDITION.columns(table)
    blocks = []
    for group in samples.groups(table, faults) if stated else [ConditionRows("", (), None, np.array(kept))]:
        own = np.intersect1d(group.rows, kept).astype(int)
        named, times = tuple(names[sample] for sample in own), np.full(own.size, np.inf)
        block = SampleBlock(group, genes, times, None, values[:, as_slice(own)], sample_names=named)
        blocks += [block if stated else replace(block, samples=named)] * bool(own.size)
    if wide.row_per_sample:
        labels = (
            map(" ".join, zip(*map(table.column, stated), strict=True))
            if stated
            else replicate_stems(names, genes)
        )
        codes = _coded(list(labels))[1]
        others = sorted({*range(table.width)} - {*used, *wide.measured, *REPLICATE.columns(table)})
        samples.question_columns(table, others, codes, codes.astype(float), faults)
    return blocks


def _without_quantity(names: list[str]) -> list[str]:
    """Less a quantity that all of them name, as in ctrl_1_TPM."""
    parts = list(map(split_quantity, names))
    return (
        [stem or name for (stem, _), name in zip(parts, names, strict=True)]
        if all(said for _, said in parts)
        else names
    )


def _describes(table: Table, column: int, heading: str) -> bool:
    """Whether a column among those of genes says something about the samples."""
    return table.is_text(column) or (samples.names_dose(heading) and not table.request.knows(heading))


def _row_per_gene(table: Table, gene: int | None, faults: Faults, advice: str) -> list[SampleBlock]:
    headings = table.headings
    if gene is None:
        gene = first_names(table)
        if headings[gene] and np.isfinite(table.header.numbers[0, gene] if table.header else np.nan):
            raise InputError(f"{table.name} has no column of gene names. Put one before the first time.")
    columns, described = sample_columns(table, gene), samples.describing_columns(table)
    may_repeat = table.request.counted or described - {None, *IGNORED.columns(table)}
    table = usable_rows(table, gene, columns, once=not may_repeat)
    table.leave_out_all_but({gene, *columns, *described}, faults)
    measured = table.columns([column for column in columns if column not in described])
    if (
        headings[gene]
        and not GENE.fits(headings[gene], table.request)
        and _may_be_data(headings[gene], measured)
    ):
        raise InputError(
            f"{table.heading_place(gene)}: this row looks like measurements. Add a header above it "
            f"(gene, 0, 15, 30), or if it is the header, write 'gene' in this cell or give {GENE.advice}."
        )
    times, unit = samples.heading_times(measured, faults, advice)
    values = measured.measurements(faults)
    blocks = []
    for group in samples.groups(table, faults):
        genes, own = gene_values(table.rows(group.rows), gene, values[as_slice(group.rows)], faults)
        blocks.append(SampleBlock(group, genes, times, unit, own, sample_names=tuple(measured.headings)))
    return blocks


def _may_be_data(corner: str, measured: Table) -> bool:
    """Whether a first row of plain numbers, after an unknown word, may as well be a gene's values."""
    assert measured.header
    first, below = measured.header.numbers[0], measured.numbers[:TOP]
    request = measured.request
    is_heading = TIME.fits(corner, request) or set(words(corner).split()) & set(GENE.headings(request))
    if is_heading or not np.isfinite(first).all():
        return False
    if request.knows(corner):
        return True
    if (first % 1 > 0).any() != (below % 1 > 0).any():
        return bool((first % 1 > 0).any() and (np.diff(first) < 0).any() and len(set(first)) == len(first))
    has_repeats = len(set(first.tolist())) < len(first)
    is_orderly = (np.diff(first) >= 0).all() or has_repeats
    starts_well = first[0] == 0 < first.max() or (first % 1 > 0).any()
    return not (is_orderly and starts_well) or any(map(str.isdecimal, corner))


def _row_per_sample(
    table: Table, time: int, series_are_replicates: bool, faults: Faults
) -> list[SampleBlock]:
    replicate = REPLICATE.column(table)
    used = {time, replicate, *samples.describing_columns(table)}
    labels = [words(heading) in ("", "id", "sample") for heading in table.headings]
    rest = [column for column in range(table.width) if column not in used and not labels[column]]
    headings = table.headings
    texts = [column for column in rest if _describes(table, column, headings[column])]
    genes, values = WideTable(table, True, None, sorted({*rest} - {*texts})).read(used, faults)
    times, unit = samples.column_times(table, time, faults)

    blocks = []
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
            samples.question_columns(table.rows(rows), texts, alike, times[rows], faults)
            numbered = number if len(series) > 1 else None
            blocks.append(SampleBlock(group, genes, times[rows], unit, values[:, rows], numbered))
    return blocks


def _long(table: Table, gene: int, time: int, value: int, faults: Faults) -> list[SampleBlock]:
    replicate = REPLICATE.column(table)
    table = usable_rows(table, gene, [value], once=False)
    transcript = TRANSCRIPT.column(table) if table.request.counted else None
    used = {gene, time, value, replicate, transcript, *samples.describing_columns(table)}
    table.leave_out_all_but(used, faults)
    unused = [column for column in range(table.width) if column not in used]
    names, groups = gene_column(table, gene, faults), samples.groups(table, faults)
    times, unit = samples.column_times(table, time, faults)
    genes, gene_codes = _coded(names, _side_by_side(names, times, groups))
    values = table.columns([value]).measurements(faults)[:, 0]
    replicates = None if replicate is None else _coded(table.column(replicate))[1]
    if replicates is not None:  # a column may only name the replicates again
        unused = [
            at
            for at in unused
            if samples.may_be_dose(table, at) or not np.array_equal(_coded(table.column(at))[1], replicates)
        ]
    parts = gene_codes
    if transcript is not None:
        parts = _coded(
            [f"{code} {one}" for code, one in zip(gene_codes, table.column(transcript), strict=True)]
        )[1]
        if parts.max() > gene_codes.max():
            notices.warning(f"{table.name}: the counts of each gene's transcripts were summed.")

    blocks, width = [], 0
    for group in groups:
        rows = group.rows
        distinct, time_codes = np.unique(times[rows], return_inverse=True)
        cells = parts[rows] * len(distinct) + time_codes
        samples.question_columns(table.rows(rows), unused, cells, times[rows], asked := Faults())
        if asked.found:  # the rows would pass for repeats
            raise InputError(*faults.found, *asked.found)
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
            if (request := table.request).genes and request.needs_times:
                again = np.array([row for row in again if request.knows(names[row])])
            table.report_rows(faults, again, gene, problem)
        stride = repeat.max() + 1
        sample_codes, columns = np.unique(time_codes * stride + repeat, return_inverse=True)
        width += len(sample_codes)
        check_cells(table.name, len(genes) * width)
        grid = np.full((len(genes), len(sample_codes)), np.nan)
        places = gene_codes[rows], columns
        grid[places] = 0
        np.add.at(grid, places, values[rows])
        blocks.append(SampleBlock(group, genes, distinct[sample_codes // stride], unit, grid))
    return blocks


def _side_by_side(names: list[str], times: Floats, groups: list[samples.ConditionRows]) -> set[str]:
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
