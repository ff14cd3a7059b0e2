"""One collocation step: the levels, their error, and their exact derivatives by the parameters."""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints
from grnfit.numerics.collocation import (
    CARRY,
    DERIVATIVE,
    NODES,
    POSITION,
    START_DERIVATIVE,
    NewtonInverse,
    RightSides,
    block_at,
    clear_group,
    close_loop,
    combine,
    invert_block,
    new_newton_inverse,
    new_right_sides,
    slopes_of,
    solve_group,
)
from grnfit.numerics.compiler import entries, inlined, routine, template
from grnfit.numerics.kinetics import NodeValues, new_nodes, production
from grnfit.numerics.quads import Quad, put, quad, quad_of, spread, total
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL, InputCurves, curve_level
from grnfit.numerics.wiring import (
    DEGRADATION,
    Sparsity,
    Wiring,
    find_sparsity,
    gene_slot,
    nonzero_quads,
    own_slot,
    own_slot_count,
)

_MOST_ITERATIONS, _MOST_SWEEPS = 18, 10
_SLOW_SWEEPS = 0.5  # each change is at least this share of the one before
_ERROR_WEIGHT = 0.2
_ONES = np.eye(4)


class ConditionEquations(NamedTuple):
    """The parameter values and the clamped genes that define the equations of one condition."""

    values: Floats  # per slot
    stretch: Floats  # per slot: the derivative of its value by the unknown that fills it
    held: Floats  # per gene: the level at which it is clamped (0 when deleted), or NaN
    curve: Ints  # per gene: the curve that it follows instead of its clamped level, or -1
    curves: InputCurves


class StepArrays(NamedTuple):
    """The arrays that the integrator writes in at every step."""

    nodes: NodeValues
    factors: NewtonInverse
    newton: RightSides
    sensitivity: RightSides
    sparsity: Sparsity
    rate: Floats  # dx/dt at the start of the step


@routine
def new_scratch(wiring: Wiring, columns: int) -> StepArrays:
    return StepArrays(
        new_nodes(wiring),
        new_newton_inverse(wiring),
        new_right_sides(wiring.core_genes, 4),
        new_right_sides(wiring.core_genes, wiring.core_columns if columns else 0),
        find_sparsity(wiring, columns),
        np.zeros(wiring.genes),
    )


@routine
def start_rates(
    wiring: Wiring, setting: ConditionEquations, drive: float, level: Floats, scratch: StepArrays
) -> None:
    for gene in range(level.size):
        put(scratch.nodes.level, level[gene], gene)
    for gene in range(level.size):
        decay = setting.values[gene_slot(wiring, gene, DEGRADATION)] * level[gene]
        rate = production(wiring, setting.values, drive, scratch.nodes, gene)[0] - decay
        scratch.rate[gene] = rate if math.isnan(setting.held[gene]) else 0.0


@template
def try_step(
    wiring: Wiring,
    setting: ConditionEquations,
    drive: float,
    level: Floats,
    time: float,
    step: float,
    tolerance: float,
    scratch: StepArrays,
) -> float:
    """Find the levels at the nodes. Returns the estimated error over the tolerance, or infinity."""
    ahead = quad(POSITION) * step
    for gene in range(level.size):
        decay = setting.values[gene_slot(wiring, gene, DEGRADATION)]
        # A first guess, by implicit Euler with the production held.
        put(scratch.nodes.level, level[gene] + scratch.rate[gene] * ahead / (1.0 + decay * ahead), gene)
        for node in range(NODES if setting.curve[gene] >= 0 else 0):
            moment = time + ahead[node]
            scratch.nodes.level[gene, node] = curve_level(setting.curves, setting.curve[gene], moment)
    for group in range(wiring.group_start.size - 1):
        if not _solve_levels(wiring, setting, drive, level, step, 0.1 * tolerance, scratch, group):
            return math.inf
    return _error(wiring, setting, level, step, scratch) / tolerance


