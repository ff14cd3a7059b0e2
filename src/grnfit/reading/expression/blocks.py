"""A matrix of samples by genes, read a block of rows at a time so that it need not fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from scipy import sparse

from grnfit.errors import InputError
from grnfit.numerics import Flags, Floats, Ints
from grnfit.reading.expression.bands import Bands, Block, RowBand
from grnfit.reading.tables.missing_codes import CODE_FAULT, code_like, is_outlying
from grnfit.tasks import SERIAL, Runner

Outcome = TypeVar("Outcome")
Step = Callable[[slice, sparse.csr_array], sparse.csr_array]  # it may change the block that it is given
_BINS, _LOW_BITS = 2**18, 45  # a positive float has 63 bits


class ValueSummary(NamedTuple):
    """Summary statistics of a matrix, in which missing values count for nothing."""

    least: float  # or 0, if that is less
    largest: float  # or 0, if that is more
    whole: bool
    stored: int
    negative: int
    row_sums: Floats


class GeneMoments(NamedTuple):
    """What each gene's mean and variance follow from, and which samples have something to add to them."""

    sums: Floats
    squares: Floats
    gaps: Floats  # the numbers of missing values
    gaps_in_nonzero: Floats  # those in the rows that are `nonzero`
    measured: Flags  # per row: it has a value
    nonzero: Flags  # per row: it has a value other than 0


@dataclass(frozen=True, eq=False)
class BlockMatrix:
    """A matrix of samples x genes, whose passes run as tasks."""

    bands: Bands
    samples: Any
    genes: Any
    runner: Runner = SERIAL
    steps: tuple[Step, ...] = ()

    @property
    def name(self) -> str:
        return self.bands.name

    def then(self, step: Step) -> Self:
        """The matrix in which each block has been through one more step."""
        return replace(self, steps=(*self.steps, step))

    def __iter__(self) -> Iterator[Block]:
        for band in self.bands.each:
            yield from _blocks(self.steps, band)

    def map(
        self, work: str, function: Callable[[Iterable[Block]], Outcome]
    ) -> Iterator[tuple[slice, Outcome]]:
        """Each band's rows, and what the function makes of its blocks. Few outcomes are held at a time."""
        bands, at_once = self.bands.each, self.bands.at_once
        # No journal: to name a band by its content and save its outcome takes longer than the task.
        runner = replace(self.runner if bands[1:] else self.runner.inline, journal=None)
        task = partial(_on_blocks, function, self.steps)
        for done in range(0, len(bands), at_once):
            some = bands[done : done + at_once]
            rows = (band.rows for band in some)
            yield from zip(rows, runner.map(work, task, some, done=done, total=len(bands)), strict=True)

    @cached_property
    def summary(self) -> ValueSummary:
        """It takes one pass, which also refuses a code for missing values."""
        row_sums, parts = np.zeros(len(self.samples)), []
        codes: dict[float, str] = {}
        for rows, (part, places) in self.map("Checking the values", _summarise):
            row_sums[rows] = part.row_sums
            parts.append(part[:-1])
            for code, (row, column) in places.items():
                codes.setdefault(code, f"{self.genes[column]} in {self.samples[row]}")
        lows, highs, whole, stored, negative = zip((np.inf, -np.inf, True, 0, 0), *parts, strict=True)
        if faults := [
            f"{self.name}, {place}: {CODE_FAULT.format(cell=f'{code:.9g}')}"
            for code, place in codes.items()
            if is_outlying(code, min(lows), max(highs))
        ]:
            raise InputError(*faults)
        least, largest = min(0, *lows, *codes), max(0, *highs, *codes)
        return ValueSummary(least, largest, all(whole), sum(stored), sum(negative), row_sums)

    @cached_property
    def moments(self) -> GeneMoments:
        """It takes one pass."""
        by_gene, by_row = np.zeros((4, len(self.genes))), np.zeros((2, len(self.samples)), dtype=bool)
        for rows, (sums, flags) in self.map("Averaging the genes", partial(_moments, len(self.genes))):
            by_gene += sums
            by_row[:, rows] = flags
        return GeneMoments(*by_gene, *by_row)

    def positive_quantile(self, share: float) -> float:
        """NumPy's quantile of the positive values, by radix selection: such floats sort as their bits do."""
        counts = sum((part for _, part in self.map("Counting the levels", _bin_counts)), np.zeros(_BINS, int))
        rank = share * (counts.sum() - 1)
        ranks = np.array([np.floor(rank), np.ceil(rank)])
        low, high = np.searchsorted(counts.cumsum(), ranks, "right")
        near = [part for _, part in self.map("Finding the offset", partial(_in_bins, low, high))]
        values, repeats = map(np.concatenate, zip(*near, strict=True))
        order = np.argsort(values)
        below, above = values[
            order[np.searchsorted(repeats[order].cumsum(), ranks - counts[:low].sum(), "right")]
        ]
        return float(below + (above - below) * (rank % 1))


