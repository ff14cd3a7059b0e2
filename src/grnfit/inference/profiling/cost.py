"""A cost in which splines stand in for the solutions of the equations."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded

from grnfit.errors import InputError
from grnfit.expression.parameters import INITIAL
from grnfit.inference.cost import Cost
from grnfit.inference.problem import Problem
from grnfit.model.parameters import Point
from grnfit.model.scenario import Scenario
from grnfit.model.splines import Basis
from grnfit.model.system import slots_of
from grnfit.numerics import Floats, Ints
from grnfit.numerics.integrator import ROUGH, integrate
from grnfit.numerics.least_squares import SearchSpace, Solution, Stopping
from grnfit.numerics.profiled_fit import ProfilingProblem, Splines, minimise_profiled
from grnfit.numerics.spline_fit import ORDER, POINTS, Mesh, SplineObservations
from grnfit.numerics.step import ConditionEquations
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.numerics.trajectory_fit import TrajectoryProblem

_MOST_STEPS = 1_000
_STEP = 1e-4  # of a typical change, for differences of H's exact gradient


@dataclass(frozen=True, eq=False)
class ProfiledCost(Cost):
    """The outer criterion of generalised profiling. Free starting levels are read off the splines."""

    bases: tuple[Basis, ...]  # per condition
    mesh: Mesh
    first: Ints  # per grid point: the first coefficient of the functions that are not zero there
    basis: Floats  # per grid point: their values

    def _drive(
        self, target: TrajectoryProblem, space: SearchSpace, start: Point, stopping: Stopping
    ) -> Solution:
        return self._solve(target, space, start, stopping)[0]

    def splines_at(self, point: Point) -> tuple[Solution, Splines]:
        return self._solve(self.target, self.space, point, Stopping(0.0, 0))

    def _solve(
        self, target: TrajectoryProblem, space: SearchSpace, start: Point, stopping: Stopping
    ) -> tuple[Solution, Splines]:
        start = np.clip(start, space.lower, space.upper)
        coefficient, unknown, _ = self.free_starts
        precision, guess = target.penalty.precision.copy(), self._solved_coefficients(start)
        precision[unknown] = 0.0  # the readings hold these terms
        profile = ProfilingProblem(
            target.wiring,
            target.schedule._replace(place=space.diagonal_column),
            target.penalty._replace(precision=precision),
            self.mesh,
            self.readings,
            self._coefficient_space(space, guess),
        )
        solution, splines = minimise_profiled(profile, space, start, guess, stopping)
        level = splines.coefficients[coefficient]
        solution.point[unknown] = np.log(level, where=target.schedule.logged[unknown], out=level)
        return solution, splines

    @property
    def _starts(self) -> tuple[Ints, Ints]:
        """The genes that have a spline, and the coefficient at time 0 of each in each condition."""
        genes = np.flatnonzero(self.mesh.member >= 0)
        return genes, self.first[self.target.schedule.grid_start[:-1], None] + np.arange(genes.size)

    @property
    def free_starts(self) -> tuple[Ints, Ints, Ints]:
        """The coefficient, unknown and gene of each starting level that is estimated."""
        (genes, coefficient), schedule = self._starts, self.target.schedule
        unknown = schedule.unknown[:, slots_of(self.target.wiring, INITIAL)[genes]]
        free = (unknown >= 0) & np.isnan(schedule.held[:, genes])
        return coefficient[free], unknown[free], genes[np.nonzero(free)[1]]

    @property
    def readings(self) -> SplineObservations:
        """The replicate means, and then the prior of each free starting level as one more."""
        data, penalty = self.target.data, self.target.penalty
        point, gene = np.nonzero(data.weight)
        coefficient, unknown, _ = self.free_starts
        logged = self.target.schedule.logged[unknown]
        unit = np.where(logged, np.log(2), 1.0)
        return SplineObservations(
            first=np.append(self.first[point] + self.mesh.member[gene], coefficient),
            basis=np.vstack([self.basis[point], np.tile(np.eye(ORDER)[0], (unknown.size, 1))]),
            mean=np.append(data.mean[point, gene], penalty.mean[unknown] / unit),
            weight=np.append(data.weight[point, gene], penalty.precision[unknown] * unit**2),
            gain=np.append(data.gain[gene], np.ones(unknown.size)),
            offset=np.append(data.offset[gene], np.zeros(unknown.size)),
            log2=np.append(np.full(point.size, data.log2), logged),
        )

    def setting(self, condition: int, point: Point) -> ConditionEquations:
        schedule = self.target.schedule
        natural = np.append(np.exp(point, where=schedule.logged, out=point.copy()), 0.0)
        unknown = schedule.unknown[condition]
        values = np.where(unknown >= 0, natural[unknown], schedule.values[condition])
        return ConditionEquations(
            values, np.ones(values.size), schedule.held[condition], schedule.curve[condition], schedule.curves
        )

    def _solved_coefficients(self, point: Point) -> Floats:
        """A first guess, from the solution of the equations."""
        schedule, parts = self.target.schedule, []
        for condition, basis in enumerate(self.bases):
            grid, times = slice(*schedule.grid_start[condition : condition + 2]), basis.centres
            drive = schedule.drive[grid][np.searchsorted(schedule.times[grid][:-1], times)]
            setting = self.setting(condition, point)
            levels, _, _ = integrate(self.target.wiring, setting, times, drive, ROUGH, _MOST_STEPS, 0)
            parts.append(levels[:, self.mesh.member >= 0].ravel())
        return np.concatenate(parts)

    def _coefficient_space(self, space: SearchSpace, guess: Floats) -> SearchSpace:
        """Deleted genes and given starting levels are held by their bounds."""
        (genes, starts), schedule, size = self._starts, self.target.schedule, guess.size
        held = np.repeat(
            ~np.isnan(schedule.held[:, genes]), [basis.size for basis in self.bases], axis=0
        ).ravel()
        held[starts] = True
        lower, upper = np.where(held, guess, -np.inf), np.where(held, guess, np.inf)
        coefficient, unknown, _ = self.free_starts
        for bounds, given in ((lower, space.lower[unknown]), (upper, space.upper[unknown])):
            bounds[coefficient] = np.exp(given, where=schedule.logged[unknown], out=given)
        typical, width = np.resize(1.0 / self.target.data.gain[genes], size), ORDER * genes.size
        return SearchSpace(
            lower, upper, typical, np.zeros(size, bool), space.layout, np.full(size, width - 1), width
        )


def profiled_cost(problem: Problem, cost: Cost, bases: Sequence[Basis], smoothing: float) -> ProfiledCost:
    """`smoothing` is lambda, in units of time. A gene's equation weighs that many times one of its values."""
    schedule, data = cost.target.schedule, cost.target.data
    member = np.where((schedule.curve >= 0).any(axis=0), -1, 0)
    members = int(np.sum(member == 0))
    member[member == 0] = np.arange(members)
    starts = schedule.unknown[:, slots_of(cost.target.wiring, INITIAL)]
    if np.bincount(starts[starts >= 0]).max(initial=0) > 1:
        raise InputError("Profiling reads each starting level off its own series, so they cannot share one.")

    nodes, weights = np.polynomial.legendre.leggauss(POINTS)
    intervals, points, offset = [], [], 0
    for condition, (series, basis) in enumerate(zip(problem.expression.conditions, bases, strict=True)):
        half, (begins, ends) = np.diff(basis.breaks)[:, None] / 2, Scenario.of(series).stimulus or (0.0, 0.0)
        times = basis.breaks[:-1, None] + half * (nodes + 1)
        first, value = basis.at(times)
        drive = ((times[:, 0] > begins) & (times[:, 0] < ends)) * 1.0
        place = np.full(len(times), condition), offset + members * first[:, 0]
        intervals.append((*place, drive, times, half * weights, value, basis.at(times, 1)[1]))
        first, value = basis.at(schedule.times[slice(*schedule.grid_start[condition : condition + 2])])
        points.append((offset + members * first, value))
        offset += members * basis.size

    count = problem.system.to_kernels(problem.scored) * (data.weight > 0)
    per_value = data.weight.sum(axis=0) / np.maximum(count.sum(axis=0), 1)
    per_value[per_value == 0] = np.median(per_value[per_value > 0])
    typical_slope = data.gain / (np.log(2) * (1 + data.offset)) if data.log2 else data.gain
    stiffness = smoothing * per_value * typical_slope**2
    mesh = Mesh(member, members, stiffness, *map(np.concatenate, zip(*intervals, strict=True)))
    size = cost.space.lower.size
    dense = cost.space._replace(layout=np.array([size]), diagonal_column=np.arange(size), matrix_columns=size)
    shared = {field.name: getattr(cost, field.name) for field in fields(Cost)}
    shared["space"] = dense
    first, basis_values = map(np.concatenate, zip(*points, strict=True))
    return ProfiledCost(**shared, bases=tuple(bases), mesh=mesh, first=first, basis=basis_values)


