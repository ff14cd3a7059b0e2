"""Each target's weights and degradation rate, at given activities. Genes are then independent."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grnfit.inference.latent.fit import ALL
from grnfit.inference.latent.problem import Batch
from grnfit.model.lag import Lag
from grnfit.numerics import Floats, Ints

_LONGEST_STEP, _SHARES_TRIED = 1.0, (1.0, 0.4, 0.1)
_NUDGE = 1e-3


def times(matrices: NDArray[np.floating], vectors: NDArray[np.floating]) -> Floats:
    """Each matrix times its own vector."""
    return np.asarray(matrices @ vectors[..., None], dtype=float)[..., 0]


def diagonals(matrices: NDArray[np.floating]) -> Floats:
    return np.einsum("...kk->...k", matrices)


class Targets(NamedTuple):
    """What a batch of genes is fitted with. A point holds each gene's weights, and then its log rate."""

    batch: Batch
    inputs: Floats  # genes x knots x weights: the activities that they multiply
    precision: Floats  # genes x knots x knots
    centre: Floats  # of the point's prior
    variance: Floats  # 0 for a value that is held
    start: Floats

    def lag(self, point: Floats, rows: Ints | slice = ALL) -> Lag:
        return Lag.of(times(self.inputs[rows], point[:, :-1]), np.exp(point[:, -1]), self.batch.steps)

    def tried(self, point: Floats, rows: Ints | slice = ALL) -> "Trial":
        lag, variance = self.lag(point, rows), self.variance[rows]
        misses, away = self.batch.mean[rows] - lag.levels, self.centre[rows] - point
        pull, prior_pull = (
            times(self.precision[rows], misses),
            away / np.where(variance > 0, variance, np.inf),
        )
        return Trial(lag, pull, prior_pull, np.sum(misses * pull, axis=1) + np.sum(away * prior_pull, axis=1))

    def improved(self, steps: int) -> "LinearisedTargets":
        """After so many steps of each gene, each shortened until it gains."""
        found = LinearisedTargets(self, self.start)
        for _ in range(steps):
            step = found.step / np.maximum(np.abs(found.step[:, -1:]) / _LONGEST_STEP, 1.0)
            point, left = found.point.copy(), np.arange(len(step))
            for share in _SHARES_TRIED:
                moved = point[left] + share * step[left]
                rows = left if left.size < len(step) else ALL
                gains = self.tried(moved, rows).cost <= found.cost[left] + 1e-9
                point[left[gains]], left = moved[gains], left[~gains]
                if not left.size:
                    break
            found = LinearisedTargets(self, point)
        return found


class Trial(NamedTuple):
    """How well some genes fit at one point."""

    lag: Lag
    pull: Floats  # the misses, times their precision
    prior_pull: Floats
    cost: Floats  # -2 log posterior, but for a constant


class LinearisedTargets:
    """A batch of genes at one point, with each gene's covariance and its Gauss-Newton step."""

    # No `cached_property` here: in Python 3.11 all instances share its lock, and threads would queue.
    def __init__(self, targets: Targets, point: Floats) -> None:
        self.targets, self.point = targets, point
        self.lag, self.pull, prior_pull, self.cost = targets.tried(point)
        jacobian = np.concatenate([self.lag.response(targets.inputs), self.lag.by_log_rate()], axis=2)
        self.weighted = targets.precision @ jacobian
        spread = np.sqrt(targets.variance)
        scales = spread[:, :, None] * spread[:, None]
        information = scales * (jacobian.mT @ self.weighted) + np.eye(spread.shape[1])
        self.covariance = scales * np.linalg.inv(information)
        self.step = times(self.covariance, times(jacobian.mT, self.pull) + prior_pull)

    def free_precision(self) -> Floats:
        """The precision that is left once the gene's own parameters are integrated out."""
        return self.targets.precision - self.weighted @ self.covariance @ self.weighted.mT

    def rate_doubt(self) -> Floats:
        """The slope by the production of what a doubtful rate costs, in half the log determinant.

        Without it, a jagged activity would gain by letting each gene's rate choose a curve to suit it.
        """
        along = times(self.weighted, self.covariance[:, -1])
        faster = self.targets.lag(self.point + _NUDGE * np.eye(self.point.shape[1])[-1])
        return (faster.adjoint(along) - self.lag.adjoint(along)) / _NUDGE
