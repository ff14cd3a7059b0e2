"""The noise of measurements, estimated from the data alone. Give values on a scale on which it is even."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from grnfit.expression.measurements import Condition, Expression
from grnfit.numerics import Flags, Floats, Ints

LEAST_NOISE = 1e-3  # no assay is better, and noise-free data must not get infinite weight
SHRINKAGE_DF = 10.0  # the common level counts as this many degrees of freedom of each gene's own
LEAST_REPLICATE_DF = 3  # with fewer, the noise is read from neighbouring times
_MEDIAN_SQUARE = 0.455  # of a standard normal variable
_MOST_PRIOR_DF = 1e7
_MULTIPLICATIVE_SHARES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)


@dataclass(frozen=True, eq=False)
class Variances:
    """Estimated variances of one value, per gene, with their degrees of freedom. NaN stands for unknown."""

    variance: Floats
    df: Floats


@dataclass(frozen=True, eq=False)
class SumsOfSquares:
    """Residual sums of squares, per gene, with their degrees of freedom."""

    squares: Floats
    df: Floats

    @property
    def pooled(self) -> float:
        return float(self.squares.sum() / self.df.sum()) if self.df.sum() > 0 else 0.0

    @property
    def unshrunk(self) -> Floats:
        return self.squares / np.where(self.df > 0, self.df, np.nan)

    @property
    def shrunk(self) -> Floats:
        """Towards the pooled variance, with a fixed force: a network's few genes cannot show the force."""
        return self._posterior(self.pooled, SHRINKAGE_DF)

    @property
    def moderated(self) -> Variances:
        """Under the prior that all genes together show (Smyth 2004)."""
        varied, scale, prior_df = self.squares > 0, 0.0, 0.0
        if varied.sum() >= 3:
            scale, prior_df = variance_prior(self.unshrunk[varied], self.df[varied])
        with np.errstate(invalid="ignore"):
            variance = self._posterior(scale, prior_df)
        # The prior cannot know more than all the genes that it came from.
        return Variances(
            np.where(variance > 0, variance, np.nan), np.minimum(prior_df + self.df, self.df.sum())
        )

    def _posterior(self, prior_variance: float, prior_df: float) -> Floats:
        return (self.squares + prior_df * prior_variance) / (self.df + prior_df)


def shows_noise(data: Expression, series: Condition) -> Flags:
    """Per distinct time. A time 0 does not if it repeats another series', or was made the same throughout."""
    times, borrowed = np.unique(series.times), data.borrowed_starts[data.conditions.index(series)]
    return (times != 0) | (0 in times and not borrowed and series.at(0).scatter.any())


def replicate_scatter(data: Expression) -> SumsOfSquares:
    """Of the replicates about their means. A deleted gene's values are background, and do not count."""
    squares, df = np.zeros((2, len(data.genes)))
    for series in data.conditions:
        summary = series.replicates
        counted = (summary.count > 0) & shows_noise(data, series) & ~data.is_deleted(series)[:, None]
        squares += summary.scatter.sum(axis=1, where=counted)
        df += (summary.count - 1).sum(axis=1, where=counted)
    return SumsOfSquares(squares, df)


def measurement_noise(data: Expression) -> Variances:
    """From the replicates, or else from how far each value lies off the line between its neighbours."""
    found = replicate_scatter(data)
    if found.df.sum() < LEAST_REPLICATE_DF:
        own = [(one.replicates, ~data.is_deleted(one)[:, None]) for one in data.conditions]
        parts = [local_variances(cells.times, cells.mean, cells.count * kept) for cells, kept in own]
        squares = np.ma.masked_invalid(np.hstack(parts))
        df = squares.count(axis=1).astype(float)
        # The median, so that a peak is not taken for noise.
        typical = np.ma.median(squares, axis=1).filled(0.0) if squares.size else df
        found = SumsOfSquares(df * typical / _MEDIAN_SQUARE, df)
    variance = np.maximum(found.shrunk, LEAST_NOISE**2) if found.df.any() else found.df * np.nan
    return Variances(variance, found.df + min(found.df.sum(), SHRINKAGE_DF))


def relative_variances(level: Floats, scatter: Floats, df: Floats) -> Floats:
    """How the noise of linear data grows with the level, as a multiple of each gene's mean variance.

    Arrays are groups of replicates x genes, and levels are relative to the gene's mean. The variance is in
    proportion to 1 - share + share * level^2, the sum of an additive and a multiplicative error (Rocke and
    Durbin 2001). Each gene has its own factor, and all have one share, found by maximum likelihood.
    """
    shown = np.sum(scatter * (df > 0), axis=0) > 0

    def variances(share: float) -> Floats:
        return 1 - share + share * level**2

    def deviance(share: float) -> float:
        variance = variances(share)[:, shown]
        factor = np.sum(scatter[:, shown] / variance, axis=0, where=df[:, shown] > 0)
        return float(np.sum(df[:, shown] * np.log(variance * factor)))

    found = variances(min(_MULTIPLICATIVE_SHARES, key=deviance))
    weights = np.where(df.any(axis=0), df, 1.0)
    return found / np.average(found, axis=0, weights=weights)


def local_variances(times: Floats, means: Floats, count: Ints) -> Floats:
    """Genes x inner times: one value's variance, from each three times in a row (Gasser et al. 1986)."""
    timed = np.isfinite(times)
    means, steps, error = (
        means[:, timed],
        np.diff(times[timed]),
        1 / np.where(count > 0, count, np.nan)[:, timed],
    )
    earlier = steps[1:] / (steps[1:] + steps[:-1])
    off = earlier * means[:, :-2] + (1 - earlier) * means[:, 2:] - means[:, 1:-1]
    return off**2 / (error[:, 1:-1] + earlier**2 * error[:, :-2] + (1 - earlier) ** 2 * error[:, 2:])


def variance_prior(variances: Floats, df: Floats) -> tuple[float, float]:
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
