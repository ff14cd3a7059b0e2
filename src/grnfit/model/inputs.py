"""Regulators that are taken as measured: their targets see a smooth curve through their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from grnfit.model.cubics import basis_cubics, monotone_cubics
from grnfit.numerics import Floats
from grnfit.numerics.inputs import Curves

_LEAST_PENALTY = 0.01  # times the cube of the sampling step: Cao and Zhao's 10 on their ten-minute steps
_ENOUGH_TO_CHOOSE = 12  # times; with fewer, cross-validation is erratic


@dataclass(frozen=True, eq=False)
class Input:
    """One gene in one condition, as the cubic spline f that minimises

    sum of count (f - mean)^2 + penalty * integral of f''^2.
    """

    gene: str
    condition: str
    times: Floats
    count: Floats
    mean: Floats  # on the fitting scale
    gain: float  # see `Curves`
    offset: float
    penalty: float | None = None  # by default from generalised cross-validation
    knots: int | None = None  # equally spaced; by default one at each time, which is the best possible
    monotone: bool = False  # between two times it stays between the spline's values there
    saved: tuple[Floats, Floats] | None = None  # the breaks and cubics of a curve that was made before

    @property
    def breaks(self) -> Floats:
        return self.saved[0] if self.saved else _breaks(self.times, self.knots)

    @cached_property
    def chosen_penalty(self) -> float:
        if self.times.size == 1:
            return 0.0
        return float(min(self._penalties, key=self._cross_validation))

    @cached_property
    def cubics(self) -> Floats:
        """Breaks x powers, the highest power first."""
        if self.saved:
            return self.saved[1]
        spline = self._spline(self.chosen_penalty)[1] @ self.mean
        if not self.monotone or self.times.size == 1:
            return spline
        return monotone_cubics(self.breaks, spline[:, -1])

    def cubics_through(self, mean: Floats) -> Floats:
        """The curve as other means would move it."""
        return self.cubics + self._spline(self.chosen_penalty)[1] @ (mean - self.mean)

    def _spline(self, penalty: float) -> tuple[Floats, Floats]:
        return _spline_maps(tuple(self.times.tolist()), tuple(self.count.tolist()), self.knots, penalty)

    @property
    def _penalties(self) -> Floats:
        if self.penalty is not None:
            return np.array([self.penalty])
        least = _LEAST_PENALTY * np.median(np.diff(self.times)) ** 3
        return least * 4.0 ** np.arange(12 if self.times.size >= _ENOUGH_TO_CHOOSE else 1)

    def _cross_validation(self, penalty: float) -> float:
        smoother = self._spline(penalty)[0]
        freedom = max(self.times.size - np.trace(smoother), 1e-9)
        return float(self.count @ (smoother @ self.mean - self.mean) ** 2 / freedom**2)


def _breaks(times: Floats, knots: int | None) -> Floats:
    return np.unique(np.linspace(times[0], times[-1], knots)) if knots else times


@lru_cache(maxsize=256)
def _spline_maps(
    times: tuple[float, ...], count: tuple[float, ...], knots: int | None, penalty: float
) -> tuple[Floats, Floats]:
    """The linear maps from the means to the spline's values, and to its cubics (breaks x powers x times)."""
    breaks = _breaks(np.array(times), knots)
    steps = np.diff(breaks)[:, None]
    if not steps.size:
        return np.ones((1, 1)), np.eye(4)[None, :, 3:]
    pieces = basis_cubics(breaks)
    piece = np.searchsorted(breaks, times, side="right") - 1
    values = np.einsum("tp,tpb->tb", np.vander(times - breaks[piece], 4), pieces[piece])
    left, right = 2 * pieces[:-1, 1], 2 * pieces[1:, 1]
    # f'' is linear between two breaks.
    roughness = (left.T @ (steps * (2 * left + right)) + right.T @ (steps * (left + 2 * right))) / 6
    pull = values.T * count
    to_basis = np.linalg.solve(pull @ values + penalty * roughness, pull)
    return values @ to_basis, pieces @ to_basis


def pack_curves(inputs: Sequence[Input], log2: bool, means: Sequence[Floats] | None = None) -> Curves:
    """The inputs for the kernels, perhaps through other means."""
    cubics = [
        given.cubics if means is None else given.cubics_through(means[index])
        for index, given in enumerate(inputs)
    ]
    return Curves(
        start=np.cumsum([0, *(given.breaks.size for given in inputs)]),
        breaks=np.concatenate([np.zeros(0), *(given.breaks for given in inputs)]),
        coefficients=np.concatenate([np.zeros((0, 4)), *cubics]),
        gain=np.array([given.gain for given in inputs], dtype=float),
        offset=np.array([given.offset for given in inputs], dtype=float),
        log2=log2,
    )
