"""The Radau IIA collocation scheme, and the linear systems of one of its steps.

A step of length h looks for each gene's levels X at four nodes such that the polynomial through them and
the starting level x obeys the differential equation at every node:

    DERIVATIVE (X - x) / h = production(X) - d X

Newton increments and sensitivities both solve the linearised form, for each gene i:

    (DERIVATIVE / h + d - own slope) Y_i - sum over other regulators j of slope_ij Y_j = source_i

Regulators come first, so one sweep over the genes solves it. In a feedback loop a sweep depends on the old
values of a few torn genes; the small dense `closure` matrix gives the values that a sweep reproduces.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import Legendre

from grnfit.arrays import Floats
from grnfit.numerics.compiler import allocator, hot, routine
from grnfit.numerics.wiring import Wiring

NODES = 4  # order 7, and L-stable: no degradation rate is too fast for it


POSITION = (np.sort(np.real((Legendre.basis(NODES) - Legendre.basis(NODES - 1)).roots())) + 1) / 2


def _differentiation_matrices() -> tuple[Floats, Floats]:
    """Maps from the rise at the nodes to the slope at the nodes, and to the slope at the start."""
    positions, powers = POSITION[:, None], np.arange(1, NODES + 1)
    to_coefficients = np.linalg.inv(positions**powers)
    return (powers * positions ** (powers - 1)) @ to_coefficients, to_coefficients[0].copy()


DERIVATIVE, START_DERIVATIVE = _differentiation_matrices()
CARRY = DERIVATIVE.sum(axis=1)  # how the starting value enters the source

Quad = tuple[float, float, float, float]


class Factors(NamedTuple):
    inverse: Floats  # genes x nodes x nodes: the inverse of each gene's own block
    closure: Floats  # per torn gene and node, a row of its group's closure matrix
    probe: Floats  # a field in which to find the closure matrix
    no_source: Floats
    torn_values: Floats


class Field(NamedTuple):
    """Many right-hand sides and solutions, as genes x nodes x columns."""

    source: Floats
    solution: Floats


@allocator
def new_field(genes: int, columns: int) -> Field:
    shape = (genes, NODES, columns)
    return Field(np.zeros(shape), np.zeros(shape))


@allocator
def new_factors(wiring: Wiring) -> Factors:
    size = 0
    for group in range(wiring.torn_start.size - 1):
        size = max(size, NODES * (wiring.torn_start[group + 1] - wiring.torn_start[group]))
    probe = new_field(wiring.core_genes, size)
    inverse = np.zeros((wiring.width.size, NODES, NODES))
    closure = np.zeros((NODES * wiring.torn.size, size))
    return Factors(
        inverse, closure, probe.solution, probe.source, np.zeros((size, max(wiring.core_columns, 1)))
    )


@hot
def quad(rows: Floats, row: int) -> Quad:
    """A row as a tuple, which stays in registers while a loop writes to other arrays."""
    return rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]


@hot
def dot(left: Quad, right: Quad) -> float:
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2] + left[3] * right[3]


@hot
def invert_block(step: float, loss: Quad, inverse: Floats) -> None:
    """Write (DERIVATIVE / step + diag(loss))^-1, by cofactors, which stay in registers."""
    a, b, c, d = quad(DERIVATIVE, 0), quad(DERIVATIVE, 1), quad(DERIVATIVE, 2), quad(DERIVATIVE, 3)
    a = a[0] + step * loss[0], a[1], a[2], a[3]
    b = b[0], b[1] + step * loss[1], b[2], b[3]
    c = c[0], c[1], c[2] + step * loss[2], c[3]
    d = d[0], d[1], d[2], d[3] + step * loss[3]
    columns = _normal(b, c, d), _normal(a, d, c), _normal(d, a, b), _normal(c, b, a)
    scale = step / dot(a, columns[0])
    for row in range(NODES):
        for column in range(NODES):
            inverse[row, column] = scale * columns[column][row]


@hot
def _normal(u: Quad, v: Quad, w: Quad) -> Quad:
    """The cross product in four dimensions: its dot product with x is the determinant of (x, u, v, w)."""
    m01, m02, m03 = v[0] * w[1] - v[1] * w[0], v[0] * w[2] - v[2] * w[0], v[0] * w[3] - v[3] * w[0]
    m12, m13, m23 = v[1] * w[2] - v[2] * w[1], v[1] * w[3] - v[3] * w[1], v[2] * w[3] - v[3] * w[2]
    return (
        u[1] * m23 - u[2] * m13 + u[3] * m12,
        u[2] * m03 - u[0] * m23 - u[3] * m02,
        u[0] * m13 - u[1] * m03 + u[3] * m01,
        u[1] * m02 - u[0] * m12 - u[2] * m01,
    )


@hot
def invert(matrix: Floats, size: int) -> None:
    """Gauss-Jordan in place. A tiny pivot arises only from too long a step, which is then rejected."""
    for pivot in range(size):
        reciprocal = 1.0 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for column in range(size):
            matrix[pivot, column] *= reciprocal
        for row in range(size):
            if row != pivot:
                multiple = matrix[row, pivot]
                matrix[row, pivot] = 0.0
                for column in range(size):
                    matrix[row, column] -= multiple * matrix[pivot, column]


@routine
def _sweep(wiring: Wiring, slope: Floats, inverse: Floats, field: Field, group: int, width: int) -> None:
    source, solution = field
    for gene in range(wiring.group_start[group], wiring.group_start[group + 1]):
        for column in range(width):
            for node in range(NODES):
                solution[gene, node, column] = source[gene, node, column]
        for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
            regulator, slopes = wiring.regulator[edge], quad(slope, edge)
            if regulator != gene:
                for column in range(width):
                    for node in range(NODES):
                        solution[gene, node, column] += slopes[node] * solution[regulator, node, column]
        block = inverse[gene]
        rows = quad(block, 0), quad(block, 1), quad(block, 2), quad(block, 3)
        own = solution[gene]
        for column in range(width):
            total = own[0, column], own[1, column], own[2, column], own[3, column]
            for node in range(NODES):
                own[node, column] = dot(rows[node], total)


@routine
def close_loop(wiring: Wiring, slope: Floats, factors: Factors, group: int) -> None:
    """Find (I - T)^-1, where T is the effect of one sweep on the torn genes' values."""
    first = wiring.torn_start[group]
    size = NODES * (wiring.torn_start[group + 1] - first)
    closure, probe = factors.closure[NODES * first :], factors.probe
    for index in range(size):
        probe[wiring.torn[first + index // NODES], index % NODES, index] = 1.0
    _sweep(wiring, slope, factors.inverse, Field(factors.no_source, probe), group, size)
    for index in range(size):
        for column in range(size):
            closure[index, column] = -probe[wiring.torn[first + index // NODES], index % NODES, column]
        closure[index, index] += 1.0
    invert(closure, size)
    clear_group(wiring, probe, group, size)


@hot
def clear_group(wiring: Wiring, solution: Floats, group: int, width: int) -> None:
    for gene in range(wiring.group_start[group], wiring.group_start[group + 1]):
        for node in range(NODES):
            for column in range(width):
                solution[gene, node, column] = 0.0


@hot
def solve_group(
    wiring: Wiring, slope: Floats, factors: Factors, field: Field, group: int, width: int
) -> None:
    """Solve the linearised equations of one group, given the solution for the groups before it."""
    if wiring.torn_start[group + 1] > wiring.torn_start[group]:
        _solve_torn_genes(wiring, slope, factors, field, group, width)
    _sweep(wiring, slope, factors.inverse, field, group, width)


@routine
def _solve_torn_genes(
    wiring: Wiring, slope: Floats, factors: Factors, field: Field, group: int, width: int
) -> None:
    first = wiring.torn_start[group]
    size = NODES * (wiring.torn_start[group + 1] - first)
    closure, solution, swept = factors.closure[NODES * first :], field.solution, factors.torn_values
    clear_group(wiring, solution, group, width)
    _sweep(wiring, slope, factors.inverse, field, group, width)
    for index in range(size):
        own = solution[wiring.torn[first + index // NODES], index % NODES]
        for column in range(width):
            swept[index, column], own[column] = own[column], 0.0
    for index in range(size):
        own = solution[wiring.torn[first + index // NODES], index % NODES]
        for other in range(0, size, NODES):
            multiples = (
                closure[index, other],
                closure[index, other + 1],
                closure[index, other + 2],
                closure[index, other + 3],
            )
            rows = swept[other : other + NODES]
            for column in range(width):
                own[column] += dot(
                    multiples, (rows[0, column], rows[1, column], rows[2, column], rows[3, column])
                )
