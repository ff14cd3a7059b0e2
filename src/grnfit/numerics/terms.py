"""The parts of every cost: parameters, their penalty, and levels as they are observed."""

import math
from typing import NamedTuple

from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.compiler import inlined, routine

_LOG_2 = math.log(2.0)


class InputCurves(NamedTuple):
    """The measured regulators' curves, as piecewise cubics f that are constant beyond their ends.

    A level is gain (f - offset), with 2^f if `log2`.
    """

    start: Ints  # curve k has the breaks start[k] to start[k + 1]
    breaks: Floats
    coefficients: Floats  # per break, of the cubic that begins there: the highest power first
    gain: Floats  # per curve
    offset: Floats
    log2: bool


@routine
def curve_level(curves: InputCurves, curve: int, time: float) -> float:
    piece, beyond = curves.start[curve], curves.start[curve + 1]
    time = min(max(time, curves.breaks[piece]), curves.breaks[beyond - 1])
    while beyond - piece > 1:
        middle = (piece + beyond) // 2
        piece, beyond = (middle, beyond) if curves.breaks[middle] <= time else (piece, middle)
    value = 0.0
    for power in range(4):
        value = value * (time - curves.breaks[piece]) + curves.coefficients[piece, power]
    return curves.gain[curve] * ((math.exp(value * _LOG_2) if curves.log2 else value) - curves.offset[curve])


NEGLIGIBLE_LEVEL = 1e-10  # errors are relative to the level, down to this


class SimulationSchedule(NamedTuple):
    """The conditions to simulate. Their time grids lie end to end, and a place on them is a `point`."""

    grid_start: Ints
    times: Floats
    drive: Floats
    held: Floats  # conditions x genes: see `step.ConditionEquations`
    curve: Ints  # conditions x genes
    curves: InputCurves
    values: Floats  # conditions x slots, used where the slot is fixed
    unknown: Ints  # conditions x slots: the unknown that fills the slot, or -1
    logged: Flags  # per unknown: it is the logarithm of its parameter
    place: Ints  # per unknown: its column in the arrowhead normal matrix


class Penalty(NamedTuple):
    """A Gaussian prior: the sum of precision * (a linear combination of one gene's unknowns - mean)^2."""

    term_start: Ints
    unknown: Ints
    coefficient: Floats
    mean: Floats
    precision: Floats


@routine
def fill_slots(
    schedule: SimulationSchedule, condition: int, point: Floats, values: Floats, stretch: Floats
) -> None:
    """Write each slot's value, and its derivative by the unknown that fills it."""
    for slot in range(values.size):
        unknown = schedule.unknown[condition, slot]
        logged = unknown >= 0 and schedule.logged[unknown]
        value = schedule.values[condition, slot] if unknown < 0 else point[unknown]
        values[slot] = math.exp(value) if logged else value
        stretch[slot] = values[slot] if logged else 1.0


@inlined
def observe(level: float, gain: float, offset: float, log2: bool) -> tuple[float, float]:
    """gain level, or log2 (gain level + offset); and its derivative."""
    if not log2:
        return gain * level, gain
    observed = gain * level + offset
    slope = gain / (observed * math.log(2.0)) if observed > NEGLIGIBLE_LEVEL else 0.0
    return math.log2(max(observed, NEGLIGIBLE_LEVEL)), slope


@routine
def clear(gradient: Floats, matrix: Floats) -> None:
    for row in range(gradient.size):
        gradient[row] = 0.0
        for column in range(matrix.shape[1]):
            matrix[row, column] = 0.0


@routine
def add_penalty(penalty: Penalty, place: Ints, point: Floats, gradient: Floats, matrix: Floats) -> float:
    cost = 0.0
    for term in range(penalty.mean.size):
        own = range(penalty.term_start[term], penalty.term_start[term + 1])
        deviation = -penalty.mean[term]
        for entry in own:
            deviation += penalty.coefficient[entry] * point[penalty.unknown[entry]]
        cost += penalty.precision[term] * deviation * deviation
        for entry in own:
            row, pull = penalty.unknown[entry], penalty.precision[term] * penalty.coefficient[entry]
            gradient[row] += pull * deviation
            for other in own:
                matrix[row, place[penalty.unknown[other]]] += pull * penalty.coefficient[other]
    return cost
