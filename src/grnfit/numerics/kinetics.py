"""Production rates and their partial derivatives: dx_i/dt = production_i(x) - d_i x_i.

Each kinetics returns the production of one gene at the four nodes of a step, and writes its derivative with
respect to each regulator's level into `slope[edge]`, and to each parameter into `partial[slot]`.
"""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats
from grnfit.numerics.compiler import inlined, kernel, routine
from grnfit.numerics.quads import Quad, exp, if_below, log, put, quad, spread
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.numerics.wiring import DEGRADATION, PRODUCTION, STIMULUS, THRESHOLD, Wiring, gene_slot

SIGMOID, MICHAELIS_MENTEN, LINEAR, HILL_AND, HILL_OR, LOG_SIGMOID = range(6)
LOG_OFFSET = 0.1  # of the reference level, added before a logarithm so that a deletion's effect is finite


class NodeValues(NamedTuple):
    """The levels, and the derivatives of production, at the four nodes of one step."""

    level: Floats  # genes x nodes
    slope: Floats  # edges x nodes
    partial: Floats  # slots x nodes


@routine
def new_nodes(wiring: Wiring) -> NodeValues:
    edges, slots = wiring.regulator.size, wiring.column.size
    return NodeValues(np.zeros((wiring.genes, 4)), np.zeros((edges, 4)), np.zeros((slots, 4)))


@inlined
def production(wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int) -> Quad:
    if wiring.kinetics == SIGMOID and not wiring.is_protein[gene]:
        return _sigmoid(wiring, values, drive, nodes, gene)
    return _other_production(wiring, values, drive, nodes, gene)


@routine
def _other_production(wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int) -> Quad:
    """Kept out of the inner loop, which is then small for the usual kinetics."""
    if wiring.is_protein[gene]:
        edge, rate = wiring.edge_start[gene], values[gene_slot(wiring, gene, DEGRADATION)]
        put(nodes.slope, rate, edge)
        return rate * quad(nodes.level, wiring.regulator[edge])
    if wiring.kinetics == LOG_SIGMOID:
        return _log_sigmoid(wiring, values, drive, nodes, gene)
    if wiring.kinetics == MICHAELIS_MENTEN:
        return _michaelis_menten(wiring, values, drive, nodes, gene)
    if wiring.kinetics == LINEAR:
        return _linear(wiring, values, drive, nodes, gene)
    return _hill(wiring, values, drive, nodes, gene)


@inlined
def _sigmoid(wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int) -> Quad:
    """P / (1 + exp(-(sum_j w_j x_j - b + s u))), where u is the drive of a stimulus of strength s."""
    edges, pull = range(wiring.edge_start[gene], wiring.edge_start[gene + 1]), spread(0.0)
    for edge in edges:
        pull += values[edge] * quad(nodes.level, wiring.regulator[edge])
    made, gain = _saturate(wiring, values, drive, nodes, gene, pull)
    for edge in edges:
        put(nodes.slope, gain * values[edge], edge)
        put(nodes.partial, gain * quad(nodes.level, wiring.regulator[edge]), edge)
    return made


@inlined
def _log_sigmoid(wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int) -> Quad:
    """The sigmoid, with log((x_j + e) / (1 + e)) in place of each level x_j."""
    edges, pull = range(wiring.edge_start[gene], wiring.edge_start[gene + 1]), spread(0.0)
    for edge in edges:
        level = quad(nodes.level, wiring.regulator[edge])
        shifted = if_below(level, 0.0, 0.0, level) + LOG_OFFSET
        put(nodes.partial, log(shifted / (1.0 + LOG_OFFSET)), edge)
        put(nodes.slope, if_below(level, 0.0, 0.0, values[edge] / shifted), edge)
        pull += values[edge] * quad(nodes.partial, edge)
    made, gain = _saturate(wiring, values, drive, nodes, gene, pull)
    _scale_edges(wiring, nodes, gene, gain)
    return made


@inlined
def _scale_edges(wiring: Wiring, nodes: NodeValues, gene: int, gain: Quad) -> None:
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        put(nodes.slope, gain * quad(nodes.slope, edge), edge)
        put(nodes.partial, gain * quad(nodes.partial, edge), edge)


@inlined
def _saturate(
    wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int, pull: Quad
) -> tuple[Quad, Quad]:
    """P / (1 + exp(-(pull - b + s u))), and its derivative by the regulators' pull."""
    threshold, stimulus = gene_slot(wiring, gene, THRESHOLD), gene_slot(wiring, gene, STIMULUS)
    maximum = gene_slot(wiring, gene, PRODUCTION)
    activation = pull + (drive * values[stimulus] - values[threshold])
    tail = exp(-abs(activation))  # never overflows, however saturated
    share = 1.0 / (1.0 + tail)
    occupancy = if_below(activation, 0.0, tail * share, share)
    gain = values[maximum] * tail * share * share
    put(nodes.partial, -gain, threshold)
    put(nodes.partial, gain * drive, stimulus)
    put(nodes.partial, occupancy, maximum)
    return values[maximum] * occupancy, gain


