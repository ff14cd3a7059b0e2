"""The least-squares driver: Levenberg-Marquardt within bounds."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.arrowhead import dot
from grnfit.numerics.compiler import inlined, routine, template

PINNED = 1e40  # a diagonal entry that fixes an unknown's step, whatever the rest of its row says
_PINNING_ROUNDS, _MOST_RESTRAINT = 3, 1000.0


class SearchSpace(NamedTuple):
    """The bounds and scales of a problem's unknowns, and the structure of its normal matrix."""

    lower: Floats
    upper: Floats
    typical: Floats  # a typical change, so that damping does not depend on units
    relative: Flags  # a typical change is the unknown's own size, where that is larger
    layout: Any  # the structure of the normal matrix, for its solver
    diagonal_column: Ints  # where each row of the normal matrix keeps its diagonal entry
    matrix_columns: int


class Stopping(NamedTuple):
    """The stopping rule of a local fit, and its first damping."""

    tolerance: float  # stop when a step can lower the cost by no more than this share of it
    most_iterations: int
    initial_damping: float = 1.0  # scales the first damping: small for a start that is known to be close


class Solution(NamedTuple):
    """The end of a local fit, with half the cost's gradient and its Gauss-Newton matrix there."""

    point: Floats
    cost: float
    iterations: int
    converged: bool
    gradient: Floats
    matrix: Floats


class _DampingScale(NamedTuple):
    """The scale of each unknown's damping, and the history from which it follows."""

    curvature: Floats  # the largest so far
    restraint: Floats
    last_step: Floats
    metric: Floats  # what the damping multiplies


@template
def levenberg_marquardt(
    linearise: Callable[..., float],
    solve: Callable[..., bool],
    quadratic_form: Callable[..., float],
    problem: Any,
    space: SearchSpace,
    start: Floats,
    stopping: Stopping,
) -> Solution:
    """Minimise a cost whose local model is cost + 2 gradient'step + step'matrix step.

    Each step solves (matrix + damping diag(metric)) step = -gradient (Marquardt 1963), and the damping
    follows the ratio of the actual to the predicted fall (Nielsen 1999).

    `linearise(problem, point, ceiling, gradient, matrix)` returns the cost and fills in that model. It gives
    infinity on failure, and may do so as soon as it knows that the cost is above `ceiling`.
    `solve` and `quadratic_form` are the linear algebra for the matrix's structure, as in `arrowhead`.
    """
    size, shape = start.size, (start.size, space.matrix_columns)
    point, trial, step, diagonal = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    gradient, trial_gradient, target = np.zeros(size), np.zeros(size), np.zeros(size)
    matrix, spare = np.zeros(shape), np.zeros(shape)  # the spare holds a factor, and then the trial's matrix
    _move(space, start, step, point)
    cost = linearise(problem, point, math.inf, gradient, matrix)
    scaling = _DampingScale(np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size))
    metric = scaling.metric
    _update_metric(space, point, diagonal, matrix, scaling)
    damping, growth = stopping.initial_damping * _first_damping(space, point, gradient, metric), 2.0
    iterations, converged = 0, math.isfinite(cost) and damping == 0.0
    while math.isfinite(cost) and not converged and iterations < stopping.most_iterations:
        iterations += 1
        _pin_at_bounds(space, point, gradient, target)
        solved = False
        for _ in range(_PINNING_ROUNDS):
            _damped_system(metric, gradient, target, damping, diagonal, step)
            solved = solve(matrix, space.layout, diagonal, spare, step)
            if not solved or not _pin_overshoots(space, point, step, target):
                break
        _move(space, point, step, trial)
        change = 2.0 * dot(gradient, step, size) + quadratic_form(matrix, space.layout, step)
        predicted = -change if solved else -1.0
        trial_cost = linearise(problem, trial, cost, trial_gradient, spare) if predicted > 0.0 else math.inf
        negligible = stopping.tolerance * cost + 1e-300
        converged = 0.0 <= predicted <= negligible and not cost - trial_cost > negligible
        agreement = (cost - trial_cost) / predicted if predicted > 0.0 else 1.0
        # Damping that has fallen far would need many failures to matter again. So after a poor step it
        # supplies at least half of the curvature that the model lacked along it.
        lacking = predicted * min(1.0 - agreement, 2.0) / _length(metric, step) if agreement < 0.5 else 0.0
        if trial_cost < cost:
            damping, growth = max(damping * max(1 / 3, 1.0 - (2.0 * agreement - 1.0) ** 3), lacking / 2), 2.0
            point, trial, cost = trial, point, trial_cost
            gradient, trial_gradient, matrix, spare = trial_gradient, gradient, spare, matrix
            _update_metric(space, point, step, matrix, scaling)
        else:
            damping, growth = max(damping * growth, lacking / 2), growth * 2.0
    return Solution(point, cost, iterations, converged, gradient, matrix)


