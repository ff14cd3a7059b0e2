"""The activities, by Gauss-Newton steps on the marginal likelihood.

A gene's log2 means are  lag(weights x activities, rate) + its level + its drive + noise.  The last three are
Gaussian, and are integrated out exactly. Each gene's weights and rate are integrated out by Laplace's
approximation, which leaves a system in the activities alone. The sizes of the drives and of the activities
are learnt between steps, by MacKay's (1992) updates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from grnfit.inference.latent import constants
from grnfit.inference.latent.problem import Array, Batch, LatentProblem
from grnfit.inference.latent.targets import LinearisedTargets, Targets, diagonals, times
from grnfit.numerics import Floats, Ints, Packed
from grnfit.tasks import Runner

WORK = "Fitting the activities"
_EXACT = 1e-6  # the variance of an activity that is 0 by definition
_FIRST_SHARE, _LEAST_SHARE = 0.2, 1e-4  # of a gene's size that is its drive
_NEW_SHARES = 0.05  # a smaller change of them is not worth new precisions
_LONGEST_STEP, _LONGEST_RATE_STEP = 2.0, 0.7
_RATE_REACH = 2.0
_CONJUGATE_STEPS = 15
_NEIGHBOURS, _USUAL_ITERATIONS = 6, 20

Outcome = TypeVar("Outcome")


@dataclass(eq=False)
class Point:
    """The state of the search."""

    problem: LatentProblem
    runner: Runner
    activities: Floats  # regulators x knots
    weights: Floats
    log_rates: Floats
    typical: float  # log rate
    curve_sizes: Floats  # activities x 3, of `problem.curves`
    shares: Floats  # of `problem.drives`, and then of the noise
    precisions: list[Floats]  # per batch, at those shares

    @classmethod
    def start(cls, problem: LatentProblem, runner: Runner) -> "Point":
        """No activity, and the expected weights. A regulon with no signs starts as if all activated."""
        typical, zeros = problem.typical_rate[0], np.zeros((problem.free, problem.knots.time.size))
        unsigned = np.bincount(problem.regulator, np.abs(problem.sign))[problem.regulator] == 0
        weights = problem.weight_size * (problem.sign + (unsigned & (problem.regulator < problem.free)))
        sizes = np.full(problem.curves.shape[:2], np.median(problem.size))
        shares = np.append(np.full(len(problem.drives), _FIRST_SHARE), 1.0)
        rates, activities = np.full(len(problem.genes), typical), np.vstack([zeros, problem.mrnas])
        point = cls(problem, runner, activities, weights, rates, typical, sizes, shares, [])
        point._find_precisions()
        return point

    @property
    def prior_covariances(self) -> Floats:
        """Of the activities."""
        return np.einsum("rj,rjkl->rkl", self.curve_sizes, self.problem.curves)

    def _find_precisions(self) -> None:
        self.precisions.clear()  # so that two sets are never held
        self.precisions += self.runner.map(
            WORK, partial(Batch.precisions, shares=self.shares), self.problem.batches
        )

    def improve_targets(
        self, expected: Floats, describe: Callable[[LinearisedTargets], Outcome], steps: int = 1
    ) -> list[Outcome]:
        """Move and describe each batch of genes in a task. `expected` has the weights' prior means."""
        problem, tasks = self.problem, []
        spread = (
            problem.weight_size**2
            * np.where(expected == 0, constants.UNSIGNED_SPREAD, constants.WEIGHT_SPREAD) ** 2
        )
        for batch, precision in zip(problem.batches, self.precisions, strict=True):
            edges, real, known = batch.edges, batch.edges >= 0, problem.log_rates[batch.genes]
            rates = np.where(np.isnan(known), self.log_rates[batch.genes], known)
            tasks.append(
                Targets(
                    batch,
                    (self.activities[batch.regulators] * real[..., None]).mT,
                    precision,
                    np.c_[expected[edges] * real, np.nan_to_num(known, nan=self.typical)],
                    np.c_[spread[edges] * real, np.isnan(known) * constants.RATE_SPREAD**2],
                    np.c_[self.weights[edges] * real, rates],
                )
            )
        found = self.runner.map(WORK, partial(_improved, steps, describe), tasks)
        for batch, (point, _) in zip(problem.batches, found, strict=True):
            real = batch.edges >= 0
            self.weights[batch.edges[real]], self.log_rates[batch.genes] = point[:, :-1][real], point[:, -1]
        return [outcome for _, outcome in found]

    def learn_shares(self, squares: Floats, df: Floats) -> bool:
        """Replicates fix the noise. What else the genes miss is put down to drives. True if they changed."""
        shares = np.maximum(self.shares * squares / np.maximum(df, 1e-9), _LEAST_SHARE)
        shares[-1] = 1.0 if self.problem.targets.noise_known else shares[-1]
        weight = self.shares * df
        if changed := bool(weight @ np.abs(np.log(shares / self.shares)) > _NEW_SHARES * weight.sum()):
            self.shares = shares
            self._find_precisions()
        return changed