@inlined
def _boosted(
    wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int, occupancy: Quad
) -> tuple[Quad, float]:
    """P exp(s u) times the occupancy, and its derivative by the occupancy."""
    maximum, stimulus = gene_slot(wiring, gene, PRODUCTION), gene_slot(wiring, gene, STIMULUS)
    boost = math.exp(drive * values[stimulus]) if drive != 0.0 else 1.0
    made = values[maximum] * boost * occupancy
    put(nodes.partial, boost * occupancy, maximum)
    put(nodes.partial, made * drive, stimulus)
    return made, values[maximum] * boost


@inlined
def _michaelis_menten(wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int) -> Quad:
    """P exp(s u) (sum over activators of a_j^2 / (1 + a_j)) / sum_j a_j, with a_j = |w_j x_j|.

    Repressors only enlarge the denominator. A gene with no activator present is produced at the full rate.
    """
    edges = range(wiring.edge_start[gene], wiring.edge_start[gene + 1])
    active, bound = spread(0.0), spread(0.0)
    for edge in edges:
        amount = abs(values[edge] * quad(nodes.level, wiring.regulator[edge]))
        bound += amount
        active += if_below(0.0, values[edge], amount * amount / (1.0 + amount), 0.0)
    occupancy = if_below(0.0, active, active / bound, 1.0)
    made, most = _boosted(wiring, values, drive, nodes, gene, occupancy)
    for edge in edges:
        level = abs(quad(nodes.level, wiring.regulator[edge]))
        amount = abs(values[edge]) * level
        own = if_below(0.0, values[edge], amount * (2.0 + amount) / ((1.0 + amount) * (1.0 + amount)), 0.0)
        gain = if_below(0.0, active, most * (own - occupancy) / bound, 0.0)
        put(nodes.slope, gain * abs(values[edge]), edge)
        put(nodes.partial, gain * level * math.copysign(1.0, values[edge]), edge)
    return made


@inlined
def _hill(wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int) -> Quad:
    """P exp(s u) U under an AND gate, and P exp(s u) (1 - U) under OR, with U = prod_j 1 / (1 + |w_j| x_j^p).

    Under AND, p is -n for an activator (w > 0) and n for a repressor; under OR, the reverse. These are the
    usual Hill functions with |w| = K^-p, written so that a weight of zero has no effect.
    """
    first, last = wiring.edge_start[gene], wiring.edge_start[gene + 1]
    either, product = wiring.kinetics == HILL_OR and last - first > 1, spread(1.0)
    for edge in range(first, last):
        level = quad(nodes.level, wiring.regulator[edge])
        level = if_below(level, NEGLIGIBLE_LEVEL, NEGLIGIBLE_LEVEL, level)
        power = level * level if wiring.exponent == 2.0 else level**wiring.exponent
        rising = (values[edge] > 0.0) == either
        power = power if rising else 1.0 / power
        factor = 1.0 / (1.0 + abs(values[edge]) * power)
        product *= factor
        # Of -log U.
        put(nodes.partial, factor * (power if values[edge] > 0.0 else -power), edge)
        put(nodes.slope, (1.0 - factor) / level * (wiring.exponent if rising else -wiring.exponent), edge)
    made, most = _boosted(wiring, values, drive, nodes, gene, 1.0 - product if either else product)
    _scale_edges(wiring, nodes, gene, product * (most if either else -most))
    return made


@inlined
def _linear(wiring: Wiring, values: Floats, drive: float, nodes: NodeValues, gene: int) -> Quad:
    """P + sum_j w_j x_j + s u."""
    basal, stimulus = gene_slot(wiring, gene, PRODUCTION), gene_slot(wiring, gene, STIMULUS)
    rate = spread(values[basal] + drive * values[stimulus])
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        level = quad(nodes.level, wiring.regulator[edge])
        rate += values[edge] * level
        put(nodes.slope, values[edge], edge)
        put(nodes.partial, level, edge)
    put(nodes.partial, 1.0, basal)
    put(nodes.partial, drive, stimulus)
    return rate


@kernel
def productions(wiring: Wiring, values: Floats, levels: Floats) -> Floats:
    """Each gene's production with no stimulus."""
    made, nodes = np.zeros(levels.size), new_nodes(wiring)
    for gene in range(made.size):
        put(nodes.level, levels[gene], gene)
    for gene in range(made.size):
        made[gene] = production(wiring, values, 0.0, nodes, gene)[0]
    return made
