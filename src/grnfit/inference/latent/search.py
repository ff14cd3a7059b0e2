"""The activities, by Gauss-Newton steps on the marginal likelihood.

A gene's log2 means are  lag(weights x activities, rate) + its level + its drive + noise.  The last three are
Gaussian, and are integrated out exactly. Each gene's weights and rate are integrated out by Laplace's
approximation, which leaves a system in the activities alone. The sizes of the drives and of the activities
are learnt between steps, by MacKay's (1992) updates.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from grnfit.inference.latent import constants
from grnfit.inference.latent.problem import LatentProblem
from grnfit.inference.latent.targets import Targets, diagonals, times
from grnfit.numerics import Floats, Ints, Packed
from grnfit.tasks import Runner

_EXACT = 1e-6  # the variance of an activity that is 0 by definition
_FIRST_SHARE, _LEAST_SHARE = 0.2, 1e-4  # of a gene's size that is its drive
_NEW_SHARES = 0.05  # a smaller change of them is not worth new precisions
_LONGEST_STEP, _LONGEST_RATE_STEP = 2.0, 0.7
_RATE_REACH = 2.0
_CONJUGATE_STEPS = 15
_NEIGHBOURS, _USUAL_ITERATIONS = 6, 20


@dataclass(eq=False)
class Point:
    """The state of the search."""

    problem: LatentProblem
    activities: Floats  # regulators x knots
    weights: Floats
    log_rates: Floats
    typical: float  # log rate
    curve_sizes: Floats  # activities x 3, of `problem.curves`
    shares: Floats  # of `problem.drives`, and then of the noise
    precisions: list[Floats]  # per batch, at those shares

    @classmethod
    def start(cls, problem: LatentProblem) -> "Point":
        """No activity, and the expected weights. A regulon with no signs starts as if all activated."""
        typical, zeros = problem.typical_rate[0], np.zeros((problem.free, problem.knots.time.size))
        unsigned = np.bincount(problem.regulator, np.abs(problem.sign))[problem.regulator] == 0
        weights = problem.weight_size * (problem.sign + (unsigned & (problem.regulator < problem.free)))
        sizes = np.full(problem.curves.shape[:2], np.median(problem.size))
        shares = np.append(np.full(len(problem.drives), _FIRST_SHARE), 1.0)
        precisions = [problem.precisions(genes, shares) for genes, _ in problem.batches]
        rates = np.full(len(problem.genes), typical)
        return cls(
            problem, np.vstack([zeros, problem.mrnas]), weights, rates, typical, sizes, shares, precisions
        )

    def improve_targets(self, expected: Floats, steps: int = 1) -> Iterator[tuple[Ints, Ints, Targets]]:
        """Move each batch of genes, and give it with its edges. `expected` has the weights' prior means."""
        problem = self.problem
        spread = (
            problem.weight_size**2
            * np.where(expected == 0, constants.UNSIGNED_SPREAD, constants.WEIGHT_SPREAD) ** 2
        )
        for (genes, edges), precision in zip(problem.batches, self.precisions, strict=True):
            real, known = edges >= 0, problem.log_rates[genes]
            batch = Targets(
                (self.activities[problem.regulator[edges]] * real[..., None]).mT,
                problem.knots.steps,
                problem.targets.mean[genes],
                precision,
                np.c_[expected[edges] * real, np.nan_to_num(known, nan=self.typical)],
                np.c_[spread[edges] * real, np.isnan(known) * constants.RATE_SPREAD**2],
                np.c_[self.weights[edges] * real, np.where(np.isnan(known), self.log_rates[genes], known)],
            )
            for _ in range(steps):
                batch = batch.improved()
            self.weights[edges[real]], self.log_rates[genes] = batch.point[:, :-1][real], batch.point[:, -1]
            yield genes, edges, batch

    def learn_shares(self, squares: Floats, df: Floats) -> bool:
        """Replicates fix the noise. What else the genes miss is put down to drives. True if they changed."""
        shares = np.maximum(self.shares * squares / np.maximum(df, 1e-9), _LEAST_SHARE)
        shares[-1] = 1.0 if self.problem.targets.noise_known else shares[-1]
        weight = self.shares * df
        if changed := bool(weight @ np.abs(np.log(shares / self.shares)) > _NEW_SHARES * weight.sum()):
            self.shares = shares
            self.precisions = [self.problem.precisions(genes, shares) for genes, _ in self.problem.batches]
        return changed


