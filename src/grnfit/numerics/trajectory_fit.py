"""Penalised least squares on trajectories: the cost, its Gauss-Newton model, and its local minimum."""

import math
from typing import NamedTuple

import numpy as np

from grnfit.arrays import Floats, Ints
from grnfit.numerics.arrowhead import dot, quadratic_form, solve
from grnfit.numerics.blas import add_gram
from grnfit.numerics.collocation import in_quads
from grnfit.numerics.compiler import allocator, hot, kernel, plain_int, routine
from grnfit.numerics.integrator import advance
from grnfit.numerics.least_squares import Solution, Space, Stopping, levenberg_marquardt
from grnfit.numerics.quads import put, quad, spread
from grnfit.numerics.step import Scratch, Setting, new_scratch
from grnfit.numerics.terms import Design, Penalty, add_penalty, clear, fill_slots, observe
from grnfit.numerics.wiring import BASELINE, Wiring, gene_slot, own_slot, own_slot_count

_MOST_STEPS = 400  # between two samples; parameters that need more are not worth pursuing
SOFTNESS = 1e-3  # an absolute error |r| is taken as sqrt(r^2 + this^2), which has a slope at zero


class Data(NamedTuple):
    """Replicate means and their weights, as grid points x genes. The weight is 0 where there is no value."""

    mean: Floats
    weight: Floats
    log2: bool  # compare log2 (gain level + offset), rather than gain level
    gain: Floats  # per gene
    offset: Floats
    # Only for an absolute-error loss, which means cannot stand in for: each cell's own values.
    value_start: Ints
    values: Floats


class Target(NamedTuple):
    wiring: Wiring
    design: Design
    data: Data
    penalty: Penalty
    tolerance: float  # of the integrator


class _Buffers(NamedTuple):
    values: Floats
    stretch: Floats
    levels: Floats
    residual: Floats
    jacobian: Floats
    products: Floats  # J'J among the core's columns
    row: Floats  # per column: scratch space
    pull: Floats  # per column: J'r
    unknown: Ints  # per column, of the core and of the current leaf
    scratch: Scratch


@kernel
def minimise(target: Target, space: Space, start: Floats, stopping: Stopping) -> Solution:
    """The local minimum below `start`. With no iterations allowed, this evaluates the cost there."""
    problem = (target, _new_buffers(target))
    return levenberg_marquardt(_linearise, solve, quadratic_form, problem, space, start, stopping)


@allocator
def _new_buffers(target: Target) -> _Buffers:
    wiring, design, longest = target.wiring, target.design, 0
    for condition in range(design.grid_start.size - 1):
        longest = max(longest, design.grid_start[condition + 1] - design.grid_start[condition])
    genes, slots, columns = wiring.width.size, wiring.column.size, in_quads(design.columns)
    return _Buffers(
        values=np.zeros(slots),
        stretch=np.zeros(slots),
        levels=np.zeros((longest, genes)),
        residual=np.zeros((longest, genes)),
        jacobian=np.zeros((longest, genes, columns)),
        products=np.zeros((wiring.core_columns, wiring.core_columns)),
        row=np.zeros(columns),
        pull=np.zeros(columns),
        unknown=np.zeros(design.columns, dtype=np.int64),
        scratch=new_scratch(wiring, design.columns),
    )


@allocator
def _linearise(
    problem: tuple[Target, _Buffers], point: Floats, ceiling: float, gradient: Floats, matrix: Floats
) -> float:
    target, buffers = problem
    wiring, design = target.wiring, target.design
    clear(gradient, matrix)
    cost = add_penalty(target.penalty, design.place, point, gradient, matrix)
    for condition in range(design.grid_start.size - 1):
        reached = _simulate(target, condition, point, buffers)
        if reached == 0:
            return math.inf
        cost += _weigh_residuals(wiring, target.data, design.grid_start[condition], reached, buffers)
        if cost > ceiling:
            return math.inf
        first = 0 if _any_weight(target.data.weight[design.grid_start[condition]]) else 1
        rows = buffers.jacobian[first:reached].reshape((reached - first) * wiring.width.size, buffers.row.size)
        add_gram(rows, wiring.core_columns, 1.0, buffers.products)
        _add_condition(target, condition, buffers, gradient, matrix)
    return cost if math.isfinite(cost) else math.inf


@hot
def _any_weight(weights: Floats) -> bool:
    return dot(weights, weights, weights.size) > 0.0


