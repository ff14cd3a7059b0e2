"""The hyperparameters, and their estimation by maximising the marginal likelihood (empirical Bayes)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from grnfit.errors import FitError
from grnfit.expression.parameters import BASELINE, DEGRADATION, STIMULUS
from grnfit.inference.constants import (
    PRIOR_BASELINES,
    PRIOR_EDGES,
    PRIOR_GENES,
    PRIOR_WIDENING,
    PRIOR_WIDENING_OF_LEVELS,
    TYPICAL_WEIGHT,
    USUAL_BASELINE_SHARE,
)
from grnfit.inference.cost import EXPLORE, NEARBY, Cost, build_cost, value_weight
from grnfit.inference.effort import effort_for
from grnfit.inference.laplace import LaplaceCovariance
from grnfit.inference.problem import Problem
from grnfit.inference.residuals import noise_levels
from grnfit.model.parameters import ByGene, ByUnknown, Point, Unknowns
from grnfit.numerics import Flags, Floats

_GROWTH, _MOST_GAIN = 1.5, 12.0
_LONGEST = 0.5  # to which a step may be lengthened
_LEAST_VARIANCE = 1e-4


class FixedPointAccelerator:
    """An accelerator of a fixed-point iteration. It lengthens a steady step, and shortens one that turns."""

    def __init__(self) -> None:
        self._gain, self._last = np.ones(1), np.zeros(1)

    def taken(self, start: Floats, proposed: Floats) -> Floats:
        """Where to go, in place of what was proposed."""
        step = proposed - start
        agreement, self._last = step * self._last, step
        longer, shorter = np.minimum(self._gain * _GROWTH, _MOST_GAIN), np.minimum(self._gain, 2.0) / 2
        self._gain = np.select([agreement > 0, agreement < 0], [longer, shorter], 1.0)
        limit = np.maximum(np.abs(step), _LONGEST)
        return start + np.clip(self._gain * step, -limit, limit)


@dataclass(frozen=True, eq=False)
class SpikeAndSlab:
    """The spike-and-slab prior of a stimulus's strengths, with an entry for each of `searched_rows`.

    A strength is zero, or else drawn from a Gaussian. For fitting, that prior is replaced by the Gaussian
    that shrinks the strength by as much. So a gene with no sign of the stimulus is pinned near zero, and one
    with a clear sign is left nearly free.
    """

    probability: Floats  # that the stimulus acts there
    variance: Floats  # of the Gaussian prior that stands in
    slab: float  # the variance of the strengths that are not zero


def searched_rows(problem: Problem) -> Flags:
    table = problem.table
    return (table.kind == STIMULUS) & (table.condition != "") & table.free


def searched_unknowns(problem: Problem) -> Unknowns:
    return problem.system.unknowns_of(np.flatnonzero(searched_rows(problem)))


def first_reach(problem: Problem) -> SpikeAndSlab | None:
    count = int(searched_rows(problem).sum())
    return SpikeAndSlab(np.full(count, 0.2), np.full(count, 0.2), 1.0) if count else None


def update_reach(reach: SpikeAndSlab, strength: Floats, informed: Floats) -> SpikeAndSlab:
    """`informed` is the share of each strength's prior variance that the data remove."""
    informed = np.clip(informed, 1e-6, 1 - 1e-6)
    # What the data alone say of each strength, with everything else still under its prior.
    estimate, error = strength / informed, reach.variance * (1 - informed) / informed
    kept = reach.slab / (reach.slab + error)
    share = (reach.probability.sum() + 1) / (reach.probability.size + 10)
    probability = expit(logit(share) + 0.5 * (np.log1p(-kept) + kept * estimate**2 / error))
    shrinkage = probability * kept
    variance = np.maximum(error * shrinkage / (1 - shrinkage), _LEAST_VARIANCE)
    slab = (np.sum(probability * ((kept * estimate) ** 2 + kept * error)) + 4) / (probability.sum() + 4)
    # Half a step, since strengths that explain the same curve would otherwise take turns.
    return SpikeAndSlab(probability, np.sqrt(variance * reach.variance), float(slab))


@dataclass(frozen=True)
class RatePrior:
    """The Gaussian prior of log (d / d0), for unknown degradation rates d and the d0 that suits the sampling.

    One gene's data say little of its rate. A hundred genes show where rates usually lie.
    """

    centre: float = 0.0
    variance: float = 1.0


def pooled_rates(problem: Problem) -> Flags:
    """The unknowns that share this prior."""
    table = problem.system.unknown_table
    return (table.kind == DEGRADATION) & np.isnan(table.prior_mean) & problem.objective.likelihood


