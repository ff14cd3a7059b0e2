"""Reaching the fixed point of updates that creep towards it, or that swing ever wider around it."""

import numpy as np

from grnfit.numerics import Floats

_GROWTH, _MOST_GAIN = 1.5, 12.0
_LONGEST = 0.5  # to which a step may be lengthened


class Stride:
    """Lengthens a step that keeps its direction, and shortens one that turns."""

    def __init__(self) -> None:
        self._gain, self._last = np.ones(1), np.zeros(1)

    def taken(self, start: Floats, proposed: Floats) -> Floats:
        """Where to go, in place of what was proposed."""
        step = proposed - start
        agreement, self._last = step * self._last, step
        longer, shorter = np.minimum(self._gain * _GROWTH, _MOST_GAIN), np.minimum(self._gain, 2.0) / 2
        self._gain = np.select([agreement > 0, agreement < 0], [longer, shorter], 1.0)
        limit = np.maximum(np.abs(step), _LONGEST)
        return start + np.clip(self._gain * step, -limit, limit)
