"""What the analyses that set one network against another share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grnfit.inference import noise
from grnfit.inference.cost import Cost
from grnfit.inference.curvature import occam_factors
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum
from grnfit.inference.weighting import informed_shares
from grnfit.numerics import Floats


@dataclass(frozen=True)
class Standing:
    """How well one network accounts for the data."""

    score: float  # -2 log evidence, up to a constant that the data set
    lse: float
    effective_parameters: float
    converged: bool


def standing(problem: Problem, cost: Cost, minima: Sequence[Minimum]) -> Standing:
    """At the minimum with the most evidence, among those that converged if any did."""
    usable = [minimum for minimum in minima if minimum.converged] or minima[:1]
    scores = [minimum.objective + occam_charge(cost, minimum.point) for minimum in usable]
    best = usable[int(np.argmin(scores))]
    lse = mean_squared_error(problem, problem.to_values(best.point))
    return Standing(min(scores), lse, float(informed_shares(cost, best.point).sum()), best.converged)


def mean_squared_error(problem: Problem, values: Floats) -> float:
    """In the units of a fit's own."""
    squares = problem.squared_errors(values) * problem.observation.error_unit**2
    return float(squares.sum() / problem.scored.sum())


def occam_charge(cost: Cost, point: Floats) -> float:
    return float(occam_factors(cost, cost.at(point)).sum())


def effective_noise(fit: Fit) -> Floats:
    return noise.effective_noise(fit.problem, fit.values, fit.noise)
