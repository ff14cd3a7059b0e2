"""Standard errors by the modified delta method: how far the estimate and its splines move with the data y.

dp/dy = -(d2H/dp2)^-1 d2H/dp dy,    dc/dy = (dc/dp) (dp/dy) + the direct effect of y on c
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded

from grnfit.inference.profiling.cost import ProfiledCost
from grnfit.model.spaces import Point
from grnfit.numerics import Floats, Ints
from grnfit.numerics.profiled_fit import Splines
from grnfit.numerics.spline_fit import ORDER
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL

_STEP = 1e-4  # of a typical change, for differences of H's exact gradient


@dataclass(frozen=True, eq=False)
class Response:
    """Derivatives by each replicate mean, times its standard error. Rows' sums of squares are variances."""

    unknowns: Floats  # NaN for one at a bound
    coefficients: Floats


def spline_rows(first: Ints, basis: Floats, members: int, size: int) -> sparse.csr_array:
    """The matrix that turns coefficients into levels."""
    columns = first[:, None] + members * np.arange(ORDER)
    return sparse.csr_array(
        (basis.ravel(), columns.ravel(), ORDER * np.arange(first.size + 1)), (first.size, size)
    )


def spline_levels(cost: ProfiledCost, first: Ints, basis: Floats, coefficients: Floats) -> Floats:
    """Times x the genes that have a spline. Further axes of `coefficients` carry over."""
    members = cost.mesh.members
    firsts = (first[:, None] + np.arange(members)).ravel()
    rows = spline_rows(firsts, basis.repeat(members, axis=0), members, len(coefficients))
    return (rows @ coefficients).reshape(first.size, members, *coefficients.shape[1:])


def delta_response(cost: ProfiledCost, point: Point, errors: Floats) -> Response:
    """`errors` are the means' standard errors, in the layout of the cost's data."""
    space, (coefficient, initial, _) = cost.space, cost.free_starts
    steps = _STEP * np.where(space.relative, np.abs(point), space.typical)
    moving = (point - steps > space.lower) & (point + steps < space.upper) & ~cost.on_kink(point)
    moving[initial] = False
    second = np.zeros((moving.sum(), point.size + cost.readings.mean.size))
    for row, nudge in enumerate(np.diag(steps)[moving]):
        second[row] = (_gradients(cost, point + nudge) - _gradients(cost, point - nudge)) / (2 * nudge.sum())
    scale = errors[np.nonzero(cost.target.data.weight)]
    hessian, mixed = second[:, : point.size][:, moving], second[:, point.size :][:, : scale.size] * scale
    unknowns = np.full((point.size, scale.size), np.nan)
    with suppress(np.linalg.LinAlgError):
        unknowns[moving] = -np.linalg.solve((hessian + hessian.T) / 2, mixed)

    splines = cost.splines_at(point)[1]
    pull = _linearised(cost, splines)[1][: scale.size].T.toarray() * scale
    coefficients = (
        cho_solve_banded((splines.factor.T, False), pull, check_finite=False)
        - splines.recoil[:, moving] @ unknowns[moving]
    )
    stretch = np.where(cost.target.design.logged[initial], splines.coefficients[coefficient], 1.0)
    unknowns[initial] = coefficients[coefficient] / stretch[:, None]
    return Response(unknowns, coefficients)


def _gradients(cost: ProfiledCost, point: Point) -> Floats:
    """Half of H's gradient by the unknowns, and then by the readings."""
    solution, splines = cost.splines_at(point)
    if not np.isfinite(solution.cost):
        return np.full(point.size + cost.readings.mean.size, np.nan)
    miss, pull = _linearised(cost, splines)
    through_splines = pull @ cho_solve_banded((splines.factor.T, False), pull.T @ miss, check_finite=False)
    return np.append(solution.gradient, through_splines - cost.readings.weight * miss)


def _linearised(cost: ProfiledCost, splines: Splines) -> tuple[Floats, sparse.csr_array]:
    """The readings' misses, and their derivatives by the coefficients, times their weights."""
    readings, size, members = cost.readings, splines.coefficients.size, cost.mesh.members
    level = readings.gain * (
        spline_rows(readings.first, readings.basis, members, size) @ splines.coefficients
    )
    shifted = np.where(readings.log2, level + readings.offset, 1.0)
    shifted[shifted <= NEGLIGIBLE_LEVEL] = np.nan  # such a spline has no logarithm, and so no errors
    slope = readings.weight * readings.gain / np.where(readings.log2, np.log(2) * shifted, 1.0)
    miss = np.where(readings.log2, np.log2(shifted), level) - readings.mean
    return miss, spline_rows(readings.first, readings.basis * slope[:, None], members, size)