@hot
def _simulate(target: Target, condition: int, point: Floats, buffers: _Buffers) -> int:
    """Fill the levels and their Jacobian. Returns the number of grid points, or 0 on failure."""
    design, values = target.design, buffers.values
    fill_slots(design, condition, point, values, buffers.stretch)
    first, last = design.grid_start[condition], design.grid_start[condition + 1]
    reached = advance(
        target.wiring,
        Setting(values, buffers.stretch, design.held[condition], design.curve[condition], design.curves),
        design.times[first:last],
        design.drive[first:last],
        target.tolerance,
        plain_int(_MOST_STEPS),
        buffers.levels,
        buffers.jacobian,
        buffers.scratch,
    )
    return reached if reached == last - first else 0


@routine
def _weigh_residuals(wiring: Wiring, data: Data, first: int, points: int, buffers: _Buffers) -> float:
    """Turn levels and sensitivities into weighted residuals and their Jacobian. Returns their cost."""
    cost, genes = 0.0, buffers.levels.shape[1]
    for index in range(points):
        for gene in range(genes):
            weight, mean = data.weight[first + index, gene], data.mean[first + index, gene]
            level, log2 = buffers.levels[index, gene], data.log2 and weight > 0.0
            observed, slope = observe(level, data.gain[gene], data.offset[gene], log2)
            baseline = gene_slot(wiring, gene, BASELINE)
            observed -= buffers.values[baseline]
            if data.values.size > 0 and weight > 0.0:
                error, weight, mean = _absolute_loss(data, (first + index) * genes + gene, observed, weight)
                cost += error
            else:
                cost += weight * (observed - mean) ** 2
            buffers.residual[index, gene] = math.sqrt(weight) * (observed - mean)
            slope *= math.sqrt(weight)
            for column in range(0, wiring.width[gene], 4):
                put(buffers.jacobian, slope * quad(buffers.jacobian, index, gene, column), index, gene, column)
            if wiring.column[baseline] >= 0:
                buffers.jacobian[index, gene, wiring.column[baseline]] = -math.sqrt(weight)
    return cost


@hot
def _absolute_loss(data: Data, cell: int, observed: float, weight: float) -> tuple[float, float, float]:
    """A cell's absolute errors, and the weight and centre of the square that touches them from above."""
    first, last = data.value_start[cell], data.value_start[cell + 1]
    error, total, centre = 0.0, 0.0, 0.0
    for index in range(first, last):
        size = math.sqrt((observed - data.values[index]) ** 2 + SOFTNESS**2)
        error, total, centre = error + size, total + 0.5 / size, centre + 0.5 * data.values[index] / size
    per_value = weight / (last - first)
    return per_value * error, per_value * total, centre / total


@routine
def _add_condition(
    target: Target, condition: int, buffers: _Buffers, gradient: Floats, matrix: Floats
) -> None:
    """Add J'r and J'J. Leaves share their columns, so each leaf is added before the next takes them over."""
    wiring, design, unknown, jacobian = target.wiring, target.design, buffers.unknown, buffers.jacobian
    points, row, pull = (
        design.grid_start[condition + 1] - design.grid_start[condition],
        buffers.row,
        buffers.pull,
    )
    for gene in range(wiring.width.size):
        for index in range(own_slot_count(wiring, gene)):
            slot = own_slot(wiring, gene, index)
            if wiring.column[slot] >= 0:
                unknown[wiring.column[slot]] = design.unknown[condition, slot]
        for index in range(points):
            residual = buffers.residual[index, gene]
            for column in range(0, wiring.width[gene], 4):
                put(pull, quad(pull, column) + residual * quad(jacobian, index, gene, column), column)
        for column in range(wiring.core_columns, wiring.width[gene]):
            for other in range(0, column + 1, 4):
                products = spread(0.0)
                for index in range(points):
                    products += jacobian[index, gene, column] * quad(jacobian, index, gene, other)
                put(row, products, other)
            _scatter(row, pull, column, unknown, design.place, gradient, matrix)
    for column in range(wiring.core_columns):
        _scatter(buffers.products[column], pull, column, unknown, design.place, gradient, matrix)


@hot
def _scatter(
    row: Floats, pull: Floats, column: int, unknown: Ints, place: Ints, gradient: Floats, matrix: Floats
) -> None:
    """Move one column's sums to its unknown, leaving zeros. Columns and unknowns run in the same order."""
    if unknown[column] >= 0:
        gradient[unknown[column]] += pull[column]
        for other in range(column + 1):
            if unknown[other] >= 0:
                matrix[unknown[column], place[unknown[other]]] += row[other]
    pull[column] = 0.0
    for other in range(column + 1):
        row[other] = 0.0
