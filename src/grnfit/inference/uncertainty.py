"""Intervals, by refitting perturbed copies of the problem (randomised maximum a posteriori).

Each copy has noise added to its data and to its prior's mean. For a linear model the refits are exact
posterior draws. Here they also follow curved valleys, and move to whichever minimum suits the copy best.
A problem too large for that gets them from the curvature at its minimum.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from grnfit.errors import InputError
from grnfit.expression.noise import relative_variances
from grnfit.inference.constants import (
    CALL_CONFIDENCE,
    CURVATURE_WIDENING,
    CURVE_DRAWS,
    CURVE_DRAWS_IF_VAST,
    DRAWS,
    DRAWS_IF_LARGE,
    NEGLIGIBLE_GAIN,
    OUTWARD_SHARE,
    RIVAL_MINIMA,
    STANDARD_STARTS,
    WEIGHT_TAIL_DF,
)
from grnfit.inference.cost import EXPLORE, NEARBY, Cost
from grnfit.inference.effort import effort_for
from grnfit.inference.estimate import Uncertainty
from grnfit.inference.fit import Fit
from grnfit.inference.hierarchical import cut_stage, fit_hierarchically
from grnfit.inference.hyperparameters import informed_shares, likelihood_unit, shares_from
from grnfit.inference.joint import fit_jointly
from grnfit.inference.laplace import LaplaceCovariance
from grnfit.inference.posing import in_standard_form, standard_form
from grnfit.inference.problem import Problem
from grnfit.inference.residuals import effective_noise, lack_of_fit
from grnfit.inference.source_selection import fit_following
from grnfit.model.splines import SmoothingSpline, pack_curves
from grnfit.numerics import Flags, Floats
from grnfit.numerics.least_squares import Solution
from grnfit.tasks import Runner, stream

_LONGEST_SHIFT = 3.0  # standard deviations of the prior


def noisy_inputs(standard: Fit) -> list[tuple[SmoothingSpline, float]]:
    """Each curve, with the noise of the values that it runs through."""
    problem = standard.problem
    # A followed gene's fitted noise holds the misses of its equation, which its curve does not share.
    levels = np.where(problem.is_followed, np.sqrt(problem.noise.variance), np.nan)
    noise = dict(zip(problem.network.genes, np.fmin(levels, standard.hyperparameters.noise), strict=True))
    return [(given, float(noise[given.gene])) for given in problem.system.inputs]


def with_other_curves(
    cost: Cost,
    inputs: list[tuple[SmoothingSpline, float]],
    random: np.random.Generator,
    noise_scale: float = 1.0,
) -> Cost:
    means = [random.normal(given.mean, noise_scale * noise / np.sqrt(given.count)) for given, noise in inputs]
    return cost.with_curves(pack_curves([given for given, _ in inputs], cost.target.data.log2, means))


def from_curvature(standard: Fit, cost: Cost, sign: Floats, runner: Runner) -> Uncertainty:
    runner.report("Finding intervals", 0, 1)
    problem, best = standard.problem, standard.minima[0].point
    curvature = LaplaceCovariance.of(cost, here := cost.at(best))
    precision = _precisions(curvature)
    shifts, noisier = _with_noisier_curves(standard, cost, here, curvature, runner)
    gained = _precisions(noisier) - precision if len(shifts) else 0.0
    spurious = np.maximum(gained, 0.0) * problem.prior.scaled
    if standard.staged:
        curvature = replace(curvature, core_root=_root_without_leaves(standard, cost))
        precision = _precisions(curvature)
    error = np.maximum(precision - spurious, np.minimum(cost.target.penalty.precision, precision)) ** -0.5
    # A pull of this size restores the variance that noise hid, and moves the other unknowns to suit.
    # They move along a straight line, which soon leaves the valley, so the variance is at most doubled.
    pull = np.sqrt(precision * np.clip(precision * error**2 - 1, 0.0, 1.0))
    widening, outward = 1.0, error
    if not problem.kinetics.additive:
        widening, outward = CURVATURE_WIDENING, _outward_error(problem, cost, error)
    error, outward = np.hypot(widening * np.array([error, outward]), np.linalg.norm(shifts, axis=0))
    reach = ndtri(CALL_CONFIDENCE) * np.where([best < 0, best >= 0], outward, error) * [[-1], [1]]
    random, rows = stream(standard.seed, "draw"), problem.system.unknown_rows

    def moved(step: Floats) -> Floats:
        return problem.to_values(np.clip(best + step, cost.space.lower, cost.space.upper))[rows]

    (lower, upper), draws = map(moved, reach), np.zeros((DRAWS_IF_LARGE, best.size), np.float32)
    for draw in draws:
        first, second = random.normal(size=(2, 1, best.size))
        own = curvature.colour(first) + curvature.solve(pull * second)
        draw[:] = moved(widening * own[0] + random.normal(size=len(shifts)) @ shifts)
    confidence = np.where(problem.logged, 1.0, ndtr(sign * best / error))
    informed = shares_from(cost, curvature)
    return Uncertainty("the curvature at the minimum", lower, upper, confidence, informed, draws)


def _precisions(curvature: LaplaceCovariance) -> Floats:
    return 1 / curvature.variances(
        sparse.eye_array(len(curvature.core_root) + len(curvature.border), format="csr")
    )


def _with_noisier_curves(
    standard: Fit, cost: Cost, here: Solution, curvature: LaplaceCovariance, runner: Runner
) -> tuple[Floats, LaplaceCovariance]:
    """What noise in the regulators' curves does, as seen by adding as much again.

    It moves the estimate: the first result is a square root of that covariance, from refits of one step.
    And it passes for information about the weights. What the second result gains over `curvature` is such
    false information, and about as much is in `curvature` already.
    """
    inputs, pulls, matrix = noisy_inputs(standard), [], np.zeros_like(here.matrix)
    draws = (CURVE_DRAWS_IF_VAST if cost.effort.vast else CURVE_DRAWS) * bool(inputs)
    for draw in range(draws):
        runner.report("Finding intervals", draw, draws)
        other = with_other_curves(cost, inputs, stream(standard.seed, "curves", draw)).at(here.point)
        if np.isfinite(other.cost):
            pulls.append(here.gradient - other.gradient)
            matrix += other.matrix
        del other
    if not pulls:
        return np.zeros((0, here.point.size)), curvature
    matrix /= len(pulls)
    noisier = LaplaceCovariance.of(cost, here._replace(matrix=matrix))
    # A single step can overshoot without limit, where a whole refit would be held by the prior.
    most = _LONGEST_SHIFT * cost.target.penalty.precision**-0.5
    return np.clip(curvature.solve(np.array(pulls)), -most, most) / np.sqrt(len(pulls)), noisier


def _outward_error(problem: Problem, cost: Cost, error: Floats) -> Floats:
    """Production saturates, so the data bound a weight's size from above less than the curvature suggests."""
    prior = cost.target.penalty.precision
    from_data = np.maximum(error**-2.0 - prior, 0.0)
    loosened = np.maximum((prior + from_data * OUTWARD_SHARE) ** -0.5, error)
    return np.where(problem.prior.scaled, loosened, error)


