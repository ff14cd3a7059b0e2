"""Mutants against the wild type at the same times, and what that shows of each edge, with no dynamics."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import chdtrc, stdtr

from grnfit.expression import Condition, Expression
from grnfit.expression.design import wild_types_of
from grnfit.expression.measurements import Replicates, interpolation
from grnfit.expression.noise import SHRINKAGE_DF
from grnfit.inference.constants import (
    BEND_OF_A_FALL,
    BEND_OF_A_RISE,
    LEAST_BACKGROUND,
    NEGLIGIBLE_EFFECT,
    USUAL_EFFECT,
)
from grnfit.inference.observation import observation_of
from grnfit.inference.problem import Problem
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.empirical_null import FEWEST_CONTROLS, standing_out, upper_tail
from grnfit.tasks import stream

_STRAINS_FOR_A_MEDIAN = 8  # with no wild type, most of so many mutants leave a gene alone
_UNEVEN = 0.01
_CLEARLY = 3.0  # standard errors
_MOSTLY = 0.75  # of the deleted genes must be seen to fall. Under wrong labels, a few do by chance.
_DRAWS = 256


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Mutants' differences from the wild type, as mutants x genes, averaged over time.

    A difference is in log2 units, or near them for linear data."""

    strains: list[Condition]
    deleted: Flags
    forced: Flags  # overexpressed, induced or knocked down, by a fold that is stated or clearly measured
    reached: Flags  # downstream of a deleted or forced gene
    difference: Floats  # NaN where it was not measured
    fold: Floats  # the log2 fold change, which on a log scale is the difference
    variance: Floats  # of the difference
    uneven: Flags  # it changes with time by more than noise, so that its average could hide an effect
    df: float  # of the variances


def find_contrasts(problem: Problem) -> Contrasts | None:
    """None if no mutant can be set against a wild type."""
    genes, noise = problem.network.genes, problem.noise
    found = _differences(problem, problem.measurements, np.nan_to_num(noise.variance))
    found = [(series, parts) for series, parts in found if np.isfinite(parts[0]).any()]
    if not found:
        return None
    difference, fold, variance, uneven = np.array([parts for _, parts in found]).transpose(1, 0, 2)
    deleted = np.array([np.isin(genes, series.deleted) for series, _ in found])
    perturbed = np.array([np.isin(genes, series.perturbed) for series, _ in found])
    reached = np.array(
        [np.isin(genes, list(problem.network.with_descendants(compress(genes, own)))) for own in perturbed]
    )
    bystanders = ~reached & np.isfinite(difference)
    if not (df := bystanders.sum() + noise.df.max()):
        return None
    variance = variance + _background(np.where(bystanders, difference**2 - variance, 0.0), bystanders)
    difference, forced = np.where(perturbed, np.nan, difference), np.zeros(deleted.shape, dtype=bool)
    for strain, (series, _) in enumerate(found):
        for one in (one for one in series.forced if one.gene in genes):
            at = strain, genes.index(one.gene)
            if one.fold:
                fold[at], variance[at] = np.log2(one.fold), 0.0
            forced[at] = fold[at] * one.direction > _CLEARLY * np.sqrt(variance[at])
    strains = [series for series, _ in found]
    return Contrasts(strains, deleted, forced, reached, difference, fold, variance, uneven > 0, float(df))


def _differences(
    problem: Problem, data: Expression, noise: Floats
) -> list[tuple[Condition, tuple[Floats, Floats, Floats, Floats]]]:
    """Each mutant that can be compared, with its `_contrast`. `data` are on the fitting scale."""
    mutants = [series for series in data.conditions if problem.model.deletion.can_compare(data, series)]
    stand_ins, found = _stand_ins(data, mutants), []
    for series in mutants:
        matches = [other.replicates for other in wild_types_of(data, series)]
        found.append((series, _contrast(problem, series, series.replicates, matches + stand_ins, noise)))
    return found


def _stand_ins(data: Expression, mutants: list[Condition]) -> list[Replicates]:
    """A wild type's steady state, where a table of knockouts has none."""
    steady = [
        np.where(
            (one.replicates.count[:, -1] > 0) & ~data.is_deleted(one), one.replicates.mean[:, -1], np.nan
        )
        for one in mutants
        if np.isinf(one.times).any()
    ]
    if not steady or any(np.isinf(one.times).any() for one in data.conditions if not one.perturbed):
        return []
    states = np.ma.masked_invalid(steady).T
    count, mean = states.count(axis=1, keepdims=True), np.ma.median(states, axis=1, keepdims=True).filled(0.0)
    if data.scale.relative:
        count, mean = np.maximum(count, _STRAINS_FOR_A_MEDIAN), mean * 0
    return [Replicates(np.array([np.inf]), count * (count >= _STRAINS_FOR_A_MEDIAN), mean, mean * 0)]


