"""Penalised least squares on trajectories: the cost, its Gauss-Newton model, and its local minimum."""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints
from grnfit.numerics.arrowhead import Reordering, dot, new_reordering, quadratic_form, solve_reordered
from grnfit.numerics.compiler import as_views, entries, inlined, keep_alive, kernel, routine, template
from grnfit.numerics.integrator import advance
from grnfit.numerics.least_squares import SearchSpace, Solution, Stopping, levenberg_marquardt
from grnfit.numerics.products import NormalEquations, ProductBuffer, Residuals, add_products, new_buffer
from grnfit.numerics.quads import put, quad
from grnfit.numerics.step import ConditionEquations, StepArrays, new_scratch
from grnfit.numerics.terms import Penalty, SimulationSchedule, add_penalty, clear, fill_slots, observe
from grnfit.numerics.wiring import BASELINE, Wiring, gene_slot, nonzero_quads

_MOST_STEPS = 400  # between two samples; parameters that need more are not worth pursuing
SOFTNESS = 1e-3  # an absolute error |r| is taken as sqrt(r^2 + this^2), which has a slope at zero


class ObservedMeans(NamedTuple):
    """The observations: replicate means and weights, as grid points x genes. A missing one has weight 0."""

    mean: Floats
    weight: Floats
    log2: bool  # compare log2 (gain level + offset), rather than gain level
    gain: Floats  # per gene
    offset: Floats
    # Only for an absolute-error loss, which means cannot stand in for: each cell's own values.
    value_start: Ints
    values: Floats


class TrajectoryProblem(NamedTuple):
    """A penalised least-squares problem: the equations, the conditions, the data and the prior."""

    wiring: Wiring
    schedule: SimulationSchedule
    data: ObservedMeans
    penalty: Penalty
    tolerance: float  # of the integrator


class _Workspace(NamedTuple):
    """The arrays that every evaluation of the cost writes in."""

    values: Floats  # per slot, as in `step.ConditionEquations`
    stretch: Floats
    residual: Floats  # grid points x genes. The integrator's levels are turned into these in place,
    jacobian: Floats  # and its sensitivities into these
    scratch: StepArrays
    buffer: ProductBuffer


@kernel
def minimise(target: TrajectoryProblem, space: SearchSpace, start: Floats, stopping: Stopping) -> Solution:
    """The local minimum below `start`. With no iterations allowed, this evaluates the cost there."""
    given, (lower, upper, typical, relative, layout, diagonal_column, columns) = as_views((target, space))
    owned = _new_workspace(given), new_reordering(layout, _baselines(given.wiring, given.schedule))
    workspace, reordering = as_views(owned)
    reordered = SearchSpace(lower, upper, typical, relative, (layout, reordering), diagonal_column, columns)
    problem = given, workspace
    found = levenberg_marquardt(_linearise, _solve, _quadratic_form, problem, reordered, start, stopping)
    keep_alive(owned)
    return found


@template
def _new_workspace(target: TrajectoryProblem) -> _Workspace:
    wiring, schedule, longest = target.wiring, target.schedule, 0
    for condition in range(schedule.grid_start.size - 1):
        longest = max(longest, schedule.grid_start[condition + 1] - schedule.grid_start[condition])
    values, stretch = np.zeros(wiring.column.size), np.zeros(wiring.column.size)
    residual, jacobian = np.zeros((longest, wiring.genes)), np.zeros((longest, wiring.genes, wiring.columns))
    scratch = new_scratch(wiring, wiring.columns)
    return _Workspace(values, stretch, residual, jacobian, scratch, new_buffer(wiring))


@routine
def _baselines(wiring: Wiring, schedule: SimulationSchedule) -> Ints:
    """1 for those in the core. Each moves only its own gene's residuals, and no two move the same."""
    found = np.zeros(schedule.place.size, np.int64)
    for condition in range(schedule.grid_start.size - 1):
        for gene in range(wiring.core_genes):
            unknown = schedule.unknown[condition, gene_slot(wiring, gene, BASELINE)]
            if unknown >= 0:
                found[unknown] = 1
    return found