def _improved(
    steps: int, describe: Callable[[LinearisedTargets], Outcome], targets: Targets
) -> tuple[Floats, Outcome]:
    found = targets.improved(steps)
    return found.point, describe(found)


class _Terms(NamedTuple):
    """What a batch of genes brings to an `ActivitySystem`."""

    information: Packed  # this and the next two are by gene
    pulls: Floats
    with_rate: Floats
    regulators: Ints  # those that act on the batch, by which the next two are
    gradient: Floats
    damping: Floats
    rate: Floats  # the typical log rate's gradient and information
    evidence: Floats

    @classmethod
    def of(cls, typical: float, fit: LinearisedTargets) -> "_Terms":
        targets, batch = fit.targets, fit.targets.batch
        slopes, real = fit.lag.by_production(), batch.edges >= 0
        pull, mixed = fit.pull - times(fit.weighted, fit.step), slopes.mT @ fit.weighted
        tied, held = mixed @ fit.covariance, slopes.mT @ targets.precision @ slopes
        # A doubtful weight costs in proportion to its activity, which keeps noise out of the activities.
        regulators, owner = np.unique(batch.regulators[real], return_inverse=True)
        gradient = np.zeros((regulators.size, pull.shape[1]))
        np.subtract.at(gradient, owner, (fit.covariance[:, :-1, :-1] @ mixed.mT[:, :-1])[real])
        doubt = diagonals(fit.covariance)[:, :-1][real], (owner, np.nonzero(real)[0])
        tie = (targets.variance[:, -1] > 0) / constants.RATE_SPREAD**2
        return cls(
            (held - tied @ mixed.mT).astype(np.float32),
            times(slopes.mT, pull) - fit.rate_doubt(),
            tied[:, :, -1] * tie[:, None],
            regulators,
            gradient,
            _summed(sparse.csr_array(doubt, (regulators.size, len(held))).T, held),
            [(fit.point + fit.step)[:, -1] - typical, 1 - tie * fit.covariance[:, -1, -1]] @ tie,
            _evidence(batch, pull, fit.free_precision()),
        )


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
        (every, knots), free = point.activities.shape, problem.free
        terms = point.improve_targets(expected, partial(_Terms.of, point.typical))
        information, pulls, with_rate = map(problem.in_order, zip(*(one[:3] for one in terms), strict=True))
        gradient, damping = np.zeros((every, knots)), np.zeros((every, knots, knots))
        for one in terms:
            gradient[one.regulators] += one.gradient
            damping[one.regulators] += one.damping
        rate, evidence = np.sum([one.rate for one in terms], 0), np.sum([one.evidence for one in terms], 0)
        weights = problem.by_gene(point.weights)[:, :free]
        prior = np.linalg.inv(point.prior_covariances + _EXACT * np.eye(knots)).astype(float)
        gradient = gradient[:free] + weights.T @ pulls - times(prior, point.activities[:free])
        return cls(
            prior,
            weights,
            information,
            pulls,
            gradient,
            damping[:free],
            weights.T @ with_rate,
            rate[0],
            rate[1],
            evidence,
        )

    @cached_property
    def blocks(self) -> Floats:
        """Each activity's precision, where the others are held."""
        return _summed(self.weights.power(2), self.information) + self.prior

    def covariances(self, runner: Runner) -> Floats:
        """Each activity's, where those that share most targets with it are free too."""
        squares, groups = (abs(self.weights).T @ abs(self.weights)).toarray(), []
        for own, overlap in enumerate(squares / np.sqrt(np.maximum(np.diag(squares), 1e-12))):
            near = np.argsort(-overlap, kind="stable")[:_NEIGHBOURS]
            groups.append(np.append(own, near[(overlap[near] > 0) & (near != own)]))
        return np.array(
            runner.map(
                WORK, partial(_covariance, self.weights.tocsc(), self.information, self.blocks), groups
            )
        )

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


