"""The normal equations J'J and J'r of one condition, from the Jacobian's columns that can be nonzero."""

from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints
from grnfit.numerics.compiler import entries, inlined, routine
from grnfit.numerics.quads import Block, Quad, multiply_add, put, quad
from grnfit.numerics.wiring import Sparsity, Wiring, every_quad, nonzero_quads, own_slot, own_slot_count

_STRIPE = 48  # rows of the core that are summed at a time, and so stay in the processor's cache


class Residuals(NamedTuple):
    """One condition's weighted residuals r, and their Jacobian J."""

    residual: Floats  # grid points x genes
    jacobian: Floats  # grid points x genes x columns
    first: int  # of the grid points that count
    last: int
    sparsity: Sparsity


class ProductBuffer(NamedTuple):
    """A buffer for some rows of J'J and J'r, in the order of J's columns. It is left at zero."""

    products: Floats  # some rows of J'J
    gradient: Floats  # the same rows of J'r
    unknown: Ints  # per column, of the core and of the current leaf, or -1
    quads: Ints  # the first column of each of the core's


class NormalEquations(NamedTuple):
    """The Gauss-Newton matrix and gradient of all conditions, and the place of each slot in them."""

    unknown: Ints  # per slot
    place: Ints  # per unknown: its column in the matrix
    gradient: Floats
    matrix: Floats


@routine
def new_buffer(wiring: Wiring) -> ProductBuffer:
    rows = max(min(_STRIPE, wiring.core_columns), wiring.columns - wiring.core_columns)
    quads = every_quad(wiring.core_columns)
    return ProductBuffer(
        np.zeros((rows, wiring.columns)), np.zeros(rows), np.zeros(wiring.columns, np.int64), quads
    )


@routine
def add_products(wiring: Wiring, rows: Residuals, buffer: ProductBuffer, normal: NormalEquations) -> None:
    """Leaves share their columns, so each leaf is added before the next takes them over."""
    core = wiring.core_columns
    _name_columns(wiring, range(wiring.core_genes), range(core), buffer, normal)
    for top in range(0, core, _STRIPE):
        bottom = min(top + _STRIPE, core)
        for gene in range(wiring.genes):
            _multiply(rows, gene, top, bottom, buffer)
        _scatter(buffer, top, bottom, buffer.quads, normal)
    for gene in range(wiring.core_genes, wiring.genes):
        columns = nonzero_quads(rows.sparsity, gene)
        if columns.size > 0:
            _name_columns(
                wiring, range(gene, gene + 1), range(core, columns[columns.size - 1] + 4), buffer, normal
            )
            _multiply(rows, gene, core, columns[columns.size - 1] + 4, buffer)
            _scatter(buffer, core, columns[columns.size - 1] + 4, columns, normal)


@inlined
def _name_columns(
    wiring: Wiring, genes: range, columns: range, buffer: ProductBuffer, normal: NormalEquations
) -> None:
    for column in columns:
        buffer.unknown[column] = -1
    for gene in genes:
        for index in range(own_slot_count(wiring, gene)):
            slot = own_slot(wiring, gene, index)
            if wiring.column[slot] >= 0:
                buffer.unknown[wiring.column[slot]] = normal.unknown[slot]


@inlined
def _multiply(rows: Residuals, gene: int, top: int, bottom: int, buffer: ProductBuffer) -> None:
    """Add one gene's part of the rows from `top` to `bottom`, up to the diagonal."""
    jacobian, products, columns = rows.jacobian, buffer.products, nonzero_quads(rows.sparsity, gene)
    for index, row in enumerate(entries(columns)):
        if not top <= row < bottom:
            continue
        gradient, own = quad(buffer.gradient, row - top), row - top
        for point in range(rows.first, rows.last):
            gradient = multiply_add(rows.residual[point, gene], quad(jacobian, point, gene, row), gradient)
        put(buffer.gradient, gradient, own)
        for place in range(0, index + 1, 2):
            # Two blocks at once keep the processor busy. An odd last one is found twice, to no harm.
            near, far = columns[place], columns[min(place + 1, index)]
            first, second = _block(products, own, near), _block(products, own, far)
            for point in range(rows.first, rows.last):
                left = quad(jacobian, point, gene, row)
                first = _plus_outer(first, left, quad(jacobian, point, gene, near))
                second = _plus_outer(second, left, quad(jacobian, point, gene, far))
            for lane in range(4):
                put(products, first[lane], own + lane, near)
                put(products, second[lane], own + lane, far)


@inlined
def _block(matrix: Floats, row: int, column: int) -> Block:
    a, b = quad(matrix, row, column), quad(matrix, row + 1, column)
    return a, b, quad(matrix, row + 2, column), quad(matrix, row + 3, column)


@inlined
def _plus_outer(block: Block, left: Quad, right: Quad) -> Block:
    a, b, c, d = block
    a, b = multiply_add(left[0], right, a), multiply_add(left[1], right, b)
    return a, b, multiply_add(left[2], right, c), multiply_add(left[3], right, d)


@routine
def _scatter(buffer: ProductBuffer, top: int, bottom: int, quads: Ints, normal: NormalEquations) -> None:
    """Move the sums to their unknowns, which run in the same order as the columns."""
    for row in range(top, bottom):
        unknown = buffer.unknown[row]
        if unknown >= 0:
            normal.gradient[unknown] += buffer.gradient[row - top]
        buffer.gradient[row - top] = 0.0
        for first in entries(quads):
            if first > row:
                break
            found = quad(buffer.products, row - top, first)
            put(buffer.products, 0.0, row - top, first)
            for lane in range(4):
                other = buffer.unknown[first + lane]
                if unknown >= 0 and other >= 0 and first + lane <= row:
                    normal.matrix[unknown, normal.place[other]] += found[lane]
