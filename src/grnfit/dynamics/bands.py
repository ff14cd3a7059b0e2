"""Curves with 95% bands, from the fit's plausible parameter values."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnfit.dynamics.verdicts import oriented_genes
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.inference.ridge import Regression
from grnfit.inference.uncertainty import central_tail
from grnfit.model.scenario import Scenario, seen_levels
from grnfit.numerics import Flags, Floats, confidence
from grnfit.numerics.integrator import PRECISE, ROUGH
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.tasks import Runner


@dataclass(frozen=True, eq=False)
class Band:
    """Curves with their 95% bounds, as genes x times on the data's scale. NaN bounds mean no intervals."""

    times: Floats
    value: Floats
    lower: Floats
    upper: Floats


def band(fit: Estimate, scenario: Scenario, times: Floats) -> Band:
    if isinstance(fit, Regression):
        return Equilibria(fit, scenario, times).band({})
    assert isinstance(fit, Fit)
    drawn = (fit.drawn.observe(values, scenario, times, ROUGH) for values in fit.plausible_values)
    return _band_of(fit, times, fit.problem.observe(fit.values, scenario, times), zip(drawn))


@dataclass(frozen=True, eq=False)
class ReferenceStrain:
    """The strain that changes are made to, under the equations. It is integrated once, for all of them."""

    fit: Fit
    usual: Scenario
    times: Floats
    settled: bool  # a strain is grown with its change
    best: Floats  # `seen_levels` at the estimate
    drawn: list[Floats]  # and at each of the plausible values

    @classmethod
    def of(cls, fit: Fit, usual: Scenario, times: Floats, settled: bool, runner: Runner) -> "ReferenceStrain":
        levels = partial(seen_levels, fit.drawn.system, scenario=usual, times=times, tolerance=ROUGH)
        drawn = runner.map("Simulating the unperturbed network", levels, fit.plausible_values)
        return cls(
            fit, usual, times, settled, seen_levels(fit.problem.system, fit.values, usual, times), drawn
        )

    def band(self, held: Mapping[str, float]) -> Band:
        """The strain, with more genes held."""
        fit, usual, times = self.fit, self.usual, self.times
        draws = zip(fit.plausible_values, self.drawn, strict=True)
        if not held:
            unchanged = (fit.drawn.as_measured(seen, values, usual) for values, seen in draws)
            return _band_of(fit, times, fit.problem.as_measured(self.best, fit.values, usual), zip(unchanged))
        scenario, reached = _perturbed(fit.problem, usual, times, self.settled, held)
        drawn = _Prediction.of(fit.drawn, reached.difference(held))
        unsure = _of_unknown_sign(fit, reached, scenario.held)
        both = (drawn.curves(values, usual, scenario, times, ROUGH, seen, unsure) for values, seen in draws)
        return _band_of(fit, times, perturbed_curves(fit, usual, times, self.settled, held, self.best), both)


@dataclass(frozen=True, eq=False)
class Equilibria:
    """The strain that changes are made to, under a regression."""

    fit: Regression
    usual: Scenario
    times: Floats

    def band(self, held: Mapping[str, float]) -> Band:
        fit, every = self.fit, {**self.usual.held, **held}
        reached = fit.network.with_descendants(held).difference(self.usual.held).union(held)
        unsure = _of_unknown_sign(fit, reached, every)

        def curves(values: Floats) -> tuple[Floats, Floats]:
            after = fit.equilibrium(values, every)
            if every and fit.expression.scale.logged:  # no logarithm stands for an absent gene
                after *= np.nan
            opposite = 2 * fit.equilibrium(values, self.usual.held) - after if unsure.any() else after
            return after[:, None], np.where(unsure, opposite, after)[:, None]

        return _band_of(fit, self.times, curves(fit.values)[0], map(curves, fit.plausible_values))


def _of_unknown_sign(fit: Estimate, reached: set[str], held: Collection[str]) -> Flags:
    """The genes that a change reaches through a regulator whose direction nothing fixes.

    Its effect on them may be the opposite of the fitted one, so their band holds both.
    """
    network, unsure = fit.network, reached.difference(oriented_genes(fit))
    targets = {target for gene in unsure for target in network.targets[gene] if target != gene}
    return np.isin(network.genes, list(network.with_descendants(targets).difference(held)))


def _band_of(fit: Estimate, times: Floats, value: Floats, draws: Iterable[tuple[Floats, ...]]) -> Band:
    """Each draw has a curve for each of the same alternatives, and the band holds the 95% of every one.

    Only the outermost few curves are kept, since a genome's draws would fill gigabytes.
    """
    lowest = [np.full(1, np.inf)] * central_tail(len(fit.plausible_values))
    for curves in map(np.array, draws):
        # A draw that does not settle could be anywhere, so it counts as beyond both bounds.
        both = np.fmax([curves, -curves], -np.inf)
        for rank, kept in enumerate(lowest):
            lowest[rank], both = np.minimum(kept, both), np.maximum(kept, both)
    lower, upper = lowest[-1].min(axis=1) if fit.uncertainty else (np.nan, np.nan)
    return Band(times, value, np.minimum(lower, value), np.maximum(-upper, value))


