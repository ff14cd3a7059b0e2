"""The outer criterion of generalised profiling, H: the data's misfit by the splines that minimise J.

By the implicit function theorem, those splines' coefficients c move with the unknowns p as

    dc/dp = -(d2J/dc2)^-1 d2J/dc dp
"""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, arrowhead, banded
from grnfit.numerics.arrowhead import copy
from grnfit.numerics.blas import add_gram
from grnfit.numerics.compiler import kernel, routine
from grnfit.numerics.least_squares import PINNED, SearchSpace, Solution, Stopping, levenberg_marquardt
from grnfit.numerics.spline_fit import (
    ORDER,
    InnerProblem,
    Mesh,
    SplineObservations,
    linearise,
    new_inner,
    reading_residual,
)
from grnfit.numerics.terms import Penalty, SimulationSchedule, add_penalty, clear, fill_slots
from grnfit.numerics.wiring import Wiring


class ProfilingProblem(NamedTuple):
    """A generalised profiling problem: the equations, the prior, the spline basis and the observations."""

    wiring: Wiring
    schedule: SimulationSchedule
    penalty: Penalty
    mesh: Mesh
    readings: SplineObservations
    space: SearchSpace  # of the coefficients


class Splines(NamedTuple):
    """The fitted splines at the best parameters so far, and their derivatives by those parameters."""

    cost: Floats  # H there, as an array of one
    point: Floats
    coefficients: Floats
    negative_sensitivity: Floats  # coefficients x unknowns: -dc/dp
    factor: Floats  # of half of J's Hessian


@kernel
def minimise_profiled(
    profile: ProfilingProblem, space: SearchSpace, start: Floats, coefficients: Floats, stopping: Stopping
) -> tuple[Solution, Splines]:
    """The local minimum of H below `start`, for which `coefficients` are a first guess. `space` is dense."""
    size = coefficients.size
    inner = new_inner(profile.wiring, profile.schedule, profile.mesh, profile.readings, size)
    best = Splines(
        np.zeros(1),
        np.zeros(start.size),
        coefficients,
        np.zeros((size, start.size)),
        np.zeros((size, profile.space.matrix_columns)),
    )
    best.cost[0] = math.inf
    problem = (profile, inner, best)
    solve, quadratic_form = arrowhead.solve, arrowhead.quadratic_form
    return levenberg_marquardt(_linearise_outer, solve, quadratic_form, problem, space, start, stopping), best


@routine
def _linearise_outer(
    problem: tuple[ProfilingProblem, InnerProblem, Splines],
    point: Floats,
    ceiling: float,
    gradient: Floats,
    matrix: Floats,
) -> float:
    profile, inner, best = problem
    for condition in range(inner.values.shape[0]):
        fill_slots(profile.schedule, condition, point, inner.values[condition], inner.stretch[condition])
    guess = np.zeros(best.coefficients.size)
    _extrapolate(best, point, guess)
    # The guess is close and J is stiff, so damping would only hold back the smooth directions.
    stopping = Stopping(1e-10, 30 if math.isfinite(best.cost[0]) else 1000, 1e-6)
    found = levenberg_marquardt(
        _linearise_inner, banded.solve, banded.quadratic_form, inner, profile.space, guess, stopping
    )
    factor = np.zeros(found.matrix.shape)
    if not (found.converged and _differentiate(inner, profile.space, found, factor, guess)):
        return math.inf
    clear(gradient, matrix)
    cost = add_penalty(profile.penalty, profile.schedule.place, point, gradient, matrix)
    jacobian = np.zeros((profile.readings.mean.size, point.size))
    cost += _misfit(inner, found.point, gradient, jacobian)
    add_gram(jacobian, point.size, 1.0, matrix)
    if cost < best.cost[0]:
        _keep(best, cost, point, found.point, inner.mixed, factor)
    return cost if math.isfinite(cost) else math.inf


@routine
def _linearise_inner(
    inner: InnerProblem, coefficients: Floats, ceiling: float, gradient: Floats, band: Floats
) -> float:
    return linearise(inner, coefficients, gradient, band, False)


@routine
def _extrapolate(best: Splines, point: Floats, guess: Floats) -> None:
    for row in range(guess.size):
        guess[row] = best.coefficients[row]
        for unknown in range(point.size):
            guess[row] -= best.negative_sensitivity[row, unknown] * (point[unknown] - best.point[unknown])


@routine
def _differentiate(
    inner: InnerProblem, space: SearchSpace, found: Solution, factor: Floats, diagonal: Floats
) -> bool:
    """Finish the inner fit with a Newton step, and turn `inner.mixed` into -dc/dp."""
    coefficients, step = found.point, found.gradient
    clear(step, inner.mixed)
    linearise(inner, coefficients, step, found.matrix, True)
    for row in range(coefficients.size):
        diagonal[row] = 0.0 if space.lower[row] < coefficients[row] < space.upper[row] else PINNED
    if not banded.solve(found.matrix, space.layout, diagonal, factor, step):
        return False
    for row in range(coefficients.size):
        coefficients[row] -= 0.0 if diagonal[row] > 0.0 else step[row]
    banded.substitute(factor, inner.mixed)
    return True


@routine
def _misfit(inner: InnerProblem, coefficients: Floats, gradient: Floats, jacobian: Floats) -> float:
    readings, members, cost = inner.readings, inner.mesh.members, 0.0
    for index in range(readings.mean.size):
        residual, slope = reading_residual(readings, members, coefficients, index)
        root = math.sqrt(readings.weight[index])
        cost += (root * residual) ** 2
        for function in range(ORDER):
            negative_sensitivity = inner.mixed[readings.first[index] + function * members]
            for unknown in range(gradient.size):
                jacobian[index, unknown] -= (
                    root * slope * readings.basis[index, function] * negative_sensitivity[unknown]
                )
        for unknown in range(gradient.size):
            gradient[unknown] += root * residual * jacobian[index, unknown]
    return cost


@routine
def _keep(
    best: Splines,
    cost: float,
    point: Floats,
    coefficients: Floats,
    negative_sensitivity: Floats,
    factor: Floats,
) -> None:
    best.cost[0] = cost
    copy(best.point, point)
    copy(best.coefficients, coefficients)
    for row in range(coefficients.size):
        copy(best.negative_sensitivity[row], negative_sensitivity[row])
        copy(best.factor[row], factor[row])
