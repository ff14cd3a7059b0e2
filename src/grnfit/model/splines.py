"""Cubic splines: a basis over a time course, and smoothing splines through a gene's measurements."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import factorial
from typing import Any

import numpy as np

from grnfit.expression import Condition
from grnfit.numerics import Floats, Ints
from grnfit.numerics.spline_fit import ORDER
from grnfit.numerics.terms import InputCurves

LEAST_PENALTY = 0.01  # times the cube of the sampling step: Cao and Zhao's 10 on their ten-minute steps
ENOUGH_TO_CHOOSE = 12  # times; with fewer, cross-validation is erratic


@dataclass(frozen=True, eq=False)
class Basis:
    """Cubic B-splines. The first coefficient is the level at the first knot."""

    knots: Floats  # with their repeats

    @classmethod
    def even(cls, series: Condition, count: int) -> "Basis":
        """`count` equally spaced knots, counting both ends."""
        return cls._over(series, np.linspace(0.0, series.times.max(), count))

    @classmethod
    def dividing(cls, series: Condition, parts: int) -> "Basis":
        """Each gap between two samples in equal parts, so that the knots are dense where the samples are."""
        ends = np.unique([0.0, *series.times, *_switches(series)])
        places = np.arange((ends.size - 1) * parts + 1) / parts
        return cls._over(series, np.interp(places, np.arange(ends.size), ends))

    @classmethod
    def _over(cls, series: Condition, breaks: Floats) -> "Basis":
        """A curve may have a corner where a stimulus starts or ends."""
        corners = _switches(series)
        plain = breaks[~np.isclose(breaks[:, None], corners, atol=0).any(axis=1)]
        return cls(np.sort(np.append(plain, np.repeat([breaks[0], breaks[-1], *corners], ORDER - 1))))

    @property
    def size(self) -> int:
        return self.knots.size - ORDER

    @property
    def breaks(self) -> Floats:
        return np.unique(self.knots)

    @property
    def centres(self) -> Floats:
        """Greville's points: a curve's values there are nearly its coefficients."""
        return np.lib.stride_tricks.sliding_window_view(self.knots[1:-1], ORDER - 1).mean(axis=1)

    def spline(self, coefficients: Floats) -> Any:
        from scipy.interpolate import BSpline  # slow to load, and many fits need no spline

        return BSpline(self.knots, coefficients, ORDER - 1)

    def at(self, times: Floats, derivative: int = 0) -> tuple[Ints, Floats]:
        """For each time, the first of the four functions that are not zero there, and their values."""
        first = np.minimum(np.searchsorted(self.knots, times, side="right") - ORDER, self.size - ORDER)
        # Functions four apart never overlap, so four splines hold them all.
        combs = self.spline(np.eye(ORDER)[np.arange(self.size) % ORDER])(times, derivative)
        return first, np.take_along_axis(combs, (first[..., None] + np.arange(ORDER)) % ORDER, axis=-1)


def _switches(series: Condition) -> list[float]:
    return [moment for moment in series.stimulus or () if 0 < moment < series.times.max()]


@dataclass(frozen=True, eq=False)
class SmoothingSpline:
    """The smoothing spline of one gene in one condition: the cubic spline f that minimises

    sum of count (f - mean)^2 + penalty * integral of f''^2.
    """

    gene: str
    condition: str
    times: Floats
    count: Floats
    mean: Floats  # on the fitting scale
    gain: float  # see `InputCurves`
    offset: float
    penalty: float | None = None  # by default from generalised cross-validation
    knots: int | None = None  # equally spaced; by default one at each time, which is the best possible
    monotone: bool = False  # between two times it stays between the spline's values there (PCHIP)
    saved: tuple[Floats, Floats] | None = None  # the breaks and cubics of a curve that was made before

    @property
    def breaks(self) -> Floats:
        return self.saved[0] if self.saved else _breaks(self.times, self.knots)

    @cached_property
    def cubics(self) -> Floats:
        """Breaks x powers, the highest power first."""
        if self.saved:
            return self.saved[1]
        spline = self._to_cubics @ self.mean
        if not self.monotone or self.times.size == 1:
            return spline
        from scipy.interpolate import PchipInterpolator

        values = spline[:, -1]
        return np.vstack([PchipInterpolator(self.breaks, values).c.T, [0.0, 0.0, 0.0, values[-1]]])

    def cubics_through(self, mean: Floats) -> Floats:
        """The curve as other means would move it."""
        return self.cubics + self._to_cubics @ (mean - self.mean)

    @cached_property
    def _to_cubics(self) -> Floats:
        if self.times.size == 1:
            return np.eye(ORDER)[None, :, -1:]
        least = LEAST_PENALTY * np.median(np.diff(self.times)) ** 3
        tried = least * 4.0 ** np.arange(12 if self.times.size >= ENOUGH_TO_CHOOSE else 1)
        maps = (
            smoother(tuple(self.times.tolist()), tuple(self.count.tolist()), penalty, self.knots)
            for penalty in (tried.tolist() if self.penalty is None else [self.penalty])
        )
        return min(maps, key=lambda both: self._cross_validation(both[0]))[1]

    def _cross_validation(self, hat: Floats) -> float:
        df = max(self.times.size - np.trace(hat), 1e-9)
        return float(self.count @ (hat @ self.mean - self.mean) ** 2 / df**2)


def _breaks(times: Floats, knots: int | None) -> Floats:
    return np.unique(np.linspace(times[0], times[-1], knots)) if knots else times


@lru_cache(maxsize=256)
def smoother(
    times: tuple[float, ...], count: tuple[float, ...], penalty: float, knots: int | None = None
) -> tuple[Floats, Floats]:
    """The linear maps from the means to the spline's values, and to its cubics (breaks x powers x times)."""
    breaks = _breaks(np.array(times), knots)
    functions = Basis(np.pad(breaks, ORDER - 1, mode="edge")).spline(np.eye(breaks.size + 2))
    pieces = np.stack([functions(breaks, power) / factorial(power) for power in (3, 2, 1, 0)], axis=1)
    values = functions(times)
    steps = np.diff(breaks)[:, None]
    left = 2 * pieces[:-1, 1]
    right = 2 * pieces[1:, 1]
    # f'' is linear between two breaks.
    roughness = (left.T @ (steps * (2 * left + right)) + right.T @ (steps * (left + 2 * right))) / 6
    pull = values.T * count
    to_basis = np.linalg.solve(pull @ values + penalty * roughness, pull)
    return values @ to_basis, pieces @ to_basis


def pack_curves(
    inputs: Sequence[SmoothingSpline], log2: bool, means: Sequence[Floats] | None = None
) -> InputCurves:
    """The inputs for the kernels, perhaps through other means."""
    cubics = [
        given.cubics if means is None else given.cubics_through(means[index])
        for index, given in enumerate(inputs)
    ]
    return InputCurves(
        start=np.cumsum([0, *(given.breaks.size for given in inputs)]),
        breaks=np.concatenate([np.zeros(0), *(given.breaks for given in inputs)]),
        coefficients=np.concatenate([np.zeros((0, 4)), *cubics]),
        gain=np.array([given.gain for given in inputs], dtype=float),
        offset=np.array([given.offset for given in inputs], dtype=float),
        log2=log2,
    )