def like(block: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    """A matrix with other data in the places of the stored values."""
    return sparse.csr_array((data, block.indices, block.indptr), block.shape)


def row_sums(block: sparse.csr_array, data: np.ndarray) -> Floats:
    """The sums of other data in the places of the stored values, without the cost of making a matrix."""
    sums, has_values = np.zeros(block.shape[0]), block.indptr[1:] > block.indptr[:-1]
    sums[has_values] = np.add.reduceat(data, block.indptr[:-1][has_values], dtype=float)
    return sums


def _blocks(steps: tuple[Step, ...], band: RowBand) -> Iterator[Block]:
    for rows, block in band:
        for step in steps:
            block = step(rows, block)
        yield rows, block


def _on_blocks(
    function: Callable[[Iterable[Block]], Outcome], steps: tuple[Step, ...], band: RowBand
) -> Outcome:
    return function(_blocks(steps, band))


def _summarise(blocks: Iterable[Block]) -> tuple[ValueSummary, dict[float, tuple[int, int]]]:
    """With the range of the values that are not spelled like a code, and each code's first place."""
    least, largest, whole, stored, negative, sums = np.inf, -np.inf, True, 0, 0, []
    codes: dict[float, tuple[int, int]] = {}
    for rows, block in blocks:
        data = seen = block.data
        if (coded := np.flatnonzero(code_like(data))).size:
            for code, first in zip(*np.unique(data[coded], return_index=True), strict=True):
                row = rows.start + int(np.searchsorted(block.indptr, coded[first], "right")) - 1
                codes.setdefault(code, (row, block.indices[coded[first]]))
        if np.isnan(totals := row_sums(block, data)).any():
            gaps = np.isnan(data)
            seen, totals = data[~gaps], row_sums(block, np.where(gaps, 0.0, data))
        sums.append(totals)
        whole = whole and bool((seen == np.rint(seen)).all())
        stored, negative = stored + seen.size, negative + int(np.count_nonzero(seen < 0))
        data[coded] = np.nan
        least, largest = np.fmin.reduce(data, initial=least), np.fmax.reduce(data, initial=largest)
    return ValueSummary(least, largest, whole, stored, negative, np.concatenate(sums)), codes


def _moments(width: int, blocks: Iterable[Block]) -> tuple[Floats, Flags]:
    """The fields of `GeneMoments`: those per gene, and those per row."""
    by_gene, by_row = np.zeros((4, width)), []
    for _, block in blocks:
        ones, gaps = np.ones(block.shape[0]), np.isnan(block.data)
        measured = ones > 0
        if has_gaps := gaps.any():
            block.data[gaps], measured = 0.0, row_sums(block, gaps) < width
        columns = block.T
        by_gene[0] += columns @ ones
        np.square(columns.data, out=columns.data)
        by_gene[1] += columns @ ones
        nonzero = row_sums(block, columns.data) > 0
        if has_gaps:
            by_gene[2:] += np.stack([ones, nonzero]) @ like(block, gaps)
        by_row.append([measured, nonzero])
    return by_gene, np.hstack(by_row)


def _binned(blocks: Iterable[Block]) -> Iterator[tuple[Floats, Ints]]:
    for _, block in blocks:
        yield (values := block.data[block.data > 0]), values.view(np.int64) >> _LOW_BITS


def _bin_counts(blocks: Iterable[Block]) -> Ints:
    counts = np.zeros(_BINS, dtype=np.int64)
    for _, bins in _binned(blocks):
        np.add.at(counts, bins, 1)
    return counts


def _in_bins(low: int, high: int, blocks: Iterable[Block]) -> tuple[Floats, Ints]:
    """The distinct positive values in these bins, and how often each occurs."""
    near = [values[(bins >= low) & (bins <= high)] for values, bins in _binned(blocks)]
    return np.unique(np.concatenate(near), return_counts=True)
