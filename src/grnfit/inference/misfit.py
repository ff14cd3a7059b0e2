"""How far the equations miss each gene, against the noise of the measurements themselves."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from grnfit.inference.constants import BEYOND_NOISE, LEAST_NOISE, MOST_UNEXPLAINED, SHRINKAGE_DF
from grnfit.inference.noise import SumsOfSquares, can_miss
from grnfit.inference.problem import Problem
from grnfit.model.spaces import Values
from grnfit.numerics import Flags, Floats

_MEDIAN_SQUARE = 0.455  # of a standard normal variable
_LEAST_REPLICATE_DF = 3


@dataclass(frozen=True, eq=False)
class Noise:
    """Per gene, the variance of one value, from the data alone. It is NaN where nothing shows it."""

    variance: Floats
    df: Floats


def measurement_noise(problem: Problem) -> Noise:
    """From the replicates, or else from how far each value lies off the line between its neighbours."""
    found = _among_replicates(problem)
    if found.df.sum() < _LEAST_REPLICATE_DF:
        found = _off_the_line(problem)
    variance = np.maximum(found.shrunk, LEAST_NOISE**2) if found.df.any() else found.df * np.nan
    return Noise(variance, found.df + min(found.df.sum(), SHRINKAGE_DF))


def _among_replicates(problem: Problem) -> SumsOfSquares:
    squares, df = np.zeros((2, len(problem.network.genes)))
    data = problem.expression
    for series, summary, borrowed in zip(
        data.conditions, problem.measured, data.borrowed_starts, strict=True
    ):
        # Identical values at time 0 were made so, and a deleted gene's values are background.
        counts = (summary.count > 0) & ((summary.times > 0) | ((summary.scatter > 0) & (not borrowed)))
        counts &= ~np.isin(problem.network.genes, series.deleted)[:, None]
        squares += summary.scatter.sum(1, where=counts)
        df += (summary.count - 1).sum(1, where=counts)
    return SumsOfSquares(squares, df)


def _off_the_line(problem: Problem) -> SumsOfSquares:
    """Gasser, Sroka and Jennen-Steinmetz (1986), with a median so that a peak is not taken for noise."""
    parts = [np.zeros((len(problem.network.genes), 0))]
    for series, summary in zip(problem.expression.conditions, problem.measured, strict=True):
        timed = np.isfinite(summary.times)
        usable = (summary.count > 0) & ~np.isin(problem.network.genes, series.deleted)[:, None]
        values, steps = np.where(usable, summary.mean, np.nan)[:, timed], np.diff(summary.times[timed])
        earlier = steps[1:] / (steps[1:] + steps[:-1])
        off = earlier * values[:, :-2] + (1 - earlier) * values[:, 2:] - values[:, 1:-1]
        parts.append(off**2 / (1 + earlier**2 + (1 - earlier) ** 2))
    squares = np.ma.masked_invalid(np.hstack(parts))
    df = squares.count(axis=1).astype(float)
    typical = np.ma.median(squares, axis=1).filled(0.0) if squares.size else df
    return SumsOfSquares(df * typical / _MEDIAN_SQUARE, df)


@dataclass(frozen=True, eq=False)
class Misfit:
    """Sums over the replicate means, each weighted by its replicates, as conditions x genes."""

    missed: Floats  # the squared misses of the equations
    varied: Floats  # the squared distances from the gene's usual level
    means: Floats  # how many there are
    values: Floats  # how many values they stand for
    noise: Noise

    @classmethod
    def of(cls, problem: Problem, values: Values) -> "Misfit":
        cells = problem.cells
        count = cells.count * can_miss(problem)
        usual = np.sum(count * cells.mean, axis=0) / np.maximum(count.sum(axis=0), 1)
        usual *= not problem.observation.scale.relative
        misses = np.where(count > 0, problem.predict(values) - cells.mean, 0.0)
        parts = count * misses**2, count * (cells.mean - usual) ** 2, (count > 0) * 1.0, count * 1.0
        missed, varied, means, counted = (
            np.add.reduceat(part, problem.design.grid_start[:-1]) for part in parts
        )
        return cls(missed, varied, means, counted, measurement_noise(problem))

    @property
    def overall(self) -> "Misfit":
        """With all conditions as one."""
        parts = self.missed, self.varied, self.means, self.values
        missed, varied, means, values = (part.sum(axis=0, keepdims=True) for part in parts)
        return Misfit(missed, varied, means, values, self.noise)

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
