"""The lag of an mRNA behind its production:  dx/dt = d (2^p(t) - x),  from rest at the first knot.

The log2 production p is linear between knots, so the solution is exact. Arrays are genes x knots.
"""

from typing import NamedTuple

import numpy as np

from grnfit.numerics import Floats, Ints

_LN2 = np.log(2)
_FOREVER = 1e9  # lifetimes


class Lag(NamedTuple):
    """The log2 levels, with what their derivatives need."""

    levels: Floats
    kept: Floats  # the share of the level that is left from the knot before
    earlier: Floats  # of the rest, the share that answers to the production at the knot before
    lifetimes: Floats  # since the knot before
    moving: list[Ints]  # the second knots of all courses, then the third ones, and so on

    @classmethod
    def of(cls, production: Floats, rates: Floats, steps: Floats) -> "Lag":
        """`steps` has the time since the knot before, and inf where the gene is at rest."""
        lifetimes = np.minimum(rates[:, None] * steps, _FOREVER)
        logs = production * _LN2
        z = lifetimes + np.diff(logs, prepend=0.0)
        z = np.where(np.abs(z) < 1e-6, 1e-6, z)
        lost = -np.expm1(-np.abs(z))
        # The log of d times the integral of exp(p(s) - d (t - s)) over the step.
        made = logs + np.log(lifetimes * lost / np.abs(z)) - np.minimum(z, 0.0)
        places = np.arange(steps.size)
        depth = places - np.maximum.accumulate(places * np.isinf(steps))
        levels, moving = (
            made.T.copy(),
            [np.flatnonzero(depth == one) for one in range(1, depth.max(initial=0) + 1)],
        )
        for knots in moving:
            levels[knots] = np.logaddexp(levels[knots - 1] - lifetimes.T[knots], levels[knots])
        earlier = 1 / z + (z > 0) - np.sign(z) / lost
        return cls(levels.T / _LN2, -np.expm1(made - levels.T), earlier, lifetimes, moving)

    def response(self, changes: Floats) -> Floats:
        """How the levels answer to small changes of production, as genes x knots x changes."""
        new, before = (1 - self.kept)[..., None], np.roll(changes, 1, axis=-2)
        return self._carried(new * (changes + self.earlier[..., None] * (before - changes)))

    def adjoint(self, by_level: Floats) -> Floats:
        """From a function's slopes by the levels to those by the production."""
        carried = by_level.copy()
        for knots in reversed(self.moving):
            carried[:, knots - 1] += self.kept[:, knots] * carried[:, knots]
        made = (1 - self.kept) * carried
        return made * (1 - self.earlier) + np.roll(made * self.earlier, -1, axis=1)

    def by_production(self) -> Floats:
        """Genes x knots x knots."""
        knots, new = np.arange(self.kept.shape[1]), 1 - self.kept
        made = np.zeros((len(new), knots.size, knots.size))
        made[:, knots, knots] = new * (1 - self.earlier)
        made[:, knots, knots - 1] += new * self.earlier
        return self._carried(made)

    def by_log_rate(self) -> Floats:
        made = (1 - self.kept) * (1 - self.earlier * self.lifetimes)
        return self._carried((made - self.kept * self.lifetimes)[..., None] / _LN2)

    def _carried(self, made: Floats) -> Floats:
        kept, by_knot = self.kept.T[..., None], made.swapaxes(0, 1)
        for knots in self.moving:
            by_knot[knots] += kept[knots] * by_knot[knots - 1]
        return made