def _root_without_leaves(staged: Fit, cost: Cost) -> Floats:
    """A staged fit learns nothing of a regulator from its targets, so its intervals may not either."""
    system = staged.problem.system
    core = [
        gene for gene in staged.problem.network.genes if system.numbers([gene])[0] < system.wiring.core_genes
    ]
    root = np.zeros((system.block_start[0],) * 2)
    if root.size:
        stage = cut_stage(staged.problem, cost, staged.minima[0].point, core, separate=False)
        own = LaplaceCovariance.at(stage.cost, staged.minima[0].point[stage.unknowns])
        root[stage.unknowns] = own.colour(np.eye(len(root))).T
    return root


def refuse_if_signs_cannot_be_tested(problem: Problem) -> None:
    """See `_allowing_for_other_signs`, which needs two more fits for each edge."""
    if problem.kinetics.kinked and effort_for(standard_form(problem)).large:
        raise InputError(
            f"With {problem.kinetics} kinetics, each edge must be refitted with its other sign, and this "
            "network is too large for that. Use --kinetics log-sigmoid, which is a Hill function that needs "
            "no such refits, or add --no-intervals to get estimates with no verdicts."
        )


def as_standard(fit: Fit, runner: Runner) -> Fit:
    """The same problem under `standard`, with its prior chosen from the data unless the user set it.

    Intervals always come from this. Another objective's penalty is no belief about the parameters: with good
    data, GRNmap's usual one gives 95% intervals that cover a third of true weights.
    """
    large = fit.effort.large
    as_asked = fit.problem.objective.likelihood and fit.problem.loss.squared and fit.alpha > 0
    if as_asked and (large or not fit.details):
        return fit
    alpha = fit.alpha if as_asked and not fit.hyperparameters.chosen else None
    known = [fit.problem.to_values(minimum.point) for minimum in fit.minima[:RIVAL_MINIMA]]

    def estimator(problem: Problem, before: Fit | None) -> Fit:
        if large and fit.staged:
            return fit_hierarchically(problem, alpha, None, fit.seed, runner)
        hints = [problem.to_point(in_standard_form(problem, values)) for values in known]
        return fit_jointly(
            problem, alpha, min(STANDARD_STARTS, effort_for(problem).starts), fit.seed, runner, hints, before
        )

    if fit.problem.objective.likelihood or fit.uncertainty:
        return estimator(drawn_problem(fit), None)
    return fit_following(standard_form(fit.problem), estimator, runner)