@template
def _solve_levels(
    wiring: Wiring,
    setting: ConditionEquations,
    drive: float,
    level: Floats,
    step: float,
    tolerance: float,
    scratch: StepArrays,
    group: int,
) -> bool:
    """Sweep over one group's genes until their levels settle. Returns whether they did.

    Newton's method on a whole feedback loop costs far more than a sweep. It takes over where sweeps are slow,
    and for the last iteration where sensitivities are going to need its matrix.
    """
    slope, factors, newton = scratch.nodes.slope, scratch.factors, scratch.newton
    genes = range(wiring.group_start[group], wiring.group_start[group + 1])
    in_loop = wiring.torn_start[group + 1] > wiring.torn_start[group]
    differentiated = scratch.sensitivity.source.shape[2] > 0
    whole_loop, before = False, math.inf
    for iteration in range(_MOST_ITERATIONS):
        nonlinear, change = in_loop, 0.0
        for gene in genes:
            residual, regulates_itself = _linearise(
                wiring, setting, drive, level[gene], step, scratch, gene, iteration == 0
            )
            nonlinear |= regulates_itself
            if whole_loop:
                for node in range(NODES):
                    put(newton.source, residual[node], gene, node)
            else:
                increment = combine(block_at(factors.inverse, gene, 0), residual)
                change += _apply(increment, level[gene], scratch, gene)
        if whole_loop:
            close_loop(wiring, slope, factors, group)
            solve_group(wiring, slope, factors, newton, group, factors.quads[:1])
            for gene in genes:
                a, b, c, d = block_at(newton.solution, gene, 0)
                change += _apply(quad_of(a[0], b[0], c[0], d[0]), level[gene], scratch, gene)
            clear_group(wiring, newton.solution, group, factors.quads[:1])
        if whole_loop or not in_loop:
            # Outside a loop a gene's equation is linear in its own level, and one iteration is exact.
            if not nonlinear or change <= tolerance:
                return True
        elif not change < _SLOW_SWEEPS * before or iteration == _MOST_SWEEPS:
            whole_loop = True
        elif iteration > 0 and change * change <= tolerance * before * (1.0 if differentiated else 0.1):
            if not differentiated:
                return True
            whole_loop = True
        before = change
    return False


@inlined
def _linearise(
    wiring: Wiring,
    setting: ConditionEquations,
    drive: float,
    start: float,
    step: float,
    scratch: StepArrays,
    gene: int,
    new_step: bool,
) -> tuple[Quad, bool]:
    """Write the inverse of a gene's block. Returns its Newton residual, and whether it regulates itself."""
    nodes, inverse = scratch.nodes, scratch.factors.inverse
    if not math.isnan(setting.held[gene]):
        for node in range(NODES):
            put(inverse, 0.0, gene, node)  # neither the level nor its sensitivities can move
        return spread(0.0), False
    decay, levels = setting.values[gene_slot(wiring, gene, DEGRADATION)], quad(nodes.level, gene)
    made = production(wiring, setting.values, drive, nodes, gene)
    loss, regulates_itself = spread(decay), False
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        if wiring.regulator[edge] == gene:
            loss, regulates_itself = decay - quad(nodes.slope, edge), True
    if new_step or regulates_itself:  # otherwise the block has not changed
        invert_block(step, loss, inverse, gene)
    return made - (decay * levels + slopes_of(levels - start) * (1.0 / step)), regulates_itself


@inlined
def _apply(increment: Quad, start: float, scratch: StepArrays, gene: int) -> float:
    """Move a gene's levels by their Newton increment. Returns its relative size."""
    levels = quad(scratch.nodes.level, gene) + increment
    put(scratch.nodes.level, levels, gene)
    return total(abs(increment)) / (NODES * (max(abs(start), abs(levels[NODES - 1])) + NEGLIGIBLE_LEVEL))


@inlined
def _error(
    wiring: Wiring, setting: ConditionEquations, level: Floats, step: float, scratch: StepArrays
) -> float:
    """The largest relative error, from how far the polynomial misses the equation at the step's start.

    Fast decay damps an error before the step ends, and the estimate is damped to match (Hairer and Wanner,
    Solving Ordinary Differential Equations II, section IV.8).
    """
    worst, weight, values = 0.0, _ERROR_WEIGHT * step, setting.values
    for gene in range(level.size):
        if setting.curve[gene] >= 0:
            continue
        rise = quad(scratch.nodes.level, gene) - level[gene]
        defect = scratch.rate[gene] - total(quad(START_DERIVATIVE) * rise) / step
        size = max(abs(level[gene]), abs(scratch.nodes.level[gene, NODES - 1])) + NEGLIGIBLE_LEVEL
        error = abs(defect) * weight / ((1.0 + weight * values[gene_slot(wiring, gene, DEGRADATION)]) * size)
        if not math.isfinite(error):
            return math.inf
        worst = max(worst, error)
    return worst


