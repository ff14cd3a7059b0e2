"""Symmetric matrices with a dense core and small leaf blocks that couple only to the core.

A row holds its entries in the core's columns, followed by those within its own leaf block. `block_start`
gives the first row of each leaf block and ends with the number of rows, so its first entry is the size of
the core. With no leaves this is a plain dense matrix. Only the lower triangle is read.
"""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints
from grnfit.numerics.blas import add_gram, cholesky
from grnfit.numerics.compiler import inlined, kernel, routine, template
from grnfit.numerics.quads import multiply_add, quad, spread, total


@inlined
def dot(left: Floats, right: Floats, size: int) -> float:
    whole, parts, rest = size & ~3, spread(0.0), 0.0
    for first in range(0, whole, 4):
        parts = multiply_add(quad(left, first), quad(right, first), parts)
    for index in range(whole, size):
        rest += left[index] * right[index]
    return total(parts) + rest if whole else rest


@inlined
def copy(into: Floats, source: Floats) -> None:
    for index in range(into.size):
        into[index] = source[index]


@routine
def _cholesky(factor: Floats, first: int, last: int, offset: int) -> bool:
    """Factor in place the block of rows `first` to `last`, whose columns begin at `offset`."""
    for row in range(last - first):
        own_row = factor[first + row][offset:]
        for column in range(row):
            above = factor[first + column][offset:]
            own_row[column] = (own_row[column] - dot(own_row, above, column)) / above[column]
        pivot = own_row[row] - dot(own_row, own_row, row)
        if not pivot > 0.0:
            return False
        own_row[row] = math.sqrt(pivot)
    return True


@routine
def factorise(matrix: Floats, block_start: Ints, diagonal: Floats, factor: Floats) -> bool:
    """Cholesky-factor `matrix` plus `diagonal`, leaves first. Returns whether it is positive definite.

    A leaf's rows of `factor` get L (its block's factor) and W = L^-1 times its border. The core's rows get
    the factor of the Schur complement, core - W'W.
    """
    core = block_start[0]
    for row in range(core):
        copy(factor[row], matrix[row])
        factor[row, row] += diagonal[row]
    for block in range(block_start.size - 1):
        first, last = block_start[block], block_start[block + 1]
        for row in range(first, last):
            copy(factor[row], matrix[row])
            factor[row, core + row - first] += diagonal[row]
        if not _cholesky(factor, first, last, core):
            return False
        for row in range(first, last):
            for earlier in range(first, row):
                multiple = factor[row, core + earlier - first]
                for column in range(core):
                    factor[row, column] -= multiple * factor[earlier, column]
            reciprocal = 1.0 / factor[row, core + row - first]
            for column in range(core):
                factor[row, column] *= reciprocal
    add_gram(factor[core:], core, -1.0, factor)
    return cholesky(factor, core)


@template
def solve(matrix: Floats, block_start: Ints, diagonal: Floats, factor: Floats, vector: Floats) -> bool:
    """Replace `vector` by (matrix + diagonal)^-1 vector, with `factor` as scratch space."""
    positive = factorise(matrix, block_start, diagonal, factor)
    if positive:
        _substitute(factor, block_start, vector)
    return positive


@routine
def _substitute(factor: Floats, block_start: Ints, vector: Floats) -> None:
    core = block_start[0]
    for block in range(block_start.size - 1):
        first = block_start[block]
        for row in range(first, block_start[block + 1]):
            own = factor[row][core:]
            solved = (vector[row] - dot(own, vector[first:], row - first)) / own[row - first]
            vector[row] = solved
            for column in range(core):
                vector[column] -= factor[row, column] * solved
    for row in range(core):
        vector[row] = (vector[row] - dot(factor[row], vector, row)) / factor[row, row]
    for row in range(core - 1, -1, -1):
        solved = vector[row] / factor[row, row]
        vector[row] = solved
        for column in range(row):
            vector[column] -= factor[row, column] * solved
    for block in range(block_start.size - 1):
        first = block_start[block]
        for row in range(block_start[block + 1] - 1, first - 1, -1):
            vector[row] = (vector[row] - dot(factor[row], vector, core)) / factor[row, core + row - first]
            for earlier in range(first, row):
                vector[earlier] -= factor[row, core + earlier - first] * vector[row]


class Reordering(NamedTuple):
    """The same matrix with a smaller core, whose lone rows have each become a leaf block."""

    order: Ints  # the former rows: those that stay in the core, the lone ones, and then the leaves
    former_core: int
    block_start: Ints
    diagonal: Floats  # in the new order, as is the next
    vector: Floats


@routine
def new_reordering(block_start: Ints, lone: Ints) -> Reordering:
    """`lone` is 1 for rows of the core that are coupled neither to one another nor to a leaf."""
    former = core = block_start[0]
    for row in range(former):
        core -= lone[row]
    order, starts = np.zeros(lone.size, np.int64), np.zeros(former - core + block_start.size, np.int64)
    moved = 0
    for row in range(lone.size):
        if lone[row]:
            order[core + moved], starts[moved] = row, core + moved
            moved += 1
        else:
            order[row - moved * (row < former)] = row
    for block in range(block_start.size):
        starts[moved + block] = block_start[block]
    return Reordering(order, former, starts, np.zeros(lone.size), np.zeros(lone.size))


@template
def solve_reordered(
    matrix: Floats, new: Reordering, diagonal: Floats, factor: Floats, vector: Floats
) -> bool:
    """`solve`, for less: its work grows with the cube of the core."""
    source = factor if _reorder(matrix, new, diagonal, factor, vector) else matrix
    solved = solve(source, new.block_start, new.diagonal, factor, new.vector)
    _put_back(new, vector)
    return solved


@routine
def _reorder(matrix: Floats, new: Reordering, diagonal: Floats, into: Floats, vector: Floats) -> bool:
    """Returns whether any row moves. If none does, the matrix is not copied."""
    order, former, core = new.order, new.former_core, new.block_start[0]
    for row in range(vector.size):
        new.diagonal[row], new.vector[row] = diagonal[order[row]], vector[order[row]]
    for row in range(vector.size if core < former else 0):
        source = order[row]
        for column in range(min(core, row + 1)):
            into[row, column] = matrix[max(source, order[column]), min(source, order[column])]
        if row >= former:
            for column in range(matrix.shape[1] - former):
                into[row, core + column] = matrix[row, former + column]
        elif row >= core:
            into[row, core] = matrix[source, source]
    return core < former


@routine
def _put_back(new: Reordering, vector: Floats) -> None:
    for row in range(vector.size):
        vector[new.order[row]] = new.vector[row]


@routine
def quadratic_form(matrix: Floats, block_start: Ints, vector: Floats) -> float:
    """vector' matrix vector."""
    core, form = block_start[0], 0.0
    for row in range(core):
        form += vector[row] * (2.0 * dot(matrix[row], vector, row) + matrix[row, row] * vector[row])
    for block in range(block_start.size - 1):
        first = block_start[block]
        for row in range(first, block_start[block + 1]):
            own = matrix[row][core:]
            below = dot(matrix[row], vector, core) + dot(own, vector[first:], row - first)
            form += vector[row] * (2.0 * below + own[row - first] * vector[row])
    return form


@kernel
def cholesky_factor(matrix: Floats, block_start: Ints, diagonal: Floats) -> tuple[Floats, bool]:
    """The factor that `factorise` describes, and whether it exists."""
    factor = np.zeros(matrix.shape)
    return factor, factorise(matrix, block_start, diagonal, factor)
