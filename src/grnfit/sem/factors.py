"""Exploratory factor analysis of a correlation matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from grnfit.numerics import Floats
from grnfit.sem.constants import CHANCE_QUANTILE, NULL_SAMPLES
from grnfit.sem.moments import correlation
from grnfit.tasks import stream

RULES = {"parallel": "parallel analysis", "eigenvalue": "eigenvalues above 1"}
_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class FactorSolution:
    """A factor solution. Loadings are genes x factors, the largest first, each with a positive sum."""

    unrotated: Floats
    loadings: Floats
    converged: bool

    @property
    def communalities(self) -> Floats:
        return (self.loadings**2).sum(axis=1)


def eigenvalues(correlations: Floats) -> Floats:
    return np.asarray(np.linalg.eigvalsh(correlations)[::-1], np.float64)


def above_one(sizes: Floats) -> int:
    return int((sizes > 1 + _TOLERANCE).sum())


def counts_by_rule(seen: Floats, chance: Floats) -> dict[str, int]:
    """The number of factors that each rule chooses, in the order of `RULES`."""
    return dict(zip(RULES, (int(np.cumprod(seen > chance).sum()), above_one(seen)), strict=True))


def chance_eigenvalues(genes: int, samples: int, seed: int) -> Floats:
    """Parallel analysis (Horn 1965): the 95th percentile of each eigenvalue, among unrelated genes."""
    null, random = stats.wishart(samples - 1, np.eye(genes)), stream(seed, "parallel analysis")
    draws = [eigenvalues(correlation(null.rvs(random_state=random))) for _ in range(NULL_SAMPLES)]
    return np.quantile(draws, CHANCE_QUANTILE, axis=0)


def principal_axes(correlations: Floats, count: int, iterations: int = 5_000) -> FactorSolution:
    """Iterated principal axes from squared multiple correlations, then varimax with Kaiser's normalisation.

    A communality cannot pass 1: the diagonal stops there, so that such a case does not run away.
    """
    if not count:
        return FactorSolution(correlations[:, :0], correlations[:, :0], True)
    reduced = correlations.copy()
    shared = 1 - 1 / np.diag(np.linalg.inv(correlations))
    for _ in range(iterations):
        np.fill_diagonal(reduced, shared)
        values, vectors = np.linalg.eigh(reduced)
        loadings = vectors[:, -count:] * np.sqrt(np.maximum(values[-count:], 0))
        before, shared = shared, np.minimum((loadings**2).sum(axis=1), 1)
        if converged := bool(abs(shared - before).max() < _TOLERANCE):
            break
    return FactorSolution(_arranged(loadings), _arranged(_varimax(loadings, iterations)), converged)


def _varimax(loadings: Floats, iterations: int) -> Floats:
    """Varimax (Kaiser 1958): rotations of one pair of factors at a time, each by its best angle."""
    lengths = np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), _TOLERANCE)
    rotated = loadings / lengths
    for _ in range(iterations):
        largest = 0.0
        for first, second in zip(*np.triu_indices(loadings.shape[1], 1), strict=True):
            plane = rotated[:, first] + 1j * rotated[:, second]
            spread = (plane**4).mean() - (plane**2).mean() ** 2
            angle = float(np.angle(spread)) / 4 if abs(spread) > _TOLERANCE else 0.0
            plane *= np.exp(-1j * angle)
            rotated[:, first], rotated[:, second] = plane.real, plane.imag
            largest = max(largest, abs(angle))
        if largest < _TOLERANCE:
            break
    return rotated * lengths


def _arranged(loadings: Floats) -> Floats:
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
    return loadings * np.where(loadings.sum(axis=0) < 0, -1, 1)