@dataclass(frozen=True, eq=False)
class DataDerivatives:
    """The derivatives of the estimate p and its splines c by the data y, by the modified delta method.

    dp/dy = -(d2H/dp2)^-1 d2H/dp dy,    dc/dy = (dc/dp) (dp/dy) + the direct effect of y on c

    Each is times the standard error of y, so that a row's sum of squares is a variance.
    """

    unknowns: Floats  # NaN for one at a bound
    coefficients: Floats


def spline_rows(first: Ints, basis: Floats, members: int, size: int) -> sparse.csr_array:
    """The matrix that turns coefficients into levels."""
    columns = first[:, None] + members * np.arange(ORDER)
    return sparse.csr_array(
        (basis.ravel(), columns.ravel(), ORDER * np.arange(first.size + 1)), (first.size, size)
    )


def spline_levels(cost: ProfiledCost, first: Ints, basis: Floats, coefficients: Floats) -> Floats:
    """Times x the genes that have a spline. Further axes of `coefficients` carry over."""
    members = cost.mesh.members
    firsts = (first[:, None] + np.arange(members)).ravel()
    rows = spline_rows(firsts, basis.repeat(members, axis=0), members, len(coefficients))
    return (rows @ coefficients).reshape(first.size, members, *coefficients.shape[1:])


