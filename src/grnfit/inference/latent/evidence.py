"""How far each target, and the whole wiring, stands out from other genes.

A gene's score is its regression on the regulator's lagged activity, after the drives that all genes share
have been whitened away. Where there is a mutant, only the difference from the wild type counts.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from grnfit.inference.latent import constants
from grnfit.inference.latent.problem import UNKNOWN_LEVEL, LatentProblem
from grnfit.inference.latent.search import WORK, ActivitySystem, Point
from grnfit.inference.latent.targets import diagonals, times
from grnfit.model.lag import Lag
from grnfit.numerics import Flags, Floats, Ints, Packed, confidence
from grnfit.numerics.empirical_null import FEWEST_CONTROLS, standing_out, upper_tail
from grnfit.tasks import stream

_CHUNK = 200
_OTHERS = 0.5  # of their expected weight: how freely a gene's other regulators may explain it
_LEAST_P = 1e-4  # with no genome, no tail is trusted further
_NEARLY_ALL = 0.9  # where regulons hold this share of the genes, shuffling leaves them much as they were


def _largest(scores: Floats) -> Floats:
    """Of each column, by size."""
    return scores[np.argmax(np.abs(scores), axis=0), np.arange(scores.shape[1])]


def _own_steps(
    blocks: Floats, information: Packed, pulls: Floats, edges: tuple[Ints, Ints, Floats]
) -> Floats:
    """How far each edge's target has moved its regulator's activity."""
    regulator, gene, weight = edges
    precision = blocks[regulator] - weight**2 * information[gene]
    return np.asarray(np.linalg.solve(precision, weight * pulls[gene, :, None]), dtype=float)[..., 0]


@dataclass(frozen=True, eq=False)
class TargetScores:
    """The targets' scores, from the activities at a point of the search."""

    point: Point
    equations: ActivitySystem
    covariances: Floats  # of the activities

    @property
    def problem(self) -> LatentProblem:
        return self.point.problem

    @cached_property
    def _whitening(self) -> tuple[Floats, float]:
        """The matrix that whitens a typical gene, and the share of what is left that is noise."""
        problem, shares = self.problem, self.point.shares
        count = np.median(problem.genome.count[problem.genome.is_usable], axis=0)
        noise = shares[-1] * np.median(problem.targets.noise) / count[seen := count > 0]
        drives = np.median(problem.size) * np.tensordot(shares[:-1], problem.drives, 1)
        covariance = (drives + UNKNOWN_LEVEL * problem.knots.same_start)[np.ix_(seen, seen)] + np.diag(noise)
        root = np.linalg.inv(np.linalg.cholesky(covariance))
        return root @ np.eye(seen.size)[seen], float(np.mean(root**2 @ noise))

    @cached_property
    def profiles(self) -> Floats:
        """Of all genes, whitened. Among a genome's ranks, a large effect counts for more than its fit."""
        problem, (root, noisy) = self.problem, self._whitening
        genome, usual = problem.genome, np.median(problem.size)
        size = ((genome.variance / usual + 1) / 2) ** (constants.SIZE_DISCOUNT if problem.outside.size else 1)
        variance = (1 - noisy) * size + noisy * genome.noise / np.median(problem.targets.noise)
        return genome.centred @ root.T / np.sqrt(variance)[:, None]

    @cached_property
    def contrasts(self) -> list[Floats]:
        return [self.problem.knots.contrasts(gene) for gene in self.problem.regulators]

    @cached_property
    def _responses(self) -> Floats:
        """From an activity to the whitened profile of a typical target, and of a fast one."""
        steps, rates = self.problem.knots.steps, np.exp(self.point.typical) * np.array(constants.RATES_TRIED)
        return self._whitening[0] @ Lag.of(np.zeros((rates.size, steps.size)), rates, steps).by_production()

    def _without_own_gene(self) -> Floats:
        """Per edge: the activity as the regulator's other targets show it, by one Newton step."""
        problem, point, equations = self.problem, self.point, self.equations
        found, free = point.activities[problem.regulator], np.flatnonzero(problem.regulator < problem.free)
        chunks = [
            (problem.regulator[edges], problem.target[edges], point.weights[edges, None, None])
            for edges in np.array_split(free, free.size // _CHUNK + 1)
        ]
        own_steps = partial(_own_steps, equations.blocks, equations.information, equations.pulls)
        found[free] -= np.vstack(point.runner.map(WORK, own_steps, chunks))
        return found

    def _tested(self, regulator: int, activity: Floats) -> Floats:
        """Of a mutant's times, only those count at which most genes were measured."""
        contrast = self.contrasts[regulator]
        contrast = contrast[~contrast[:, ~self._whitening[0].any(axis=0)].any(axis=1)]
        return activity @ np.linalg.pinv(contrast) @ contrast if contrast.size else activity

    @cached_property
    def _scores(self) -> Floats:
        """Per edge: a z score of the weight, beside those of the gene's other regulators."""
        problem, activities = self.problem, self._without_own_gene()
        for regulator in np.flatnonzero([contrast.size for contrast in self.contrasts]).tolist():
            own = problem.regulator == regulator
            activities[own] = self._tested(regulator, activities[own])
        expected = problem.weight_size * np.sqrt(np.median(problem.size) / problem.size[problem.target])
        shapes = _OTHERS * expected[:, None] * activities @ self._responses.mT
        found = np.zeros(shapes.shape[:2])
        for batch in problem.batches:
            genes, edges = batch.genes, batch.edges
            design = shapes[:, edges] * (edges >= 0)[..., None]
            covariance = np.linalg.inv(design @ design.mT + np.eye(edges.shape[1]))
            left, fitted = diagonals(covariance), times(covariance, times(design, self.profiles[genes]))
            found[:, edges[edges >= 0]] = (fitted / np.sqrt(left * (1 - left) + 1e-12))[:, edges >= 0]
        return _largest(found)

    def _controls(self, regulator: int) -> Flags:
        """The genes outside the network or, if those are too few, all that are no targets of this one."""
        found = self.problem.genome.is_usable.copy()
        found[: len(self.problem.genes)] &= not self.problem.outside.size
        found[self.problem.target[self.problem.regulator == regulator]] = False
        return found

    @cached_property
    def has_controls(self) -> Flags:
        """Per regulator: whether enough other genes were given to show what chance gives."""
        return np.array([self._controls(one).sum() >= FEWEST_CONTROLS for one in range(len(self.contrasts))])

    @cached_property
    def tails(self) -> Floats:
        """2 x edges: the chance that another gene would go as far with the activity, and against it."""
        found = np.zeros((2, self._scores.size))
        for regulator, activity in enumerate(self.point.activities):
            own, shapes = (
                self.problem.regulator == regulator,
                self._responses @ self._tested(regulator, activity),
            )
            shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-12
            null = _largest(shapes @ self.profiles.T)[self._controls(regulator)]
            scores = np.array([self._scores[own], -self._scores[own]])
            if self.has_controls[regulator]:
                found[:, own] = upper_tail(scores[0], null), upper_tail(scores[1], -null)
            else:
                # Other regulators' targets may follow a like curve, but show what a mutant does to all.
                spread = np.sqrt((null @ null + 2) / (null.size + 2)) * bool(self.contrasts[regulator].size)
                spread = np.maximum(spread, constants.UNCONTROLLED_SPREAD)
                found[:, own] = np.clip(ndtr(-scores / spread), _LEAST_P, 1 - _LEAST_P)
        return found

    @cached_property
    def stands_out(self) -> Floats:
        """2 x edges: the probability that a target goes with the activity, and against it, beyond chance."""
        problem, found = self.problem, np.zeros(self.tails.shape)
        for regulator in range(len(problem.regulators)):
            own = (problem.regulator == regulator) & problem.is_testable
            found[:, own] = [standing_out(tail) for tail in self.tails[:, own]]
        return found

    @cached_property
    def by_mutant(self) -> Floats:
        """Per regulator: +1 if its mutants show that the activity points the right way, -1 if not, else 0."""
        found = np.array([contrast.size > 0 for contrast in self.contrasts]) * 1.0
        for regulator in np.flatnonzero(found[: self.problem.free]).tolist():
            mean = self.contrasts[regulator].mean(axis=0)
            score = mean @ self.point.activities[regulator]
            spread = np.sqrt(mean @ self.covariances[regulator] @ mean)
            found[regulator] = np.sign(score) * (abs(score) > constants.ORIENTED * spread)
        return found

    @cached_property
    def signs_agree(self) -> Flags:
        """Per edge: whether the known signs of the regulator's other targets bear the activity out."""
        problem = self.problem
        sign = problem.sign * problem.is_testable

        def of_others(by_edge: Floats) -> Floats:
            return np.bincount(problem.regulator, by_edge)[problem.regulator] - by_edge

        def score(signs: Floats) -> Floats:
            return of_others(signs * ndtri(self.tails[1])) / np.sqrt(np.maximum(of_others(np.abs(signs)), 1))

        # Where targets of both signs go the same way, the activity cannot tell a sign.
        weaker = np.minimum(score(np.maximum(sign, 0)), score(np.minimum(sign, 0)))
        clear = sign * ([1, -1] @ (self.stands_out >= constants.STANDS_OUT))
        agreeing, dissenting = (
            of_others(np.where(clear > 0, 1.0, 0.0)),
            of_others(np.where(clear < 0, 1.0, 0.0)),
        )
        mostly, hardly = constants.AGREEMENT
        odds = agreeing * np.log(mostly / hardly) + dissenting * np.log((1 - mostly) / (1 - hardly))
        usual = np.log(constants.USUALLY_AGREES / (1 - constants.USUALLY_AGREES))
        return (score(sign) >= constants.ORIENTED) & (weaker > -confidence.Z) & (odds + usual > 0)

    @cached_property
    def own_share(self) -> Floats:
        """Per regulator: the share of its targets that stand out by its doing.

        One that stands out against its known sign shows a programme that the regulon merely shares, and
        about as many then agree with theirs by chance.
        """
        problem = self.problem
        by_sign = np.where(problem.sign > 0, self.stands_out, self.stands_out[::-1]) * np.abs(problem.sign)
        agreeing, dissenting = (np.bincount(problem.regulator, one) for one in by_sign)
        return np.where(self.by_mutant, 1.0, np.maximum(1 - dissenting / (agreeing + 1), 0.0))

    def wiring_p(self, seed: int) -> float:
        """The share of shuffles of the genes' labels whose regulons change as much as the real ones.

        A regulon counts by its signed mean and, if there is a mutant, by the squares of its effects there.
        It is NaN where shuffling can hardly change the regulons.
        """
        problem, random = self.problem, stream(seed, "control")
        usable = np.flatnonzero(problem.genome.is_usable)
        kept = problem.is_testable & problem.genome.is_usable[problem.target]
        regulator, place = problem.regulator[kept], np.searchsorted(usable, problem.target[kept])
        count, profiles = len(problem.regulators), self.profiles[usable]
        signed = np.bincount(regulator, np.abs(problem.sign[kept]), count) > 0
        entries = np.where(signed[regulator], problem.sign[kept], 1.0)
        anchored = np.flatnonzero([contrast.size for contrast in self.contrasts])
        squares = np.zeros((usable.size, count if anchored.size else 0), np.float32)
        for one in anchored.tolist():
            squares[:, one] = np.sum(
                (profiles @ np.linalg.qr(self._responses[0] @ self.contrasts[one].T)[0]) ** 2, 1
            )
        in_mutant, found = np.isin(regulator, anchored), []
        for shuffle in range(constants.SHUFFLES + 1):
            genes = random.permutation(usable.size)[place] if shuffle else place
            sums = sparse.csr_array((entries, (regulator, genes)), (count, usable.size)) @ profiles
            effects = np.bincount(
                regulator[in_mutant], squares[genes[in_mutant], regulator[in_mutant]], count
            )
            found.append(np.append(np.linalg.norm(sums, axis=1), effects))
        spread = np.std(found, axis=0)
        varied = spread > 1e-6 * np.mean(found, axis=0)
        scores = np.sum(
            np.maximum((found - np.mean(found, axis=0))[:, varied] / spread[varied], 0) ** 2, axis=1
        )
        if not varied.any() or place.size >= _NEARLY_ALL * usable.size * count:
            return np.nan
        return float(np.mean(scores >= scores[0] - 1e-9))
