"""Variances that borrow strength across genes (Smyth 2004)."""

import numpy as np
from scipy import special

from grnfit.numerics import Floats, Ints

_MOST_PRIOR_DF = 1e7


def variance_prior(variances: Floats, df: Ints) -> tuple[float, float]:
    """The scale and degrees of freedom of the true variances' distribution, from moments of the logs."""
    logs = np.log(variances) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2).mean()
    half = _MOST_PRIOR_DF / 2
    if excess > special.polygamma(1, half):
        half = _inverse_trigamma(excess)
    return float(np.exp(logs.mean() + special.digamma(half) - np.log(half))), 2 * half


def _inverse_trigamma(value: float) -> float:
    """Newton's method on the reciprocal, which is nearly a line."""
    root, step = 0.5 + 1 / value, np.inf
    while abs(step) > 1e-12 * root:
        here = special.polygamma(1, root)
        root += (step := here * (1 - here / value) / special.polygamma(2, root))
    return float(root)


def moderated_variances(scatter: Floats, df: Ints) -> tuple[Floats, Floats]:
    """Each gene's variance and its degrees of freedom, from its residual sum of squares and theirs."""
    informative = scatter > 0
    scale = prior_df = 0.0
    if informative.sum() >= 3:
        scale, prior_df = variance_prior(scatter[informative] / df[informative], df[informative])
    with np.errstate(invalid="ignore"):
        variances = (prior_df * scale + scatter) / (prior_df + df)
    # The prior cannot know more than all the genes that it came from.
    return np.where(variances > 0, variances, np.nan), np.minimum(prior_df + df, df.sum())