@inlined
def _typical(space: SearchSpace, point: Floats, index: int) -> float:
    return max(space.typical[index], abs(point[index])) if space.relative[index] else space.typical[index]


@routine
def _update_metric(
    space: SearchSpace, point: Floats, step: Floats, matrix: Floats, scaling: _DampingScale
) -> None:
    """Damp by the geometric mean of Levenberg's scaling and Marquardt's (the largest curvature so far).

    Levenberg's alone stalls on large residuals, and Marquardt's lets weights run into saturation. An
    unknown that zigzags is damped more, so that a few genes cannot shorten the steps of all the others.
    """
    curvature, restraint, last_step, metric = scaling
    for index in range(point.size):
        curvature[index] = max(curvature[index], matrix[index, space.diagonal_column[index]], 1e-30)
        turned = step[index] * last_step[index] < 0.0
        restraint[index] = min(max(restraint[index] * (2.0 if turned else 0.7), 1.0), _MOST_RESTRAINT)
        last_step[index] = step[index]
        metric[index] = restraint[index] * math.sqrt(curvature[index]) / _typical(space, point, index)


@routine
def _length(metric: Floats, step: Floats) -> float:
    """Its square, as the damping measures it."""
    total = 0.0
    for index in range(step.size):
        total += metric[index] * step[index] * step[index]
    return total


@routine
def _first_damping(space: SearchSpace, point: Floats, gradient: Floats, metric: Floats) -> float:
    """Damping under which the first step is about one typical change in each unknown, at most."""
    total = 0.0
    for index in range(gradient.size):
        total += (gradient[index] / (metric[index] * _typical(space, point, index))) ** 2
    return math.sqrt(total / max(gradient.size, 1))


@routine
def _pin_at_bounds(space: SearchSpace, point: Floats, gradient: Floats, target: Floats) -> None:
    """Set `target`, the step imposed on each unknown, to 0 where a bound blocks descent, or else to NaN."""
    for index in range(point.size):
        blocked_below = point[index] <= space.lower[index] and gradient[index] > 0.0
        blocked_above = point[index] >= space.upper[index] and gradient[index] < 0.0
        target[index] = 0.0 if blocked_below or blocked_above else math.nan


@routine
def _pin_overshoots(space: SearchSpace, point: Floats, step: Floats, target: Floats) -> bool:
    """Stop at its bound each unknown that would cross it. Clipping alone would leave a narrow valley."""
    pinned = False
    for index in range(point.size):
        reached = point[index] + step[index]
        if math.isnan(target[index]) and reached != _within(space, index, reached):
            target[index], pinned = _within(space, index, reached) - point[index], True
    return pinned


@routine
def _damped_system(
    metric: Floats, gradient: Floats, target: Floats, damping: float, diagonal: Floats, right_side: Floats
) -> None:
    for index in range(gradient.size):
        free = math.isnan(target[index])
        diagonal[index] = damping * metric[index] if free else PINNED
        right_side[index] = -gradient[index] if free else PINNED * target[index]


@routine
def _move(space: SearchSpace, point: Floats, step: Floats, moved: Floats) -> None:
    """Take the step as far as the bounds allow, and shorten `step` to match."""
    for index in range(point.size):
        # The excess carries a pinned unknown onto its bound, which rounding could leave it just short of.
        moved[index] = _within(space, index, point[index] + step[index] * (1.0 + 1e-12))
        step[index] = moved[index] - point[index]


@inlined
def _within(space: SearchSpace, index: int, value: float) -> float:
    return min(max(value, space.lower[index]), space.upper[index])
