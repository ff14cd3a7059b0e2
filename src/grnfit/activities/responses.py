"""Which regulators respond, when, and which way."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from grnfit.activities.constants import (
    ALIKE,
    FEWEST_TARGETS,
    ORIENTING_AGREEMENT,
    PENALTY,
    SHUFFLES,
    SIGNED_SHARE,
    SIZE_CLASSES,
)
from grnfit.activities.regulons import Regulons
from grnfit.expression.design import Experiment
from grnfit.expression.statistics import benjamini_hochberg
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.confidence import UPPER
from grnfit.tasks import Runner, stream

_BATCH = 50
_UPDATES, _FIRST_PENALTY, _MOST_PENALTY = 4, 30.0, 1e4
_PRIOR_TARGETS = 4.0  # the genome's scatter counts as this many targets of each regulon


@dataclass(frozen=True, eq=False)
class RegulonRegression:
    """The ridge regression of changes on regulons, in which overlapping regulons share the credit."""

    members: sparse.csr_array  # regulators x genes
    to_scores: Floats  # regulators x regulators, from sums over regulons to z scores

    @classmethod
    def of(cls, design: sparse.csr_array) -> "RegulonRegression":
        values, vectors = np.linalg.eigh(centred_gram(design))
        values = np.maximum(values, 0.0)
        inverse = vectors / (values + PENALTY)
        spread = np.sqrt(np.sum(inverse**2 * values, axis=1))
        return cls(design.T.tocsr(), inverse @ vectors.T / np.maximum(spread, 1e-12)[:, None])

    def scores(self, changes: Floats) -> Floats:
        return self.to_scores @ (self.members @ changes)


def centred_gram(design: sparse.csr_array) -> Floats:
    sums = design.sum(axis=0)
    return (design.T @ design).toarray() - np.outer(sums, sums) / design.shape[0]


def standardised(changes: Floats) -> Floats:
    """Each contrast has mean 0 and variance 1 over the genes."""
    centred = changes - changes.mean(axis=0)
    return centred / np.maximum(centred.std(axis=0), 1e-12)


def shuffled_p(
    ridge: RegulonRegression, changes: Floats, two_sided: bool, seed: int, runner: Runner
) -> Floats:
    """Per regulator, how often shuffled genes score as high at any contrast.

    Small regulons have heavy tails, for which the normal distribution would give false discoveries.
    """
    quick = RegulonRegression(ridge.members.astype(np.float32), ridge.to_scores.astype(np.float32))
    shuffle = partial(_shuffled_peaks, quick, changes.astype(np.float32), two_sided, seed)
    null = np.vstack(runner.map("Shuffling genes", shuffle, range(SHUFFLES // _BATCH)))
    real, p = _peaks(ridge.scores(changes), two_sided), np.ones(null.shape[1])
    by_size = np.argsort(np.diff(ridge.members.indptr), kind="stable")
    for alike in np.array_split(by_size, SIZE_CLASSES):
        pool = np.sort(null[:, alike], axis=None)
        p[alike] = (1 + pool.size - np.searchsorted(pool, real[alike] - 1e-4)) / (1 + pool.size)
    return p


def _shuffled_peaks(
    ridge: RegulonRegression, changes: Floats, two_sided: bool, seed: int, batch: int
) -> Floats:
    random, members, peaks = stream(seed, "shuffle", batch), ridge.members, []
    for _ in range(_BATCH):
        genes = random.permutation(len(changes))[members.indices]
        moved = sparse.csr_array((members.data, genes, members.indptr), members.shape)
        peaks.append(_peaks(RegulonRegression(moved, ridge.to_scores).scores(changes), two_sided))
    return np.array(peaks)


def _peaks(scores: Floats, two_sided: bool) -> Floats:
    return np.max(np.abs(scores) if two_sided else scores, axis=1)


@dataclass(frozen=True, eq=False)
class Courses:
    """The regulators' activities with their 95% bands, as regulators x groups."""

    activity: Floats
    lower: Floats
    upper: Floats


