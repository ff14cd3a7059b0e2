"""Intervals from the curvature at the minimum, for a problem that is too large to refit."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from grnfit.inference.constants import (
    CALL_CONFIDENCE,
    CURVATURE_WIDENING,
    CURVE_DRAWS,
    CURVE_DRAWS_IF_VAST,
    DRAWS_IF_LARGE,
    OUTWARD_SHARE,
)
from grnfit.inference.cost import Cost
from grnfit.inference.curvature import Curvature
from grnfit.inference.curve_noise import noisy_inputs, with_other_curves
from grnfit.inference.estimate import Uncertainty
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.inference.stage import cut_stage
from grnfit.inference.weighting import shares_from
from grnfit.numerics import Floats
from grnfit.numerics.least_squares import Solution
from grnfit.tasks import Runner, stream

_LONGEST_SHIFT = 3.0  # standard deviations of the prior


def from_curvature(standard: Fit, cost: Cost, sign: Floats, runner: Runner) -> Uncertainty:
    runner.report("Finding intervals", 0, 1)
    problem, best = standard.problem, standard.minima[0].point
    curvature = Curvature.of(cost, here := cost.at(best))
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


def _precisions(curvature: Curvature) -> Floats:
    return 1 / curvature.variances(
        sparse.eye_array(len(curvature.core_root) + len(curvature.border), format="csr")
    )


def _with_noisier_curves(
    standard: Fit, cost: Cost, here: Solution, curvature: Curvature, runner: Runner
) -> tuple[Floats, Curvature]:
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
    noisier = Curvature.of(cost, here._replace(matrix=matrix))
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
        own = Curvature.at(stage.cost, staged.minima[0].point[stage.unknowns])
        root[stage.unknowns] = own.colour(np.eye(len(root))).T
    return root
