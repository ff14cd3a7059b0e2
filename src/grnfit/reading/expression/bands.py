"""A matrix of any storage, cut into bands of rows. A task reads one band, and works through it in blocks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from grnfit.errors import InputError
from grnfit.numerics import Ints

BLOCK = 2**20  # values, counting zeros: so few stay in the processor's cache
BAND = 3 * 2**20  # stored values
_MOST_ROWS = 2048  # of a band, whose outcome may have a long row for each
_AT_ONCE = 24  # bands that are in memory together, however many cores there are
_MERGED = 8  # bands that are read as one where a read unpacks much more than its own rows

Block = tuple[slice, sparse.csr_array]


class _Compressed(NamedTuple):
    """The arrays of a CSR matrix, in memory or in a file. SciPy would copy a part of them."""

    data: Any
    indices: Any
    indptr: Ints

    def rows(self, start: int, stop: int) -> "_Compressed":
        own = slice(first := int(self.indptr[start]), int(self.indptr[stop]))
        return _Compressed(self.data[own], self.indices[own], self.indptr[start : stop + 1] - first)


@dataclass(eq=False)
class RowBand:
    """Consecutive rows, read when they are needed. A pickle holds the values, so a worker needs no file."""

    name: str
    rows: slice
    width: int
    source: "Bands | None"
    values: Any = None
    is_sound: bool = False  # an earlier pass found no index that is out of range or repeated

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"source": None, "values": self._read()}

    def __iter__(self) -> Iterator[Block]:
        """A copy of each block's values, in which a missing one is a stored NaN."""
        values, step, is_sound = self._read(), max(BLOCK // max(self.width, 1), 1), True
        first, count = self.rows.start, self.rows.stop - self.rows.start
        with _reading(self.name):
            for start, stop in pairwise([*range(0, count, step), count]):
                block = _block(values, start, stop, self.width)
                if not self.is_sound and _has_repeats(block):
                    block.sum_duplicates()
                    is_sound = False
                yield slice(first + start, first + stop), block
        self.is_sound = is_sound

    def _read(self) -> Any:
        if self.source is None:
            return self.values
        with _reading(self.name):
            values = self.source.read(self.rows)
        if len(self.source.each) <= self.source.at_once:  # they would all be in memory in any case
            self.values, self.source = values, None
        return values


class Bands:
    """The bands of a matrix that is dense or sparse, and in memory or in a file."""

    def __init__(self, name: str, stored: Any) -> None:
        self.name, self._stored, self._format = name, stored, getattr(stored, "format", None)
        self._merged = _MERGED if self._format == "csc" or getattr(stored, "chunks", None) else 1
        self.at_once = _AT_ONCE // self._merged

    @cached_property
    def each(self) -> list[RowBand]:
        """Where they are cut depends on the matrix alone, and so no sum depends on the workers."""
        with _reading(self.name):
            sizes = np.maximum(self._row_sizes(), BAND // _MOST_ROWS)
        starts = np.unique(sizes.cumsum() // (self._merged * BAND), return_index=True)[1].tolist()
        cuts = pairwise([*starts, sizes.size])
        return [RowBand(self.name, slice(*ends), self._stored.shape[1], self) for ends in cuts]

    def read(self, rows: slice) -> Any:
        """As an array, or in compressed rows."""
        if self._format == "csr":
            return self._compressed.rows(rows.start, rows.stop)
        if self._format == "csc":  # AnnData would load it whole to slice its rows
            part = sparse.hstack([part[rows] for part in self._column_blocks()], "csc")
        else:
            part = part.compute() if hasattr(part := self._stored[rows], "compute") else part
        if not sparse.issparse(part):
            return np.asarray(part)
        part = part.tocsr()
        return _Compressed(part.data, part.indices, part.indptr)

    def _row_sizes(self) -> Ints:
        if self._format == "csr":
            return np.diff(self._compressed.indptr)
        height, width = self._stored.shape
        if self._format != "csc":
            return np.full(height, width)
        counts = (np.bincount(part.indices, minlength=height) for part in self._column_blocks())
        return sum(counts, np.zeros(height, dtype=np.int64))

    @cached_property
    def _compressed(self) -> _Compressed:
        stored = self._stored
        data, indices, indptr = (
            getattr(stored, part) if sparse.issparse(stored) else stored.group[part]
            for part in _Compressed._fields
        )
        if (indptr := np.asarray(indptr[:], dtype=np.int64)).size != stored.shape[0] + 1:
            raise ValueError("its index pointer does not match its rows")
        return _Compressed(data, indices, indptr)

    def _column_blocks(self) -> Iterator[Any]:
        step = max(_MERGED * BLOCK // max(self._stored.shape[0], 1), 1)
        return (self._stored[:, at : at + step] for at in range(0, self._stored.shape[1], step))


def _block(values: Any, start: int, stop: int, width: int) -> sparse.csr_array:
    if isinstance(values, _Compressed):
        data, indices, indptr = values.rows(start, stop)
    else:  # several times as fast as SciPy's conversion
        dense = values[start:stop].ravel()
        places = np.flatnonzero(dense != 0)
        data, indices = dense[places], places % max(width, 1)
        indptr = np.searchsorted(places, width * np.arange(stop - start + 1))
    return sparse.csr_array((data.astype(float), indices.astype(np.intp), indptr), (stop - start, width))


def _has_repeats(block: sparse.csr_array) -> bool:
    """Whether a place is stored twice. Many files have unsorted indices, and sorting them is slow."""
    block.check_format()
    if block.has_canonical_format:
        return False
    taken = np.zeros(block.shape, dtype=bool)
    taken[np.repeat(np.arange(block.shape[0]), np.diff(block.indptr)), block.indices] = True
    return bool(np.count_nonzero(taken) < block.nnz)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{name} cannot be read ({error}). Save it again.") from error
