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
_NEIGHBOURS = 50  # distinct values on each side of a code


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
    others, spelled = np.isfinite(values) & ~like, values[like]
    least, largest = values.min(where=others, initial=np.inf), values.max(where=others, initial=-np.inf)
    found = np.isin(spelled, [code for code in np.unique(spelled) if is_outlying(code, least, largest)])
    for sign, smallest in ((1, 999), (-1, 9)):
        if (doubted := ~found & (sign * spelled >= smallest)).any():
            sizes = values if sign > 0 else -values
            peers, spikes = others & (sizes > smallest / 2), _spikes(sizes, others)
            found[doubted] = _too_common(sign * spelled[doubted], sizes[peers], fewest=3, level=1e-6)
            doubted &= spikes[like] & (spelled != -9)  # one log ratio can be as low
            found[doubted] |= _too_common(
                sign * spelled[doubted], sizes[peers & spikes], fewest=1, level=1e-3
            )
    cells = np.zeros_like(like)
    cells[like] = found
    return cells


def _too_common(suspects: Floats, peers: Floats, *, fewest: int, level: float) -> Flags:
    """Which suspects occur too often for chance, by a Poisson test against their peers of like size."""
    distinct, counts = np.unique(peers, return_counts=True)
    codes = []
    for code, count in zip(*np.unique(suspects, return_counts=True), strict=True):
        low, place, high = np.searchsorted(distinct, [code / 2, code, code * 2])
        if_even = counts[low:high].sum() / (code * 2 - code / 2)  # each whole number being as likely
        # Values are seldom spread evenly, and they repeat after rounding or quantile normalisation, so a
        # code must also outnumber each of its neighbours. A pair among those may be chance.
        commonest = counts[max(place - _NEIGHBOURS, low) : min(place + _NEIGHBOURS, high)].max(initial=0)
        if count >= fewest and special.gammainc(count, max(if_even, commonest - 2)) < level:
            codes.append(code)
    return np.isin(suspects, codes)


def _spikes(values: Floats, others: Flags) -> Flags:
    """The cells far above the rest of their row or column, in which only the `others` count."""
    found = np.zeros_like(others)
    for axis in (0, 1):
        largest = values.max(axis, where=others, initial=-np.inf, keepdims=True)
        second = values.max(axis, where=others & (values < largest), initial=-np.inf, keepdims=True)
        for cells, rest in ((~others, largest), (others, second)):
            found |= cells & np.isfinite(rest) & (values > _BEYOND_LINE * rest)
    return found
