"""The L-curve: error against penalty as the penalty weakens, and the corner where they balance."""

from dataclasses import replace
from functools import partial

import numpy as np

from grnfit.inference.fit import Fit, LCurve
from grnfit.inference.problem import Problem
from grnfit.inference.search import local_fit
from grnfit.inference.weighting import first_weighting, settle
from grnfit.tasks import SERIAL, Runner

_GRNMAP_ALPHAS = np.array([8000, 5000, 2000, 1000, 800, 500, 200, 100, 80, 50, 20, 10, 8, 5, 2, 1]) / 10_000
_STANDARD_ALPHAS = np.geomspace(300, 0.03, 17)


def sweep(problem: Problem, runner: Runner = SERIAL) -> LCurve:
    """Each fit starts from the one before, and the first from the given values. Noise levels stay put."""
    point, weighting = problem.to_point(problem.table.value), first_weighting(problem, None)
    alphas = _STANDARD_ALPHAS if problem.objective.likelihood else _GRNMAP_ALPHAS
    if problem.objective.likelihood:
        weighting, _ = settle(problem, weighting, point, choose_alpha=True)
    fits = []
    for done, alpha in enumerate(alphas):
        weighting = replace(weighting, alpha=float(alpha))
        descend = partial(local_fit, weighting.cost(problem))
        (minimum,) = runner.map("L-curve", descend, [point], done=done, total=alphas.size)
        fits.append(Fit(problem, weighting, (minimum,), starts=1, seed=0))
        point = minimum.point
    errors, penalties = np.array([(fit.lse, fit.penalty) for fit in fits]).T
    return LCurve(alphas, errors, penalties, np.array([fit.minima[0].point for fit in fits]))