def drawn_problem(fit: Fit) -> Problem:
    """The standard form, with the regulators followed that the intervals followed."""
    return standard_form(fit.drawn)


def posterior_cost(standard: Fit) -> Cost:
    """-2 log posterior under the fit's own prior, with runs of misses counted as fewer values.

    So are high levels on a linear scale, as far as the replicates show them to be noisier.
    """
    problem = standard.problem
    noise = effective_noise(problem, standard.values, standard.hyperparameters.noise)
    cost = standard.hyperparameters.with_noise(noise).cost(problem)
    if problem.observation.logarithmic or not problem.scatter.pooled:
        return cost
    cells, data = problem.cells, cost.target.data
    df = np.maximum(cells.count - 1, 0) * ~cells.deleted * 1.0
    variance = relative_variances(problem.predict(standard.values), cells.scatter, df)
    # The estimate weighed all values alike, so it gained nothing from the more precise ones.
    variance = np.maximum(variance, 1.0)
    weight = data.weight / problem.system.to_kernels(variance, 1.0)
    return replace(cost, target=cost.target._replace(data=data._replace(weight=weight)))


def find_uncertainty(fit: Fit, standard: Fit, runner: Runner) -> Uncertainty:
    rows, system = fit.problem.system.unknown_rows, standard.problem.system
    estimate = in_standard_form(standard.problem, fit.values)[system.unknown_rows]
    cost, sign, own = posterior_cost(standard), np.where(estimate < 0, -1.0, 1.0), system.unknowns_of(rows)
    found = (from_curvature if cost.effort.large else _from_refits)(standard, cost, sign, runner)
    found = _allowing_for_other_signs(found, standard, cost, runner) if cost.kinked.any() else found
    lower, upper, confidence, sign = found.lower[own], found.upper[own], found.sign_confidence[own], sign[own]
    # Whatever the draws say, the data cannot rule out the estimate, or a minimum that fits nearly as well.
    unit = likelihood_unit(fit.problem, fit.hyperparameters.noise)
    for minimum in fit.minima:
        preference = ndtr(np.sqrt(max(minimum.objective - fit.objective, 0.0) / unit))
        if preference < CALL_CONFIDENCE:
            rival = fit.problem.to_values(minimum.point)[rows]
            lower, upper = np.minimum(lower, rival), np.maximum(upper, rival)
            confidence = np.where(rival * sign > 0, confidence, np.minimum(confidence, preference))
    return replace(found, lower=lower, upper=upper, sign_confidence=confidence, informed=found.informed[own])


def _allowing_for_other_signs(found: Uncertainty, standard: Fit, cost: Cost, runner: Runner) -> Uncertainty:
    """Where a weight's sign picks the formula, each sign has its own minimum, and no refit crosses over.

    So each weight is also fitted at zero and with the other sign, which stand unless the data reject them.
    """
    kinked, best = np.flatnonzero(cost.kinked), standard.minima[0].point
    base = cost.minimise(best, EXPLORE)
    ends = np.array(runner.map("Trying other signs", partial(_reversed, cost, base.point), kinked.tolist()))
    rivals, rises = ends[:, 0], ends[:, 1] - base.cost
    preference = ndtr(np.sqrt(np.maximum(rises, 0.0)))
    lower, upper, confidence = found.lower.copy(), found.upper.copy(), found.sign_confidence.copy()
    confidence[kinked] = np.minimum(confidence[kinked], preference)
    doubted, rivals = kinked[preference < CALL_CONFIDENCE], rivals[preference < CALL_CONFIDENCE]
    lower[doubted], upper[doubted] = np.minimum(lower[doubted], rivals), np.maximum(upper[doubted], rivals)
    return replace(found, lower=lower, upper=upper, sign_confidence=confidence)