def delta_response(cost: ProfiledCost, point: Point, errors: Floats) -> DataDerivatives:
    """`errors` are the means' standard errors, in the layout of the cost's data."""
    space, (coefficient, initial, _) = cost.space, cost.free_starts
    steps = _STEP * np.where(space.relative, np.abs(point), space.typical)
    moving = (point - steps > space.lower) & (point + steps < space.upper) & ~cost.on_kink(point)
    moving[initial] = False
    second = np.zeros((moving.sum(), point.size + cost.readings.mean.size))
    for row, nudge in enumerate(np.diag(steps)[moving]):
        second[row] = (_gradients(cost, point + nudge) - _gradients(cost, point - nudge)) / (2 * nudge.sum())
    scale = errors[np.nonzero(cost.target.data.weight)]
    hessian, mixed = second[:, : point.size][:, moving], second[:, point.size :][:, : scale.size] * scale
    unknowns = np.full((point.size, scale.size), np.nan)
    with suppress(np.linalg.LinAlgError):
        unknowns[moving] = -np.linalg.solve((hessian + hessian.T) / 2, mixed)

    splines = cost.splines_at(point)[1]
    pull = _linearised(cost, splines)[1][: scale.size].T.toarray() * scale
    coefficients = (
        cho_solve_banded((splines.factor.T, False), pull, check_finite=False)
        - splines.negative_sensitivity[:, moving] @ unknowns[moving]
    )
    stretch = np.where(cost.target.schedule.logged[initial], splines.coefficients[coefficient], 1.0)
    unknowns[initial] = coefficients[coefficient] / stretch[:, None]
    return DataDerivatives(unknowns, coefficients)


def _gradients(cost: ProfiledCost, point: Point) -> Floats:
    """Half of H's gradient by the unknowns, and then by the readings."""
    solution, splines = cost.splines_at(point)
    if not np.isfinite(solution.cost):
        return np.full(point.size + cost.readings.mean.size, np.nan)
    miss, pull = _linearised(cost, splines)
    through_splines = pull @ cho_solve_banded((splines.factor.T, False), pull.T @ miss, check_finite=False)
    return np.append(solution.gradient, through_splines - cost.readings.weight * miss)


def _linearised(cost: ProfiledCost, splines: Splines) -> tuple[Floats, sparse.csr_array]:
    """The readings' misses, and their derivatives by the coefficients, times their weights."""
    readings, size, members = cost.readings, splines.coefficients.size, cost.mesh.members
    level = readings.gain * (
        spline_rows(readings.first, readings.basis, members, size) @ splines.coefficients
    )
    shifted = np.where(readings.log2, level + readings.offset, 1.0)
    shifted[shifted <= NEGLIGIBLE_LEVEL] = np.nan  # such a spline has no logarithm, and so no errors
    slope = readings.weight * readings.gain / np.where(readings.log2, np.log(2) * shifted, 1.0)
    miss = np.where(readings.log2, np.log2(shifted), level) - readings.mean
    return miss, spline_rows(readings.first, readings.basis * slope[:, None], members, size)