@dataclass(frozen=True, eq=False)
class ActivitySystem:
    """The normal equations of the activities and the typical rate, with each gene's own parameters out."""

    prior: Floats  # activities x knots x knots: the precision
    weights: sparse.csr_array  # genes x activities
    information: Packed  # genes x knots x knots, on its production
    pulls: Floats  # genes x knots: the likelihood's slope by its production
    gradient: Floats  # activities x knots
    damping: Floats  # the curvature of the cost of doubtful weights
    with_rate: Floats  # the curvature between the activities and the typical rate
    rate_gradient: float
    rate_information: float
    evidence: Floats  # for the shares: their sums of squares, and their degrees of freedom

    @classmethod
    def at(cls, point: Point, expected: Floats) -> "ActivitySystem":
        problem = point.problem
        count, (every, knots), free = len(problem.genes), point.activities.shape, problem.free
        information, (pulls, with_rate) = (
            np.empty((count, knots, knots), np.float32),
            np.zeros((2, count, knots)),
        )
        gradient, damping = np.zeros((every, knots)), np.zeros((every, knots * knots))
        evidence, rate = np.zeros((2, point.shares.size)), np.zeros(2)
        for genes, edges, batch in point.improve_targets(expected):
            slopes, real, owner = batch.lag.by_production(), edges >= 0, problem.regulator[edges[edges >= 0]]
            pull, mixed = batch.pull - times(batch.weighted, batch.step), slopes.mT @ batch.weighted
            tied, held = mixed @ batch.covariance, slopes.mT @ batch.precision @ slopes
            information[genes], pulls[genes] = held - tied @ mixed.mT, times(slopes.mT, pull)
            pulls[genes] -= batch.rate_doubt
            # A doubtful weight costs in proportion to its activity, which keeps noise out of the activities.
            np.subtract.at(gradient, owner, (batch.covariance[:, :-1, :-1] @ mixed.mT[:, :-1])[real])
            doubt = diagonals(batch.covariance)[:, :-1][real], (owner, np.nonzero(real)[0])
            damping += sparse.csr_array(doubt, (every, genes.size)) @ held.reshape(genes.size, -1)
            tie = (batch.variance[:, -1] > 0) / constants.RATE_SPREAD**2
            with_rate[genes] = tied[:, :, -1] * tie[:, None]
            rate += [
                (batch.point + batch.step)[:, -1] - point.typical,
                1 - tie * batch.covariance[:, -1, -1],
            ] @ tie
            evidence += _evidence(problem, genes, pull, batch.free_precision)
        weights = problem.by_gene(point.weights)[:, :free]
        prior = np.linalg.inv(
            np.einsum("rj,rjkl->rkl", point.curve_sizes, problem.curves) + _EXACT * np.eye(knots)
        )
        gradient = gradient[:free] + weights.T @ pulls - times(prior, point.activities[:free])
        damping = damping[:free].reshape(prior.shape)
        return cls(
            prior,
            weights,
            information,
            pulls,
            gradient,
            damping,
            weights.T @ with_rate,
            rate[0],
            rate[1],
            evidence,
        )

    def _summed(self, by_gene: sparse.sparray) -> Floats:
        """For each column, the genes' information times its entries."""
        flat = by_gene.T.astype(np.float32) @ self.information.reshape(len(self.information), -1)
        return flat.reshape(-1, *self.information.shape[1:])

    @cached_property
    def blocks(self) -> Floats:
        """Each activity's precision, where the others are held."""
        return self._summed(self.weights.power(2)) + self.prior

    @cached_property
    def covariances(self) -> Floats:
        """Each activity's, where those that share most targets with it are free too."""
        weights, knots, found = self.weights.tocsc(), self.prior.shape[1], []
        squares = (abs(weights).T @ abs(weights)).toarray()
        for own, overlap in enumerate(squares / np.sqrt(np.maximum(np.diag(squares), 1e-12))):
            near = np.argsort(-overlap, kind="stable")[:_NEIGHBOURS]
            near = np.append(own, near[(overlap[near] > 0) & (near != own)])
            rows = [self._summed(weights[:, near].multiply(weights[:, [one]])).astype(float) for one in near]
            for place, one in enumerate(near):
                rows[place][place] = self.blocks[one]
            whole = np.vstack([np.hstack(list(row)) for row in rows])
            found.append(np.linalg.solve(whole, np.eye(len(whole), knots))[:knots])
        return np.array(found)

    @cached_property
    def _preconditioner(self) -> Floats:
        return np.linalg.inv(self.blocks + self.damping).astype(float)

    def solve(self, right: Floats) -> Floats:
        own, transposed = self.prior + self.damping, self.weights.T.tocsr()

        def product(flat: Floats) -> Floats:
            change = flat.reshape(right.shape)
            production = (self.weights @ change).astype(np.float32)
            return (transposed @ times(self.information, production) + times(own, change)).ravel()

        operator = partial(LinearOperator, (right.size,) * 2, dtype=float)
        inverse = operator(lambda flat: times(self._preconditioner, flat.reshape(right.shape)).ravel())
        found = cg(operator(product), right.ravel(), M=inverse, rtol=1e-3, maxiter=_CONJUGATE_STEPS)[0]
        return found.reshape(right.shape)

    @cached_property
    def by_typical(self) -> Floats:
        """How the activities move with the typical log rate."""
        return -self.solve(self.with_rate)

    def typical_step(self, point: Point) -> tuple[float, float]:
        """The step of the typical log rate, and its variance."""
        centre, variance = point.problem.typical_rate
        if not variance:
            return 0.0, 0.0
        information = max(self.rate_information + np.vdot(self.by_typical, self.with_rate), 0.0)
        courses = point.problem.telling_courses
        trust = courses / (courses + information * constants.TYPICAL_RATE_ERROR**2 + 1e-12)
        # Drives can stand in for lags, so the likelihood may rise without end. It counts only nearby.
        slope = self.rate_gradient + np.vdot(self.by_typical, self.gradient)
        slope = trust * np.clip(slope, -_RATE_REACH * information, _RATE_REACH * information)
        left = 1 / (trust * information + 1 / variance)
        step = left * (slope - (point.typical - centre) / variance)
        return float(np.clip(step, -_LONGEST_RATE_STEP, _LONGEST_RATE_STEP)), float(left)

    def curve_sizes(self, point: Point) -> Floats:
        curves, sizes = point.problem.curves, point.curve_sizes
        pull = times(self.prior, point.activities[: len(curves)])
        left = self.prior - self.prior @ np.linalg.solve(self.blocks, self.prior)
        squares = sizes**2 * np.sum(times(curves, pull[:, None]) * pull[:, None], axis=2)
        df = np.maximum(sizes * np.einsum("rkl,rjkl->rj", left, curves), 0.0)
        usual = (squares.sum(axis=0) + np.median(point.problem.size)) / (df.sum(axis=0) + 1)
        return (squares + constants.CURVE_PRIOR_DF * usual) / (df + constants.CURVE_PRIOR_DF)


