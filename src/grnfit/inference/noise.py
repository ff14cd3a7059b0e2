"""How noisy the data are, from replicates and from residuals."""

from dataclasses import dataclass

import numpy as np

from grnfit.inference.constants import LEAST_NOISE, SHRINKAGE_DF
from grnfit.inference.problem import Problem
from grnfit.model.spaces import ByGene
from grnfit.numerics import Flags, Floats

_MOST_CORRELATION = 0.9


@dataclass(frozen=True, eq=False)
class SumsOfSquares:
    """Per gene, a sum of squares and its degrees of freedom."""

    squares: Floats
    df: Floats

    @property
    def pooled(self) -> float:
        return float(self.squares.sum() / self.df.sum()) if self.df.sum() > 0 else 0.0

    @property
    def shrunk(self) -> Floats:
        return (self.squares + SHRINKAGE_DF * self.pooled) / (self.df + SHRINKAGE_DF)


def replicate_scatter(problem: Problem) -> SumsOfSquares:
    """Scatter about each cell's own mean. A deleted gene's values are background, and never count."""
    cells = problem.cells
    counts = (cells.count > 0) & ~cells.deleted & ~_zero_by_definition(problem)
    counts[(cells.time == 0) & np.array(problem.expression.borrowed_starts)[cells.condition]] = False
    return SumsOfSquares(np.sum(cells.scatter * counts, axis=0), np.sum((cells.count - 1.0) * counts, axis=0))


def lack_of_fit(problem: Problem, predicted: Floats, effective_parameters: ByGene) -> SumsOfSquares:
    """How far the model misses each cell's mean, scaled to a single value."""
    cells = problem.cells
    counts = can_miss(problem)
    squares = np.sum(cells.count * (predicted - cells.mean) ** 2, axis=0, where=counts)
    number = counts.sum(axis=0)
    # A model with a parameter per value leaves no freedom, and the estimate would be 0 / 0.
    return SumsOfSquares(squares, np.maximum(number - effective_parameters, 0.05 * number))


def noise_levels(problem: Problem, predicted: Floats, effective_parameters: ByGene) -> Floats:
    """Each gene's standard deviation: that of its replicates, or of its residuals where those are larger.

    Only `standard` lets genes differ.
    """
    sources = replicate_scatter(problem), lack_of_fit(problem, predicted, effective_parameters)
    if problem.objective.likelihood:
        variance = np.maximum(sources[0].shrunk, sources[1].shrunk)
    else:
        variance = np.full(len(problem.network.genes), max(source.pooled for source in sources))
    return np.maximum(np.sqrt(variance), LEAST_NOISE)


def redundancy(problem: Problem, predicted: Floats, noise: ByGene) -> Floats:
    """Per gene, how many successive time points tell as much as one independent one.

    A model that is wrong misses on the same side for a while. With lag-one correlation r, the variance of
    an average grows by (1 + r) / (1 - r).
    """
    cells, counts = problem.cells, can_miss(problem)
    misses = np.where(counts, np.sqrt(cells.count) * (predicted - cells.mean) / noise, 0.0)
    successive = (np.diff(cells.condition) == 0) & np.isfinite(cells.time[1:])
    pairs = counts[1:] & counts[:-1] & successive[:, None]
    products = SumsOfSquares(np.sum(misses[1:] * misses[:-1] * pairs, axis=0), pairs.sum(axis=0) * 1.0)
    correlation = np.clip(products.shrunk, 0.0, _MOST_CORRELATION)
    return (1 + correlation) / (1 - correlation)


def can_miss(problem: Problem) -> Flags:
    cells = problem.cells
    centred = (cells.time == 0)[:, None] & (np.abs(cells.mean) < 1e-6)
    return (cells.count > 0) & ~cells.deleted & ~centred & ~problem.is_divisor


def _zero_by_definition(problem: Problem) -> Flags:
    """Cells at t = 0 that hold a ratio of a sample to itself, which says nothing of the noise."""
    cells = problem.cells
    return (cells.time == 0)[:, None] & (cells.mean == 0) & (cells.scatter == 0)
