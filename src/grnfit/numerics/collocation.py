"""The Radau IIA collocation scheme, and the linear systems of one of its steps.

A step of length h looks for each gene's levels X at four nodes such that the polynomial through them and
the starting level x obeys the differential equation at every node:

    DERIVATIVE (X - x) / h = production(X) - d X

Newton increments and sensitivities both solve the linearised form, for each gene i:

    (DERIVATIVE / h + d - own slope) Y_i - sum over other regulators j of slope_ij Y_j = source_i

Regulators come first, so one sweep over the genes solves it. In a feedback loop a sweep depends on the old
values of a few torn genes; the small dense `closure` matrix gives the values that a sweep reproduces.
For the scheme see Hairer and Wanner, Solving Ordinary Differential Equations II, sections IV.5 and IV.8.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Legendre

from grnfit.numerics import Floats, Ints
from grnfit.numerics.compiler import entries, inlined, routine, template
from grnfit.numerics.quads import Block, Quad, multiply_add, put, quad, quad_of, spread, total
from grnfit.numerics.wiring import Wiring, every_quad

NODES = 4  # order 7, and L-stable: no degradation rate is too fast for it


POSITION = (np.sort(np.real((Legendre.basis(NODES) - Legendre.basis(NODES - 1)).roots())) + 1) / 2


def _differentiation_matrices() -> tuple[Floats, Floats]:
    """Maps from the rise at the nodes to the slope at the nodes, and to the slope at the start."""
    positions, powers = POSITION[:, None], np.arange(1, NODES + 1)
    to_coefficients = np.linalg.inv(positions**powers)
    return (powers * positions ** (powers - 1)) @ to_coefficients, to_coefficients[0].copy()


DERIVATIVE, START_DERIVATIVE = _differentiation_matrices()
CARRY = DERIVATIVE.sum(axis=1)  # how the starting value enters the source
BY_RISE = DERIVATIVE.T.copy()


class NewtonInverse(NamedTuple):
    """The inverted blocks of a step's Newton matrix, and the arrays in which loops are solved."""

    inverse: Floats  # genes x nodes x nodes: the inverse of each gene's own block, transposed
    closure: Floats  # per torn gene and node, a row of its group's closure matrix
    probe: Floats  # solutions from which to find the closure matrix
    no_source: Floats
    torn_values: Floats
    quads: Ints  # 0, 4, 8 and so on


class RightSides(NamedTuple):
    """Right-hand sides of a step's linear system and their solutions, as genes x nodes x whole quads."""

    source: Floats
    solution: Floats


@routine
def new_right_sides(genes: int, columns: int) -> RightSides:
    shape = (genes, NODES, columns)
    return RightSides(np.zeros(shape), np.zeros(shape))


@template
def new_newton_inverse(wiring: Wiring) -> NewtonInverse:
    size = 0
    for group in range(wiring.torn_start.size - 1):
        size = max(size, NODES * (wiring.torn_start[group + 1] - wiring.torn_start[group]))
    probe = new_right_sides(wiring.core_genes, size)
    inverse = np.zeros((wiring.genes, NODES, NODES))
    closure = np.zeros((NODES * wiring.torn.size, size))
    return NewtonInverse(
        inverse, closure, probe.solution, probe.source, np.zeros((size, 4)), every_quad(size)
    )


@inlined
def block_at(sides: Floats, gene: int, column: int) -> Block:
    """Four columns of a gene at each node."""
    return (
        quad(sides, gene, 0, column),
        quad(sides, gene, 1, column),
        quad(sides, gene, 2, column),
        quad(sides, gene, 3, column),
    )


@inlined
def combine(block: Block, shares: Quad) -> Quad:
    early = multiply_add(block[0], shares[0], block[1] * shares[1])
    return early + multiply_add(block[2], shares[2], block[3] * shares[3])


@inlined
def slopes_of(rise: Quad) -> Quad:
    """DERIVATIVE times the rise."""
    return combine((quad(BY_RISE, 0), quad(BY_RISE, 1), quad(BY_RISE, 2), quad(BY_RISE, 3)), rise)


@inlined
def invert_block(step: float, loss: Quad, inverse: Floats, gene: int) -> None:
    """Write (DERIVATIVE / step + diag(loss))^-1, by cofactors, which stay in registers."""
    a = quad(DERIVATIVE, 0) + quad_of(step, 0.0, 0.0, 0.0) * loss
    b = quad(DERIVATIVE, 1) + quad_of(0.0, step, 0.0, 0.0) * loss
    c = quad(DERIVATIVE, 2) + quad_of(0.0, 0.0, step, 0.0) * loss
    d = quad(DERIVATIVE, 3) + quad_of(0.0, 0.0, 0.0, step) * loss
    first = _normal(b, c, d)
    scale = step / total(a * first)
    put(inverse, scale * first, gene, 0)
    put(inverse, scale * _normal(a, d, c), gene, 1)
    put(inverse, scale * _normal(d, a, b), gene, 2)
    put(inverse, scale * _normal(c, b, a), gene, 3)


@inlined
def _normal(first: Quad, second: Quad, third: Quad) -> Quad:
    """The cross product in four dimensions: its dot product with x is the determinant of x and these."""
    u, v, w = _others(first), _others(second), _others(third)
    minors = u[0] * (v[1] * w[2] - v[2] * w[1]) - u[1] * (v[0] * w[2] - v[2] * w[0])
    return (minors + u[2] * (v[0] * w[1] - v[1] * w[0])) * quad_of(1.0, -1.0, 1.0, -1.0)