def _evidence(problem: LatentProblem, genes: Ints, pull: Floats, precision: Floats) -> Floats:
    scales, noise = problem.scales[genes].T, problem.errors(genes) * (problem.targets.count[genes] > 0)
    seen = np.array([(pull.T * scales[:, None]) @ pull, np.tensordot(scales, precision, 1)])
    of_noise = np.sum(noise * np.array([pull**2, diagonals(precision)]), axis=(1, 2))
    return np.c_[np.sum(seen * problem.drives, axis=(2, 3)), of_noise]


def search(problem: LatentProblem, runner: Runner) -> tuple[Point, ActivitySystem, int]:
    """The best point, the equations there, and the number of steps: the most, if it did not settle."""
    point, share, last, learning = Point.start(problem), 1.0, None, True
    for iteration in range(1, constants.MOST_ITERATIONS + 1):
        runner.report("Fitting the activities", iteration - 1, max(iteration + 1, _USUAL_ITERATIONS))
        expected = problem.sign * problem.weight_size if last else point.weights.copy()
        equations = ActivitySystem.at(point, expected)
        shift, variance = equations.typical_step(point)
        step = equations.solve(equations.gradient)
        gain = np.vdot(step, equations.gradient)
        if not learning and (share * (gain + shift**2 / (variance or 1)) < constants.SETTLED * problem.free):
            break
        # The curvature is approximate, so steps shorten where they overshoot.
        overshot = last and np.vdot(last[0], equations.gradient) + last[1] * shift < -0.3 * last[2]
        share = max(share / 2, 0.02) if overshot else min(1.3 * share, 1.0)
        move = share * (step + shift * equations.by_typical if shift else step)
        point.activities[: problem.free] += move / np.maximum(
            np.abs(move).max(1, keepdims=True) / _LONGEST_STEP, 1
        )
        point.typical += share * shift
        point.log_rates += share * shift
        if last:
            learning = point.learn_shares(*equations.evidence) or iteration < constants.FEWEST_ITERATIONS
            point.curve_sizes = equations.curve_sizes(point)
        last = step, shift / (variance or 1), gain + shift**2 / (variance or 1)
    return point, equations, iteration
