"""The profiled fit of a whole problem."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnfit.errors import FitError, InputError, notices
from grnfit.expression.parameters import BASELINE, INITIAL
from grnfit.inference.cost import POLISH, Cost
from grnfit.inference.fit import Fit, FittedSplines, ProfilingDetails
from grnfit.inference.hyperparameters import likelihood_unit
from grnfit.inference.problem import Problem
from grnfit.inference.profiling.cost import ProfiledCost, delta_response, profiled_cost, spline_levels
from grnfit.inference.search import Minimum, descend, distinct
from grnfit.model.parameters import Point
from grnfit.model.splines import Basis
from grnfit.model.system import slots_of
from grnfit.numerics import Floats
from grnfit.numerics.integrator import FINE, integrate
from grnfit.numerics.least_squares import Solution
from grnfit.numerics.spline_fit import ORDER
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.tasks import SERIAL, Runner

# Lambda over the sampling step: the measurements' variance over that which the dynamics add in one step.
_TRUST = (1000.0, 100.0, 10.0, 3.0)
_PARTS = (2, 4, 8, 16, 32, 64)  # of each gap between samples
_SETTLED = 0.01  # the squared change of the estimate, in standard errors
_MOST_WORK, _MOST_STEPS = 3e11, 1_000
_RIVALS, _CURVE_POINTS = 4, 61
_MOST_UNKNOWNS = 500  # for standard errors, which take two inner fits for each


@dataclass(frozen=True, eq=False)
class ProfilingChoice:
    """The chosen knots and lambda of generalised profiling, with the fit at them."""

    cost: ProfiledCost
    smoothing: float
    solution: Solution
    settled: bool  # more knots would not move the estimate, or their number was given


def choose_profile(
    problem: Problem,
    cost: Cost,
    start: Point,
    smoothing: float | None = None,
    knots: int | None = None,
    unit: float = 1.0,
    runner: Runner = SERIAL,
) -> ProfilingChoice:
    """`start` should be near the estimate. `unit` is the change in the cost that is one of chi-square."""
    conditions = problem.expression.conditions
    step = float(np.median(np.concatenate([np.diff(np.union1d(0.0, series.times)) for series in conditions])))
    candidates = [smoothing] if smoothing else [step * trust for trust in _TRUST]
    fit = partial(_fit, problem, cost, start)
    if knots:
        bases = [Basis.even(series, knots) for series in conditions]
        strictest, settled = fit(bases, candidates[0]), True
    else:
        strictest, settled = _refine_knots(problem, partial(fit, smoothing=candidates[0]), unit, runner)
    looser = runner.map("Choosing lambda", partial(fit, list(strictest[0].bases)), candidates[1:])
    fits = dict(zip(candidates, [strictest, *looser], strict=True))
    errors = {value: _prediction_errors(*own) for value, own in fits.items() if np.isfinite(own[1].cost)}
    errors = {value: own for value, own in errors.items() if np.isfinite(own).all()}
    if not errors:
        raise FitError("No splines could be fitted. Try a smaller --lambda, or more --knots.")
    chosen = _best_predictor(errors)
    return ProfilingChoice(fits[chosen][0], chosen, fits[chosen][1], settled)


def _fit(
    problem: Problem, cost: Cost, start: Point, bases: list[Basis], smoothing: float
) -> tuple[ProfiledCost, Solution]:
    profiled = profiled_cost(problem, cost, bases, smoothing)
    return profiled, profiled.minimise(start)


def _refine_knots(
    problem: Problem, fit: Callable[[list[Basis]], tuple[ProfiledCost, Solution]], unit: float, runner: Runner
) -> tuple[tuple[ProfiledCost, Solution], bool]:
    """Too few knots bias the estimate, and the more so the larger lambda is."""
    fits: list[tuple[ProfiledCost, Solution]] = []
    for parts in _PARTS:
        bases = [Basis.dividing(series, parts) for series in problem.expression.conditions]
        if fits and _work(problem, sum(basis.size for basis in bases)) > _MOST_WORK:
            break
        runner.report("Refining the knots", len(fits), len(_PARTS))
        fits.append(fit(bases))
        if len(fits) > 1 and np.isfinite(fits[-1][1].cost + fits[-2][1].cost):
            change, lower = fits[-1][1].point - fits[-2][1].point, np.tril(fits[-1][1].matrix)
            if change @ (2 * lower - np.diag(np.diag(lower))) @ change <= _SETTLED * unit:
                return fits[-1], True
    return fits[-1], False


def _prediction_errors(cost: ProfiledCost, solution: Solution) -> Floats:
    """Each weighted squared error, when the equations are solved from the splines one sample earlier."""
    target, (schedule, data) = cost.target, (cost.target.schedule, cost.target.data)
    splined = cost.mesh.member >= 0
    levels = np.ones(data.mean.shape)
    levels[:, splined] = spline_levels(
        cost, cost.first, cost.basis, cost.splines_at(solution.point)[1].coefficients
    )
    predicted = levels.copy()
    for condition in range(len(cost.bases)):
        setting = cost.setting(condition, solution.point)
        for point in range(schedule.grid_start[condition], schedule.grid_start[condition + 1] - 1):
            setting.values[slots_of(target.wiring, INITIAL)], gap = levels[point], slice(point, point + 2)
            found = integrate(
                target.wiring, setting, schedule.times[gap], schedule.drive[gap], FINE, _MOST_STEPS, 0
            )
            predicted[point + 1] = found[0][1]
    observed = data.gain * predicted
    if data.log2:
        observed = np.log2(np.maximum(observed + data.offset, NEGLIGIBLE_LEVEL))
    return (data.weight * (observed - data.mean) ** 2)[data.weight > 0]


def _best_predictor(errors: dict[float, Floats]) -> float:
    """The largest lambda that predicts within one standard error of the best."""
    best = min(errors.values(), key=np.sum)
    return max(
        value
        for value, own in errors.items()
        if np.sum(own - best) <= np.std(own - best) * np.sqrt(best.size)
    )


def check_profiling(problem: Problem, smoothing: float | None, knots: int | None) -> None:
    conditions = problem.expression.conditions
    functions = sum(knots or _PARTS[1] * np.unique(series.times).size for series in conditions)
    too_large = _work(problem, functions) > _MOST_WORK or functions > 100_000
    faults = {
        "Profiling takes time courses alone. Leave out the steady states, or use the joint method.": any(
            np.isinf(series.times).any() or series.times.max() == 0 for series in conditions
        ),
        "Profiling has only the squared loss.": not problem.loss.squared,
        f"--lambda must be above zero, not {smoothing}.": smoothing is not None
        and not 0 < smoothing < np.inf,
        "This problem is too large for profiling, which takes about 100 genes at 200 times. "
        "Use fewer --knots, cut the network with `grnfit prep`, or use the joint method.": too_large,
    }
    if found := [fault for fault, applies in faults.items() if applies]:
        raise InputError(*found)


def _work(problem: Problem, functions: int) -> float:
    """The arithmetic of one outer iteration: a banded factor, and a solve for each unknown."""
    genes = len(problem.network.genes)
    return float(functions * genes * ORDER * genes) * (ORDER * genes + problem.system.unknown_rows.size)


def profile_from(joint: Fit, smoothing: float | None, knots: int | None, errors: bool, runner: Runner) -> Fit:
    """The joint fit, which is far cheaper, supplies the starts, noise levels, baselines and alpha."""
    problem, hyperparameters, best = joint.problem, joint.hyperparameters, joint.minima[0]
    unit = likelihood_unit(problem, hyperparameters.noise)
    held = _with_baselines_held(problem, hyperparameters.cost(problem), best.point)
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
    profiled = describe_profile(problem, choice, minima[0], hyperparameters.noise if errors else None)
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
    shift = problem.system.to_kernels(problem.baselines(problem.to_values(point)))
    penalty = cost.target.penalty
    constant = cost.constant + float(np.sum((penalty.precision * cost.prior.deviations(point) ** 2)[held]))
    moved = replace(cost, space=space, constant=constant).with_means(
        cost.target.data.mean + shift, penalty.mean
    )
    return moved.with_prior_precision(np.where(held, 0.0, penalty.precision))


def describe_profile(
    problem: Problem, choice: ProfilingChoice, best: Minimum, noise: Floats | None
) -> ProfilingDetails:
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

    baselines, curves = problem.baselines(problem.to_values(point)), list[FittedSplines]()
    starts, splined = cost.first[cost.target.schedule.grid_start[:-1]], cost.mesh.member >= 0
    for start, basis, series in zip(starts, cost.bases, problem.expression.conditions, strict=True):
        times = np.linspace(0.0, series.times.max(), _CURVE_POINTS)
        first, values = basis.at(times)
        at = partial(spline_levels, cost, start + cost.mesh.members * first, values)
        level, error = np.full((2, splined.size, times.size), np.nan)
        level[splined], error[splined] = at(coefficients).T, np.linalg.norm(at(response), axis=-1).T
        shift = 2 ** -baselines[problem.schedule.grid_start[len(curves)]]
        level, error = (part[system.position] * shift[:, None] for part in (level, error))
        level[np.isin(problem.network.genes, series.deleted)] = np.nan
        curves.append(FittedSplines(times, level, error))
    knots = tuple(basis.breaks.size for basis in cost.bases)
    return ProfilingDetails(choice.smoothing, knots, errors, tuple(curves))
