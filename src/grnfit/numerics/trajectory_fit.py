"""Penalised least squares on trajectories: the cost, its Gauss-Newton model, and its local minimum."""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints
from grnfit.numerics.arrowhead import dot, quadratic_form, solve
from grnfit.numerics.compiler import entries, inlined, kernel, routine
from grnfit.numerics.integrator import advance
from grnfit.numerics.least_squares import Solution, Space, Stopping, levenberg_marquardt
from grnfit.numerics.products import Model, Rows, Sums, add_products, new_sums
from grnfit.numerics.quads import put, quad
from grnfit.numerics.step import Scratch, Setting, new_scratch
from grnfit.numerics.terms import Design, Penalty, add_penalty, clear, fill_slots, observe
from grnfit.numerics.wiring import BASELINE, Reach, Wiring, gene_slot, reached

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


class Misses(NamedTuple):
    """One condition's weighted residuals, as grid points x genes, and their derivatives by the columns."""

    residual: Floats
    jacobian: Floats


class Workspace(NamedTuple):
    values: Floats
    stretch: Floats
    scratch: Scratch


@kernel
def minimise(target: Target, space: Space, start: Floats, stopping: Stopping) -> Solution:
    """The local minimum below `start`. With no iterations allowed, this evaluates the cost there."""
    wiring, design, longest = target.wiring, target.design, 0
    for condition in range(design.grid_start.size - 1):
        longest = max(longest, design.grid_start[condition + 1] - design.grid_start[condition])
    misses = Misses(np.zeros((longest, wiring.genes)), np.zeros((longest, wiring.genes, wiring.columns)))
    problem = (target, misses, new_workspace(wiring), new_sums(wiring))
    return levenberg_marquardt(_linearise, solve, quadratic_form, problem, space, start, stopping)


@routine
def new_workspace(wiring: Wiring) -> Workspace:
    slots = wiring.column.size
    return Workspace(np.zeros(slots), np.zeros(slots), new_scratch(wiring, wiring.columns))


@routine
def _linearise(
    problem: tuple[Target, Misses, Workspace, Sums],
    point: Floats,
    ceiling: float,
    gradient: Floats,
    matrix: Floats,
) -> float:
    target, misses, workspace, sums = problem
    reach = workspace.scratch.reach
    clear(gradient, matrix)
    cost = add_penalty(target.penalty, target.design.place, point, gradient, matrix)
    for condition in range(target.design.grid_start.size - 1):
        cost += find_misses(target, condition, point, misses, workspace)
        if not cost <= ceiling or cost == math.inf:
            return math.inf
        add_misses(target, condition, misses, reach, sums, gradient, matrix)
    return cost


@routine
def find_misses(target: Target, condition: int, point: Floats, misses: Misses, workspace: Workspace) -> float:
    """Returns their cost, or infinity. Of the Jacobian, only the columns that the wiring has are written."""
    wiring, design, data, (values, stretch, scratch) = target.wiring, target.design, target.data, workspace
    fill_slots(design, condition, point, values, stretch)
    first, last = design.grid_start[condition], design.grid_start[condition + 1]
    setting = Setting(values, stretch, design.held[condition], design.curve[condition], design.curves)
    grid, drive, most_steps = design.times[first:last], design.drive[first:last], _MOST_STEPS
    levels, jacobian = misses  # the residuals replace the levels
    if (
        advance(wiring, setting, grid, drive, target.tolerance, most_steps, levels, jacobian, scratch)
        < grid.size
    ):
        return math.inf
    cost = 0.0
    for index in range(grid.size):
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
            misses.residual[index, gene] = root * (observed - mean)
            for column in entries(reached(scratch.reach, gene)):
                put(jacobian, root * slope * quad(jacobian, index, gene, column), index, gene, column)
            if wiring.column[baseline] >= 0:
                jacobian[index, gene, wiring.column[baseline]] = -root
    return cost


@inlined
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
def add_misses(
    target: Target,
    condition: int,
    misses: Misses,
    reach: Reach,
    sums: Sums,
    gradient: Floats,
    matrix: Floats,
) -> None:
    """Add J'r and J'J."""
    design, start = target.design, target.design.grid_start[condition]
    weights = target.data.weight[start]
    first, last = (
        0 if dot(weights, weights, weights.size) > 0.0 else 1,
        design.grid_start[condition + 1] - start,
    )
    rows = Rows(misses.residual, misses.jacobian, first, last, reach)
    model = Model(design.unknown[condition], design.place, gradient, matrix)
    add_products(target.wiring, rows, sums, model)