@inlined
def accept_step(level: Floats, step: float, scratch: StepArrays) -> None:
    for gene in range(level.size):
        rise = quad(scratch.nodes.level, gene) - level[gene]
        scratch.rate[gene] = total(quad(DERIVATIVE, NODES - 1) * rise) / step
        level[gene] = scratch.nodes.level[gene, NODES - 1]


@routine
def step_sensitivities(
    wiring: Wiring, stretch: Floats, sensitivity: Floats, step: float, scratch: StepArrays
) -> None:
    """Advance d level / d unknown (genes x columns) by differentiating the step just solved."""
    nodes, sides, carry = scratch.nodes, scratch.sensitivity, quad(CARRY) / step
    for gene in range(wiring.genes):
        put(nodes.partial, -quad(nodes.level, gene), gene_slot(wiring, gene, DEGRADATION))
    for group in range(wiring.group_start.size - 1):
        first = wiring.group_start[group]
        genes, columns = range(first, wiring.group_start[group + 1]), nonzero_quads(scratch.sparsity, first)
        if first >= wiring.core_genes:
            _step_leaf(wiring, stretch, sensitivity, carry, scratch, first)
        elif columns.size > 0:
            for gene in genes:
                _fill_source(wiring, stretch, sensitivity, carry, scratch, gene)
            solve_group(wiring, nodes.slope, scratch.factors, sides, group, columns)
            for gene in genes:
                for column in entries(columns):
                    put(sensitivity, quad(sides.solution, gene, NODES - 1, column), gene, column)


@inlined
def _fill_source(
    wiring: Wiring, stretch: Floats, before: Floats, carry: Quad, scratch: StepArrays, gene: int
) -> None:
    source = scratch.sensitivity.source
    for column in entries(nonzero_quads(scratch.sparsity, gene)):
        carried = quad(before, gene, column)
        for node in range(NODES):
            put(source, carry[node] * carried, gene, node, column)
    for index in range(own_slot_count(wiring, gene)):
        slot = own_slot(wiring, gene, index)
        if wiring.column[slot] >= 0:
            direct = stretch[slot] * quad(scratch.nodes.partial, slot)
            # As whole quads: one that is read just after a part of it was written has to wait.
            first, place = wiring.column[slot] & ~3, quad(_ONES, wiring.column[slot] & 3)
            for node in range(NODES):
                put(source, quad(source, gene, node, first) + direct[node] * place, gene, node, first)


@inlined
def _step_leaf(
    wiring: Wiring, stretch: Floats, sensitivity: Floats, carry: Quad, scratch: StepArrays, gene: int
) -> None:
    """No gene needs a leaf's values within the step, so only the last row of its system is formed."""
    a, b, c, d = block_at(scratch.factors.inverse, gene, 0)
    last = quad_of(a[NODES - 1], b[NODES - 1], c[NODES - 1], d[NODES - 1])
    kept = total(last * carry)
    for column in entries(nonzero_quads(scratch.sparsity, gene)):
        put(sensitivity, kept * quad(sensitivity, gene, column), gene, column)
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        regulator, effect = wiring.regulator[edge], last * quad(scratch.nodes.slope, edge)
        if regulator == gene:
            continue
        for column in entries(nonzero_quads(scratch.sparsity, regulator)):
            passed = combine(block_at(scratch.sensitivity.solution, regulator, column), effect)
            put(sensitivity, quad(sensitivity, gene, column) + passed, gene, column)
    for index in range(own_slot_count(wiring, gene)):
        slot = own_slot(wiring, gene, index)
        if wiring.column[slot] >= 0:
            direct = total(last * quad(scratch.nodes.partial, slot))
            sensitivity[gene, wiring.column[slot]] += stretch[slot] * direct