def estimate_courses(experiment: Experiment, design: sparse.csr_array, learnt: Flags) -> Courses:
    """Each estimate allows for the other regulators as far as they seem active, and is not itself shrunk.

    `learnt` marks the regulators whose signs come from these same changes.
    """
    seen = ~np.isnan(experiment.changes)
    changes = np.nan_to_num(experiment.changes)
    changes = seen * (changes - changes.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    gram, sums, members = centred_gram(design), design.T @ changes, abs(design).T
    penalty, spread = np.full(len(gram), _FIRST_PENALTY), np.maximum(changes.var(axis=0), 1e-12)
    for _ in range(_UPDATES):
        covariance = np.linalg.inv(gram + np.diag(penalty))
        shrunk, informed = covariance @ sums, np.maximum(1 - penalty * np.diag(covariance), 1e-9)
        strength = np.sum(shrunk**2 / spread, axis=1) / experiment.contrasts.any(axis=1).sum()
        penalty = np.minimum(informed / (strength + 1e-12), _MOST_PENALTY)  # MacKay's update

    fitted = design @ shrunk
    squares, targets = (seen * (changes - fitted + fitted.mean(axis=0))) ** 2, members.sum(axis=1)[:, None]
    present = np.maximum(members @ seen, 1) / targets  # a missing value was counted as no change
    # Targets answer unequally, so an active regulon scatters more than the genome.
    scatter = (members @ squares + _PRIOR_TARGETS * squares.mean(axis=0)) / (
        targets * present - 1 + _PRIOR_TARGETS
    )
    among_genes = scatter * (np.diag(covariance) / informed)[:, None] / present
    reach = stdtrit(targets - 1 + _PRIOR_TARGETS, UPPER) * np.sqrt(among_genes)
    if df := experiment.df:
        by_sample = (
            covariance
            @ (design.T @ (experiment.residuals - experiment.residuals.mean(axis=0)))
            / informed[:, None]
        )
        reach = np.maximum(reach, stdtrit(df, UPPER) * np.sqrt(replicate_variance(experiment, by_sample)))
    activity = shrunk / informed[:, None] / present
    # Signs fitted to the changes could make as much of random genes, so the band reaches back by it.
    bias = np.sign(activity) * np.outer(learnt, np.abs(changes).mean(axis=0))
    return Courses(activity, activity - reach - np.maximum(bias, 0), activity + reach - np.minimum(bias, 0))


def replicate_variance(experiment: Experiment, scatter: Floats) -> Floats:
    """Of each row's change in each group, from how far its replicates (columns) lie from their means."""
    variance = np.sum(scatter**2, axis=1) / experiment.residual_terms
    return np.outer(variance, experiment.contrasts**2 @ (1 / experiment.sizes))


@dataclass(frozen=True, eq=False)
class Responses:
    """The tests of response, with a row for each regulator that is `scored` and a column for each group."""

    scored: Ints
    scores: Floats
    q_value: Floats
    oriented: Flags  # known signs fix its direction
    courses: Courses
    alike: list[list[int]]  # the rows of those that the data cannot tell from it, the most alike first

    @property
    def peak(self) -> Ints:
        """The group in which each changes most."""
        return np.argmax(np.abs(self.scores), axis=1)


def find_responses(experiment: Experiment, regulons: Regulons, seed: int, runner: Runner) -> Responses:
    size, known = regulons.per_regulator(), regulons.per_regulator(np.abs(regulons.known))
    scored = np.flatnonzero(size >= FEWEST_TARGETS)
    signed = (known >= np.maximum(FEWEST_TARGETS, SIGNED_SHARE * size))[scored]
    contrast = experiment.contrasts.any(axis=1)
    changes = np.nan_to_num(experiment.changes[:, contrast])
    # A few genes with large changes must not decide, nor may the noise of quiet ones be blown up.
    variance = np.mean(changes**2, axis=1) if changes.shape[1] == 1 else np.var(changes, axis=1)
    unit = np.sqrt(variance + np.median(variance) + 1e-12)[:, None]
    scaled = standardised(changes / unit)

    signs, oriented = _with_learnt_signs(regulons, scaled, scored[~signed])
    design, members = regulons.matrix(signs)[:, scored], regulons.matrix()[:, scored]
    design.eliminate_zeros()
    courses = estimate_courses(experiment, design, learnt=~signed)
    scores, p = np.zeros(courses.activity.shape), np.ones(scored.size)
    # With no signs, the test is of how large the changes are, and so owes nothing to the learnt signs.
    tests = (signed, design, scaled, True), (~signed, members, standardised(np.abs(scaled)), False)
    for rows, columns, response, two_sided in (test for test in tests if test[0].any()):
        ridge = RegulonRegression.of(columns[:, rows])
        found = ridge.scores(response)
        direction = np.sign(courses.activity[np.ix_(rows, contrast)])
        scores[np.ix_(rows, contrast)] = found if two_sided else direction * np.maximum(found, 0.0)
        p[rows] = shuffled_p(ridge, response, two_sided, seed, runner)
    q_value = np.maximum(*map(benjamini_hochberg, (p, _against_replicates(experiment, design, unit))))
    return Responses(scored, scores, q_value, signed | oriented[scored], courses, _alike(design, scaled))


def _with_learnt_signs(regulons: Regulons, changes: Floats, unsigned: Ints) -> tuple[Floats, Flags]:
    """The signs per edge, with those of the `unsigned` regulators from their targets' main pattern.

    Also whether a few known signs orient each of them. If not, its largest change is taken as upward.
    """
    signs, oriented = regulons.known.copy(), np.zeros(len(regulons.names), dtype=bool)
    first = np.searchsorted(regulons.regulator, np.arange(oriented.size + 1))
    for regulator in unsigned.tolist():
        edges = slice(first[regulator], first[regulator + 1])
        left, _, right = np.linalg.svd(changes[regulons.target[edges]], full_matrices=False)
        loadings, known = left[:, 0], regulons.known[edges]
        agreement = known @ loadings / (np.linalg.norm(known * loadings) + 1e-12)
        oriented[regulator] = abs(agreement) >= ORIENTING_AGREEMENT
        facing = agreement if oriented[regulator] else right[0, np.argmax(np.abs(right[0]))]
        signs[edges] = np.where(facing * loadings < 0, -1.0, 1.0)
    return signs, oriented


def _against_replicates(experiment: Experiment, design: sparse.csr_array, unit: Floats) -> Floats:
    """A regulon can stand out from the genome and still change no more than it does between replicates."""
    df = experiment.df
    if df < 2:
        return np.zeros(design.shape[1])

    ridge = RegulonRegression.of(design)

    def sums(values: Floats) -> Floats:
        return ridge.scores(values / unit - np.mean(values / unit, axis=0))

    error = np.sqrt(replicate_variance(experiment, sums(experiment.residuals)))
    t = np.abs(sums(np.nan_to_num(experiment.changes))) / np.maximum(error, 1e-12)
    contrast = experiment.contrasts.any(axis=1)
    return np.minimum(2 * stdtr(df, -t[:, contrast].max(axis=1)) * contrast.sum(), 1.0)


def _alike(design: sparse.csr_array, changes: Floats) -> list[list[int]]:
    weighed = design.multiply(np.linalg.norm(changes, axis=1)[:, None]).tocsr()
    overlap = (weighed.T @ weighed).toarray()
    sizes = np.sqrt(np.diag(overlap)) + 1e-12
    cosine = np.abs(overlap) / np.outer(sizes, sizes) * (1 - np.eye(sizes.size))
    return [np.argsort(-row, kind="stable")[: np.sum(row >= ALIKE)].tolist() for row in cosine]
