"""Numbers such as -999, which statistics packages and instruments write for a missing value."""

import numpy as np
from scipy import special

from grnfit.numerics import Flags, Floats

CODE_FAULT = (
    "{cell} seems to be a code for a missing value. Leave such cells empty, or write NA. If it was measured, "
    "change its last digit."
)
_SIZES = [float(digit * length) for digit in "789" for length in range(3, 10)]
_SIZES += [99, 99.9, 99.99, 997, 998, 999.9, 999.99, 9997, 9998, 9999.9, 9999.99]
_CODES = np.sort(np.array([-9, *_SIZES, *(-size for size in _SIZES)], dtype=np.float32))
_BEYOND_ALL, _BEYOND_LINE = 3, 10  # times the farthest other value: of all, and of one row or column


def code_like(values: Floats) -> Flags:
    """Which values are spelled like a code, in single precision too."""
    found = (values >= 99) | (values <= -9)
    if not found.any():
        return found
    large = np.clip(values[found], -1e30, 1e30).astype(np.float32)
    found[found] = _CODES[np.searchsorted(_CODES[:-1], large)] == large
    return found


def is_outlying(code: float, least: float, largest: float) -> bool:
    """Whether a code lies far outside the range of all other values."""
    if code == -9:  # a log ratio can be as low
        return 0 < largest - least < least - code and least > 0
    return least <= largest and abs(code) > _BEYOND_ALL * (largest if code > 0 else -least)


def missing_codes(values: Floats) -> Flags:
    """The cells that hold a code. A count may well be 999, so the other values must speak against it."""
    like = code_like(values)
    if not like.any():
        return like
    others, found = np.isfinite(values) & ~like, np.zeros_like(like)
    low = [values.min(axis, where=others, initial=np.inf) for axis in (1, 0)]
    high = [values.max(axis, where=others, initial=-np.inf) for axis in (1, 0)]
    rows, columns = np.nonzero(like)
    spelled = values[rows, columns]
    for code in np.unique(spelled).tolist():
        at = rows[spelled == code], columns[spelled == code]
        if is_outlying(code, low[0].min(), high[0].max()):
            found[at] = True
        elif abs(code) >= 999 or code <= -99:
            # The Poisson chance of so many, if each whole number within a factor of 2 is as likely.
            ends = sorted((code / 2, code * 2))
            near = np.count_nonzero(others & (values > ends[0]) & (values < ends[1]))
            chance = special.gammainc(at[0].size, (near + 1) / (ends[1] - ends[0]))
            reach = [(high[axis] if code > 0 else -low[axis])[at[axis]] for axis in (0, 1)]
            apart = [np.isfinite(one) & (abs(code) > _BEYOND_LINE * one) for one in reach]
            found[at] = (chance < 1e-6 and at[0].size > 2) | ((chance < 0.02) & (apart[0] | apart[1]))
    return found
