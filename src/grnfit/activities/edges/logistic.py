"""Logistic regression, by which the kinds of evidence for an edge are weighed."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from grnfit.numerics import Flags, Floats

_NEWTON_STEPS, _PENALTY = 15, 1.0


def log_odds(features: Floats, outcome: Flags) -> Callable[[Floats], Floats]:
    """A logistic regression. A slight penalty keeps it finite where the outcomes can be separated."""
    centre, spread = (features.mean(axis=0), features.std(axis=0) + 1e-9) if len(features) else (0.0, 1.0)
    design = np.column_stack([np.ones(len(features)), (features - centre) / spread])
    weights = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = expit(design @ weights)
        curvature = (design.T * (chance * (1 - chance))) @ design + _PENALTY * np.eye(weights.size)
        weights += (step := np.linalg.solve(curvature, design.T @ (outcome - chance) - _PENALTY * weights))
        if np.abs(step).max() < 1e-4:
            break
    return lambda others: weights[0] + (others - centre) / spread @ weights[1:]
