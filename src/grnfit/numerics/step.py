"""One collocation step: the levels, their error, and their exact derivatives by the parameters."""

import math
from typing import NamedTuple

import numpy as np

from grnfit.arrays import Floats, Ints
from grnfit.numerics.collocation import (
    CARRY,
    DERIVATIVE,
    NODES,
    POSITION,
    START_DERIVATIVE,
    Factors,
    Field,
    Quad,
    clear_group,
    close_loop,
    dot,
    invert_block,
    new_factors,
    new_field,
    quad,
    solve_group,
)
from grnfit.numerics.compiler import allocator, hot, plain_int, routine
from grnfit.numerics.inputs import Curves, curve_level
from grnfit.numerics.kinetics import Nodes, production
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.numerics.wiring import DEGRADATION, Wiring, gene_slot, own_slot, own_slot_count

_MOST_ITERATIONS, _MOST_SWEEPS = 18, 10
_SLOW_SWEEPS = 0.5  # each change is at least this share of the one before
_ERROR_WEIGHT = 0.2


class Setting(NamedTuple):
    """What defines the equations of one condition."""

    values: Floats  # per slot
    stretch: Floats  # per slot: the derivative of its value by the unknown that fills it
    held: Floats  # per gene: the level at which it is clamped (0 when deleted), or NaN
    curve: Ints  # per gene: the curve that it follows instead of its clamped level, or -1
    curves: Curves


class Scratch(NamedTuple):
    nodes: Nodes
    factors: Factors
    newton: Field
    sensitivity: Field
    rate: Floats  # dx/dt at the start of the step


@allocator
def new_scratch(wiring: Wiring, columns: int) -> Scratch:
    genes, edges, slots = wiring.width.size, wiring.regulator.size, wiring.column.size
    nodes = Nodes(np.zeros((genes, NODES)), np.zeros((edges, NODES)), np.zeros((slots, NODES)))
    return Scratch(
        nodes,
        new_factors(wiring),
        new_field(genes, plain_int(1)),
        new_field(wiring.core_genes, wiring.core_columns if columns else 0),
        np.zeros(genes),
    )


@routine
def start_rates(wiring: Wiring, setting: Setting, drive: float, level: Floats, scratch: Scratch) -> None:
    for gene in range(level.size):
        scratch.nodes.level[gene, 0] = level[gene]
    for gene in range(level.size):
        decay = setting.values[gene_slot(wiring, gene, DEGRADATION)] * level[gene]
        rate = production(wiring, setting.values, drive, scratch.nodes, gene, plain_int(0)) - decay
        scratch.rate[gene] = rate if math.isnan(setting.held[gene]) else 0.0


@routine
def try_step(
    wiring: Wiring,
    setting: Setting,
    drive: float,
    level: Floats,
    time: float,
    step: float,
    tolerance: float,
    scratch: Scratch,
) -> float:
    """Find the levels at the nodes. Returns the estimated error over the tolerance, or infinity."""
    for gene in range(level.size):
        decay = setting.values[gene_slot(wiring, gene, DEGRADATION)]
        for node in range(NODES):
            # A first guess, by implicit Euler with the production held.
            ahead = POSITION[node] * step
            scratch.nodes.level[gene, node] = level[gene] + scratch.rate[gene] * ahead / (1.0 + decay * ahead)
            if setting.curve[gene] >= 0:
                scratch.nodes.level[gene, node] = curve_level(
                    setting.curves, setting.curve[gene], time + ahead
                )
    for group in range(wiring.group_start.size - 1):
        if not _solve_levels(wiring, setting, drive, level, step, 0.1 * tolerance, scratch, group):
            return math.inf
    return _error(wiring, setting, level, step, scratch) / tolerance


