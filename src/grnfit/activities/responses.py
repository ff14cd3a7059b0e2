"""Which regulators respond, when, and which way."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from grnfit.activities.bands import Courses, estimate_courses, replicate_variance
from grnfit.activities.constants import ALIKE, FEWEST_TARGETS, ORIENTING_AGREEMENT, SIGNED_SHARE
from grnfit.activities.regulons import Regulons
from grnfit.activities.scores import Ridge, shuffled_p, standardised
from grnfit.experiment.design import Experiment
from grnfit.experiment.statistics import benjamini_hochberg
from grnfit.numerics import Flags, Floats, Ints
from grnfit.tasks import Runner


@dataclass(frozen=True, eq=False)
class Responses:
    """Arrays have a row for each regulator that is `scored`, and matrices a column for each group."""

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
        ridge = Ridge.of(columns[:, rows])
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

    ridge = Ridge.of(design)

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
