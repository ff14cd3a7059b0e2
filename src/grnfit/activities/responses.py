"""Which regulators respond, where, and which way. Each one's score, curve and band come from one estimate."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special

from grnfit.activities.constants import MOST_REPLICATE_DF, SIGNIFICANT
from grnfit.activities.regression import RegulonRegression, permutation_p
from grnfit.activities.regulons import Regulons
from grnfit.expression.design import Experiment
from grnfit.expression.noise import SumsOfSquares
from grnfit.expression.profiles import blocks, without_gaps
from grnfit.expression.statistics import benjamini_hochberg
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.confidence import UPPER
from grnfit.tasks import SERIAL, Runner

_MEAN_SIZE = np.sqrt(2 / np.pi)  # of a standard normal variable
_PRIOR_TARGETS = 4.0  # the genome's scatter counts as this many targets of each regulon
_MOST_UNEQUAL = 0.25  # unequal targets leave an activity known to within a factor of 2
_MOST_SAMPLES = 40  # whose scatter is read again for each contrast


@dataclass(frozen=True, eq=False)
class GeneChanges:
    """The genes' log2 changes, each gene's times its weight. They are formed for a few groups at a time."""

    experiment: Experiment
    weights: Floats  # a column, with a row per gene
    stated: Floats | None  # the errors of the changes, where they came with them and there are no samples
    by_size: bool = False  # how far each change exceeds its noise is tested, whichever way it goes

    @classmethod
    def of(cls, experiment: Experiment, errors: Floats | None) -> Self:
        """The weight is 1 / sqrt(a gene's variance + the median one), lest quiet genes' noise be blown up."""
        if errors is not None:
            typical = np.ma.masked_invalid(errors**2)
            variance = (typical / np.ma.median(typical, axis=0)).mean(axis=1).filled(1.0)
        elif experiment.df:
            variance = experiment.gene_variances
        else:
            variance = experiment.by_genes(lambda genes: without_gaps(experiment.changes(genes)).var(axis=1))
            variance *= experiment.compared.sum() > 2
        return cls(experiment, 1 / np.sqrt(variance + np.median(variance) + 1e-12)[:, None], errors)

    def at(self, groups: slice) -> tuple[Floats, Floats, Flags]:
        """Genes x groups: the values to test, the changes, and where they are known. Elsewhere both are 0."""
        changes = self.weights * self.experiment.changes(groups=groups)
        seen = ~np.isnan(changes if self.stated is None else changes + self.stated[:, groups])
        changes = _centred(changes, seen)
        if not self.by_size:
            return changes, changes, seen
        return _centred(np.abs(changes) - _MEAN_SIZE * self.noise(groups), seen), changes, seen

    def noise(self, groups: slice) -> Floats:
        """The standard errors of the changes, or 0 where nothing shows them."""
        if self.stated is not None:
            return self.weights * np.nan_to_num(np.abs(self.stated[:, groups]))
        variance = self.experiment.gene_variances[:, None] if self.experiment.df else 0.0
        return self.weights * np.sqrt(variance) * np.sqrt(self.experiment.unscaled_variances[groups])

    @property
    def parts(self) -> list[slice]:
        return blocks(self.experiment.sizes.size, len(self.weights))

    @cached_property
    def some_residuals(self) -> tuple[Floats, float]:
        """Of evenly spaced samples that have replicates, with the share of those that they are."""
        experiment = self.experiment
        parts = blocks(experiment.group.size, len(self.weights))
        differ = np.concatenate([experiment.deviations(part).any(axis=0) for part in parts])
        every = np.flatnonzero(differ & experiment.noisy)
        some = every[:: max(-(-every.size // _MOST_SAMPLES), 1)]
        return self.weights * experiment.deviations(some), max(some.size, 1) / max(every.size, 1)


def _centred(values: Floats, seen: Flags) -> Floats:
    values[~seen] = 0.0
    values -= values.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    values[~seen] = 0.0
    return values


def _spread(values: Floats, seen: Flags) -> Floats:
    return np.sqrt(np.einsum("ij,ij->j", values, values) / np.maximum(seen.sum(axis=0), 1)) + 1e-12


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


def _survey(model: RegulonRegression, genes: GeneChanges, groups: slice) -> tuple[Floats, Floats]:
    """In these groups: each regulator's largest score, and the sum of each gene's squared z-scores."""
    values, _, seen = genes.at(groups)
    strongest = np.max(np.abs(model.means(values) / _spread(values, seen)), axis=1) / model.deviations
    return strongest, (squares := values**2) @ (1 / (squares.mean(axis=0) + 1e-24))


def _surveyed(model: RegulonRegression, genes: GeneChanges, runner: Runner) -> tuple[Floats, Floats]:
    found = runner.map("Scoring regulators", partial(_survey, model, genes), genes.parts)
    strongest, squares = zip(*found, strict=True)
    return np.max(strongest, axis=0), np.sum(squares, axis=0)


class _Sums(NamedTuple):
    """All that the tests take from the genes, as regulators x groups."""

    means: Floats  # of the posterior
    spread: Floats  # one row: the standard deviation of the genes' values, or 0 if all are 0
    p: Floats  # of shuffled genes, or of the stated errors if that is larger
    reach: Floats  # half the width of a band from the regulon's own residuals
    present: Floats  # the share of the regulon that has values
    squares: Floats  # of the means of some residuals, where the test is by size
    apart: (
        Floats  # the means of the samples' deviations, with a column for each, in the order of their groups
    )


def _sums(model: RegulonRegression, genes: GeneChanges, groups: slice) -> _Sums:
    experiment, members, (values, changes, seen) = genes.experiment, abs(model.design).T, genes.at(groups)
    means, spread = model.means(values), _spread(values, seen) * values.any(axis=0)
    p, squares = np.zeros((2, *means.shape))
    for at, column in enumerate(values.T.copy()):
        if spread[at]:
            z = means[:, at] / (model.chance_deviations * spread[at])
            p[:, at] = permutation_p(column, z, model.effective_sizes)
        if genes.by_size and experiment.df:
            squares[:, at] = np.sum(
                model.means(np.sign(changes[:, [at]]) * genes.some_residuals[0]) ** 2, axis=1
            )
    if genes.stated is not None:
        p = np.maximum(p, _any_target_changes(members, genes, groups))

    samples = np.argsort(experiment.group, kind="stable")
    samples = samples[(experiment.group[samples] >= groups.start) & (experiment.group[samples] < groups.stop)]
    apart = np.zeros((len(means), samples.size))
    for part in blocks(samples.size, len(values)) if samples.size > spread.size else ():
        turn = np.sign(changes)[:, experiment.group[samples[part]] - groups.start] if genes.by_size else 1.0
        apart[:, part] = model.means(genes.weights * turn * experiment.deviations(samples[part]))
    present = 1 - members.power(2) @ ~seen / members.power(2).sum(axis=1)[:, None]
    return _Sums(means, spread[None], p, _reach_among_targets(model, values, seen), present, squares, apart)


def _estimate(
    model: RegulonRegression, genes: GeneChanges, alike: list[Ints], alone: Floats, runner: Runner
) -> ActivityEstimates:
    """The p-value is the largest of three: the posterior's, that of shuffled genes, and that of the noise.

    Regulators that are `alike` split the credit, so the one that is strongest `alone` is tested for them all.
    """
    experiment, members = genes.experiment, abs(model.design).T
    leads = [alone[near].max(initial=0) <= own * (1 + 1e-9) for near, own in zip(alike, alone, strict=True)]
    model = model.without([near if lead else near[:0] for near, lead in zip(alike, leads, strict=True)])
    parts = runner.map("Testing regulators", partial(_sums, model, genes), genes.parts)
    sums = _Sums._make(map(np.hstack, zip(*parts, strict=True)))
    del parts
    means, apart = sums.means, sums.apart[:, np.argsort(np.argsort(experiment.group, kind="stable"))]
    deviation = model.deviations[:, None] * np.maximum(sums.spread, 1e-12)
    p = np.maximum(2 * special.ndtr(-(means if genes.by_size else np.abs(means)) / deviation), sums.p)
    # The band is the posterior's with no prior on this one regulator, since shrinking would make it miss.
    reach = special.ndtri(UPPER) * (model.deviations * np.sqrt(model.kept_share))[:, None] * sums.spread
    if genes.stated is None and experiment.df:
        squares = sums.squares if genes.by_size else (apart**2 @ experiment.noisy)[:, None]
        error, df = _replicate_errors(
            model, experiment, squares, genes.some_residuals[1] if genes.by_size else 1
        )
        p = np.maximum(p, 2 * special.stdtr(df, -np.abs(means) / np.maximum(error, 1e-300)))
        distinct, places = np.unique(df, return_inverse=True)
        reach = np.maximum(reach, special.stdtrit(distinct, UPPER)[places] * error)
        deviation = np.hypot(deviation, error)
    lower, upper = _band(means, reach, sums.reach)

    # To log2 units of an average target. A missing value was counted as no change.
    targets = members.sign().sum(axis=1)[:, None]
    unit = (
        members
        @ (1 / genes.weights)
        / targets
        / model.kept_share[:, None]
        / np.maximum(sums.present, 1 / targets)
    )
    by_sample = unit[:, experiment.group] * (means[:, experiment.group] + apart)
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


def _replicate_errors(
    model: RegulonRegression, experiment: Experiment, squares: Floats, share: float
) -> tuple[Floats, Floats]:
    """The posterior means' standard errors and degrees of freedom, from the same sums over each replicate.

    Targets move together between cultures too, so this can far exceed what independent genes would give.
    `squares` has one column, or one for each group, and comes from this `share` of the replicates.
    """
    unit, variances, df = model.chance_deviations[:, None], [], []
    for column in (squares / unit**2).T:
        noise = experiment.noise_of(column)
        found = SumsOfSquares(noise.squares, noise.df * share).moderated
        variances.append(np.nan_to_num(found.variance))
        df.append(np.minimum(found.df, max(MOST_REPLICATE_DF, experiment.df * share)))
    return unit * np.sqrt(np.transpose(variances) * experiment.unscaled_variances), np.transpose(df)


def _any_target_changes(members: sparse.csc_array, genes: GeneChanges, groups: slice) -> Floats:
    """Simes's test of each regulon, from the stated errors. It holds where targets move together too."""
    noise, changes = (
        genes.noise(groups),
        genes.weights * without_gaps(genes.experiment.changes(groups=groups)),
    )
    p = np.where(noise > 0, 2 * special.ndtr(-np.abs(changes) / np.where(noise > 0, noise, 1.0)), 1.0)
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
    experiment: Experiment,
    regulons: Regulons,
    errors: Floats | None = None,
    silent: Collection[str] = (),
    runner: Runner = SERIAL,
) -> Responses:
    """`errors` are those of the changes, as genes x groups, where a table of statistics states them.

    The `silent` regulators are not expressed, and take no credit from one that is.
    """
    scored, signed = regulons.scored, regulons.signed[regulons.scored]
    genes, contrast = GeneChanges.of(experiment, errors), experiment.compared
    model, credit = (
        RegulonRegression.of(regulons.signs()),
        np.where(np.isin(regulons.names, list(silent))[scored], 1e-6, 1.0),
    )
    alone, squares = _surveyed(model, genes, runner)
    alike = model.alike(squares**0.25)
    found = _estimate(model, genes, alike, alone * credit, runner)
    strength, p = np.abs(found.score), found.p
    if not signed.all():
        # Targets of unknown sign may move as one or both ways. The better of the two tests pays for both.
        model, genes = RegulonRegression.of(regulons.signs(used=False)), replace(genes, by_size=True)
        sizes = _estimate(model, genes, alike, _surveyed(model, genes, runner)[0] * credit, runner)
        both_ways = ~signed & (sizes.score.max(axis=1) > strength.max(axis=1))
        found = sizes.where(both_ways, found)
        strength = np.where(both_ways[:, None], found.score, strength)
        p = np.where(signed[:, None], p, np.minimum(2 * found.p, 1.0))
    rank = np.where(contrast, strength + 1e6 * (p <= SIGNIFICANT), -np.inf)
    q_values = benjamini_hochberg(p)
    q_value = benjamini_hochberg(_simes(p[:, contrast].T))
    return Responses(scored, found, np.argmax(rank, axis=1), q_value, q_values, signed, alike)
