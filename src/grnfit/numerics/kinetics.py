"""Production rates and their partial derivatives: dx_i/dt = production_i(x) - d_i x_i.

Each kinetics returns the production of one gene at one node of a step, and writes its derivative with
respect to each regulator's level into `slope[edge, node]`, and to each parameter into `partial[slot, node]`.
"""

import math
from typing import NamedTuple

from grnfit.arrays import Floats
from grnfit.numerics.compiler import hot, routine
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.numerics.wiring import DEGRADATION, PRODUCTION, STIMULUS, THRESHOLD, Wiring, gene_slot

SIGMOID, MICHAELIS_MENTEN, LINEAR, HILL_AND, HILL_OR, LOG_SIGMOID = range(6)
LOG_OFFSET = 0.1  # of the reference level, added before a logarithm so that a deletion's effect is finite


class Nodes(NamedTuple):
    """The state at the nodes of one step."""

    level: Floats  # genes x nodes
    slope: Floats  # edges x nodes
    partial: Floats  # slots x nodes


@hot
def production(wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int) -> float:
    if wiring.kinetics == SIGMOID and not wiring.is_protein[gene]:
        return _sigmoid(wiring, values, drive, nodes, gene, node)
    return _other_production(wiring, values, drive, nodes, gene, node)


@routine
def _other_production(
    wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int
) -> float:
    """Kept out of the inner loop, which is then small for the usual kinetics."""
    if wiring.is_protein[gene]:
        edge, rate = wiring.edge_start[gene], values[gene_slot(wiring, gene, DEGRADATION)]
        nodes.slope[edge, node] = rate
        return rate * nodes.level[wiring.regulator[edge], node]
    if wiring.kinetics == LOG_SIGMOID:
        return _log_sigmoid(wiring, values, drive, nodes, gene, node)
    if wiring.kinetics == MICHAELIS_MENTEN:
        return _michaelis_menten(wiring, values, drive, nodes, gene, node)
    if wiring.kinetics == LINEAR:
        return _linear(wiring, values, drive, nodes, gene, node)
    return _hill(wiring, values, drive, nodes, gene, node)


@hot
def _sigmoid(wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int) -> float:
    """P / (1 + exp(-(sum_j w_j x_j - b + s u))), where u is the drive of a stimulus of strength s."""
    edges, pull = range(wiring.edge_start[gene], wiring.edge_start[gene + 1]), 0.0
    for edge in edges:
        pull += values[edge] * nodes.level[wiring.regulator[edge], node]
    made, gain = _saturate(wiring, values, drive, nodes, gene, node, pull)
    for edge in edges:
        nodes.slope[edge, node] = gain * values[edge]
        nodes.partial[edge, node] = gain * nodes.level[wiring.regulator[edge], node]
    return made


@hot
def _log_sigmoid(wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int) -> float:
    """The sigmoid, with log((x_j + e) / (1 + e)) in place of each level x_j."""
    edges, pull = range(wiring.edge_start[gene], wiring.edge_start[gene + 1]), 0.0
    for edge in edges:
        level = nodes.level[wiring.regulator[edge], node]
        shifted = max(level, 0.0) + LOG_OFFSET
        nodes.partial[edge, node] = math.log(shifted / (1.0 + LOG_OFFSET))
        nodes.slope[edge, node] = values[edge] / shifted if level >= 0.0 else 0.0
        pull += values[edge] * nodes.partial[edge, node]
    made, gain = _saturate(wiring, values, drive, nodes, gene, node, pull)
    for edge in edges:
        nodes.slope[edge, node] *= gain
        nodes.partial[edge, node] *= gain
    return made


@hot
def _saturate(
    wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int, pull: float
) -> tuple[float, float]:
    """P / (1 + exp(-(pull - b + s u))), and its derivative by the regulators' pull."""
    threshold, stimulus = gene_slot(wiring, gene, THRESHOLD), gene_slot(wiring, gene, STIMULUS)
    maximum = gene_slot(wiring, gene, PRODUCTION)
    activation = pull + drive * values[stimulus] - values[threshold]
    tail = math.exp(-abs(activation))  # never overflows, however saturated
    share = 1.0 / (1.0 + tail)
    occupancy = share if activation >= 0.0 else tail * share
    gain = values[maximum] * tail * share * share
    nodes.partial[threshold, node] = -gain
    nodes.partial[stimulus, node] = gain * drive
    nodes.partial[maximum, node] = occupancy
    return values[maximum] * occupancy, gain


