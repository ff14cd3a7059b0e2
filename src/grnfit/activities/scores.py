"""Which regulons stand out from the genome: a ridge regression of all changes, against shuffled genes."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from grnfit.activities.constants import PENALTY, SHUFFLES, SIZE_CLASSES
from grnfit.numerics import Floats
from grnfit.tasks import Runner, stream

_BATCH = 50


@dataclass(frozen=True, eq=False)
class Ridge:
    """Overlapping regulons share the credit for their targets' changes, so fewer bystanders are named."""

    members: sparse.csr_array  # regulators x genes
    to_scores: Floats  # regulators x regulators, from sums over regulons to z scores

    @classmethod
    def of(cls, design: sparse.csr_array) -> "Ridge":
        values, vectors = np.linalg.eigh(centred_gram(design))
        values = np.maximum(values, 0.0)
        inverse = vectors / (values + PENALTY)
        spread = np.sqrt(np.sum(inverse**2 * values, axis=1))
        return cls(design.T.tocsr(), inverse @ vectors.T / np.maximum(spread, 1e-12)[:, None])

    def scores(self, changes: Floats) -> Floats:
        return self.to_scores @ (self.members @ changes)


def centred_gram(design: sparse.csr_array) -> Floats:
    sums = design.sum(axis=0)
    return (design.T @ design).toarray() - np.outer(sums, sums) / design.shape[0]


def standardised(changes: Floats) -> Floats:
    """Each contrast has mean 0 and variance 1 over the genes."""
    centred = changes - changes.mean(axis=0)
    return centred / np.maximum(centred.std(axis=0), 1e-12)


def shuffled_p(ridge: Ridge, changes: Floats, two_sided: bool, seed: int, runner: Runner) -> Floats:
    """Per regulator, how often shuffled genes score as high at any contrast.

    Small regulons have heavy tails, for which the normal distribution would give false discoveries.
    """
    quick = Ridge(ridge.members.astype(np.float32), ridge.to_scores.astype(np.float32))
    shuffle = partial(_shuffled_peaks, quick, changes.astype(np.float32), two_sided, seed)
    null = np.vstack(runner.map("Shuffling genes", shuffle, range(SHUFFLES // _BATCH)))
    real, p = _peaks(ridge.scores(changes), two_sided), np.ones(null.shape[1])
    by_size = np.argsort(np.diff(ridge.members.indptr), kind="stable")
    for alike in np.array_split(by_size, SIZE_CLASSES):
        pool = np.sort(null[:, alike], axis=None)
        p[alike] = (1 + pool.size - np.searchsorted(pool, real[alike] - 1e-4)) / (1 + pool.size)
    return p


def _shuffled_peaks(ridge: Ridge, changes: Floats, two_sided: bool, seed: int, batch: int) -> Floats:
    random, members, peaks = stream(seed, "shuffle", batch), ridge.members, []
    for _ in range(_BATCH):
        genes = random.permutation(len(changes))[members.indices]
        moved = sparse.csr_array((members.data, genes, members.indptr), members.shape)
        peaks.append(_peaks(Ridge(moved, ridge.to_scores).scores(changes), two_sided))
    return np.array(peaks)


def _peaks(scores: Floats, two_sided: bool) -> Floats:
    return np.max(np.abs(scores) if two_sided else scores, axis=1)