@hot
def _solve_levels(
    wiring: Wiring,
    setting: Setting,
    drive: float,
    level: Floats,
    step: float,
    tolerance: float,
    scratch: Scratch,
    group: int,
) -> bool:
    """Sweep over one group's genes until their levels settle. Returns whether they did.

    Newton's method on a whole feedback loop costs far more than a sweep. It takes over where sweeps are slow,
    and for the last iteration where sensitivities are going to need its matrix.
    """
    slope, factors, newton = scratch.nodes.slope, scratch.factors, scratch.newton
    genes = range(wiring.group_start[group], wiring.group_start[group + 1])
    in_loop = wiring.torn_start[group + 1] > wiring.torn_start[group]
    differentiated = wiring.width[genes.start] > 0 and scratch.sensitivity.source.shape[2] > 0
    whole_loop, before = False, math.inf
    for iteration in range(_MOST_ITERATIONS):
        nonlinear, change = in_loop, 0.0
        for gene in genes:
            nonlinear |= _linearise(wiring, setting, drive, level[gene], step, scratch, gene)
            if not whole_loop:
                change += _apply_increment(level[gene], scratch, gene, False)
        if whole_loop:
            close_loop(wiring, slope, factors, group)
            solve_group(wiring, slope, factors, newton, group, plain_int(1))
            for gene in genes:
                change += _apply_increment(level[gene], scratch, gene, True)
            clear_group(wiring, newton.solution, group, plain_int(1))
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


@hot
def _linearise(
    wiring: Wiring, setting: Setting, drive: float, start: float, step: float, scratch: Scratch, gene: int
) -> bool:
    """Write a gene's Newton residual and the inverse of its block. Returns whether it regulates itself."""
    nodes, block = scratch.nodes, scratch.factors.inverse[gene]
    residual = scratch.newton.source[gene]
    if not math.isnan(setting.held[gene]):
        for node in range(NODES):
            residual[node, 0] = 0.0
            for other in range(NODES):
                block[node, other] = 0.0  # neither the level nor its sensitivities can move
        return False
    decay = setting.values[gene_slot(wiring, gene, DEGRADATION)]
    levels = quad(nodes.level, gene)
    rise = levels[0] - start, levels[1] - start, levels[2] - start, levels[3] - start
    for node in range(NODES):
        made = production(wiring, setting.values, drive, nodes, gene, node)
        residual[node, 0] = made - decay * levels[node] - dot(quad(DERIVATIVE, node), rise) / step
    loss, regulates_itself = (decay, decay, decay, decay), False
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        if wiring.regulator[edge] == gene:
            own, regulates_itself = quad(nodes.slope, edge), True
            loss = decay - own[0], decay - own[1], decay - own[2], decay - own[3]
    invert_block(step, loss, block)
    return regulates_itself


@hot
def _apply_increment(start: float, scratch: Scratch, gene: int, in_loop: bool) -> float:
    """Move a gene's levels by their Newton increment. Returns its relative size."""
    source, level = scratch.newton.source[gene], scratch.nodes.level
    residual = source[0, 0], source[1, 0], source[2, 0], source[3, 0]
    change = 0.0
    for node in range(NODES):
        if in_loop:
            increment = scratch.newton.solution[gene, node, 0]
        else:
            increment = dot(quad(scratch.factors.inverse[gene], node), residual)
        level[gene, node] += increment
        change += abs(increment)
    return change / (NODES * (max(abs(start), abs(level[gene, NODES - 1])) + NEGLIGIBLE_LEVEL))


@hot
def _error(wiring: Wiring, setting: Setting, level: Floats, step: float, scratch: Scratch) -> float:
    """The largest relative error, from how far the polynomial misses the equation at the step's start.

    Fast decay damps an error before the step ends, and the estimate is damped to match (Hairer and Wanner,
    Solving Ordinary Differential Equations II, section IV.8).
    """
    worst, weight, values = 0.0, _ERROR_WEIGHT * step, setting.values
    for gene in range(level.size):
        if setting.curve[gene] >= 0:
            continue
        defect = scratch.rate[gene]
        for node in range(NODES):
            defect -= START_DERIVATIVE[node] * (scratch.nodes.level[gene, node] - level[gene]) / step
        size = max(abs(level[gene]), abs(scratch.nodes.level[gene, NODES - 1])) + NEGLIGIBLE_LEVEL
        error = abs(defect) * weight / ((1.0 + weight * values[gene_slot(wiring, gene, DEGRADATION)]) * size)
        if not math.isfinite(error):
            return math.inf
        worst = max(worst, error)
    return worst


