"""An objective with its penalty strength and noise levels settled, ready to be minimised."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from grnfit.expression.parameters import PRODUCTION, WEIGHT
from grnfit.inference.effort import Effort, effort_for
from grnfit.inference.prior import Prior
from grnfit.inference.problem import Problem
from grnfit.model.parameters import ByGene, Point
from grnfit.numerics import Flags, Floats
from grnfit.numerics.compiler import is_ready
from grnfit.numerics.integrator import FINE, ROUGH
from grnfit.numerics.least_squares import SearchSpace, Solution, Stopping
from grnfit.numerics.terms import InputCurves, Penalty
from grnfit.numerics.trajectory_fit import SOFTNESS, ObservedMeans, TrajectoryProblem, minimise
from grnfit.tasks.threads import interruptibly

_BESIDE_KINK, _MOST_CROSSINGS = 1e-6, 3


@dataclass(frozen=True)
class Tolerances:
    """The integrator's tolerance and the optimiser's stopping rule."""

    integrator: float
    stopping: Stopping

    def at_most(self, iterations: int) -> "Tolerances":
        return replace(self, stopping=self.stopping._replace(most_iterations=iterations))


EXPLORE = Tolerances(ROUGH, Stopping(1e-6, 300))
# A lone start is sure to be polished, and long steps take it most of the way for less.
LONE = Tolerances(ROUGH, Stopping(1e-9, 300))
NEARBY = Tolerances(ROUGH, Stopping(1e-6, 300, initial_damping=0.2))  # from the minimum of a similar cost
POLISH = Tolerances(FINE, Stopping(1e-9, 500))
PERSEVERE = Tolerances(FINE, Stopping(1e-8, 10_000))
_EVALUATE = Tolerances(FINE, Stopping(0.0, 0))


@dataclass(frozen=True, eq=False)
class Cost:
    """The objective less `constant`, in arrays alone, so that it is cheap to send to a worker."""

    target: TrajectoryProblem
    space: SearchSpace
    prior: Prior
    constant: float  # what no parameter can change, such as the scatter of replicates
    kinked: Flags  # unknowns in which the cost has a corner or a jump at zero
    effort: Effort

    def minimise(self, start: Point, accuracy: Tolerances = POLISH) -> Solution:
        """A kink would stall the driver, so it is met as a bound, and then tried from its other side."""
        best = self._minimise_on_side(start, accuracy)
        for _ in range(_MOST_CROSSINGS if accuracy.stopping.most_iterations else 0):
            on_kink = self.on_kink(best.point)
            if not on_kink.any():
                break
            crossed = self._minimise_on_side(np.where(on_kink, -best.point, best.point), accuracy)
            if not crossed.cost < best.cost * (1 - accuracy.stopping.tolerance):
                break
            best = crossed._replace(iterations=best.iterations + crossed.iterations)
        return best

    def on_kink(self, point: Point) -> Flags:
        return self.kinked & (np.abs(point) <= _BESIDE_KINK)

    def _minimise_on_side(self, start: Point, accuracy: Tolerances) -> Solution:
        space = self.space
        if self.kinked.any() and accuracy.stopping.most_iterations:
            positive = np.clip(start, space.lower, space.upper) > 0
            space = space._replace(
                lower=np.where(self.kinked & positive, np.maximum(space.lower, _BESIDE_KINK), space.lower),
                upper=np.where(self.kinked & ~positive, np.minimum(space.upper, -_BESIDE_KINK), space.upper),
            )
        # A large fit stops long before the integrator's error could matter.
        target = self.target._replace(tolerance=ROUGH if self.effort.large else accuracy.integrator)
        stopping = accuracy.stopping._replace(tolerance=max(accuracy.stopping.tolerance, self.effort.slack))
        return self._drive(target, space, np.ascontiguousarray(start), stopping)

    def _drive(
        self, target: TrajectoryProblem, space: SearchSpace, start: Point, stopping: Stopping
    ) -> Solution:
        if (
            self.effort.brief
            and stopping.most_iterations <= POLISH.stopping.most_iterations
            and is_ready(minimise)
        ):
            return minimise(target, space, start, stopping)
        return interruptibly(minimise, target, space, start, stopping)

    def at(self, point: Point) -> Solution:
        """The cost at a point, with its gradient and normal matrix."""
        return self.minimise(point, _EVALUATE)

    def rough_value(self, point: Point) -> float:
        """The cost alone, with long steps. With no columns, the kernel finds no sensitivities."""
        wiring = self.target.wiring
        wiring = wiring._replace(columns=0, core_columns=0, column=np.full(wiring.column.size, -1))
        return (
            replace(self, target=self.target._replace(wiring=wiring)).minimise(point, EXPLORE.at_most(0)).cost
        )

    def with_prior_precision(self, precision: Floats) -> Self:
        return replace(
            self, target=self.target._replace(penalty=self.target.penalty._replace(precision=precision))
        )

    def with_curves(self, curves: InputCurves) -> Self:
        return replace(
            self, target=self.target._replace(schedule=self.target.schedule._replace(curves=curves))
        )

    def with_means(self, data: Floats, prior: Floats) -> Self:
        """The same cost, with other replicate means (in the kernels' layout) and prior means."""
        target = self.target
        moved = target._replace(
            data=target.data._replace(mean=data), penalty=target.penalty._replace(mean=prior)
        )
        return replace(self, target=moved)


def build_cost(problem: Problem, alpha: float, noise: ByGene | None = None) -> Cost:
    """`noise` is each gene's standard deviation. Given it, the error term is -2 log likelihood."""
    system, prior, squared = problem.system, problem.prior, problem.loss.squared
    if noise is None:
        per_value, constant = np.full(len(problem.network.genes), value_weight(problem)), 0.0
    else:
        # An absolute loss is the likelihood of a Laplace distribution with this standard deviation.
        per_value = noise**-2.0 if squared else np.sqrt(8) / noise
        constant = float(np.sum(problem.scored * np.log(noise**2)))
    constant += float(np.sum(per_value * _unreachable_error(problem)))
    data = _data(problem, per_value)
    starts, columns = (part.astype(np.int64) for part in (prior.terms.indptr, prior.terms.indices))
    penalty = Penalty(starts, columns, prior.terms.data, prior.mean, prior.precision(alpha))
    # Where its sign picks the formula, a weight is an inverse concentration, and acts by its ratio to others.
    is_affinity = (system.unknown_table.kind == WEIGHT) & problem.kinetics.kinked
    space = _space(problem, is_affinity)
    target = TrajectoryProblem(system.wiring, problem.schedule, data, penalty, FINE)
    kinked = is_affinity & (space.lower < 0) & (space.upper > 0)
    return Cost(target, space, prior, constant, kinked, effort_for(problem))


def value_weight(problem: Problem) -> float:
    """What `paper` and `grnmap` multiply each squared error by."""
    return problem.objective.share(problem.scored.sum())


def _unreachable_error(problem: Problem) -> Floats:
    """Per gene, the error that the kernels leave out: of deleted genes, and among replicates."""
    cells, scored = problem.cells, problem.scored
    if problem.loss.squared:
        return np.sum(
            np.where(scored > 0, cells.scatter, 0.0) + cells.deleted * scored * cells.mean**2, axis=0
        )
    values, point = problem.samples
    return np.sum(
        np.hypot(values, SOFTNESS), axis=0, where=(cells.deleted * scored > 0)[point] & ~np.isnan(values)
    )


def _data(problem: Problem, per_value: Floats) -> ObservedMeans:
    cells, observation, arrange = problem.cells, problem.observation, problem.system.to_kernels
    mean = arrange(cells.mean)
    weight = arrange(problem.scored * ~cells.deleted * ~problem.is_divisor * per_value)
    value_start, values = np.zeros(0, dtype=np.int64), np.zeros(0)
    if not problem.loss.squared:
        measured, point = problem.samples
        measured = arrange(measured, np.nan)
        sample, gene = np.nonzero(~np.isnan(measured))
        cell = point[sample] * mean.shape[1] + gene
        values = measured[sample, gene][np.argsort(cell, kind="stable")]
        value_start = np.searchsorted(np.sort(cell), np.arange(mean.size + 1))
    gain, offset = arrange(1.0 / observation.typical, 1.0), arrange(observation.offset)
    return ObservedMeans(mean, weight, observation.logarithmic, gain, offset, value_start, values)


def _space(problem: Problem, is_affinity: Flags) -> SearchSpace:
    table, system = problem.table, problem.system
    is_rate = (system.unknown_table.kind == PRODUCTION) & ~problem.logged & (system.unknown_table.lower >= 0)
    typical = np.where(is_rate, 0.1 * problem.decay, np.where(is_affinity, 0.01, problem.units))
    columns = int(system.place.max(initial=-1)) + 1
    lower, upper = problem.to_point(table.lower), problem.to_point(table.upper)
    return SearchSpace(
        lower, upper, typical, is_rate | is_affinity, system.block_start, system.place, columns
    )
