"""The normal likelihood of profiles with missing values, and the EM algorithm."""

from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints
from grnfit.sem.ram import invert

_BLOCK = 2_000_000  # numbers in a stack of small matrices
_MOST_ITERATIONS = 3000


class Expected(NamedTuple):
    """The log-likelihood of what was seen, and what complete data would give, on average."""

    log_likelihood: float
    shift: Floats  # of the data's means from the model's
    scatter: Floats  # about the model's means


class _Block(NamedTuple):
    """Profiles that lack the same number of genes."""

    rows: Ints
    patterns: Ints  # the distinct sets of missing genes
    pattern: Ints  # of each row
    counts: Ints  # of each pattern


class Gaps:
    """Works with the precision matrix, so that a profile costs an inverse only of the size of its gaps."""

    def __init__(self, values: Floats) -> None:
        self.values, self.missing = values, np.isnan(values)
        self.seen = int((~self.missing).sum())
        self._blocks = []
        lacking = self.missing.sum(axis=1)
        for size in np.unique(lacking[lacking > 0]):
            alike = np.flatnonzero(lacking == size)
            for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * size**2 // _BLOCK)):
                genes = np.nonzero(self.missing[rows])[1].reshape(-1, size)
                patterns, pattern, counts = np.unique(genes, axis=0, return_inverse=True, return_counts=True)
                self._blocks.append(_Block(rows, patterns, pattern.ravel(), counts))

    def expect(self, means: Floats, precision: Floats, log_determinant: float) -> Expected:
        n, genes = self.values.shape
        residuals = self.values - means
        residuals[self.missing] = 0
        pull = residuals @ precision
        doubt, determinants = np.zeros(genes * genes), n * log_determinant
        for rows, patterns, pattern, counts in self._blocks:
            places = patterns[:, :, None] * genes + patterns[:, None, :]
            blocks = precision.take(places)
            conditional = np.linalg.inv(blocks)
            determinants += counts @ np.linalg.slogdet(blocks)[1]
            cells = rows[:, None], patterns[pattern]
            residuals[cells] = -np.einsum("rab,rb->ra", conditional[pattern], pull[cells])
            doubt += np.bincount(places.ravel(), (conditional * counts[:, None, None]).ravel(), genes * genes)
        scatter = residuals.T @ residuals
        deviance = self.seen * np.log(2 * np.pi) + determinants + np.vdot(precision, scatter)
        return Expected(-deviance / 2, residuals.mean(axis=0), (scatter + doubt.reshape(genes, genes)) / n)


def saturated(gaps: Gaps) -> tuple[Floats, Floats, bool]:
    """The means and covariance (with divisor N) of greatest likelihood, and whether EM settled on them."""
    means, covariance = np.nanmean(gaps.values, axis=0), np.diag(np.nanvar(gaps.values, axis=0))
    for _ in range(_MOST_ITERATIONS):
        inverse = invert(covariance)
        if not inverse or (inverse[0].diagonal() * covariance.diagonal()).max() > 1e11:
            break
        _, shift, scatter = gaps.expect(means, *inverse)
        updated = scatter - np.outer(shift, shift)
        change = inverse[0] @ (updated - covariance)
        means, covariance = means + shift, updated
        if np.vdot(change, change.T) + shift @ inverse[0] @ shift < 1e-15 * len(means):
            return means, covariance, True
    return means, covariance, False
