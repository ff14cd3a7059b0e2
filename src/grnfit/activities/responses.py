"""Which regulators respond, where, and which way. Each one's score, curve and band come from one estimate."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy import sparse, special

from grnfit.activities.constants import MOST_REPLICATE_DF, SIGNIFICANT
from grnfit.activities.regression import RegulonRegression, permutation_p
from grnfit.activities.regulons import Regulons
from grnfit.expression.design import Experiment
from grnfit.expression.noise import SumsOfSquares
from grnfit.expression.statistics import benjamini_hochberg
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.confidence import UPPER

_MEAN_SIZE = np.sqrt(2 / np.pi)  # of a standard normal variable
_PRIOR_TARGETS = 4.0  # the genome's scatter counts as this many targets of each regulon
_MOST_UNEQUAL = 0.25  # unequal targets leave an activity known to within a factor of 2
_MOST_SAMPLES = 40  # whose scatter is read again for each contrast


@dataclass(frozen=True, eq=False)
class GeneChanges:
    """The genes' log2 changes as genes x groups, each gene's times its weight, with 0 for a missing one."""

    experiment: Experiment
    weights: Floats  # per gene
    values: Floats
    seen: Flags
    noise: Floats  # the standard errors of the values, or 0 where nothing shows them
    stated: bool  # the errors came with the changes, and there are no samples

    @classmethod
    def of(cls, experiment: Experiment, errors: Floats | None) -> Self:
        """The weight is 1 / sqrt(a gene's variance + the median one), lest quiet genes' noise be blown up."""
        changes = experiment.changes
        squares: Floats = np.zeros_like(changes)
        if errors is not None:
            changes, squares = np.where(np.isnan(errors), np.nan, changes), np.nan_to_num(errors**2)
            typical = np.ma.masked_invalid(errors**2)
            variance = (typical / np.ma.median(typical, axis=0)).mean(axis=1).filled(1.0)
        elif experiment.df:
            variance = experiment.gene_variances
            squares = np.outer(variance, experiment.unscaled_variances)
        else:
            variance = np.var(np.nan_to_num(changes), axis=1) * (experiment.contrasts.any(axis=1).sum() > 2)
        weights, seen = 1 / np.sqrt(variance + np.median(variance) + 1e-12), ~np.isnan(changes)
        values = _centred(weights[:, None] * changes, seen)
        return cls(experiment, weights, values, seen, weights[:, None] * np.sqrt(squares), errors is not None)


def _centred(values: Floats, seen: Flags) -> Floats:
    return np.where(seen, values - values.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1), 0.0)


@dataclass(frozen=True, eq=False)
class ActivityEstimates:
    """Estimated activities in log2 units with their tests, as regulators x groups."""

    activity: Floats
    lower: Floats  # of the 95% band
    upper: Floats
    score: Floats  # the posterior mean over its standard deviation, with the replicates' scatter added
    p: Floats
    by_sample: Floats  # regulators x samples, whose mean over a group is its activity

    def where(self, rows: Flags, other: Self) -> Self:
        """These estimates in the `rows`, and the `other` elsewhere."""
        pairs = ((getattr(self, part.name), getattr(other, part.name)) for part in fields(self))
        return type(self)(*(np.where(rows[:, None], *pair) for pair in pairs))


def _estimate(
    model: RegulonRegression, genes: GeneChanges, alike: list[Ints], expressed: Flags, by_size: bool = False
) -> ActivityEstimates:
    """The p-value is the largest of three: the posterior's, that of shuffled genes, and that of the noise.

    `by_size` takes how far each gene's change exceeds its noise, whichever way it goes.
    """
    experiment, members = genes.experiment, abs(model.design).T
    values = (
        _centred(np.abs(genes.values) - _MEAN_SIZE * genes.noise, genes.seen) if by_size else genes.values
    )
    spread = np.sqrt(np.sum(values**2, axis=0) / np.maximum(genes.seen.sum(axis=0), 1)) + 1e-12
    # Regulators that cannot be told apart split the credit, so the strongest of them is tested for them all.
    alone = np.max(np.abs(model.means(values) / spread), axis=1) / model.deviations
    alone *= np.where(expressed, 1.0, 1e-6)
    leads = [alone[near].max(initial=0) <= own * (1 + 1e-9) for near, own in zip(alike, alone, strict=True)]
    model = model.without([near if lead else near[:0] for near, lead in zip(alike, leads, strict=True)])
    means = model.means(values)
    deviation = np.outer(model.deviations, spread)
    p = 2 * special.ndtr(-(means if by_size else np.abs(means)) / deviation)
    for at in np.flatnonzero(values.any(axis=0)):
        z = means[:, at] / (model.chance_deviations * spread[at])
        p[:, at] = np.maximum(p[:, at], permutation_p(values[:, at], z, model.effective_sizes))
    # The band is the posterior's with no prior on this one regulator, since shrinking would make it miss.
    reach = special.ndtri(UPPER) * deviation * np.sqrt(model.kept_share)[:, None] * values.any(axis=0)
    if genes.stated:
        p = np.maximum(p, _any_target_changes(members, genes))
    elif experiment.df:
        error, df = _replicate_errors(model, genes, by_size)
        p = np.maximum(p, 2 * special.stdtr(df, -np.abs(means) / np.maximum(error, 1e-300)))
        reach, deviation = np.maximum(reach, special.stdtrit(df, UPPER) * error), np.hypot(deviation, error)
    lower, upper = _band(means, reach, _reach_among_targets(model, values, genes.seen))

    apart = genes.weights[:, None] * (experiment.values - experiment.means[:, experiment.group])
    apart = np.nan_to_num(apart) * (np.sign(genes.values)[:, experiment.group] if by_size else 1.0)
    # To log2 units of an average target. A missing value was counted as no change.
    squares, targets = members.power(2), members.sign().sum(axis=1)
    present = np.maximum(squares @ genes.seen / squares.sum(axis=1)[:, None], 1 / targets[:, None])
    unit = (members @ (1 / genes.weights) / targets / model.kept_share)[:, None] / present
    by_sample = unit[:, experiment.group] * (means[:, experiment.group] + model.means(apart))
    return ActivityEstimates(
        unit * means, unit * lower, unit * upper, means / deviation, np.minimum(p, 1.0), by_sample
    )


def _reach_among_targets(model: RegulonRegression, values: Floats, seen: Flags) -> Floats:
    """Half the width of a band from each regulon's own residuals, moderated toward the genome's."""
    fitted = model.design @ (model.covariance @ (model.design.T @ values))
    squares, shares = (seen * (values - fitted + fitted.mean(axis=0))) ** 2, model.design.T.power(2)
    size = model.effective_sizes[:, None]
    df = size - 1 + _PRIOR_TARGETS
    scatter = size * (shares @ squares) / shares.sum(axis=1)[:, None] + _PRIOR_TARGETS * squares.mean(axis=0)
    return special.stdtrit(df, UPPER) * np.sqrt(
        scatter / df * (model.deviations**2 * model.kept_share)[:, None]
    )


def _band(means: Floats, at_zero: Floats, at_estimate: Floats) -> tuple[Floats, Floats]:
    """Fieller's interval: all a with (mean - a)^2 <= at_zero^2 + k a^2, so it holds 0 as the test would.

    Targets answer unequally, so the error grows with the activity, to `at_estimate` at the estimate.
    """
    k = np.clip((at_estimate**2 - at_zero**2) / np.maximum(means**2, 1e-30), 0.0, _MOST_UNEQUAL)
    half = np.sqrt(k * means**2 + (1 - k) * at_zero**2)
    return (means - half) / (1 - k), (means + half) / (1 - k)


def _replicate_errors(model: RegulonRegression, genes: GeneChanges, by_size: bool) -> tuple[Floats, Floats]:
    """The posterior means' standard errors and degrees of freedom, from the same sums over each replicate.

    Targets move together between cultures too, so this can far exceed what independent genes would give.
    """
    experiment, unit = genes.experiment, model.chance_deviations[:, None]
    residuals = genes.weights[:, None] * experiment.residuals
    turns, share = [np.ones((len(residuals), 1))], 1.0
    if by_size:
        residuals = residuals[:, residuals.any(axis=0)]
        some = residuals[:, :: max(-(-residuals.shape[1] // _MOST_SAMPLES), 1)]
        share = max(some.shape[1], 1) / max(residuals.shape[1], 1)
        residuals, turns = some, list(np.sign(genes.values).T[:, :, None])
    variances, df = [], []
    for turn in turns:
        squares = np.sum((model.means(turn * residuals) / unit) ** 2, axis=1) / experiment.residual_terms
        found = SumsOfSquares(squares * experiment.df, np.full(len(unit), experiment.df * share)).moderated
        variances.append(np.nan_to_num(found.variance))
        df.append(np.minimum(found.df, max(MOST_REPLICATE_DF, experiment.df * share)))
    return unit * np.sqrt(np.transpose(variances) * experiment.unscaled_variances), np.transpose(df)


def _any_target_changes(members: sparse.csc_array, genes: GeneChanges) -> Floats:
    """Simes's test of each regulon, from the stated errors. It holds where targets move together too."""
    known, changes = genes.noise > 0, genes.weights[:, None] * np.nan_to_num(genes.experiment.changes)
    p = np.where(known, 2 * special.ndtr(-np.abs(changes) / np.where(known, genes.noise, 1.0)), 1.0)
    rows = sparse.csr_array(members)
    return np.array([_simes(p[targets]) for targets in np.split(rows.indices, rows.indptr[1:-1])])


def _simes(p: Floats) -> Floats:
    """For each column, the p-value of no effect in any row (Simes 1986)."""
    return np.min(np.sort(p, axis=0) * len(p) / np.arange(1, len(p) + 1)[:, None], axis=0)


@dataclass(frozen=True, eq=False)
class Responses:
    """The tests of response, with a row for each regulator that is `scored` and a column for each group."""

    scored: Ints
    estimates: ActivityEstimates
    peak: Ints  # the group in which each stands out most
    q_value: Floats  # of a response anywhere
    q_values: Floats  # among the regulators in one group
    signed: Flags  # known signs fix its direction
    alike: list[Ints]  # the rows of those that the data cannot tell from it, the most alike first


def find_responses(
    experiment: Experiment, regulons: Regulons, errors: Floats | None = None, silent: Collection[str] = ()
) -> Responses:
    """`errors` are those of the changes, as genes x groups, where a table of statistics states them.

    The `silent` regulators are not expressed, and take no credit from one that is.
    """
    scored, signed = regulons.scored, regulons.signed[regulons.scored]
    genes, contrast = GeneChanges.of(experiment, errors), experiment.contrasts.any(axis=1)
    importance = np.linalg.norm(genes.values / (genes.values.std(axis=0) + 1e-12), axis=1) ** 0.5
    model = RegulonRegression.of(regulons.signs())
    alike = model.alike(importance)
    expressed = ~np.isin(regulons.names, list(silent))[scored]
    found = _estimate(model, genes, alike, expressed)
    strength, p = np.abs(found.score), found.p
    if not signed.all():
        # Targets of unknown sign may move as one or both ways. The better of the two tests pays for both.
        sizes = _estimate(
            RegulonRegression.of(regulons.signs(used=False)), genes, alike, expressed, by_size=True
        )
        both_ways = ~signed & (sizes.score.max(axis=1) > strength.max(axis=1))
        found = sizes.where(both_ways, found)
        strength = np.where(both_ways[:, None], found.score, strength)
        p = np.where(signed[:, None], p, np.minimum(2 * found.p, 1.0))
    rank = np.where(contrast, strength + 1e6 * (p <= SIGNIFICANT), -np.inf)
    q_values = np.column_stack([benjamini_hochberg(column) for column in p.T])
    q_value = benjamini_hochberg(_simes(p[:, contrast].T))
    return Responses(scored, found, np.argmax(rank, axis=1), q_value, q_values, signed, alike)
