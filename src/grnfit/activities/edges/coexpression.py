"""Co-expression: whitened profiles, each gene's nearest neighbours, and blocks of genes that move as one."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from grnfit.activities.constants import BLOCK_CORRELATION, MOST_DIRECTIONS, WHITENING_FLOOR
from grnfit.numerics import Floats, Ints

GENES_AT_ONCE = 500


def whitened(values: Floats) -> Floats:
    """Rows of length 1, whose products are correlations, in directions along which the genome varies evenly.

    Growth and general stress move thousands of genes together, and would otherwise support any edge.
    """
    square = np.mean(values**2, axis=1, keepdims=True)
    scaled = values / np.sqrt(square + np.median(square) + 1e-300)
    spread, directions = np.linalg.eigh(scaled.T @ scaled)
    kept = np.flatnonzero(spread > 1e-9 * spread[-1])[-MOST_DIRECTIONS:]
    floor = WHITENING_FLOOR * spread[kept].sum() / max(kept.size, 1)
    return unit_rows(values @ (directions[:, kept] / np.sqrt(spread[kept] + floor))).astype(np.float32)


def unit_rows(rows: Floats) -> Floats:
    return rows / np.sqrt(np.sum(rows**2, axis=1, keepdims=True) + 1e-30)


class Neighbours(NamedTuple):
    """The nearest neighbours of some genes, the nearest first, with a row for each gene."""

    gene: Ints
    correlation: Floats

    @classmethod
    def among(cls, correlation: Floats, nearness: Floats, count: int) -> "Neighbours":
        count = min(count, nearness.shape[1])
        gene = np.argpartition(nearness, -count, axis=1)[:, -count:]
        gene = np.take_along_axis(gene, np.argsort(-np.take_along_axis(nearness, gene, axis=1)), axis=1)
        return cls(gene, np.take_along_axis(correlation, gene, axis=1).astype(float).clip(-0.999, 0.999))

    def votes(self, members: sparse.csr_array, sharpness: float, side: int = 1) -> Floats:
        """Genes x regulators: the share of the neighbours that each regulator has, the closer counting more.

        A neighbour's weight is (1 - correlation^2)^(-sharpness / 2). `side` is the sign of those that vote.
        """
        weight = np.exp(-sharpness / 2 * np.log1p(-(self.correlation**2)))
        shares = weight / weight.sum(axis=1, keepdims=True) * (side * self.correlation > 0)
        first = np.arange(0, weight.size + 1, weight.shape[1])
        ballots = sparse.csr_array(
            (shares.ravel(), self.gene.ravel(), first), (len(weight), members.shape[0])
        )
        return (ballots @ members).toarray()


def blocks_of(profiles: Floats) -> Ints:
    """A label for each row: clusters by average linkage, down to a mean correlation of `BLOCK_CORRELATION`.

    The mean correlation between two clusters is the product of their mean profiles. Joining all that are each
    other's nearest, round after round, gives the usual tree without holding all the pairs.
    """
    means, size, label = profiles.copy(), np.ones(len(profiles)), np.arange(len(profiles))
    nearest, closeness, growing, stale = label.copy(), np.zeros(label.size), label.copy(), label.copy()
    while stale.size:
        others = means[growing].T
        for part in np.split(stale, range(GENES_AT_ONCE, stale.size, GENES_AT_ONCE)):
            correlation = means[part] @ others
            correlation[np.arange(part.size), np.searchsorted(growing, part)] = -2.0
            best = correlation.argmax(axis=1)
            nearest[part], closeness[part] = growing[best], correlation[np.arange(part.size), best]
        growing = growing[closeness[growing] >= BLOCK_CORRELATION]
        kept = growing[(nearest[nearest[growing]] == growing) & (growing < nearest[growing])]
        joined, renamed = nearest[kept], np.arange(label.size)
        size[kept] += size[joined]
        means[kept] += (size[joined] / size[kept])[:, None] * (means[joined] - means[kept])
        renamed[joined] = kept
        label, growing = renamed[label], np.setdiff1d(growing, joined)
        stale = growing[np.isin(nearest[growing], np.append(kept, joined))]
    return label
