"""Bayesian A-optimal design: the sampling times that remove most of the weights' posterior variance.

The model is linearised at several plausible fits. At each, a reading y = J p + e with unit noise takes the
covariance C of the parameters to C - C J' (J C J' + I)^-1 J C. Times are chosen greedily, by the mean fall
in the summed variances.
"""

from dataclasses import dataclass

import numpy as np

from grnfit.inference.cost import Cost
from grnfit.inference.curvature import Curvature
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario, sensitivities
from grnfit.numerics import Floats, Ints
from grnfit.numerics.integrator import ROUGH

_SHARPEST = 1e5  # a reading's spread over its noise


@dataclass(frozen=True, eq=False)
class GaussianPosteriors:
    """Gaussian approximations to the present posterior, one around each of several draws."""

    values: Floats  # draws x rows of the parameter table
    root: Floats  # draws x unknowns x unknowns: a square root of the covariance, in the parameters' own units
    wanted: Ints  # the unknowns to narrow

    @classmethod
    def around(cls, problem: Problem, cost: Cost, values: Floats, wanted: Ints) -> "GaussianPosteriors":
        rows = problem.system.unknown_rows
        roots = [
            Curvature.at(cost, problem.to_point(draw)).colour(np.eye(rows.size)).T
            * np.where(problem.logged, draw[rows], 1.0)[:, None]
            for draw in values
        ]
        return cls(values, np.array(roots), wanted)

    @property
    def variance(self) -> Floats:
        """Of each wanted unknown."""
        return np.mean(np.sum(self.root[:, self.wanted] ** 2, axis=2), axis=0)


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """The best times at which to sample one strain, with the variance that they would remove."""

    chosen: list[int]  # places among the times, the most useful first
    removed: Floats  # per wanted unknown
    removed_by_one: Floats  # per time sampled alone, summed over the wanted unknowns


def design_for_strain(
    problem: Problem,
    posteriors: GaussianPosteriors,
    error: Floats,
    times: Floats,
    samples: int,
    scenario: Scenario,
) -> SamplingDesign:
    """The best times for a strain. `error` is that of each gene's mean at one time, or infinite."""
    error = np.where(np.isin(problem.network.genes, list(scenario.held)), np.inf, error)
    seen, slopes = np.isfinite(error), []
    for values in posteriors.values:
        levels, derivatives = sensitivities(problem.system, values, scenario, times, ROUGH)
        scaled = (problem.observation.fitting_slope(levels) / error[:, None])[seen, :, None] * derivatives[
            seen
        ]
        # A level that is never reached tells nothing.
        slopes.append(np.where(np.isfinite(scaled), scaled, 0.0).transpose(1, 0, 2))
    return choose_times(
        np.array(slopes) @ posteriors.root[:, None], posteriors.root[:, posteriors.wanted], samples
    )


def choose_times(readings: Floats, wanted: Floats, samples: int) -> SamplingDesign:
    """Take the time that removes most variance, given those already taken, and so on.

    `readings` (draws x times x genes x n) and `wanted` (draws x unknowns x n) are linear in the same n
    standard normal variables. A reading also has standard normal noise of its own.
    """
    # An unstable draw's readings grow without bound, and their own noise would be lost to rounding.
    readings = readings / np.maximum(np.abs(readings).max(axis=3, keepdims=True) / _SHARPEST, 1.0)
    own = readings @ _transposed(readings) + np.eye(readings.shape[2])
    shared = readings @ _transposed(wanted)[:, None]
    chosen: list[int] = []
    explained: list[Floats] = []  # each reading's covariance with what an earlier sample newly told
    removed, alone = np.zeros(wanted.shape[1]), np.zeros(0)
    while True:
        whiten = np.linalg.inv(np.linalg.cholesky(own))
        told = whiten @ shared
        gains = np.mean(np.sum(told**2, axis=2), axis=0)
        totals = gains.sum(axis=1)
        alone = alone if chosen else totals.copy()
        totals[chosen] = -np.inf
        chosen.append(best := int(np.argmax(totals)))
        removed += gains[best]
        if len(chosen) == min(samples, totals.size):
            return SamplingDesign(chosen, removed, alone)
        cross = readings @ _transposed(readings[:, [best]])
        for earlier in explained:
            cross -= earlier @ _transposed(earlier[:, [best]])
        explained.append(latest := cross @ _transposed(whiten[:, [best]]))
        own -= latest @ _transposed(latest)
        shared -= latest @ told[:, [best]]
        own[:, best] = np.eye(readings.shape[2])  # spent; the update holds only for the other times


def _transposed(matrices: Floats) -> Floats:
    return matrices.swapaxes(-1, -2)
