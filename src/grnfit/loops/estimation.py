"""Estimation of one loop: each type's direct fit, profile-likelihood intervals and generalised profiling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
from scipy.special import fdtri

from grnfit.errors import FitError
from grnfit.inference.cost import EXPLORE, PERSEVERE, Cost
from grnfit.inference.fit import ProfilingDetails
from grnfit.inference.profile_likelihood import LikelihoodProfiler, ProfilePoint
from grnfit.inference.profiling.cost import spline_levels
from grnfit.inference.profiling.estimator import ProfilingChoice, choose_profile, describe_profile
from grnfit.inference.search import Minimum, descend, refine
from grnfit.loops.model import PAPER_KNOTS, PAPER_LAMBDA, LoopModel, measured_levels, time_scales
from grnfit.loops.options import STARTS
from grnfit.numerics import Floats, confidence
from grnfit.numerics.multistart import multistart
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.tasks import SERIAL, Runner, stream

_MOST_MINIMA = 6
_STARTS_PER_TASK = 8  # one descent is too brief to be worth a task
_SAME = 2e-3  # errors closer than this share belong to one minimum, or one flat valley
_SPREAD, _LONGEST_STEP = 0.45, 1.5  # of a profile, in the parameter's logarithm
_NARROWINGS = 4  # a loop's profile often turns from flat to steep
_EXCESS = 200.0  # production this many times what the levels need is offset by a K without limit


@dataclass(frozen=True, eq=False)
class DirectFit:
    """The least-squares fit of one type's solved equations. A minimum's objective is its squared error S."""

    model: LoopModel
    minima: tuple[Minimum, ...]  # the best first

    @property
    def error(self) -> float:
        return self.minima[0].objective

    @property
    def limit(self) -> float:
        """The highest error that an F test on one parameter accepts: S (1 + F(1, df; 0.95) / df)."""
        df = self.model.residual_df
        return self.error * (1 + float(fdtri(1, df, confidence.LEVEL)) / df)


def fit_directly(
    models: Sequence[LoopModel], starts: int = STARTS, seed: int = 0, runner: Runner = SERIAL
) -> list[DirectFit]:
    """A multistart search for each type, the best type first. All have equally many parameters."""
    costs = [model.cost for model in models]
    drawn = [model.random_starts(starts, stream(seed, "loop starts")) for model in models]

    def draw(number: int, _: object) -> tuple[int, list[Floats]]:
        batch, kind = divmod(number, len(models))  # the types take turns, so the first tasks set a fair pace
        return kind, drawn[kind][batch * _STARTS_PER_TASK :][:_STARTS_PER_TASK]

    tasks, explore = len(models) * -(-starts // _STARTS_PER_TASK), partial(_explore, costs)
    ends = multistart(explore, draw, tasks, per_round=tasks, runner=runner, work="Fitting loop types")
    rough = [(cost, [*chain(*ends[kind :: len(costs)])]) for kind, cost in enumerate(costs)]
    minima = runner.map("Refining loop types", _polish, rough)
    if not any(minima):
        raise FitError("The loop's equations could not be solved from any start. Check --scale.")
    fits = (DirectFit(model, own) for model, own in zip(models, minima, strict=True) if own)
    return sorted(fits, key=lambda fit: fit.error)


def _explore(costs: list[Cost], task: tuple[int, list[Floats]]) -> list[Minimum]:
    kind, starts = task
    return [descend(costs[kind], EXPLORE, start) for start in starts]


def _polish(task: tuple[Cost, list[Minimum]]) -> tuple[Minimum, ...]:
    cost, ends = task
    refined = (refine(cost, end) for end in _distinct(cost, ends))
    return _distinct(cost, [end if end.converged else refine(cost, end, PERSEVERE) for end in refined])


def _distinct(cost: Cost, ends: list[Minimum]) -> tuple[Minimum, ...]:
    """Ends are told apart by their errors alone, since the points of one flat valley lie far apart."""
    kept: list[Minimum] = []
    for end in sorted((end for end in ends if np.isfinite(end.objective)), key=lambda end: end.objective):
        if not kept or end.objective - cost.constant > (kept[-1].objective - cost.constant) * (1 + _SAME):
            kept.append(end)
    return tuple(kept[:_MOST_MINIMA])


def profile_intervals(fit: DirectFit, runner: Runner = SERIAL) -> tuple[Floats, Floats]:
    """Each parameter's range over the points whose error is within `fit.limit`. An open end is 0 or inf.

    These intervals follow the curved valleys and second minima that few times leave, as no curvature can.
    """
    model = fit.model
    inside = np.array([minimum.point for minimum in fit.minima if minimum.objective <= fit.limit])
    walk = partial(_walk, model.cost, fit.limit - model.cost.constant, [own.point for own in fit.minima[:4]])
    reached = {(index, way): -np.inf for index in range(inside.shape[1]) for way in (-1, 1)}
    ends = []  # interpolated, so no walk starts from them
    for _ in range(3):  # one parameter's walk may find a valley in which another can go further
        tasks = [(*end, inside[np.argmax(end[1] * inside[:, end[0]])]) for end in reached]
        tasks = [(index, way, at) for index, way, at in tasks if way * at[index] > reached[index, way]]
        for (index, way, _), path in zip(tasks, runner.map("Finding intervals", walk, tasks), strict=True):
            inside, reached[index, way] = np.vstack([inside, path[:-1]]), way * path[-1, index]
            ends.append(path[-1])
    points = np.vstack([inside, *ends])
    found, (at_floor, at_ceiling) = model.parameters(points), np.array(model.at_bounds(points)).max(axis=1)
    levels, span = measured_levels(model.problem), time_scales(model.problem)[1]
    for gene, letter in () if model.paper else ((1, "y"), (2, "z")):
        alpha, beta = model.rows[f"alpha_{letter}"], model.rows[f"beta_{letter}"]
        needed = model.unit[beta] * np.nanmax(levels[gene]) * np.maximum(found[:, alpha], 1 / span)
        at_ceiling[beta] |= at_ceiling[alpha] | np.any(found[:, beta] > _EXCESS * needed)
    return np.where(at_floor, 0.0, found.min(axis=0)), np.where(at_ceiling, np.inf, found.max(axis=0))


def _walk(cost: Cost, limit: float, minima: list[Floats], task: tuple[int, int, Floats]) -> Floats:
    """The points within the limit, as one unknown is pushed one way. The last is the interval's end."""
    index, way, start = task
    floor, by_ratio = cost.at(minima[0]).cost, not cost.target.schedule.logged[index]
    starts = np.array([start, *(other for other in minima if not np.array_equal(other, start))])
    profiler = LikelihoodProfiler(cost, starts, limit - floor, floor, by_ratio, _LONGEST_STEP, _NARROWINGS)
    path = sorted(profiler.path((index, way * _SPREAD)), key=lambda step: way * step[0].value)
    if not (inside := [point for held, point in path if held.cost < limit]):
        return start[None]
    end, bound = inside[-1].copy(), (cost.space.upper if way > 0 else cost.space.lower)[index]
    end[index], _ = profiler.end([held for held, _ in path], ProfilePoint(np.nan, floor, floor), bound, way)
    return np.array([*inside, np.clip(end, cost.space.lower, cost.space.upper)])


