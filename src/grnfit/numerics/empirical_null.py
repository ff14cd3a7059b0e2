"""How far targets stand out from the genes that are no targets (an empirical null, after Efron 2004)."""

import numpy as np

from grnfit.numerics import Floats

FEWEST_CONTROLS = 100  # genes, for their ranks to show what chance gives
_SHAPES = np.array([1.0, 0.5, 0.25, 0.12])  # of Beta(shape, 1) p-values; the first is the null
_NULL_TARGETS = 3.0  # the prior counts as so many targets that do not stand out
_ROUNDS = 100


def upper_tail(own: Floats, controls: Floats) -> Floats:
    """The share of the controls that reach each value. It is never 0 or 1."""
    return (1 + controls.size - np.searchsorted(np.sort(controls), own)) / (controls.size + 2)


def standing_out(p: Floats) -> Floats:
    """One less the local false discovery rate of each one-sided p-value, from all of them together.

    They are taken as a mixture of beta distributions (Pounds and Morris 2003), which is fitted by EM.
    """
    densities, shares = _SHAPES * p[:, None] ** (_SHAPES - 1), np.full(_SHAPES.size, 1 / _SHAPES.size)
    for _ in range(_ROUNDS):
        counts = shares * np.sum(densities / (densities @ shares)[:, None], axis=0)
        shares = (counts + _NULL_TARGETS * (_SHAPES == 1)) / (p.size + _NULL_TARGETS)
    return 1 - (shares @ _SHAPES) / (densities @ shares)
