"""Piecewise cubics, as a row of coefficients for each break, the highest power first.

SciPy has both of these, but loading `scipy.interpolate` takes a tenth of a small fit's time.
"""

import numpy as np

from grnfit.numerics import Floats


def basis_cubics(breaks: Floats) -> Floats:
    """Breaks x powers x functions: the cubic B-splines on these breaks, by Cox and de Boor's recursion."""
    knots = np.pad(breaks, 3, mode="edge")
    pieces = np.zeros((breaks.size, 4, knots.size - 1))
    pieces[np.arange(breaks.size), 3, 3 + np.minimum(np.arange(breaks.size), breaks.size - 2)] = 1.0
    for degree in (1, 2, 3):
        span = knots[degree:] - knots[:-degree]
        ramp = np.roll(pieces, -1, axis=1) + (breaks[:, None, None] - knots[:-degree]) * pieces
        ramp /= np.where(span > 0, span, 1.0)
        pieces = ramp[..., :-1] + (pieces - ramp)[..., 1:]
    return pieces


def monotone_cubics(breaks: Floats, values: Floats) -> Floats:
    """Through the values, and never beyond two neighbours (SciPy's PCHIP)."""
    steps = np.diff(breaks)
    rises = np.diff(values) / steps
    slopes = np.full(values.size, rises[0])
    if rises.size > 1:
        before, after = 2 * steps[1:] + steps[:-1], steps[1:] + 2 * steps[:-1]
        product, weighted = rises[:-1] * rises[1:], before * rises[1:] + after * rises[:-1]
        slopes[1:-1] = (before + after) * np.maximum(product, 0.0) / np.where(product > 0, weighted, 1.0)
        for end, near in ((0, 1), (-1, -2)):
            slope = rises[end] + steps[end] * (rises[end] - rises[near]) / (steps[end] + steps[near])
            slopes[end] = np.clip(slope, min(3 * rises[end], 0.0), max(3 * rises[end], 0.0))
    bend = (slopes[:-1] + slopes[1:] - 2 * rises) / steps
    pieces = np.column_stack([bend / steps, (rises - slopes[:-1]) / steps - bend, slopes[:-1], values[:-1]])
    return np.vstack([pieces, [0.0, 0.0, 0.0, values[-1]]])
