"""Intervals, by refitting perturbed copies of the problem (randomised maximum a posteriori).

Each copy has noise added to its data and to its prior's mean. For a linear model the refits are exact
posterior draws. Here they also follow curved valleys, and move to whichever minimum suits the copy best.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from grnfit.arrays import Floats
from grnfit.estimation.cost import EXPLORE, Cost, build_cost
from grnfit.estimation.fit import Fit, Uncertainty
from grnfit.estimation.joint import fit_jointly
from grnfit.estimation.noise import lack_of_fit, redundancy, replicate_scatter
from grnfit.estimation.weighting import informed_shares, likelihood_unit, per_gene
from grnfit.tasks import Runner, stream

# With 199 draws the 5th from each end bounds a 95% interval exactly, with no interpolation.
DRAWS = 199
CALL_CONFIDENCE = 0.975  # the sign confidence at which a 95% interval excludes zero
# A prior chosen at the best point is too narrow: a sigmoid hides large weights. Set by benchmarks/coverage.
_PRIOR_WIDENING = 1.3
_STARTS, _RIVAL_MINIMA = 48, 8


def as_standard(fit: Fit, runner: Runner) -> Fit:
    """The same problem under `standard`, with its prior chosen from the data.

    Intervals always come from this. Another objective's penalty is no belief about the parameters: with good
    data, GRNmap's usual one gives 95% intervals that cover a third of true weights.
    """
    if fit.problem.objective == "standard" and fit.weighting.chosen:
        return fit
    problem = replace(fit.problem, objective="standard")
    hints = [problem.to_point(fit.problem.to_values(minimum.point)) for minimum in fit.minima[:_RIVAL_MINIMA]]
    return fit_jointly(problem, None, _STARTS, fit.seed, runner, hints)


def posterior_cost(standard: Fit) -> Cost:
    """-2 log posterior, as the intervals see it: with a wider prior, and runs of misses counted as fewer."""
    problem, noise = standard.problem, standard.weighting.noise
    effective_noise = noise * np.sqrt(redundancy(problem, problem.predict(standard.values), noise))
    cost = build_cost(problem, standard.alpha, effective_noise)
    return cost.with_prior_precision(cost.target.penalty.precision / _PRIOR_WIDENING**2)


def find_uncertainty(fit: Fit, runner: Runner) -> Uncertainty:
    standard = as_standard(fit, runner)
    problem, best, cost = standard.problem, standard.minima[0].point, posterior_cost(standard)
    rows, informed = problem.system.unknown_rows, informed_shares(cost, best)
    misses = lack_of_fit(problem, problem.predict(standard.values), per_gene(problem, informed))
    noise_df = max(misses.df.sum() + replicate_scatter(problem).df.sum(), 1.0)
    minima = np.array([minimum.point for minimum in standard.minima[:_RIVAL_MINIMA]])
    points = runner.map("Finding intervals", partial(_refit, cost, minima, noise_df, fit.seed), range(DRAWS))
    draws = problem.to_values(np.array(points))[:, rows]
    lower, upper = central_interval(draws)
    sign = np.where(fit.values[rows] < 0, -1, 1)
    confidence = np.sum(draws * sign > 0, axis=0) / (DRAWS + 1)
    # Whatever the draws say, the data cannot rule out the estimate, or a minimum that fits nearly as well.
    unit = likelihood_unit(fit.problem, fit.weighting.noise)
    for minimum in fit.minima:
        preference = ndtr(np.sqrt(max(minimum.objective - fit.objective, 0.0) / unit))
        if preference < CALL_CONFIDENCE:
            rival = fit.problem.to_values(minimum.point)[rows]
            lower, upper = np.minimum(lower, rival), np.maximum(upper, rival)
            confidence = np.where(rival * sign > 0, confidence, np.minimum(confidence, preference))
    return Uncertainty(
        f"{DRAWS} perturbed refits", lower, upper, confidence, informed, draws.astype(np.float32)
    )


def central_interval(draws: Floats) -> tuple[Floats, Floats]:
    """The bounds, along the first axis, that hold a further draw with 95% probability."""
    ordered, tail = np.sort(draws, axis=0), max((len(draws) + 1) // 40, 1)
    return ordered[tail - 1], ordered[-tail]


def _refit(cost: Cost, minima: Floats, noise_df: float, seed: int, draw: int) -> Floats:
    random, data, penalty = stream(seed, "draw", draw), cost.target.data, cost.target.penalty
    doubt = np.sqrt(noise_df / random.chisquare(noise_df))  # the noise level is itself an estimate
    spread = np.where(data.weight > 0, data.weight, np.inf) ** -0.5
    copy = cost.with_means(
        data.mean + doubt * spread * random.normal(size=spread.shape),
        penalty.mean + penalty.precision**-0.5 * random.normal(size=penalty.mean.size),
    )
    start = min(minima, key=lambda point: copy.at(point).cost) if len(minima) > 1 else minima[0]
    return copy.minimise(start, EXPLORE).point