def update_rate_prior(before: RatePrior, deviations: Floats, informed: Floats) -> RatePrior:
    """A Newton step on the marginal likelihood for the centre, and MacKay's update for the variance."""
    misses, effective = deviations - before.centre, informed.sum()
    step = (misses.sum() - before.centre * before.variance) / (effective + before.variance)
    variance = (np.sum((misses - step * informed) ** 2) + PRIOR_GENES) / (effective + PRIOR_GENES)
    return RatePrior(before.centre + float(step), float(variance))


@dataclass(frozen=True, eq=False)
class DeferredNoise:
    """Noise levels that a fit does not depend on, which are found only when something asks for them."""

    find: Callable[[], ByGene]

    @cached_property
    def levels(self) -> ByGene:
        return self.find()


@dataclass(frozen=True, eq=False)
class Hyperparameters:
    """The noise levels and the priors' strengths, which together set the balance of data and penalty."""

    alpha: float
    noise_source: ByGene | DeferredNoise
    chosen: bool = False  # alpha came from the data
    reach: SpikeAndSlab | None = None  # of a stimulus whose genes are searched for
    rates: RatePrior = field(default_factory=RatePrior)
    baseline_share: float = USUAL_BASELINE_SHARE  # the variance of a shared time 0, over a value's

    @property
    def noise(self) -> ByGene:
        """Each gene's standard deviation. Only `standard` weighs the data by it."""
        source = self.noise_source
        return source.levels if isinstance(source, DeferredNoise) else source

    def with_noise(self, noise: ByGene | DeferredNoise) -> "Hyperparameters":
        return replace(self, noise_source=noise)

    def depends_on_fit(self, problem: Problem, alpha: float | None) -> bool:
        return problem.objective.likelihood or alpha is None or self.reach is not None

    def widening(self, problem: Problem) -> float:
        """The variance of the weights' prior, over the one that the evidence prefers."""
        if not (self.chosen and problem.objective.likelihood):
            return 1.0
        return (PRIOR_WIDENING if problem.observation.scale.relative else PRIOR_WIDENING_OF_LEVELS) ** 2

    def cost(self, problem: Problem) -> Cost:
        cost = build_cost(problem, self.alpha, self.noise if problem.objective.likelihood else None)
        mean, precision = cost.target.penalty.mean.copy(), cost.target.penalty.precision.copy()
        pooled = pooled_rates(problem)
        mean[pooled] += self.rates.centre
        precision[pooled] /= self.rates.variance
        if (shared := _baselines(problem)).any():
            variance = self.noise[problem.system.unknown_gene[shared]] ** 2
            precision[shared] = 1 / (self.baseline_share * variance)
        if self.reach:
            searched = searched_unknowns(problem)
            precision[searched] = likelihood_unit(problem, self.noise) / (
                self.reach.variance * problem.units[searched] ** 2
            )
        return cost.with_means(cost.target.data.mean, mean).with_prior_precision(precision)


def _baselines(problem: Problem) -> Flags:
    return problem.system.unknown_table.kind == BASELINE


def initial_hyperparameters(problem: Problem, alpha: float | None) -> Hyperparameters:
    if alpha is not None and not problem.objective.likelihood:
        return Hyperparameters(
            alpha, DeferredNoise(partial(_first_noise, problem)), reach=first_reach(problem)
        )
    noise = _first_noise(problem)
    alpha = _alpha_for(problem, noise, TYPICAL_WEIGHT**2) if alpha is None else alpha
    return Hyperparameters(alpha, noise, reach=first_reach(problem))


def _first_noise(problem: Problem) -> ByGene:
    """A guess made before any fit: the replicates' noise, or else half the spread of the data."""
    cells, guess = problem.cells, problem.cells.mean
    if problem.scatter.pooled == 0:
        level = np.sum(cells.mean * problem.scored, axis=0) / np.maximum(problem.scored.sum(axis=0), 1)
        guess = (cells.mean + level) / 2
    return noise_levels(problem, guess, np.zeros(len(problem.network.genes)))


def likelihood_unit(problem: Problem, noise: ByGene) -> float:
    """The change in the objective that changes -2 log likelihood by one."""
    return 1.0 if problem.objective.likelihood else value_weight(problem) * float(noise[0]) ** 2


def _alpha_for(problem: Problem, noise: ByGene, prior_variance: float) -> float:
    base = (problem.prior.base_precision * problem.units**2)[problem.prior.scaled]
    return likelihood_unit(problem, noise) / (prior_variance * float(base[0] if base.size else 1.0))


def informed_shares(cost: Cost, point: Point) -> Floats:
    """Per unknown, the share of prior variance that the data remove. The sum is the effective parameters."""
    return shares_from(cost, LaplaceCovariance.at(cost, point))


def shares_from(cost: Cost, curvature: LaplaceCovariance) -> Floats:
    left = curvature.variances(cost.prior.terms) * cost.target.penalty.precision
    return np.clip(1.0 - left, 0.0, 1.0)


