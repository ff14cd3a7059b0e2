"""How far the equations miss each gene, against the noise of the measurements themselves."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from grnfit.experiment.noise import Variances
from grnfit.inference.constants import BEYOND_NOISE, MOST_UNEXPLAINED
from grnfit.inference.noise import can_miss
from grnfit.inference.problem import Problem
from grnfit.model.spaces import Values
from grnfit.numerics import Flags, Floats


@dataclass(frozen=True, eq=False)
class Misfit:
    """Lack-of-fit sums of squares over the replicate means, as conditions x genes."""

    missed: Floats  # the squared misses of the equations
    varied: Floats  # the squared distances from the gene's usual level
    means: Floats  # how many there are
    values: Floats  # how many values they stand for
    noise: Variances

    @classmethod
    def of(cls, problem: Problem, values: Values) -> "Misfit":
        cells = problem.cells
        count = cells.count * can_miss(problem)
        level = np.sum(count * cells.mean, axis=0) / np.maximum(count.sum(axis=0), 1)
        usual = problem.observation.scale.unchanged(level)
        misses = np.where(count > 0, problem.predict(values) - cells.mean, 0.0)
        parts = count * misses**2, count * (cells.mean - usual) ** 2, (count > 0) * 1.0, count * 1.0
        missed, varied, means, counted = (
            np.add.reduceat(part, problem.design.grid_start[:-1]) for part in parts
        )
        return cls(missed, varied, means, counted, problem.noise)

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
