"""Parametric bootstraps of a loop's error: the test of lack of fit, and the paper's circular one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from grnfit.errors import FitError
from grnfit.experiment import Expression
from grnfit.inference.cost import Accuracy, Cost, build_cost
from grnfit.loops.estimate import Estimate, paper_freedom
from grnfit.loops.model import LoopModel
from grnfit.loops.options import REFITS
from grnfit.loops.search import Searched
from grnfit.model.inputs import Input, pack_curves
from grnfit.numerics import Floats, Ints
from grnfit.numerics.integrator import ROUGH
from grnfit.numerics.least_squares import Stopping
from grnfit.tasks import SERIAL, Runner, stream

FEWEST_REFITS, MOST_REFITS = 19, 1_000_000
_BATCH = 50
_RIVALS = 4  # minima, of any type, that each refit starts from
_REFIT = Accuracy(ROUGH, Stopping(1e-4, 100))
_POOLED_WORTH = 10  # degrees of freedom, in a gene's own noise level
_FEWEST_FREEDOM = 3


@dataclass(frozen=True, eq=False)
class Noise:
    levels: Floats  # the standard deviation of a log2 value of X, Y and Z
    freedom: Ints | None = None  # of each gene's replicates; None where the level was stated

    @classmethod
    def from_scatter(cls, scatter: Floats, freedom: Ints) -> "Noise":
        """Each gene's own variance, drawn towards that of all three."""
        pooled = scatter.sum() / freedom.sum()
        return cls(np.sqrt((scatter + _POOLED_WORTH * pooled) / (freedom + _POOLED_WORTH)), freedom)

    @property
    def variance(self) -> float:
        """Of Y and Z together."""
        return float(
            np.average(self.levels[1:] ** 2, weights=None if self.freedom is None else self.freedom[1:])
        )


@dataclass(frozen=True, eq=False)
class Bootstrap:
    observed: float
    simulated: Floats

    @property
    def p(self) -> float:
        return float((1 + np.sum(~(self.simulated < self.observed))) / (1 + self.simulated.size))


def replicate_noise(series: Expression) -> Noise | None:
    """None if Y and Z have too few replicates."""
    scatter, freedom = np.zeros(3), np.zeros(3, dtype=np.int64)
    for course in series.conditions:
        cells = course.replicates
        defined = (cells.times == 0) & (cells.mean == 0) & (cells.scatter == 0)  # a ratio to time 0
        scatter += cells.scatter.sum(axis=1)
        freedom += np.sum(np.maximum(cells.count - 1, 0) * ~defined, axis=1)
    if freedom[1:].sum() < _FEWEST_FREEDOM or scatter[1:].sum() < 1e-12:
        return None
    return Noise.from_scatter(scatter, freedom)


def lack_of_fit(
    found: Sequence[Searched], noise: Noise, refits: int = REFITS, seed: int = 0, runner: Runner = SERIAL
) -> Bootstrap:
    """The best type's error over the noise variance, against that of data simulated from its fit.

    Each copy goes the way of the real data: X is noisy and smoothed again, a noise level from replicates is
    estimated again, and the nearest rivals among the types and minima compete.
    """
    model, best = found[0].model, found[0].minima[0]
    ends = [(minimum, searched.model.cost) for searched in found for minimum in searched.minima]
    rivals = [(cost, end.point) for end, cost in sorted(ends, key=lambda pair: pair[0].cost)[:_RIVALS]]
    truth, errors = _truth(model, best.point, noise.levels)
    copy = partial(_refit_directly, rivals, truth, errors, model.problem.system.inputs, noise)
    return Bootstrap(best.cost / noise.variance, _repeat("Bootstrap", copy, refits, seed, runner))


def paper_bootstrap(
    estimate: Estimate, refits: int = REFITS, seed: int = 0, runner: Runner = SERIAL
) -> Bootstrap:
    """Simulates at the fit's own error, so the real error is typical of the copies whatever the data."""
    model, point = estimate.model, estimate.point
    if not estimate.choice.solution.converged:
        raise FitError("The fit under the paper's settings did not converge, so it has no bootstrap.")
    noise = np.sqrt(estimate.sse / paper_freedom(model))
    plain = build_cost(model.problem, 1.0, np.ones(3)).with_prior_precision(np.zeros(point.size))
    truth, errors = _truth(model, point, np.full(3, noise))
    copy = partial(_refit_by_profiling, estimate.choice.cost, plain, point, truth, errors)
    simulated = _repeat("The paper's bootstrap", copy, refits, seed, runner)
    return Bootstrap(estimate.sse - plain.constant, simulated)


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
    rivals: list[tuple[Cost, Floats]],
    truth: Floats,
    errors: Floats,
    inputs: tuple[Input, ...],
    noise: Noise,
    random: np.random.Generator,
) -> float:
    smooth = [given.cubics[:, -1] for given in inputs]  # its breaks are its times
    measured = [
        random.normal(x, noise.levels[0] / np.sqrt(i.count)) for x, i in zip(smooth, inputs, strict=True)
    ]
    curves, means = pack_curves(inputs, True, measured), random.normal(truth, errors)
    error = min(
        cost.with_curves(curves).with_means(means, cost.prior.mean).minimise(start, _REFIT).cost
        for cost, start in rivals
    )
    if noise.freedom is None:
        return error / noise.variance
    scatter = noise.levels**2 * random.gamma(noise.freedom / 2, 2)  # chi-square, which may have no freedom
    return error / Noise.from_scatter(scatter, noise.freedom).variance


def _refit_by_profiling(
    profiled: Cost, plain: Cost, start: Floats, truth: Floats, errors: Floats, random: np.random.Generator
) -> float:
    means = random.normal(truth, errors)
    found = profiled.with_means(means, plain.prior.mean).minimise(start, _REFIT)
    return plain.with_means(means, plain.prior.mean).at(found.point).cost