def _contrast(
    problem: Problem, series: Condition, mutant: Replicates, wild_types: list[Replicates], noise: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Per gene: the difference, the log2 fold change, the variance, and whether it is uneven."""
    # Until time 0, a strain that loses its gene then is the wild type.
    count = mutant.count * ((mutant.times > 0) | problem.model.deletion.precedes(series))
    each = np.ma.masked_invalid([_against(mutant, count, wild_type, noise) for wild_type in wild_types])
    if not each.size:
        return (noise * np.nan,) * 4
    difference, level, variance, _ = each.mean(axis=0).filled(np.nan)
    # Nothing says which of several wild-type series was treated like the mutant, so it may be any.
    variance = variance + each[:, 0].var(axis=0, ddof=1).filled(0.0) * (1 + 1 / len(wild_types))
    if series.corrected_by or problem.expression.against_own_start(series):
        variance = variance + noise  # each has its own time 0, with its own error
    uneven = each[:, 3].max(axis=0).filled(0.0)
    if problem.observation.logarithmic:
        return difference, difference, variance, uneven
    unit, fold = 1 / np.log(2), 1 + difference / np.where(level > 0, level, np.nan)
    return unit * difference, np.log2(np.maximum(fold, 1e-3)), unit**2 * variance, uneven


def _against(mutant: Replicates, count: Ints, wild_type: Replicates, noise: Floats) -> Floats:
    """Per gene: the mean difference, the wild type's level, the variance, and whether it is uneven."""
    between = interpolation(mutant.times, wild_type.times)
    count = count * between.any(axis=1) * ((wild_type.count == 0) @ between.T == 0)
    total = np.where(count.any(axis=1), count.sum(axis=1), np.nan)
    share, usual = count / total[:, None], wild_type.mean @ between.T
    own_error = 1 / np.maximum(wild_type.count, 1)
    difference = np.sum(share * (mutant.mean - usual), axis=1)
    variance = noise * (1 / total + np.sum((share @ between) ** 2 * own_error, axis=1))
    errors = np.maximum(noise, 1e-12)[:, None] * (1 / np.maximum(count, 1) + own_error @ between.T**2)
    spread = np.sum((mutant.mean - usual - difference[:, None]) ** 2 / errors, axis=1, where=count > 0)
    uneven = chdtrc(np.maximum(np.count_nonzero(count, axis=1) - 1, 1), spread) < _UNEVEN
    return np.array([difference, np.sum(share * usual, axis=1), variance, uneven])


def _background(excess: Floats, bystanders: Flags) -> Floats:
    """The variance of genes that a deletion should not reach: the strain's or the gene's, if larger."""
    pooled = excess.sum() / max(bystanders.sum(), 1)
    by_gene, by_strain = (
        (excess.sum(axis, keepdims=True) + SHRINKAGE_DF * pooled)
        / (bystanders.sum(axis, keepdims=True) + SHRINKAGE_DF)
        for axis in (0, 1)
    )
    return np.maximum(np.maximum(by_gene, by_strain), LEAST_BACKGROUND**2)


@dataclass(frozen=True, eq=False)
class DirectEffects:
    """The probabilities of each edge's direct effect, and NaN where no mutant shows it."""

    activates: Floats  # the probability that the regulator raises its target
    negligible: Floats  # that its effect is too small to matter
    stands_out: Floats  # that it is no effect of the kind that other genes show; NaN with too few of those
    labels_in_doubt: bool = False  # the mutants do not show their own deletions, and no genome checks them


def direct_effects(problem: Problem, seed: int, genome: Expression | None = None) -> DirectEffects:
    """A target's difference from the wild type is the direct effect of the deletion, plus the effects of its
    other regulators, as far as they changed too. The wild type's time course takes no part, so it does not
    matter how the regulator's activity runs there.
    """
    network, contrasts = problem.network, find_contrasts(problem)
    found = np.full((3, len(network.edges)), np.nan)
    if contrasts is None:
        return DirectEffects(found[0], found[1], found[2])
    column = {gene: index for index, gene in enumerate(network.genes)}
    place = {edge: index for index, edge in enumerate(network.edges)}
    for target in network.genes:
        names = [name for name in network.regulators[target] if name != target]
        regulators = [column[name] for name in names]
        if (contrasts.deleted | contrasts.forced)[:, regulators].any():
            edges = [place[name, target] for name in names]
            found[:2, edges] = _on_one_target(contrasts, column[target], regulators, stream(seed, "effects"))
    if genome and len(genome.genes) >= FEWEST_CONTROLS:
        found[2] = _against_genome(problem, contrasts, genome, found[0] > 0.5)
    # A protein that is removed at time 0 may leave its mRNA in place.
    own = contrasts.deleted & np.isfinite(contrasts.fold) & problem.model.deletion.settled
    fell = contrasts.fold[own] < -_CLEARLY * np.sqrt(contrasts.variance[own])
    in_doubt = own.any() and fell.mean() < _MOSTLY and np.isnan(found[2]).all()
    return DirectEffects(found[0], found[1], found[2], bool(in_doubt))


def _against_genome(problem: Problem, contrasts: Contrasts, genome: Expression, activates: Flags) -> Floats:
    """Per edge: how far the target's change in its regulator's mutants stands out from those of other genes.

    Each direction has its own empirical null, since a mutant may shift many genes one way.
    """
    network, scale = problem.network, observation_of(genome, in_data_units=False)
    conditions = zip(problem.expression.conditions, genome.conditions, strict=True)
    whole = tuple(replace(own, values=scale.fitting_values(every.values)) for own, every in conditions)
    differences = _differences(problem, replace(genome, conditions=whole), np.ones(len(genome.genes)))
    by_name = {series.name: fold for series, (_, fold, _, _) in differences}
    folds = np.ma.masked_invalid([by_name[series.name] for series in contrasts.strains])
    row = {gene: index for index, gene in enumerate(genome.genes)}
    place = {edge: index for index, edge in enumerate(network.edges)}
    found, anchors = np.full(len(place), np.nan), contrasts.deleted | contrasts.forced
    for column in np.flatnonzero(anchors.any(axis=0)).tolist():
        regulator, strains = network.genes[column], anchors[:, column]
        raised = contrasts.forced[strains, column] & (contrasts.fold[strains, column] > 0)
        effect = (folds[strains] * np.where(raised, 1, -1)[:, None]).mean(axis=0).filled(np.nan)
        effect[row.get(regulator, [])] = np.nan
        targets = [one for one in network.targets[regulator] if one in row and np.isfinite(effect[row[one]])]
        rows, edges = [row[one] for one in targets], [place[regulator, one] for one in targets]
        controls = np.delete(effect, rows)
        controls = controls[np.abs(controls) > 1e-9]  # a gene that is never detected shows nothing of chance
        if targets and controls.size >= FEWEST_CONTROLS:
            up, down = (standing_out(upper_tail(sign * effect[rows], sign * controls)) for sign in (1, -1))
            found[edges] = np.where(activates[edges], up, down)
    return found


def _on_one_target(
    contrasts: Contrasts, target: int, regulators: list[int], random: np.random.Generator
) -> Floats:
    """A regression across the mutants, averaged over what is in doubt about the other regulators."""
    anchors = (contrasts.deleted | contrasts.forced)[:, regulators]
    strains = anchors.any(axis=1) & np.isfinite(contrasts.difference[:, target])
    cells = np.ix_(np.flatnonzero(strains), np.array(regulators))
    deleted, fold = contrasts.deleted[cells], contrasts.fold[cells]
    # An unmeasured regulator may have changed as much as any, if the deletion reaches it.
    fold_error = np.where(np.isnan(fold), contrasts.reached[cells], np.sqrt(contrasts.variance[cells]))
    folds = np.nan_to_num(fold) + fold_error * random.normal(size=(_DRAWS, *fold.shape))
    bend = np.where(folds > 0, BEND_OF_A_RISE, BEND_OF_A_FALL) * random.normal(size=folds.shape)
    changes = np.where(
        deleted, -1.0, np.where(folds > 0, folds, 2 ** np.minimum(folds, 0) - 1) * np.exp(bend)
    )

    error = np.sqrt(contrasts.variance[strains, target])
    design = changes / error[:, None]
    covariance = np.linalg.inv(design.mT @ design + np.eye(len(regulators)) / USUAL_EFFECT**2)
    effect = (covariance @ (design.mT @ (contrasts.difference[strains, target] / error))[..., None])[..., 0]
    spread = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))

    def above(bound: float) -> Floats:
        return np.mean(stdtr(contrasts.df, (effect - bound) / spread), axis=0)

    # More or less of a regulator may do nothing though its loss would, so only a deletion shows no effect.
    even = deleted.any(axis=0) & ~(deleted & contrasts.uneven[strains, target, None]).any(axis=0)
    negligible = even * (above(-NEGLIGIBLE_EFFECT) - above(NEGLIGIBLE_EFFECT))
    return np.where(anchors[strains].any(axis=0), [above(0.0), negligible], np.nan)