def _summed(by_gene: sparse.sparray, information: Array) -> Array:
    """For each column, the genes' information times its entries."""
    flat = by_gene.T.astype(information.dtype) @ information.reshape(len(information), -1)
    return flat.reshape(len(flat), *information.shape[1:])


def _covariance(weights: sparse.csc_array, information: Packed, blocks: Floats, group: Ints) -> Floats:
    """Of the first activity of the group, where the others in it are free."""
    own, knots = weights[:, group].toarray(), blocks.shape[1]
    first, second = np.triu_indices(group.size, 1)
    whole, places = np.empty((group.size, knots, group.size, knots)), np.arange(group.size)
    shared = _summed(sparse.csc_array(own[:, first] * own[:, second]), information)
    whole[first, :, second], whole[second, :, first], whole[places, :, places] = shared, shared, blocks[group]
    size = group.size * knots
    return np.asarray(
        np.linalg.solve(whole.reshape(size, size), np.eye(size, knots))[:knots], dtype=float
    ).copy()


def _evidence(batch: Batch, pull: Floats, precision: Floats) -> Floats:
    scales, noise = batch.scales.T, batch.errors * (batch.count > 0)
    seen = np.array([(pull.T * scales[:, None]) @ pull, np.tensordot(scales, precision, 1)])
    of_noise = np.sum(noise * np.array([pull**2, diagonals(precision)]), axis=(1, 2))
    return np.c_[np.sum(seen * batch.drives, axis=(2, 3)), of_noise]


class Optimum(NamedTuple):
    """The end of the search."""

    point: Point
    equations: ActivitySystem
    covariances: Floats  # activities x knots x knots
    iterations: int
    converged: bool


def search(problem: LatentProblem, runner: Runner) -> Optimum:
    # A step's tasks are too brief to count one by one, and their outcomes too large to keep for a resumption.
    brief = Runner(runner.executor, guarded=False)
    point, share, last, learning = Point.start(problem, brief), 1.0, None, True
    iteration = 0
    while True:
        iteration += 1
        runner.report(WORK, iteration - 1, max(iteration + 1, _USUAL_ITERATIONS))
        expected = problem.sign * problem.weight_size if last else point.weights.copy()
        equations = ActivitySystem.at(point, expected)
        shift, variance = equations.typical_step(point)
        step = equations.solve(equations.gradient)
        gain = np.vdot(step, equations.gradient) + shift**2 / (variance or 1)
        converged = not learning and bool(share * gain < constants.SETTLED * problem.free)
        if converged or iteration == constants.MOST_ITERATIONS:
            return Optimum(point, equations, equations.covariances(brief), iteration, converged)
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
        last = step, shift / (variance or 1), gain
        del equations  # before the next ones take as much memory
