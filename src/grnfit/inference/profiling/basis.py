"""Cubic B-splines over each time course."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from grnfit.experiment import Condition
from grnfit.numerics import Floats, Ints
from grnfit.numerics.spline_fit import ORDER


@dataclass(frozen=True, eq=False)
class Basis:
    """Its first coefficient is the level at time 0."""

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

    def at(self, times: Floats, derivative: int = 0) -> tuple[Ints, Floats]:
        """For each time, the first of the four functions that are not zero there, and their values."""
        first = np.minimum(np.searchsorted(self.knots, times, side="right") - ORDER, self.size - ORDER)
        # Functions four apart never overlap, so four splines hold them all.
        combs = BSpline(self.knots, np.eye(ORDER)[np.arange(self.size) % ORDER], ORDER - 1)(times, derivative)
        return first, np.take_along_axis(combs, (first[..., None] + np.arange(ORDER)) % ORDER, axis=-1)


def _switches(series: Condition) -> list[float]:
    return [moment for moment in series.stimulus or () if 0 < moment < series.times.max()]
