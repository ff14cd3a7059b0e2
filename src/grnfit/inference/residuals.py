"""The residuals of a fit: its noise levels, their autocorrelation, and the lack of fit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from grnfit.expression.noise import LEAST_NOISE, SumsOfSquares, Variances
from grnfit.inference.constants import BEYOND_NOISE, MOST_UNEXPLAINED
from grnfit.inference.problem import Problem
from grnfit.model.parameters import ByGene, Values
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


def variance_inflation(problem: Problem, predicted: Floats, noise: ByGene) -> Floats:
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
    return noise * np.sqrt(variance_inflation(problem, problem.predict(values), noise))


@dataclass(frozen=True, eq=False)
class LackOfFit:
    """Lack-of-fit sums of squares over the replicate means, as conditions x genes."""

    missed: Floats  # the squared misses of the equations
    varied: Floats  # the squared distances from the gene's usual level
    means: Floats  # how many there are
    values: Floats  # how many values they stand for
    noise: Variances

    @classmethod
    def of(cls, problem: Problem, values: Values) -> "LackOfFit":
        cells = problem.cells
        count = cells.count * can_miss(problem)
        level = np.sum(count * cells.mean, axis=0) / np.maximum(count.sum(axis=0), 1)
        usual = problem.observation.scale.unchanged(level)
        misses = np.where(count > 0, problem.predict(values) - cells.mean, 0.0)
        parts = count * misses**2, count * (cells.mean - usual) ** 2, (count > 0) * 1.0, count * 1.0
        missed, varied, means, counted = (
            np.add.reduceat(part, problem.schedule.grid_start[:-1]) for part in parts
        )
        return cls(missed, varied, means, counted, problem.noise)

    @property
    def overall(self) -> "LackOfFit":
        """With all conditions as one."""
        parts = self.missed, self.varied, self.means, self.values
        missed, varied, means, values = (part.sum(axis=0, keepdims=True) for part in parts)
        return LackOfFit(missed, varied, means, values, self.noise)

    @property
    def chance(self) -> Floats:
        """What noise alone would add to either sum."""
        return self.means * self.noise.variance

    @property
    def p(self) -> Floats:
        """That noise alone would miss by as much. It is NaN where there is nothing to test."""
        ratio = self.missed / np.where(self.means > 0, self.chance, np.nan)
        return fdtrc(self.means, self.noise.df, ratio)

    @property
    def badly_fitted(self) -> Flags:
        """Per gene: the equation misses most of the change that stands out from the noise."""
        whole = self.overall
        unexplained = whole.missed - whole.chance > MOST_UNEXPLAINED * (whole.varied - whole.chance)
        return ((whole.p < BEYOND_NOISE) & unexplained)[0]
