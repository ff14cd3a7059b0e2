"""Parametric bootstraps of a loop's error: the test of lack of fit, and the paper's circular one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from grnfit.errors import FitError
from grnfit.expression import Expression
from grnfit.expression.noise import LEAST_REPLICATE_DF, SumsOfSquares, replicate_scatter
from grnfit.inference.cost import Cost, Tolerances, build_cost
from grnfit.inference.search import Minimum
from grnfit.loops.estimation import DirectFit, ProfilingEstimate
from grnfit.loops.model import LoopModel
from grnfit.loops.options import REFITS
from grnfit.model.splines import SmoothingSpline, pack_curves
from grnfit.numerics import Floats
from grnfit.numerics.integrator import ROUGH
from grnfit.numerics.least_squares import Stopping
from grnfit.tasks import SERIAL, Runner, stream

FEWEST_REFITS, MOST_REFITS = 19, 1_000_000
_BATCH = 50
_REFIT_STARTS = 4  # minima, of any type, that each refit starts from
_REFIT = Tolerances(ROUGH, Stopping(1e-4, 100))


@dataclass(frozen=True, eq=False)
class LoopNoise:
    """The measurement noise of a loop's three genes."""

    levels: Floats  # the standard deviation of a log2 value of X, Y and Z
    df: Floats | None = None  # of each gene's replicates; None where the level was stated

    @property
    def variance(self) -> float:
        """Of Y and Z together."""
        return float(np.average(self.levels[1:] ** 2, weights=None if self.df is None else self.df[1:]))


@dataclass(frozen=True, eq=False)
class BootstrapTest:
    """A bootstrap test: p = (1 + the simulated statistics at or above the observed) / (1 + their number)."""

    observed: float
    simulated: Floats

    @property
    def p(self) -> float:
        return float((1 + np.sum(~(self.simulated < self.observed))) / (1 + self.simulated.size))


def replicate_noise(series: Expression) -> LoopNoise | None:
    """None if Y and Z have too few replicates."""
    scatter = replicate_scatter(series)
    if scatter.df[1:].sum() < LEAST_REPLICATE_DF or scatter.squares[1:].sum() < 1e-12:
        return None
    return LoopNoise(np.sqrt(scatter.shrunk), scatter.df)


def lack_of_fit(
    found: Sequence[DirectFit], noise: LoopNoise, refits: int = REFITS, seed: int = 0, runner: Runner = SERIAL
) -> BootstrapTest:
    """The best type's error over the noise variance, against that of data simulated from its fit.

    Each copy goes the way of the real data: X is noisy and smoothed again, a noise level from replicates is
    estimated again, and the refit starts from the best minima of all types.
    """
    model, best = found[0].model, _converged(found[0].minima[0])
    ends = [(minimum, own.model.cost) for own in found for minimum in own.minima]
    starts = [
        (cost, end.point) for end, cost in sorted(ends, key=lambda pair: pair[0].objective)[:_REFIT_STARTS]
    ]
    truth, errors = _truth(model, best.point, noise.levels)
    copy = partial(_refit_directly, starts, truth, errors, model.problem.system.inputs, noise)
    observed = (best.objective - model.cost.constant) / noise.variance
    return BootstrapTest(observed, _repeat("Bootstrap", copy, refits, seed, runner))


def paper_bootstrap(
    estimate: ProfilingEstimate, refits: int = REFITS, seed: int = 0, runner: Runner = SERIAL
) -> BootstrapTest:
    """Cao and Zhao's test. It simulates at the fit's own error, which is then typical whatever the data."""
    model, point = estimate.model, _converged(estimate.minimum).point
    noise = np.sqrt(estimate.sse / model.paper_df)
    plain = build_cost(model.problem, 1.0, np.ones(3)).with_prior_precision(np.zeros(point.size))
    truth, errors = _truth(model, point, np.full(3, noise))
    copy = partial(_refit_by_profiling, estimate.choice.cost, plain, point, truth, errors)
    simulated = _repeat("The paper's bootstrap", copy, refits, seed, runner)
    return BootstrapTest(estimate.sse - plain.constant, simulated)


def _converged(minimum: Minimum) -> Minimum:
    if not minimum.converged:
        raise FitError("The loop's fit did not converge. Try another --seed, or a smaller --exponent.")
    return minimum


def _truth(model: LoopModel, point: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The fitted replicate means and their standard errors. The kernels also number the genes X, Y, Z."""
    problem = model.problem
    return problem.predict(problem.to_values(point)), noise / np.sqrt(np.maximum(problem.cells.count, 1))


def _repeat(
    work: str, copy: Callable[[np.random.Generator], float], refits: int, seed: int, runner: Runner
) -> Floats:
    size = max(_BATCH, refits // 1000)
    batches = [(first, min(size, refits - first)) for first in range(0, refits, size)]
    return np.concatenate(runner.map(f"{work}, in batches of {size}", partial(_batch, copy, seed), batches))


def _batch(copy: Callable[[np.random.Generator], float], seed: int, batch: tuple[int, int]) -> Floats:
    random = stream(seed, "loop bootstrap", batch[0])
    return np.array([copy(random) for _ in range(batch[1])])


def _refit_directly(
    starts: list[tuple[Cost, Floats]],
    truth: Floats,
    errors: Floats,
    inputs: tuple[SmoothingSpline, ...],
    noise: LoopNoise,
    random: np.random.Generator,
) -> float:
    smooth = [given.cubics[:, -1] for given in inputs]  # its breaks are its times
    measured = [
        random.normal(x, noise.levels[0] / np.sqrt(i.count)) for x, i in zip(smooth, inputs, strict=True)
    ]
    curves, means = pack_curves(inputs, True, measured), random.normal(truth, errors)
    error = min(
        cost.with_curves(curves).with_means(means, cost.prior.mean).minimise(start, _REFIT).cost
        for cost, start in starts
    )
    if noise.df is None:
        return error / noise.variance
    scatter = noise.levels**2 * random.gamma(noise.df / 2, 2)  # chi-square, whose df may be 0
    return error / LoopNoise(np.sqrt(SumsOfSquares(scatter, noise.df).shrunk), noise.df).variance


def _refit_by_profiling(
    profiled: Cost, plain: Cost, start: Floats, truth: Floats, errors: Floats, random: np.random.Generator
) -> float:
    means = random.normal(truth, errors)
    found = profiled.with_means(means, plain.prior.mean).minimise(start, _REFIT)
    return plain.with_means(means, plain.prior.mean).at(found.point).cost