def _reversed(cost: Cost, point: Floats, unknown: int) -> tuple[float, float]:
    """The best value of one weight at zero or beyond, and the cost there. The cost may jump at zero."""
    others, ends = cost.kinked & (np.arange(point.size) != unknown), []
    beyond = (cost.space.lower[unknown], -1e-6) if point[unknown] > 0 else (1e-6, cost.space.upper[unknown])
    for least, most in ((0.0, 0.0), beyond):
        lower, upper, start = cost.space.lower.copy(), cost.space.upper.copy(), point.copy()
        lower[unknown], upper[unknown], start[unknown] = least, most, -point[unknown]
        held = replace(cost, space=cost.space._replace(lower=lower, upper=upper), kinked=others)
        ends.append(held.minimise(start, EXPLORE))
    best = min(ends, key=lambda end: end.cost)
    return float(best.point[unknown]), best.cost


def _from_refits(standard: Fit, cost: Cost, sign: Floats, runner: Runner) -> Uncertainty:
    problem, informed = standard.problem, informed_shares(cost, standard.minima[0].point)
    misses = lack_of_fit(problem, problem.predict(standard.values), problem.system.per_gene(informed))
    noise_df = max(misses.df.sum() + problem.scatter.df.sum(), 1.0)
    minima = np.array([minimum.point for minimum in standard.minima[:RIVAL_MINIMA]])
    heavy = problem.prior.scaled & (
        standard.hyperparameters.chosen and not problem.observation.scale.relative
    )
    refit = partial(_refit, cost, noisy_inputs(standard), minima, heavy, noise_df, standard.seed)
    points = runner.map("Finding intervals", refit, range(DRAWS))
    draws = problem.to_values(np.array(points))[:, problem.system.unknown_rows]
    confidence = np.sum(draws * sign > 0, axis=0) / (DRAWS + 1)
    return Uncertainty(
        f"{DRAWS} perturbed refits",
        *central_interval(draws),
        confidence,
        informed,
        draws.astype(np.float32),
    )


def central_interval(draws: Floats) -> tuple[Floats, Floats]:
    """The bounds, along the first axis, that hold a further draw with 95% probability."""
    ordered, tail = np.sort(draws, axis=0), central_tail(len(draws))
    return ordered[tail - 1], ordered[-tail]


def central_tail(draws: int) -> int:
    """The rank of those bounds from each end."""
    return max((draws + 1) // 40, 1)


def _refit(
    cost: Cost,
    inputs: list[tuple[SmoothingSpline, float]],
    minima: Floats,
    heavy_tailed: Flags,
    noise_df: float,
    seed: int,
    draw: int,
) -> Floats:
    random, data, penalty = stream(seed, "draw", draw), cost.target.data, cost.target.penalty
    noise_scale = np.sqrt(noise_df / random.chisquare(noise_df))  # the noise level is itself an estimate
    spread = np.where(data.weight > 0, data.weight, np.inf) ** -0.5
    means = data.mean + noise_scale * spread * random.normal(size=spread.shape)
    deviates = random.normal(size=penalty.mean.size)
    deviates[heavy_tailed] = random.standard_t(WEIGHT_TAIL_DF, heavy_tailed.sum())
    copy = cost.with_means(means, penalty.mean + penalty.precision**-0.5 * deviates)
    if inputs:
        copy = with_other_curves(copy, inputs, random, noise_scale)
    start = min(minima, key=copy.rough_value) if len(minima) > 1 else minima[0]
    # The cost is about the number of its terms.
    tolerance = NEGLIGIBLE_GAIN / (np.count_nonzero(data.weight) + penalty.mean.size)
    return copy.minimise(start, replace(NEARBY, stopping=NEARBY.stopping._replace(tolerance=tolerance))).point
