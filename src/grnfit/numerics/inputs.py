"""Genes whose level is given as a curve in time, rather than by an equation."""

import math
from typing import NamedTuple

from grnfit.numerics import Floats, Ints
from grnfit.numerics.compiler import routine

_LOG_2 = math.log(2.0)


class Curves(NamedTuple):
    """Piecewise cubics f, constant beyond their ends. A level is gain (f - offset), with 2^f if `log2`."""

    start: Ints  # curve k has the breaks start[k] to start[k + 1]
    breaks: Floats
    coefficients: Floats  # per break, of the cubic that begins there: the highest power first
    gain: Floats  # per curve
    offset: Floats
    log2: bool


@routine
def curve_level(curves: Curves, curve: int, time: float) -> float:
    piece, beyond = curves.start[curve], curves.start[curve + 1]
    time = min(max(time, curves.breaks[piece]), curves.breaks[beyond - 1])
    while beyond - piece > 1:
        middle = (piece + beyond) // 2
        piece, beyond = (middle, beyond) if curves.breaks[middle] <= time else (piece, middle)
    value = 0.0
    for power in range(4):
        value = value * (time - curves.breaks[piece]) + curves.coefficients[piece, power]
    return curves.gain[curve] * ((math.exp(value * _LOG_2) if curves.log2 else value) - curves.offset[curve])
