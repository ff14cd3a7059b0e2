"""The balance between data and penalty, and how it is chosen from the data."""

from dataclasses import dataclass

import numpy as np

from grnfit.arrays import Floats
from grnfit.estimation.cost import EXPLORE, Cost, build_cost, value_weight
from grnfit.estimation.curvature import Curvature
from grnfit.estimation.noise import noise_levels, replicate_scatter
from grnfit.estimation.problem import Problem

# Before any data, weights are expected to be of this size, with the force of this many edges.
_TYPICAL_WEIGHT, _PRIOR_EDGES = 1.25, 4.0
_MOST_UPDATES, _SETTLED = 20, 0.01


@dataclass(frozen=True, eq=False)
class Weighting:
    alpha: float
    noise: Floats  # each gene's standard deviation; only `standard` weighs the data by it
    chosen: bool = False  # alpha came from the data

    def cost(self, problem: Problem) -> Cost:
        return build_cost(problem, self.alpha, self.noise if problem.objective == "standard" else None)


def first_weighting(problem: Problem, alpha: float | None) -> Weighting:
    """A guess made before any fit: the replicates' noise, or else half the spread of the data."""
    cells, guess = problem.cells, problem.cells.mean
    if replicate_scatter(problem).pooled == 0:
        level = np.sum(cells.mean * problem.scored, axis=0) / np.maximum(problem.scored.sum(axis=0), 1)
        guess = (cells.mean + level) / 2
    noise = noise_levels(problem, guess, np.zeros(len(problem.network.genes)))
    return Weighting(_alpha_for(problem, noise, _TYPICAL_WEIGHT**2) if alpha is None else alpha, noise)


def likelihood_unit(problem: Problem, noise: Floats) -> float:
    """The change in the objective that changes -2 log likelihood by one."""
    return 1.0 if problem.objective == "standard" else value_weight(problem) * float(noise[0]) ** 2


def _alpha_for(problem: Problem, noise: Floats, prior_variance: float) -> float:
    base = problem.prior.base_precision[problem.prior.scaled]
    return likelihood_unit(problem, noise) / (prior_variance * float(base[0] if base.size else 1.0))


def informed_shares(cost: Cost, point: Floats) -> Floats:
    """Per unknown, the share of prior variance that the data remove. The sum is the effective parameters."""
    left = Curvature.at(cost, point).variances(cost.prior.terms) * cost.target.penalty.precision
    return np.clip(1.0 - left, 0.0, 1.0)


def per_gene(problem: Problem, per_unknown: Floats) -> Floats:
    system = problem.system
    return np.bincount(system.unknown_gene, per_unknown, system.position.size).astype(float)[system.position]


def noise_at(problem: Problem, point: Floats, informed: Floats) -> Floats:
    return noise_levels(problem, problem.predict(problem.to_values(point)), per_gene(problem, informed))


def settle(
    problem: Problem, weighting: Weighting, point: Floats, choose_alpha: bool
) -> tuple[Weighting, Floats]:
    """Alternate between fitting and raising the marginal likelihood (MacKay's evidence updates).

    The weights' prior variance becomes their sum of squares over their effective number.
    """
    for _ in range(_MOST_UPDATES):
        cost = weighting.cost(problem)
        solution = cost.minimise(point, EXPLORE)
        if not np.isfinite(solution.cost):
            break
        point, informed, scaled = solution.point, informed_shares(cost, solution.point), cost.prior.scaled
        squares = np.sum(cost.prior.deviations(point)[scaled] ** 2) + _PRIOR_EDGES * _TYPICAL_WEIGHT**2
        noise, variance = (
            noise_at(problem, point, informed),
            squares / (informed[scaled].sum() + _PRIOR_EDGES),
        )
        alpha = _alpha_for(problem, noise, float(variance)) if choose_alpha else weighting.alpha
        before, weighting = weighting, Weighting(alpha, noise, choose_alpha)
        moved = np.mean(np.abs(np.log(weighting.noise / before.noise))) > _SETTLED
        if not moved and abs(alpha - before.alpha) <= 2 * _SETTLED * alpha:
            break
    return weighting, point
