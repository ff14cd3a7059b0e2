"""Co-expression: whitened profiles, each gene's nearest neighbours, and blocks of genes that move as one."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from grnfit.activities.constants import BLOCK_CORRELATION, MOST_DIRECTIONS, WHITENING_FLOOR
from grnfit.numerics import Floats, Ints, Packed
from grnfit.tasks import Runner

_MOST_GENES, _MOST_PAIRS = 500, 7_000_000  # of one task
_FEWEST_SEARCHES = 1_000
_MOST_EXACT = 1_500  # columns, beyond which only the leading directions are sought
_SOUGHT, _ITERATIONS = 5 * MOST_DIRECTIONS // 4, 4


def gene_parts(count: int, others: int) -> list[slice]:
    """The genes of each task, where each gene is compared with so many `others`."""
    step = int(np.clip(_MOST_PAIRS // others, 16, _MOST_GENES))
    return [slice(first, min(first + step, count)) for first in range(0, count, step)]


def whitened(values: Floats | Packed) -> Floats:
    """Rows of length 1, whose products are correlations, in directions along which the genome varies evenly.

    Growth and general stress move thousands of genes together, and would otherwise support any edge.
    """
    square = np.vecdot(values, values)[:, None] / values.shape[1]
    weight = 1 / np.sqrt(square + np.median(square) + 1e-30)
    if values.shape[1] > _MOST_EXACT and len(values) > _SOUGHT:
        values = _in_leading_subspace(values, weight)
    scaled = np.multiply(values, weight, dtype=float)
    spread, directions = np.linalg.eigh(scaled.T @ scaled)
    kept = np.flatnonzero(spread > 1e-9 * spread[-1])[-MOST_DIRECTIONS:]
    floor = WHITENING_FLOOR * spread[kept].sum() / max(kept.size, 1)
    return unit_rows(scaled @ (directions[:, kept] / np.sqrt(spread[kept] + floor))).astype(np.float32)


def _in_leading_subspace(values: Floats | Packed, weight: Floats) -> Floats:
    """The rows' coordinates in the subspace along which they vary most, once each is given its `weight`.

    This is subspace iteration (Halko et al. 2011). It starts from the genes that vary most, with no seed.
    """
    values, squares = values.astype(np.float32, copy=False), (weight**2).astype(np.float32)
    basis = np.linalg.qr(values[np.argsort(weight[:, 0], kind="stable")[:_SOUGHT]].T).Q
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(values.T @ (squares * (values @ basis))).Q
    return values @ basis


def unit_rows(rows: Floats) -> Floats:
    return rows / np.sqrt(np.vecdot(rows, rows)[:, None] + 1e-30)


def largest(values: Floats, count: int) -> Ints:
    """For each row, the columns of its largest values, the largest first.

    A long row is folded into groups. The `count` groups with the highest peaks hold all that is sought.
    """
    (rows, width), count = values.shape, min(count, values.shape[1])
    if (size := int(np.sqrt(width / count))) < 3:
        columns = np.argpartition(values, -count, axis=1)[:, -count:]
        order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1)
    else:
        groups = width // size
        peaks = values[:, : size * groups].reshape(rows, size, groups).max(axis=1)
        best = np.argpartition(peaks, -count, axis=1)[:, None, -count:] + groups * np.arange(size)[:, None]
        others = np.broadcast_to(np.arange(size * groups, width), (rows, width % size))
        columns = np.hstack([best.reshape(rows, size * count), others])
        order = largest(values.take(columns + width * np.arange(rows)[:, None]), count)
    return np.take_along_axis(columns, order, axis=1)


class Neighbours(NamedTuple):
    """The nearest neighbours of some genes, the nearest first, with a row for each gene."""

    gene: Ints
    correlation: Floats

    @classmethod
    def among(cls, correlation: Floats, count: int, either_way: bool = False) -> "Neighbours":
        gene = largest(np.abs(correlation) if either_way else correlation, count)
        return cls(gene, np.take_along_axis(correlation, gene, axis=1).astype(float).clip(-0.999, 0.999))

    def regulators(self, members: sparse.csr_array) -> sparse.csr_array:
        """The row of `members` of each neighbour of each gene in turn."""
        return members[self.gene.ravel()]

    def votes(self, regulators: sparse.csr_array, sharpness: float, side: int = 1) -> Floats:
        """Genes x regulators: the share of the neighbours that each regulator has, the closer counting more.

        A neighbour's weight is (1 - correlation^2)^(-sharpness / 2). `side` is the sign of those that vote.
        """
        weight = np.exp(-sharpness / 2 * np.log1p(-(self.correlation**2)))
        shares = weight / weight.sum(axis=1, keepdims=True) * (side * self.correlation > 0)
        cast = regulators.data * shares.astype(np.float32).repeat(np.diff(regulators.indptr))
        first = regulators.indptr[:: weight.shape[1]].copy()  # entries in one place are summed
        return sparse.csr_array(
            (cast, regulators.indices, first), (len(weight), regulators.shape[1])
        ).toarray()


def block_members(block: Ints) -> sparse.csr_array:
    """A row for each label of `blocks_of`, which marks the genes that have it."""
    return sparse.csr_array((np.ones(block.size, bool), (block, np.arange(block.size))), (block.size,) * 2)


def blocks_of(profiles: Floats, runner: Runner) -> Ints:
    """A label for each row: clusters by average linkage, down to a mean correlation of `BLOCK_CORRELATION`.

    The mean correlation between two clusters is the product of their mean profiles. Joining all that are each
    other's nearest, round after round, gives the usual tree without holding all the pairs.
    """
    means, size, label = profiles.copy(), np.ones(len(profiles)), np.arange(len(profiles))
    nearest, closeness, growing = label.copy(), np.ones(label.size), label.copy()
    is_known, sought = np.zeros(label.size, bool), growing
    while sought.size:
        parts = [np.searchsorted(growing, sought[part]) for part in gene_parts(sought.size, growing.size)]
        work = runner if len(parts) > 1 else runner.inline
        found = work.map("Grouping genes", partial(_nearest, means[growing]), parts)
        best, closeness[sought] = map(np.concatenate, zip(*found, strict=True))
        nearest[sought], is_known[sought] = growing[best], True
        growing = growing[closeness[growing] >= BLOCK_CORRELATION]
        kept = growing[(nearest[nearest[growing]] == growing) & (growing < nearest[growing])]
        kept = kept[is_known[kept] & is_known[nearest[kept]]]
        joined, renamed = nearest[kept], np.arange(label.size)
        size[kept] += size[joined]
        means[kept] += (size[joined] / size[kept])[:, None] * (means[joined] - means[kept])
        renamed[joined] = kept
        label, growing = renamed[label], np.setdiff1d(growing, joined)
        is_known[np.isin(nearest, np.append(kept, joined))] = False
        # Joining brings no cluster closer. Those that were far can wait, or would be sought again and again.
        sought = growing[~is_known[growing]]
        sought = sought[
            np.argsort(-closeness[sought], kind="stable")[: max(sought.size // 10, _FEWEST_SEARCHES)]
        ]
    return label


def _nearest(means: Floats, rows: Ints) -> tuple[Ints, Floats]:
    correlation, own = means[rows] @ means.T, np.arange(rows.size)
    correlation[own, rows] = -2.0
    best = correlation.argmax(axis=1)
    return best, correlation[own, best]