@inlined
def _others(row: Quad) -> tuple[Quad, Quad, Quad]:
    """For each place, the entries at the other three."""
    a, b, c, d = row[0], row[1], row[2], row[3]
    return quad_of(b, a, a, a), quad_of(c, c, b, b), quad_of(d, d, d, c)


@inlined
def invert(matrix: Floats, size: int) -> None:
    """Gauss-Jordan in place. A tiny pivot arises only from too long a step, which is then rejected."""
    for pivot in range(size):
        reciprocal = 1.0 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for column in range(0, size, 4):
            put(matrix, reciprocal * quad(matrix, pivot, column), pivot, column)
        for row in range(size):
            if row != pivot:
                multiple = matrix[row, pivot]
                matrix[row, pivot] = 0.0
                for column in range(0, size, 4):
                    reduced = multiply_add(-multiple, quad(matrix, pivot, column), quad(matrix, row, column))
                    put(matrix, reduced, row, column)


@routine
def _sweep(
    wiring: Wiring, slope: Floats, inverse: Floats, sides: RightSides, group: int, columns: Ints
) -> None:
    for gene in range(wiring.group_start[group], wiring.group_start[group + 1]):
        _solve_gene(wiring, slope, inverse, sides, gene, columns)


@inlined
def _solve_gene(
    wiring: Wiring, slope: Floats, inverse: Floats, sides: RightSides, gene: int, columns: Ints
) -> None:
    source, solution = sides
    # Read once: the compiler cannot know that writing the solution leaves these alone.
    edges = range(wiring.edge_start[gene], wiring.edge_start[gene + 1])
    rows = _row(inverse, gene, 0), _row(inverse, gene, 1), _row(inverse, gene, 2), _row(inverse, gene, 3)
    for column in entries(columns):
        a, b, c, d = block_at(source, gene, column)
        for edge in edges:
            if wiring.regulator[edge] != gene:
                above = block_at(solution, wiring.regulator[edge], column)
                a = multiply_add(slope[edge, 0], above[0], a)
                b = multiply_add(slope[edge, 1], above[1], b)
                c = multiply_add(slope[edge, 2], above[2], c)
                d = multiply_add(slope[edge, 3], above[3], d)
        put(solution, combine((a, b, c, d), rows[0]), gene, 0, column)
        put(solution, combine((a, b, c, d), rows[1]), gene, 1, column)
        put(solution, combine((a, b, c, d), rows[2]), gene, 2, column)
        put(solution, combine((a, b, c, d), rows[3]), gene, 3, column)


@inlined
def _row(inverse: Floats, gene: int, node: int) -> Quad:
    return quad_of(
        inverse[gene, 0, node], inverse[gene, 1, node], inverse[gene, 2, node], inverse[gene, 3, node]
    )


@routine
def close_loop(wiring: Wiring, slope: Floats, factors: NewtonInverse, group: int) -> None:
    """Find (I - T)^-1, where T is the effect of one sweep on the torn genes' values."""
    first = wiring.torn_start[group]
    size = NODES * (wiring.torn_start[group + 1] - first)
    closure, probe = factors.closure[NODES * first :], factors.probe
    columns = factors.quads[: size // 4]
    for index in range(size):
        probe[wiring.torn[first + index // NODES], index % NODES, index] = 1.0
    _sweep(wiring, slope, factors.inverse, RightSides(factors.no_source, probe), group, columns)
    for index in range(size):
        for column in range(size):
            closure[index, column] = -probe[wiring.torn[first + index // NODES], index % NODES, column]
        closure[index, index] += 1.0
    invert(closure, size)
    clear_group(wiring, probe, group, columns)


@inlined
def clear_group(wiring: Wiring, solution: Floats, group: int, columns: Ints) -> None:
    for gene in range(wiring.group_start[group], wiring.group_start[group + 1]):
        for node in range(NODES):
            for column in entries(columns):
                put(solution, 0.0, gene, node, column)


@template
def solve_group(
    wiring: Wiring, slope: Floats, factors: NewtonInverse, sides: RightSides, group: int, columns: Ints
) -> None:
    """Solve the linearised equations of one group, given the solution for the groups before it."""
    if wiring.torn_start[group + 1] > wiring.torn_start[group]:
        _solve_torn_genes(wiring, slope, factors, sides, group, columns)
    for gene in range(wiring.group_start[group], wiring.group_start[group + 1]):  # a sweep, with no call
        _solve_gene(wiring, slope, factors.inverse, sides, gene, columns)


@routine
def _solve_torn_genes(
    wiring: Wiring, slope: Floats, factors: NewtonInverse, sides: RightSides, group: int, columns: Ints
) -> None:
    first = wiring.torn_start[group]
    size = NODES * (wiring.torn_start[group + 1] - first)
    closure, solution, swept = factors.closure[NODES * first :], sides.solution, factors.torn_values
    clear_group(wiring, solution, group, columns)
    _sweep(wiring, slope, factors.inverse, sides, group, columns)
    for column in entries(columns):
        for index in range(size):
            put(swept, quad(solution, wiring.torn[first + index // NODES], index % NODES, column), index)
        for index in range(0, size, NODES):
            a = b = c = d = spread(0.0)
            for other in range(size):
                value = quad(swept, other)
                a = multiply_add(closure[index, other], value, a)
                b = multiply_add(closure[index + 1, other], value, b)
                c = multiply_add(closure[index + 2, other], value, c)
                d = multiply_add(closure[index + 3, other], value, d)
            for node, value in enumerate((a, b, c, d)):
                put(solution, value, wiring.torn[first + index // NODES], node, column)
