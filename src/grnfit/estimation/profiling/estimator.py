"""The profiled fit of a whole problem."""

from dataclasses import replace
from functools import partial

import numpy as np

from grnfit.arrays import Floats
from grnfit.errors import notices
from grnfit.estimation.cost import POLISH
from grnfit.estimation.fit import Fit, Profiled, Smooth
from grnfit.estimation.problem import Problem
from grnfit.estimation.profiling.choices import Choice, choose_profile
from grnfit.estimation.profiling.delta import delta_response, spline_levels
from grnfit.estimation.search import Minimum, descend, distinct
from grnfit.estimation.weighting import likelihood_unit
from grnfit.tasks import Runner

_RIVALS, _CURVE_POINTS = 4, 61
_MOST_UNKNOWNS = 500  # for standard errors, which take two inner fits for each


def profile_from(joint: Fit, smoothing: float | None, knots: int | None, runner: Runner) -> Fit:
    """The joint fit, which is far cheaper, supplies the starts, the noise levels and alpha."""
    problem, weighting, best = joint.problem, joint.weighting, joint.minima[0]
    unit = likelihood_unit(problem, weighting.noise)
    choice = choose_profile(problem, weighting.cost(problem), best.point, smoothing, knots, unit, runner)
    if not choice.settled:
        notices.warning("The estimate was still moving at the finest knots tried. Try a smaller --lambda.")
    cost, found = choice.cost, choice.solution
    rivals = joint.minima[1:_RIVALS]
    others = runner.map("Profiling", partial(descend, cost, POLISH), [rival.point for rival in rivals])
    ends = [Minimum(found.point, found.cost + cost.constant, found.converged, found.iterations), *others]
    ends = [replace(end, hits=start.hits) for end, start in zip(ends, [best, *rivals], strict=True)]
    minima = sorted(distinct(problem, cost, ends), key=lambda minimum: not minimum.converged)
    profiled = describe_profile(problem, choice, minima[0], weighting.noise)
    return replace(joint, minima=tuple(minima), method="profiling", profiled=profiled)


def describe_profile(problem: Problem, choice: Choice, best: Minimum, noise: Floats) -> Profiled:
    """The splines at an estimate, and the delta method's errors, given each gene's standard deviation."""
    cost, point, order = choice.cost, best.point, np.argsort(problem.system.position)
    coefficients = cost.splines_at(point)[1].coefficients
    errors, response = np.full(point.size, np.nan), np.full((coefficients.size, 1), np.nan)
    if best.converged and point.size <= _MOST_UNKNOWNS:
        found = delta_response(cost, point, (noise / np.sqrt(np.maximum(problem.cells.count, 1)))[:, order])
        errors, response = np.linalg.norm(found.unknowns, axis=1), found.coefficients
        errors[problem.logged] *= np.exp(point[problem.logged])

    curves, starts, splined = [], cost.first[cost.target.design.grid_start[:-1]], order[cost.mesh.member >= 0]
    for start, basis, series in zip(starts, cost.bases, problem.expression.conditions, strict=True):
        times = np.linspace(0.0, series.times.max(), _CURVE_POINTS)
        first, values = basis.at(times)
        at = partial(spline_levels, cost, start + cost.mesh.members * first, values)
        level, error = np.full((2, len(order), times.size), np.nan)
        level[splined], error[splined] = at(coefficients).T, np.linalg.norm(at(response), axis=-1).T
        level[np.isin(problem.network.genes, series.deleted)] = np.nan
        curves.append(Smooth(times, level, error))
    knots = tuple(basis.breaks.size for basis in cost.bases)
    return Profiled(choice.smoothing, knots, errors, tuple(curves))