@dataclass(frozen=True, eq=False)
class ProfilingEstimate:
    """A loop's estimate by generalised profiling (Cao and Zhao 2008), with the delta method's errors."""

    model: LoopModel
    choice: ProfilingChoice
    minimum: Minimum  # its objective is the paper's H
    profiled: ProfilingDetails
    noise: float  # the standard deviation behind the errors

    @property
    def parameters(self) -> Floats:
        return self.model.parameters(self.minimum.point)

    @property
    def errors(self) -> Floats:
        """Of the parameters. NaN for one that is held or at a bound, or if the fit did not converge."""
        problem, power = self.model.problem, self.model.power
        rows, errors = problem.system.unknown_rows, np.full(len(problem.table), np.nan)
        errors[rows] = self.profiled.errors / np.abs(problem.to_values(self.minimum.point) * power)[rows]
        return errors * self.parameters

    @property
    def sse(self) -> float:
        return self.model.sse(self.model.problem.to_values(self.minimum.point))


def profile_loop(
    fit: DirectFit,
    smoothing: float | None = None,
    knots: int | None = None,
    runner: Runner = SERIAL,
    start: Floats | None = None,
) -> ProfilingEstimate:
    """By default it starts from the direct fit, or where the paper does. Both fits must converge."""
    model, problem = fit.model, fit.model.problem
    if start is None:
        start = model.paper_start if model.paper else fit.minima[0].point
    if model.paper:
        smoothing, knots = PAPER_LAMBDA if smoothing is None else smoothing, knots or PAPER_KNOTS
    variance = model.error(start) / model.residual_df
    choice = choose_profile(problem, model.cost, start, smoothing, knots, variance, runner)
    cost, found, cells = choice.cost, choice.solution, problem.cells
    best = Minimum(found.point, found.cost + cost.constant, found.converged, found.iterations)
    best = best if best.converged else refine(cost, best, PERSEVERE)
    levels = spline_levels(cost, cost.first, cost.basis, cost.splines_at(best.point)[1].coefficients)
    if model.paper:  # the noise is that about the splines
        squares = np.sum(cells.count[:, 1:] * (levels - cells.mean[:, 1:]) ** 2) + cells.scatter.sum()
        variance = squares / model.paper_df
    elif not np.all(levels[problem.scored[:, 1:] > 0] > NEGLIGIBLE_LEVEL):
        # There the error of a logarithm is flat, so the search stops as if at a minimum.
        raise FitError(
            "The splines fall to zero or below at a measured time, so they cannot be compared with the data. "
            "Try more --knots, another --lambda, or a smaller --exponent."
        )
    best, noise = replace(best, converged=best.converged and fit.minima[0].converged), float(variance**0.5)
    profiled = describe_profile(problem, choice, best, np.full(3, noise))
    return ProfilingEstimate(model, choice, best, profiled, noise)