@hot
def _michaelis_menten(
    wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int
) -> float:
    """P exp(s u) (sum over activators of a_j^2 / (1 + a_j)) / sum_j a_j, with a_j = |w_j x_j|.

    Repressors only enlarge the denominator. A gene with no activator present is produced at the full rate.
    """
    maximum, stimulus = gene_slot(wiring, gene, PRODUCTION), gene_slot(wiring, gene, STIMULUS)
    edges = range(wiring.edge_start[gene], wiring.edge_start[gene + 1])
    active, total = 0.0, 0.0
    for edge in edges:
        amount = abs(values[edge] * nodes.level[wiring.regulator[edge], node])
        total += amount
        active += amount * amount / (1.0 + amount) if values[edge] > 0.0 else 0.0
    boost = math.exp(drive * values[stimulus])
    occupancy = active / total if active > 0.0 else 1.0
    for edge in edges:
        level = abs(nodes.level[wiring.regulator[edge], node])
        amount = abs(values[edge]) * level
        own = amount * (2.0 + amount) / (1.0 + amount) ** 2 if values[edge] > 0.0 else 0.0
        gain = values[maximum] * boost * (own - occupancy) / total if active > 0.0 else 0.0
        nodes.slope[edge, node] = gain * abs(values[edge])
        nodes.partial[edge, node] = gain * math.copysign(level, values[edge])
    nodes.partial[maximum, node] = boost * occupancy
    nodes.partial[stimulus, node] = values[maximum] * boost * occupancy * drive
    return values[maximum] * boost * occupancy


@hot
def _hill(wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int) -> float:
    """P exp(s u) U under an AND gate, and P exp(s u) (1 - U) under OR, with U = prod_j 1 / (1 + |w_j| x_j^p).

    Under AND, p is -n for an activator (w > 0) and n for a repressor; under OR, the reverse. These are the
    usual Hill functions with |w| = K^-p, written so that a weight of zero has no effect.
    """
    maximum, stimulus = gene_slot(wiring, gene, PRODUCTION), gene_slot(wiring, gene, STIMULUS)
    first, last = wiring.edge_start[gene], wiring.edge_start[gene + 1]
    either, product = wiring.kinetics == HILL_OR and last - first > 1, 1.0
    for edge in range(first, last):
        level = max(nodes.level[wiring.regulator[edge], node], NEGLIGIBLE_LEVEL)
        power = level * level if wiring.exponent == 2.0 else level**wiring.exponent
        rising = (values[edge] > 0.0) == either
        power = power if rising else 1.0 / power
        factor = 1.0 / (1.0 + abs(values[edge]) * power)
        product *= factor
        # Of -log U.
        nodes.partial[edge, node] = factor * (power if values[edge] > 0.0 else -power)
        nodes.slope[edge, node] = (1.0 - factor) / level * (wiring.exponent if rising else -wiring.exponent)
    boost = math.exp(drive * values[stimulus]) if drive != 0.0 else 1.0
    occupancy, gain = (1.0 - product, product) if either else (product, -product)
    for edge in range(first, last):
        nodes.partial[edge, node] *= values[maximum] * boost * gain
        nodes.slope[edge, node] *= values[maximum] * boost * gain
    nodes.partial[maximum, node] = boost * occupancy
    nodes.partial[stimulus, node] = values[maximum] * boost * occupancy * drive
    return values[maximum] * boost * occupancy


@hot
def _linear(wiring: Wiring, values: Floats, drive: float, nodes: Nodes, gene: int, node: int) -> float:
    """P + sum_j w_j x_j + s u."""
    basal, stimulus = gene_slot(wiring, gene, PRODUCTION), gene_slot(wiring, gene, STIMULUS)
    rate = values[basal] + drive * values[stimulus]
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        level = nodes.level[wiring.regulator[edge], node]
        rate += values[edge] * level
        nodes.slope[edge, node], nodes.partial[edge, node] = values[edge], level
    nodes.partial[basal, node], nodes.partial[stimulus, node] = 1.0, drive
    return rate