@hot
def accept_step(level: Floats, step: float, scratch: Scratch) -> None:
    for gene in range(level.size):
        rate = 0.0
        for node in range(NODES):
            rate += DERIVATIVE[NODES - 1, node] * (scratch.nodes.level[gene, node] - level[gene])
        scratch.rate[gene] = rate / step
        level[gene] = scratch.nodes.level[gene, NODES - 1]


@routine
def step_sensitivities(
    wiring: Wiring, stretch: Floats, sensitivity: Floats, step: float, scratch: Scratch
) -> None:
    """Advance d level / d unknown (genes x columns) by differentiating the step just solved."""
    nodes, field = scratch.nodes, scratch.sensitivity
    carry = CARRY[0] / step, CARRY[1] / step, CARRY[2] / step, CARRY[3] / step
    for gene in range(wiring.width.size):
        for node in range(NODES):
            nodes.partial[gene_slot(wiring, gene, DEGRADATION), node] = -nodes.level[gene, node]
    for group in range(wiring.group_start.size - 1):
        first = wiring.group_start[group]
        genes, width = range(first, wiring.group_start[group + 1]), wiring.width[first]
        if first >= wiring.core_genes:
            _step_leaf(wiring, stretch, sensitivity[first], carry, scratch, first)
        elif width > 0:
            for gene in genes:
                _fill_source(wiring, stretch, sensitivity[gene], carry, scratch, gene)
            solve_group(wiring, nodes.slope, scratch.factors, field, group, width)
            for gene in genes:
                for column in range(width):
                    sensitivity[gene, column] = field.solution[gene, NODES - 1, column]


@hot
def _fill_source(
    wiring: Wiring, stretch: Floats, before: Floats, carry: Quad, scratch: Scratch, gene: int
) -> None:
    source = scratch.sensitivity.source[gene]
    for column in range(wiring.width[gene]):
        carried = before[column]
        for node in range(NODES):
            source[node, column] = carry[node] * carried
    for index in range(own_slot_count(wiring, gene)):
        slot = own_slot(wiring, gene, index)
        if wiring.column[slot] >= 0:
            for node in range(NODES):
                source[node, wiring.column[slot]] += stretch[slot] * scratch.nodes.partial[slot, node]


@hot
def _step_leaf(
    wiring: Wiring, stretch: Floats, own: Floats, carry: Quad, scratch: Scratch, gene: int
) -> None:
    """No gene needs a leaf's values within the step, so only the last row of its system is formed."""
    last = quad(scratch.factors.inverse[gene], NODES - 1)
    kept = dot(last, carry)
    for column in range(wiring.width[gene]):
        own[column] *= kept
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        regulator, slope = wiring.regulator[edge], quad(scratch.nodes.slope, edge)
        if regulator != gene:
            effect = last[0] * slope[0], last[1] * slope[1], last[2] * slope[2], last[3] * slope[3]
            above = scratch.sensitivity.solution[regulator]
            for column in range(wiring.width[regulator]):
                own[column] += dot(
                    effect, (above[0, column], above[1, column], above[2, column], above[3, column])
                )
    for index in range(own_slot_count(wiring, gene)):
        slot = own_slot(wiring, gene, index)
        if wiring.column[slot] >= 0:
            own[wiring.column[slot]] += stretch[slot] * dot(last, quad(scratch.nodes.partial, slot))
