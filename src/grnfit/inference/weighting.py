"""The balance between data and penalty, and how it is chosen from the data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from grnfit.errors import FitError
from grnfit.experiment.parameters import BASELINE
from grnfit.inference.constants import (
    PRIOR_BASELINES,
    PRIOR_EDGES,
    PRIOR_WIDENING,
    PRIOR_WIDENING_OF_LEVELS,
    TYPICAL_WEIGHT,
    USUAL_BASELINE_SHARE,
)
from grnfit.inference.cost import EXPLORE, NEARBY, Cost, build_cost, value_weight
from grnfit.inference.curvature import Curvature
from grnfit.inference.effort import effort_for
from grnfit.inference.noise import noise_levels
from grnfit.inference.pooling import RatePrior, pooled_rates, update_rate_prior
from grnfit.inference.problem import Problem
from grnfit.inference.stimulus import Reach, first_reach, searched_unknowns, update_reach
from grnfit.inference.stride import Stride
from grnfit.model.spaces import ByGene, ByUnknown, Point
from grnfit.numerics import Flags, Floats


@dataclass(frozen=True, eq=False)
class Weighting:
    alpha: float
    noise: ByGene  # each gene's standard deviation; only `standard` weighs the data by it
    chosen: bool = False  # alpha came from the data
    reach: Reach | None = None  # of a stimulus whose genes are searched for
    rates: RatePrior = field(default_factory=RatePrior)
    baseline_share: float = USUAL_BASELINE_SHARE  # the variance of a shared time 0, over a value's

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
        shared = _baselines(problem)
        precision[shared] = 1 / (self.baseline_share * self.noise[problem.system.unknown_gene[shared]] ** 2)
        if self.reach:
            searched = searched_unknowns(problem)
            precision[searched] = likelihood_unit(problem, self.noise) / (
                self.reach.variance * problem.units[searched] ** 2
            )
        return cost.with_means(cost.target.data.mean, mean).with_prior_precision(precision)


def _baselines(problem: Problem) -> Flags:
    return problem.system.unknown_table.kind == BASELINE


def first_weighting(problem: Problem, alpha: float | None) -> Weighting:
    """A guess made before any fit: the replicates' noise, or else half the spread of the data."""
    cells, guess = problem.cells, problem.cells.mean
    if problem.scatter.pooled == 0:
        level = np.sum(cells.mean * problem.scored, axis=0) / np.maximum(problem.scored.sum(axis=0), 1)
        guess = (cells.mean + level) / 2
    noise = noise_levels(problem, guess, np.zeros(len(problem.network.genes)))
    alpha = _alpha_for(problem, noise, TYPICAL_WEIGHT**2) if alpha is None else alpha
    return Weighting(alpha, noise, reach=first_reach(problem))


def likelihood_unit(problem: Problem, noise: ByGene) -> float:
    """The change in the objective that changes -2 log likelihood by one."""
    return 1.0 if problem.objective.likelihood else value_weight(problem) * float(noise[0]) ** 2


def _alpha_for(problem: Problem, noise: ByGene, prior_variance: float) -> float:
    base = (problem.prior.base_precision * problem.units**2)[problem.prior.scaled]
    return likelihood_unit(problem, noise) / (prior_variance * float(base[0] if base.size else 1.0))


def informed_shares(cost: Cost, point: Point) -> Floats:
    """Per unknown, the share of prior variance that the data remove. The sum is the effective parameters."""
    return shares_from(cost, Curvature.at(cost, point))


def shares_from(cost: Cost, curvature: Curvature) -> Floats:
    left = curvature.variances(cost.prior.terms) * cost.target.penalty.precision
    return np.clip(1.0 - left, 0.0, 1.0)


def noise_at(problem: Problem, point: Point, informed: ByUnknown) -> Floats:
    return noise_levels(problem, problem.predict(problem.to_values(point)), problem.system.per_gene(informed))


def _descend(cost: Cost, point: Point) -> tuple[Floats, Floats]:
    # A large problem starts from its hierarchical fit, and a small one from afar.
    solution = cost.minimise(point, (NEARBY if cost.effort.large else EXPLORE).at_most(cost.effort.between))
    return solution.point, shares_from(cost, Curvature.of(cost, solution))


def settle(
    problem: Problem,
    weighting: Weighting,
    point: Point,
    choose_alpha: bool,
    descend: Callable[[Cost, Floats], tuple[Floats, Floats]] = _descend,
    most_updates: int | None = None,
) -> tuple[Weighting, Floats]:
    """Alternate between fitting and raising the marginal likelihood (MacKay's evidence updates).

    `descend` improves a point, and gives the informed shares there.
    """
    problem = problem.with_squared_loss
    # The updates work on the prior that the evidence prefers, and the fit is then made with a wider one.
    weighting = replace(weighting, alpha=weighting.alpha * weighting.widening(problem))
    effort, stride = effort_for(problem), Stride()
    # Updates in a row that changed little. One is not enough where a stride may have been cut short.
    calm, enough = 0, 2 if effort.large else 1
    for _ in range(most_updates or effort.updates):
        try:
            point, informed = descend(weighting.cost(problem), point)
        except FitError:
            break  # another start may yet do better
        before, weighting = weighting, _updated(problem, weighting, point, informed, choose_alpha)
        if effort.large:
            weighting = _with_shared(weighting, stride.taken(_shared(before), _shared(weighting)))
        calm = calm + 1 if _change(before, weighting) <= effort.settled else 0
        if calm == enough:
            break
    return replace(weighting, alpha=weighting.alpha / weighting.widening(problem)), point


def _shared(weighting: Weighting) -> Floats:
    """What all genes share, on scales without bounds."""
    sizes = weighting.alpha or 1.0, weighting.rates.variance, weighting.baseline_share
    return np.append(np.log(sizes), weighting.rates.centre)


def _with_shared(weighting: Weighting, shared: Floats) -> Weighting:
    alpha, variance, share = np.exp(shared[:3]).tolist()
    return replace(
        weighting,
        alpha=alpha if weighting.chosen else weighting.alpha,
        rates=RatePrior(float(shared[3]), variance),
        baseline_share=min(share, 1.0),
    )


def _updated(
    problem: Problem, before: Weighting, point: Point, informed: ByUnknown, choose_alpha: bool
) -> Weighting:
    """The weights' prior variance becomes their sum of squares over their effective number."""
    deviations, scaled = problem.prior.deviations(point) / problem.units, problem.prior.scaled
    pooled = pooled_rates(problem)
    rates = update_rate_prior(before.rates, deviations[pooled], informed[pooled])
    after = replace(before, noise=noise_at(problem, point, informed), chosen=choose_alpha, rates=rates)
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


def _change(before: Weighting, after: Weighting) -> float:
    changes: list[Any] = [
        np.mean(np.abs(np.log(after.noise / before.noise))),
        abs(after.alpha - before.alpha) / (2 * after.alpha or 1),
        abs(after.rates.centre - before.rates.centre) / 5,
        abs(np.log(after.baseline_share / before.baseline_share)) / 5,
    ]
    if before.reach and after.reach:
        changes.append(np.mean(np.abs(after.reach.probability - before.reach.probability)) * 5)
    return float(np.max(changes))