def noise_at(problem: Problem, point: Point, informed: ByUnknown) -> Floats:
    return noise_levels(problem, problem.predict(problem.to_values(point)), problem.system.per_gene(informed))


def _descend(cost: Cost, point: Point) -> tuple[Floats, Floats]:
    # A large problem starts from its hierarchical fit, and a small one from afar.
    solution = cost.minimise(point, (NEARBY if cost.effort.large else EXPLORE).at_most(cost.effort.between))
    return solution.point, shares_from(cost, LaplaceCovariance.of(cost, solution))


def maximise_evidence(
    problem: Problem,
    hyperparameters: Hyperparameters,
    point: Point,
    choose_alpha: bool,
    descend: Callable[[Cost, Floats], tuple[Floats, Floats]] = _descend,
    most_updates: int | None = None,
) -> tuple[Hyperparameters, Floats]:
    """Alternate between fitting and raising the marginal likelihood (MacKay's evidence updates).

    `descend` improves a point, and gives the informed shares there.
    """
    problem = problem.with_squared_loss
    # The updates work on the prior that the evidence prefers, and the fit is then made with a wider one.
    hyperparameters = replace(
        hyperparameters, alpha=hyperparameters.alpha * hyperparameters.widening(problem)
    )
    effort, accelerator = effort_for(problem), FixedPointAccelerator()
    # Updates in a row that changed little. One is not enough where a step may have been cut short.
    calm, enough = 0, 2 if effort.large else 1
    for _ in range(most_updates or effort.updates):
        try:
            point, informed = descend(hyperparameters.cost(problem), point)
        except FitError:
            break  # another start may yet do better
        before = hyperparameters
        hyperparameters = _updated(problem, hyperparameters, point, informed, choose_alpha)
        if effort.large:
            hyperparameters = _with_shared(
                hyperparameters, accelerator.taken(_shared(before), _shared(hyperparameters))
            )
        calm = calm + 1 if _change(before, hyperparameters) <= effort.settled else 0
        if calm == enough:
            break
    return replace(hyperparameters, alpha=hyperparameters.alpha / hyperparameters.widening(problem)), point


def _shared(hyperparameters: Hyperparameters) -> Floats:
    """What all genes share, on scales without bounds."""
    sizes = hyperparameters.alpha or 1.0, hyperparameters.rates.variance, hyperparameters.baseline_share
    return np.append(np.log(sizes), hyperparameters.rates.centre)


def _with_shared(hyperparameters: Hyperparameters, shared: Floats) -> Hyperparameters:
    alpha, variance, share = np.exp(shared[:3]).tolist()
    return replace(
        hyperparameters,
        alpha=alpha if hyperparameters.chosen else hyperparameters.alpha,
        rates=RatePrior(float(shared[3]), variance),
        baseline_share=min(share, 1.0),
    )


def _updated(
    problem: Problem, before: Hyperparameters, point: Point, informed: ByUnknown, choose_alpha: bool
) -> Hyperparameters:
    """The weights' prior variance becomes their sum of squares over their effective number."""
    deviations, scaled = problem.prior.deviations(point) / problem.units, problem.prior.scaled
    pooled = pooled_rates(problem)
    rates = update_rate_prior(before.rates, deviations[pooled], informed[pooled])
    after = replace(before.with_noise(noise_at(problem, point, informed)), chosen=choose_alpha, rates=rates)
    if choose_alpha:
        squares = np.sum(deviations[scaled] ** 2) + PRIOR_EDGES * TYPICAL_WEIGHT**2
        variance = float(squares / (informed[scaled].sum() + PRIOR_EDGES))
        after = replace(after, alpha=_alpha_for(problem, after.noise, variance))
    if (shared := _baselines(problem)).any():
        squares = np.sum((deviations / after.noise[problem.system.unknown_gene])[shared] ** 2)
        share = (squares + PRIOR_BASELINES * USUAL_BASELINE_SHARE) / (
            informed[shared].sum() + PRIOR_BASELINES
        )
        after = replace(after, baseline_share=min(float(share), 1.0))
    if before.reach:
        searched = searched_unknowns(problem)
        after = replace(after, reach=update_reach(before.reach, deviations[searched], informed[searched]))
    return after


def _change(before: Hyperparameters, after: Hyperparameters) -> float:
    changes: list[Any] = [
        np.mean(np.abs(np.log(after.noise / before.noise))),
        abs(after.alpha - before.alpha) / (2 * after.alpha or 1),
        abs(after.rates.centre - before.rates.centre) / 5,
        abs(np.log(after.baseline_share / before.baseline_share)) / 5,
    ]
    if before.reach and after.reach:
        changes.append(np.mean(np.abs(after.reach.probability - before.reach.probability)) * 5)
    return float(np.max(changes))
