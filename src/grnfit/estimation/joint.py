"""The joint fit: all parameters at once, from many starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grnfit.arrays import Floats
from grnfit.errors import FitError
from grnfit.estimation.fit import Fit
from grnfit.estimation.problem import Problem
from grnfit.estimation.search import Minimum, polish, search
from grnfit.estimation.weighting import first_weighting, informed_shares, noise_at, settle
from grnfit.tasks import SERIAL, Runner

DEFAULT_STARTS = 128


def fit_jointly(
    problem: Problem,
    alpha: float | None,
    starts: int | None = None,
    seed: int = 0,
    runner: Runner = SERIAL,
    hints: Sequence[Floats] = (),
) -> Fit:
    """An `alpha` of None is chosen from the data. `hints` are starts that precede the table's values."""
    starts = starts or DEFAULT_STARTS
    first, weighting = problem.to_point(problem.table.value), first_weighting(problem, alpha)
    if problem.objective != "standard" and alpha is not None:
        cost = weighting.cost(problem)
        minima = search(problem, cost, [*hints, first], starts, seed, runner)
        noise = noise_at(problem, minima[0].point, informed_shares(cost, minima[0].point))
        return Fit(problem, replace(weighting, noise=noise), tuple(minima), starts, seed)
    weighting, first = settle(problem, weighting, first, choose_alpha=alpha is None)
    minima = search(problem, weighting.cost(problem), [*hints, first], starts, seed, runner)
    weighting, _ = settle(problem, weighting, minima[0].point, choose_alpha=alpha is None)
    return Fit(
        problem, weighting, tuple(polish(problem, weighting.cost(problem), minima, runner)), starts, seed
    )


def evaluate(problem: Problem, alpha: float | None) -> Fit:
    """The model at the table's own values, with nothing fitted."""
    point, weighting = problem.to_point(problem.table.value), first_weighting(problem, alpha)
    cost = weighting.cost(problem)
    anywhere = np.full(point.size, np.inf)
    cost = replace(cost, space=cost.space._replace(lower=-anywhere, upper=anywhere))
    objective = cost.at(point).cost + cost.constant
    if not np.isfinite(objective):
        raise FitError("The model cannot be integrated at the given values.")
    given = Minimum(point, objective, converged=True, iterations=0, hits=0)
    return Fit(problem, weighting, (given,), starts=0, seed=0)
