"""Symmetric banded matrices. Row i holds the entries from column i - bandwidth up to the diagonal.

The `layout` arguments are unused: they give these functions the form that the least-squares driver calls.
"""

import math

from grnfit.numerics import Floats, Ints
from grnfit.numerics.arrowhead import dot
from grnfit.numerics.compiler import inlined, routine


@inlined
def add_entry(band: Floats, row: int, column: int, value: float) -> None:
    """Entries above the diagonal are left out."""
    if column <= row:
        band[row, band.shape[1] - 1 - row + column] += value


@routine
def solve(band: Floats, layout: Ints, diagonal: Floats, factor: Floats, vector: Floats) -> bool:
    """Replace `vector` by (band + diagonal)^-1 vector, and leave the Cholesky factor in `factor`.

    Returns whether the matrix is positive definite.
    """
    last = band.shape[1] - 1
    for row in range(band.shape[0]):
        own, first = factor[row], max(last - row, 0)
        for place in range(first, last):
            above = factor[row - last + place]
            shared = dot(own[first:], above[last - place + first :], place - first)
            own[place] = (band[row, place] - shared) / above[last]
        pivot = band[row, last] + diagonal[row] - dot(own[first:], own[first:], last - first)
        if not pivot > 0.0:
            return False
        own[last] = math.sqrt(pivot)
    for row in range(vector.size):
        reach = min(row, last)
        vector[row] -= dot(factor[row][last - reach :], vector[row - reach :], reach)
        vector[row] /= factor[row, last]
    for row in range(vector.size - 1, -1, -1):
        solved = vector[row] / factor[row, last]
        vector[row] = solved
        for other in range(max(row - last, 0), row):
            vector[other] -= factor[row, last - row + other] * solved
    return True


@routine
def substitute(factor: Floats, sides: Floats) -> None:
    """Replace each column of `sides` by the solution of the factored system."""
    last, columns = factor.shape[1] - 1, sides.shape[1]
    for row in range(factor.shape[0]):
        for other in range(max(row - last, 0), row):
            multiple = factor[row, last - row + other]
            for column in range(columns):
                sides[row, column] -= multiple * sides[other, column]
        for column in range(columns):
            sides[row, column] /= factor[row, last]
    for row in range(factor.shape[0] - 1, -1, -1):
        for column in range(columns):
            sides[row, column] /= factor[row, last]
        for other in range(max(row - last, 0), row):
            multiple = factor[row, last - row + other]
            for column in range(columns):
                sides[other, column] -= multiple * sides[row, column]


@routine
def quadratic_form(band: Floats, layout: Ints, vector: Floats) -> float:
    """vector' band vector."""
    last, total = band.shape[1] - 1, 0.0
    for row in range(vector.size):
        reach = min(row, last)
        below = dot(band[row][last - reach :], vector[row - reach :], reach)
        total += vector[row] * (2.0 * below + band[row, last] * vector[row])
    return total
