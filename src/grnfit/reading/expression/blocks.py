"""A matrix of samples by genes, read a block of rows at a time so that it need not fit in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from grnfit.errors import InputError
from grnfit.numerics import Floats
from grnfit.reading.tables.missing_codes import CODE_FAULT, code_like, is_outlying

BLOCK = 2**23  # values, counting zeros
_READ = 6  # blocks that are read at once, since each read unpacks whole chunks of a file
_BAND = 3  # blocks' worth of stored values that are gathered at once from a matrix that is stored by columns


class ValueSummary(NamedTuple):
    """Summary statistics of a matrix, in which missing values count for nothing."""

    least: float  # or 0, if that is less
    largest: float  # or 0, if that is more
    whole: bool
    stored: int
    negative: int
    row_sums: Floats
    column_sums: Floats


@dataclass(frozen=True, eq=False)
class BlockMatrix:
    """A matrix of samples x genes that is dense or sparse, and in memory or in a file."""

    name: str
    stored: Any
    samples: Any
    genes: Any
    mapped: Callable[[sparse.csr_array], sparse.csr_array] = lambda block: block  # applied to each block

    def __iter__(self) -> Iterator[tuple[slice, sparse.csr_array]]:
        """Consecutive rows, and a copy of their values in which a missing one is a stored NaN."""
        step, first = max(BLOCK // max(self.stored.shape[1], 1), 1), 0
        try:
            for band in self._bands():
                for at in range(0, band.shape[0], step):
                    block = self.mapped(sparse.csr_array(_in_memory(band[at : at + step]), dtype=float))
                    block.sum_duplicates()
                    yield slice(first, first := first + block.shape[0]), block
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"{self.name} cannot be read ({error}). Save it again.") from error

    def _bands(self) -> Iterator[Any]:
        """Parts whose rows are cheap to slice. AnnData would load a CSC matrix whole for each slice."""
        if getattr(self.stored, "format", None) != "csc":
            step = _READ * max(BLOCK // max(self.stored.shape[1], 1), 1)
            yield from (self.stored[at : at + step] for at in range(0, self.stored.shape[0], step))
            return
        for start, stop in zip(self._band_starts, [*self._band_starts[1:], None], strict=True):
            yield sparse.hstack([part[start:stop] for part in self._column_blocks()], "csc").tocsr()

    def _column_blocks(self) -> Iterator[Any]:
        step = max(BLOCK // max(self.stored.shape[0], 1), 1)
        return (self.stored[:, at : at + step] for at in range(0, self.stored.shape[1], step))

    @cached_property
    def _band_starts(self) -> list[int]:
        sizes = np.zeros(self.stored.shape[0], dtype=np.int64)
        for part in self._column_blocks():
            np.add.at(sizes, part.indices, 1)
        return np.unique(sizes.cumsum() // (_BAND * BLOCK), return_index=True)[1].tolist()

    @cached_property
    def summary(self) -> ValueSummary:
        """It takes one pass, which also refuses a code for missing values."""
        ends, whole, stored, negative = [np.inf, -np.inf], True, 0, 0
        row_sums, column_sums = np.zeros(len(self.samples)), np.zeros(len(self.genes))
        codes: dict[float, str] = {}
        for rows, block in self:
            data, seen = block.data, ~np.isnan(block.data)
            like = code_like(data)
            for code, first in zip(*np.unique(data[like], return_index=True), strict=True):
                if code not in codes:
                    at = np.flatnonzero(like)[first]
                    row = rows.start + np.searchsorted(block.indptr, at, "right") - 1
                    codes[code] = f"{self.genes[block.indices[at]]} in {self.samples[row]}"
            others = data[seen & ~like]
            ends = [others.min(initial=ends[0]), others.max(initial=ends[1])]
            data[~seen] = 0.0
            whole = whole and bool((data == np.round(data)).all())
            stored, negative = stored + int(seen.sum()), negative + int((data < 0).sum())
            row_sums[rows] = block.sum(axis=1)
            column_sums += block.sum(axis=0)
        if faults := [
            f"{self.name}, {place}: {CODE_FAULT.format(cell=f'{code:.9g}')}"
            for code, place in codes.items()
            if is_outlying(code, *ends)
        ]:
            raise InputError(*faults)
        least, largest = min(0, ends[0], *codes), max(0, ends[1], *codes)
        return ValueSummary(least, largest, whole, stored, negative, row_sums, column_sums)

    def positive_quantile(self, share: float) -> float:
        """NumPy's quantile of the positive values, by radix selection: such floats sort as their bits do."""

        def binned() -> Iterator[tuple[Floats, Any]]:
            for _, block in self:
                yield (values := block.data[block.data > 0]), values.view(np.int64) >> 45

        counts = np.zeros(2**18, dtype=np.int64)
        for _, bins in binned():
            np.add.at(counts, bins, 1)
        rank = share * (counts.sum() - 1)
        ranks = np.array([np.floor(rank), np.ceil(rank)])
        low, high = np.searchsorted(counts.cumsum(), ranks, "right")
        near = [np.unique_counts(values[(bins >= low) & (bins <= high)]) for values, bins in binned()]
        values, repeats = map(np.concatenate, zip(*near, strict=True))
        order = np.argsort(values)
        below, above = values[
            order[np.searchsorted(repeats[order].cumsum(), ranks - counts[:low].sum(), "right")]
        ]
        return float(below + (above - below) * (rank % 1))


def _in_memory(part: Any) -> Any:
    """As floats that nothing else refers to. SciPy has no half precision."""
    part = part.compute() if hasattr(part, "compute") else part
    if not sparse.issparse(part):
        return np.asarray(part, dtype=float)
    part = part.tocsr()  # astype would sort the indices first
    return sparse.csr_array((part.data.astype(float), part.indices.copy(), part.indptr.copy()), part.shape)
