"""How noisy the data are, from replicates and from residuals."""

import numpy as np

from grnfit.experiment.noise import LEAST_NOISE, SumsOfSquares
from grnfit.inference.problem import Problem
from grnfit.model.spaces import ByGene, Values
from grnfit.numerics import Flags, Floats

_MOST_CORRELATION = 0.9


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
    sources = problem.scatter, lack_of_fit(problem, predicted, effective_parameters)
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


def effective_noise(problem: Problem, values: Values, noise: ByGene) -> Floats:
    """Each gene's noise, raised where a run of misses on one side tells less than so many values."""
    return noise * np.sqrt(redundancy(problem, problem.predict(values), noise))
