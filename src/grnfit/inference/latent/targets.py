"""Each target's weights and degradation rate, at given activities. Genes are then independent."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from grnfit.model.lag import Lag
from grnfit.numerics import Floats

_LONGEST_STEP, _SHARES_TRIED = 1.0, (1.0, 0.4, 0.1)
_NUDGE = 1e-3


def times(matrices: NDArray[np.floating], vectors: NDArray[np.floating]) -> Floats:
    """Each matrix times its own vector."""
    return np.asarray(matrices @ vectors[..., None], dtype=float)[..., 0]


def diagonals(matrices: NDArray[np.floating]) -> Floats:
    return np.einsum("...kk->...k", matrices)


@dataclass(frozen=True, eq=False)
class Targets:
    """A batch of genes at one point, which holds each gene's weights and then its log rate."""

    inputs: Floats  # genes x knots x weights: the activities that they multiply
    steps: Floats
    mean: Floats  # genes x knots
    precision: Floats  # genes x knots x knots
    centre: Floats  # of the point's prior
    variance: Floats  # 0 for a value that is held
    point: Floats

    @cached_property
    def lag(self) -> Lag:
        return Lag.of(times(self.inputs, self.point[:, :-1]), np.exp(self.point[:, -1]), self.steps)

    @cached_property
    def pull(self) -> Floats:
        """The misses, times their precision."""
        return times(self.precision, self.mean - self.lag.levels)

    @cached_property
    def _prior_pull(self) -> Floats:
        return (self.centre - self.point) / np.where(self.variance > 0, self.variance, np.inf)

    @cached_property
    def cost(self) -> Floats:
        """-2 log posterior, but for a constant."""
        misses, away = self.mean - self.lag.levels, self.centre - self.point
        return np.sum(misses * self.pull, axis=1) + np.sum(away * self._prior_pull, axis=1)

    @cached_property
    def jacobian(self) -> Floats:
        return np.concatenate([self.lag.response(self.inputs), self.lag.by_log_rate()], axis=2)

    @cached_property
    def weighted(self) -> Floats:
        return self.precision @ self.jacobian

    @cached_property
    def covariance(self) -> Floats:
        spread = np.sqrt(self.variance)
        scales = spread[:, :, None] * spread[:, None]
        return scales * np.linalg.inv(scales * (self.jacobian.mT @ self.weighted) + np.eye(spread.shape[1]))

    @cached_property
    def step(self) -> Floats:
        """Gauss and Newton's."""
        return times(self.covariance, times(self.jacobian.mT, self.pull) + self._prior_pull)

    @cached_property
    def free_precision(self) -> Floats:
        """The precision that is left once the gene's own parameters are integrated out."""
        return self.precision - self.weighted @ self.covariance @ self.weighted.mT

    @cached_property
    def rate_doubt(self) -> Floats:
        """The slope by the production of what a doubtful rate costs, in half the log determinant.

        Without it, a jagged activity would gain by letting each gene's rate choose a curve to suit it.
        """
        along = times(self.weighted, self.covariance[:, -1])
        faster = replace(self, point=self.point + _NUDGE * np.eye(self.point.shape[1])[-1])
        return (faster.lag.adjoint(along) - self.lag.adjoint(along)) / _NUDGE

    def improved(self) -> "Targets":
        """After one step of each gene, shortened until it gains."""
        step = self.step / np.maximum(np.abs(self.step[:, -1:]) / _LONGEST_STEP, 1.0)
        point, left = self.point.copy(), np.ones(len(step), dtype=bool)
        for share in _SHARES_TRIED:
            tried = replace(self, point=self.point + share * step)
            gains = left & (tried.cost <= self.cost + 1e-9)
            point[gains], left = tried.point[gains], left & ~gains
            if not left.any():
                break
        return replace(self, point=point)
