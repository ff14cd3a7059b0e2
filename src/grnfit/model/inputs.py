"""Regulators that are taken as measured: a smooth curve through their values stands in for their equation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import factorial

import numpy as np

from grnfit.arrays import Floats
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

    @property
    def breaks(self) -> Floats:
        return np.unique(np.linspace(self.times[0], self.times[-1], self.knots)) if self.knots else self.times

    @cached_property
    def to_coefficients(self) -> Floats:
        """The linear map from the means to the cubics: breaks x powers x times."""
        from scipy.interpolate import BSpline

        breaks, steps = self.breaks, np.diff(self.breaks)[:, None]
        if not steps.size:
            return np.eye(4)[None, :, 3:]
        basis = BSpline(np.pad(breaks, 3, mode="edge"), np.eye(breaks.size + 2), 3)
        values, left, right = basis(self.times), basis(breaks[:-1], 2), basis(breaks[1:], 2)
        # f'' is linear between two breaks.
        roughness = (left.T @ (steps * (2 * left + right)) + right.T @ (steps * (left + 2 * right))) / 6
        pull = values.T * self.count
        maps = (np.linalg.solve(pull @ values + penalty * roughness, pull) for penalty in self._penalties)
        pieces = np.stack([basis(breaks, power) / factorial(power) for power in (3, 2, 1, 0)], axis=1)
        return pieces @ min(maps, key=lambda candidate: self._cross_validation(values @ candidate))

    @property
    def _penalties(self) -> Floats:
        if self.penalty is not None:
            return np.array([self.penalty])
        least = _LEAST_PENALTY * np.median(np.diff(self.times)) ** 3
        return least * 4.0 ** np.arange(12 if self.times.size >= _ENOUGH_TO_CHOOSE else 1)

    def _cross_validation(self, smoother: Floats) -> float:
        freedom = max(self.times.size - np.trace(smoother), 1e-9)
        return float(self.count @ (smoother @ self.mean - self.mean) ** 2 / freedom**2)


def pack_curves(inputs: Sequence[Input], log2: bool, means: Sequence[Floats] | None = None) -> Curves:
    """The inputs for the kernels, perhaps through other means."""
    means = [given.mean for given in inputs] if means is None else means
    cubics = [given.to_coefficients @ mean for given, mean in zip(inputs, means, strict=True)]
    return Curves(
        start=np.cumsum([0, *(given.breaks.size for given in inputs)]),
        breaks=np.concatenate([np.zeros(0), *(given.breaks for given in inputs)]),
        coefficients=np.concatenate([np.zeros((0, 4)), *cubics]),
        gain=np.array([given.gain for given in inputs], dtype=float),
        offset=np.array([given.offset for given in inputs], dtype=float),
        log2=log2,
    )