@template
def _solve(
    matrix: Floats, layout: tuple[Ints, Reordering], diagonal: Floats, factor: Floats, vector: Floats
) -> bool:
    return solve_reordered(matrix, layout[1], diagonal, factor, vector)


@template
def _quadratic_form(matrix: Floats, layout: tuple[Ints, Reordering], vector: Floats) -> float:
    return quadratic_form(matrix, layout[0], vector)


@template
def _linearise(
    problem: tuple[TrajectoryProblem, _Workspace],
    point: Floats,
    ceiling: float,
    gradient: Floats,
    matrix: Floats,
) -> float:
    (wiring, schedule, data, penalty, tolerance), (values, stretch, residual, jacobian, scratch, buffer) = (
        problem
    )
    clear(gradient, matrix)
    cost = add_penalty(penalty, schedule.place, point, gradient, matrix)
    for condition in range(schedule.grid_start.size - 1):
        fill_slots(schedule, condition, point, values, stretch)
        first, last = schedule.grid_start[condition], schedule.grid_start[condition + 1]
        setting = ConditionEquations(
            values, stretch, schedule.held[condition], schedule.curve[condition], schedule.curves
        )
        grid, drive, weights = schedule.times[first:last], schedule.drive[first:last], data.weight[first]
        if (
            advance(wiring, setting, grid, drive, tolerance, _MOST_STEPS, residual, jacobian, scratch)
            < grid.size
        ):
            return math.inf
        skipped = 0 if dot(weights, weights, weights.size) > 0.0 else 1  # a start with no data adds nothing
        rows = Residuals(residual, jacobian, skipped, grid.size, scratch.sparsity)
        cost += _compare(wiring, data, first, values, rows)
        if not cost <= ceiling or cost == math.inf:
            return math.inf
        add_products(
            wiring,
            rows,
            buffer,
            NormalEquations(schedule.unknown[condition], schedule.place, gradient, matrix),
        )
    return cost


@routine
def _compare(wiring: Wiring, data: ObservedMeans, first: int, values: Floats, rows: Residuals) -> float:
    """Turn the levels from grid point `first` on into weighted residuals. Returns their cost."""
    levels, jacobian = rows.residual, rows.jacobian
    cost = 0.0
    for index in range(rows.last):
        for gene in range(wiring.genes):
            weight, mean = data.weight[first + index, gene], data.mean[first + index, gene]
            log2, baseline = data.log2 and weight > 0.0, gene_slot(wiring, gene, BASELINE)
            observed, slope = observe(levels[index, gene], data.gain[gene], data.offset[gene], log2)
            observed -= values[baseline]
            if data.values.size > 0 and weight > 0.0:
                cell = (first + index) * wiring.genes + gene
                error, weight, mean = _absolute_loss(data, cell, observed, weight)
                cost += error
            else:
                cost += weight * (observed - mean) ** 2
            root = math.sqrt(weight)
            rows.residual[index, gene] = root * (observed - mean)
            for column in entries(nonzero_quads(rows.sparsity, gene)):
                put(jacobian, root * slope * quad(jacobian, index, gene, column), index, gene, column)
            if wiring.column[baseline] >= 0:
                jacobian[index, gene, wiring.column[baseline]] = -root
    return cost


@inlined
def _absolute_loss(
    data: ObservedMeans, cell: int, observed: float, weight: float
) -> tuple[float, float, float]:
    """A cell's absolute errors, and the weight and centre of the square that touches them from above."""
    first, last = data.value_start[cell], data.value_start[cell + 1]
    error, total, centre = 0.0, 0.0, 0.0
    for index in range(first, last):
        size = math.sqrt((observed - data.values[index]) ** 2 + SOFTNESS**2)
        error, total, centre = error + size, total + 0.5 / size, centre + 0.5 * data.values[index] / size
    per_value = weight / (last - first)
    return per_value * error, per_value * total, centre / total
