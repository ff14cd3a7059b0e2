"""A loop's estimate by generalised profiling, with the delta method's standard errors."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.experiment.parameters import INITIAL
from grnfit.inference.cost import PERSEVERE
from grnfit.inference.fit import Profiled
from grnfit.inference.profiling.choices import Choice, choose_profile
from grnfit.inference.profiling.delta import spline_levels
from grnfit.inference.profiling.estimator import describe_profile
from grnfit.inference.search import Minimum
from grnfit.loops.model import KINETIC, PAPER_KNOTS, PAPER_LAMBDA, LoopModel
from grnfit.numerics import Floats
from grnfit.tasks import SERIAL, Runner


@dataclass(frozen=True, eq=False)
class Estimate:
    model: LoopModel
    choice: Choice
    profiled: Profiled
    noise: float  # the standard deviation behind the errors

    @property
    def point(self) -> Floats:
        return self.choice.solution.point

    @property
    def terms(self) -> Floats:
        return self.model.terms(self.point)

    @property
    def errors(self) -> Floats:
        """Of the terms. NaN for one that is held, or at a bound."""
        problem = self.model.problem
        rows, errors = problem.system.unknown_rows, np.full(len(problem.table), np.nan)
        errors[rows] = self.profiled.errors / np.abs(problem.to_values(self.point) * self.model.power)[rows]
        return errors * self.terms

    @property
    def sse(self) -> float:
        return self.model.sse(self.model.problem.to_values(self.point))


def paper_start(model: LoopModel) -> Floats:
    """Every rate and threshold at 1."""
    terms = np.abs(model.problem.table.value)
    terms[[model.rows[name] for name in KINETIC]] = 1.0
    return model.point(terms)


def profile_loop(
    model: LoopModel,
    start: Floats,
    smoothing: float | None = None,
    knots: int | None = None,
    runner: Runner = SERIAL,
) -> Estimate:
    """Outside the paper's settings, `start` is the direct fit, whose error gives the noise level."""
    problem = model.problem
    if model.paper:
        smoothing, knots = PAPER_LAMBDA if smoothing is None else smoothing, knots or PAPER_KNOTS
    variance = (model.cost.at(start).cost + model.scatter) / model.freedom
    choice = choose_profile(problem, model.cost, start, smoothing, knots, variance, runner)
    if not choice.solution.converged:
        choice = replace(choice, solution=choice.cost.minimise(choice.solution.point, PERSEVERE))
    found = choice.solution
    noise = float(np.sqrt(_spline_error(model, choice) / paper_freedom(model) if model.paper else variance))
    best = Minimum(found.point, found.cost, found.converged, found.iterations)
    return Estimate(model, choice, describe_profile(problem, choice, best, np.full(3, noise)), noise)


def paper_freedom(model: LoopModel) -> int:
    """The paper does not count the starting levels as parameters."""
    table = model.problem.table
    return model.freedom + int(np.sum(table.free & (table.kind == INITIAL)))


def _spline_error(model: LoopModel, choice: Choice) -> float:
    cost, cells = choice.cost, model.problem.cells
    levels = spline_levels(
        cost, cost.first, cost.basis, cost.splines_at(choice.solution.point)[1].coefficients
    )
    return float(np.sum(cells.count[:, 1:] * (levels - cells.mean[:, 1:]) ** 2) + cells.scatter.sum())
