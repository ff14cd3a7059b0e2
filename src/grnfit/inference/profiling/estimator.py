"""The profiled fit of a whole problem."""

from dataclasses import replace
from functools import partial

import numpy as np

from grnfit.errors import notices
from grnfit.experiment.parameters import BASELINE
from grnfit.inference.cost import POLISH, Cost
from grnfit.inference.fit import Fit, Profiled, Smooth
from grnfit.inference.problem import Problem
from grnfit.inference.profiling.choices import Choice, choose_profile
from grnfit.inference.profiling.delta import delta_response, spline_levels
from grnfit.inference.search import Minimum, descend, distinct
from grnfit.inference.weighting import likelihood_unit
from grnfit.numerics import Floats
from grnfit.tasks import Runner

_RIVALS, _CURVE_POINTS = 4, 61
_MOST_UNKNOWNS = 500  # for standard errors, which take two inner fits for each


def profile_from(joint: Fit, smoothing: float | None, knots: int | None, errors: bool, runner: Runner) -> Fit:
    """The joint fit, which is far cheaper, supplies the starts, noise levels, baselines and alpha."""
    problem, weighting, best = joint.problem, joint.weighting, joint.minima[0]
    unit = likelihood_unit(problem, weighting.noise)
    held = _with_baselines_held(problem, weighting.cost(problem), best.point)
    choice = choose_profile(problem, held, best.point, smoothing, knots, unit, runner)
    if not choice.settled:
        notices.warning("The estimate was still moving at the finest knots tried. Try a smaller --lambda.")
    cost, found = choice.cost, choice.solution
    rivals = joint.minima[1:_RIVALS]
    others = runner.map("Profiling", partial(descend, cost, POLISH), [rival.point for rival in rivals])
    ends = [Minimum(found.point, found.cost + cost.constant, found.converged, found.iterations), *others]
    ends = [replace(end, hits=start.hits) for end, start in zip(ends, [best, *rivals], strict=True)]
    minima = sorted(distinct(problem, cost, ends), key=lambda minimum: not minimum.converged)
    if errors and best.point.size > _MOST_UNKNOWNS:
        notices.warning(f"--delta-se is left out, since it takes at most {_MOST_UNKNOWNS} free parameters.")
    profiled = describe_profile(problem, choice, minima[0], weighting.noise if errors else None)
    given = {
        name: value
        for name, value in {
            "smoothing": smoothing and float(smoothing),
            "knots": knots and int(knots),
        }.items()
        if value
    }
    return replace(joint, minima=tuple(minima), details=replace(profiled, given=given))


def _with_baselines_held(problem: Problem, cost: Cost, point: Floats) -> Cost:
    """The splines know of no baselines, so the joint fit's are taken out of the data."""
    held, space = problem.table.kind[problem.system.unknown_rows] == BASELINE, cost.space
    space = space._replace(lower=np.where(held, point, space.lower), upper=np.where(held, point, space.upper))
    shift, penalty = (
        problem.system.to_kernels(problem.baselines(problem.to_values(point))),
        cost.target.penalty,
    )
    constant = cost.constant + float(np.sum((penalty.precision * cost.prior.deviations(point) ** 2)[held]))
    moved = replace(cost, space=space, constant=constant).with_means(
        cost.target.data.mean + shift, penalty.mean
    )
    return moved.with_prior_precision(np.where(held, 0.0, penalty.precision))


def describe_profile(problem: Problem, choice: Choice, best: Minimum, noise: Floats | None) -> Profiled:
    """The splines at an estimate, and the delta method's errors if given each gene's standard deviation."""
    cost, point, system = choice.cost, best.point, problem.system
    coefficients = cost.splines_at(point)[1].coefficients
    errors, response = np.full(point.size, np.nan), np.full((coefficients.size, 1), np.nan)
    if noise is not None and best.converged and point.size <= _MOST_UNKNOWNS:
        found = delta_response(
            cost, point, system.to_kernels(noise / np.sqrt(np.maximum(problem.cells.count, 1)))
        )
        errors, response = np.linalg.norm(found.unknowns, axis=1), found.coefficients
        errors[problem.logged] *= np.exp(point[problem.logged])

    baselines, curves = problem.baselines(problem.to_values(point)), list[Smooth]()
    starts, splined = cost.first[cost.target.design.grid_start[:-1]], cost.mesh.member >= 0
    for start, basis, series in zip(starts, cost.bases, problem.expression.conditions, strict=True):
        times = np.linspace(0.0, series.times.max(), _CURVE_POINTS)
        first, values = basis.at(times)
        at = partial(spline_levels, cost, start + cost.mesh.members * first, values)
        level, error = np.full((2, splined.size, times.size), np.nan)
        level[splined], error[splined] = at(coefficients).T, np.linalg.norm(at(response), axis=-1).T
        shift = 2 ** -baselines[problem.design.grid_start[len(curves)]]
        level, error = (part[system.position] * shift[:, None] for part in (level, error))
        level[np.isin(problem.network.genes, series.deleted)] = np.nan
        curves.append(Smooth(times, level, error))
    knots = tuple(basis.breaks.size for basis in cost.bases)
    return Profiled(choice.smoothing, knots, errors, tuple(curves))