def perturbed_curves(
    fit: Fit,
    usual: Scenario,
    times: Floats,
    settled: bool,
    held: Mapping[str, float],
    before: Floats | None = None,
) -> Floats:
    """The best guess alone. `before` is the `seen_levels` of `usual`, where they are known."""
    scenario, reached = _perturbed(fit.problem, usual, times, settled, held)
    prediction = _Prediction.of(fit.problem, reached.difference(held))
    return prediction.curves(fit.values, usual, scenario, times, PRECISE, before)[0]


def _perturbed(
    problem: Problem, usual: Scenario, times: Floats, settled: bool, held: Mapping[str, float]
) -> tuple[Scenario, set[str]]:
    """The scenario, and the genes that the change reaches."""
    reached = problem.model.reached_by(held).difference(usual.held).union(held)
    # Where a strain ends does not depend on when the change was made.
    settling = tuple(sorted(reached)) if settled and np.isfinite(times).any() else ()
    return replace(usual, held={**usual.held, **held}, settled=settling), reached


def model_error(fit: Estimate) -> Floats:
    """How far the model misses each gene's level, beyond what replicates show to be noise."""
    counts = (
        np.hstack([series.replicates.count for series in fit.expression.conditions])
        * (fit.counts > 0)[:, None]
    )
    replicates = np.maximum(counts.sum(axis=1) / np.maximum(np.count_nonzero(counts, axis=1), 1), 1.0)
    return np.sqrt(np.maximum(fit.noise**2 - fit.scatter.shrunk, 0.0) / replicates)


def with_error(fit: Estimate, found: Band, error: Floats, held: Collection[str]) -> Band:
    """The band, widened by an error of each gene on the fitting scale. A `held` gene's level is known."""
    observation, scatter = fit.observation, confidence.Z * error[:, None]
    value, lower, upper = map(observation.fitting_values, (found.value, found.lower, found.upper))
    with np.errstate(invalid="ignore"):  # a deleted gene is at log2 -inf
        lower, upper = value - np.hypot(value - lower, scatter), value + np.hypot(upper - value, scatter)
    lower, upper = observation.measured_values(lower), observation.measured_values(upper)
    if isinstance(fit, Fit) and not observation.scale.logged:
        lower = np.maximum(lower, fit.problem.kinetics.least_level)
    known = np.isin(fit.network.genes, list(held))[:, None]
    return replace(
        found, lower=np.where(known, found.lower, lower), upper=np.where(known, found.upper, upper)
    )


@dataclass(frozen=True)
class _Prediction:
    """The prediction of a perturbation that reaches followed regulators.

    Their data do not show what it would do, but their equations do. So the effect is taken from the
    equations, and laid over the fitted curves.
    """

    fitted: Problem
    released: Problem

    @classmethod
    def of(cls, problem: Problem, reached: set[str]) -> "_Prediction":
        return cls(problem, problem.following(set(problem.model.followed) - reached))

    def curves(
        self,
        values: Floats,
        usual: Scenario,
        scenario: Scenario,
        times: Floats,
        tolerance: float,
        before: Floats | None,
        unsure: Flags | None = None,
    ) -> tuple[Floats, Floats]:
        """On the data's scale: as fitted, and with the opposite effect on the `unsure` genes."""
        fitted = self.fitted
        after = opposite = seen_levels(self.released.system, values, scenario, times, tolerance)
        if self.released is not fitted or (unsure is not None and unsure.any()):
            if before is None:
                before = seen_levels(fitted.system, values, usual, times, tolerance)
            if self.released is not fitted:
                unmoved = seen_levels(self.released.system, values, usual, times, tolerance)
                held = np.isin(fitted.network.genes, list(scenario.held))[:, None]
                after = np.where(held, after, self._moved(before, unmoved, after))
            opposite = (
                after
                if unsure is None
                else np.where(unsure[:, None], self._moved(before, after, before), after)
            )
        return fitted.as_measured(after, values, scenario), fitted.as_measured(opposite, values, scenario)

    def _moved(self, levels: Floats, start: Floats, end: Floats) -> Floats:
        """The levels, changed as `start` changes into `end`.

        The change is a difference on the fitting scale. Linear data do not pin down a level near zero well
        enough to divide by it.
        """
        fitted = self.fitted
        if fitted.kinetics.additive:
            return levels + end - start
        if not fitted.observation.logarithmic:
            return np.maximum(levels + end - start, 0.0)
        floor = np.maximum(fitted.observation.offset * fitted.observation.typical, NEGLIGIBLE_LEVEL)[:, None]
        change = (np.maximum(end, 0.0) + floor) / (np.maximum(start, 0.0) + floor)
        return np.maximum((levels + floor) * change - floor, NEGLIGIBLE_LEVEL)
