"""Curves with 95% bands, from the fit's plausible parameter values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnfit.dynamics.verdicts import oriented_genes
from grnfit.inference.fit import Estimate
from grnfit.inference.noise import replicate_scatter
from grnfit.inference.problem import Problem
from grnfit.inference.uncertainty import central_tail
from grnfit.model.scenario import Scenario, seen_levels
from grnfit.network import Network
from grnfit.numerics import Flags, Floats, confidence
from grnfit.numerics.integrator import PRECISE, ROUGH
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.tasks import Runner


@dataclass(frozen=True, eq=False)
class Band:
    """Genes x times, on the data's scale. The bounds are NaN for a fit without intervals."""

    times: Floats
    value: Floats
    lower: Floats
    upper: Floats


def band(fit: Estimate, scenario: Scenario, times: Floats) -> Band:
    bounds = _Bounds(fit, times, fit.problem.observe(fit.values, scenario, times))
    for values in fit.plausible_values:
        bounds.add(_drawn(fit).observe(values, scenario, times, ROUGH))
    return bounds.band


@dataclass(frozen=True, eq=False)
class Unperturbed:
    """The strain that changes are made to. It is integrated once, for all of them."""

    fit: Estimate
    usual: Scenario
    times: Floats
    best: Floats  # `seen_levels` at the estimate
    drawn: list[Floats]  # and at each of the plausible values

    @classmethod
    def of(cls, fit: Estimate, usual: Scenario, times: Floats, runner: Runner) -> "Unperturbed":
        levels = partial(seen_levels, _drawn(fit).system, scenario=usual, times=times, tolerance=ROUGH)
        drawn = runner.map("Simulating the unperturbed network", levels, fit.plausible_values)
        return cls(fit, usual, times, seen_levels(fit.problem.system, fit.values, usual, times), drawn)


def perturbed_band(strain: Unperturbed, settled: bool, held: Mapping[str, float]) -> Band:
    """The strain, with more genes held.

    Where the change passes through a regulator whose direction nothing fixes, its effect may be the opposite
    of the fitted one, so the band holds both.
    """
    fit, usual, times = strain.fit, strain.usual, strain.times
    network, draws = fit.problem.network, zip(fit.plausible_values, strain.drawn, strict=True)
    if not held:
        bounds = _Bounds(fit, times, fit.problem.as_measured(strain.best, fit.values, usual))
        for values, seen in draws:
            bounds.add(_drawn(fit).as_measured(seen, values, usual))
        return bounds.band
    value = perturbed_curves(fit, usual, times, settled, held, strain.best)
    scenario, reached = _perturbed(fit.problem, usual, times, settled, held)
    drawn = _Prediction.of(_drawn(fit), reached.difference(held))
    unsure = reached.difference(oriented_genes(fit))
    doubted = np.isin(
        network.genes, list(network.with_descendants(_targets_of(network, unsure)) - set(scenario.held))
    )
    sides = _Bounds(fit, times, value), _Bounds(fit, times, value)
    for values, seen in draws:
        for side, curve in zip(
            sides, drawn.curves(values, usual, scenario, times, ROUGH, seen, doubted), strict=True
        ):
            side.add(curve)
    fitted, opposite = (side.band for side in sides)
    return Band(
        times, value, np.minimum(fitted.lower, opposite.lower), np.maximum(fitted.upper, opposite.upper)
    )


def perturbed_curves(
    fit: Estimate,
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
    reached = problem.network.with_descendants(held).difference(usual.held, problem.inputs).union(held)
    # Where a strain ends does not depend on when the change was made.
    settling = tuple(sorted(reached)) if settled and np.isfinite(times).any() else ()
    return replace(usual, held={**usual.held, **held}, settled=settling), reached


def model_error(fit: Estimate) -> Floats:
    """How far the equations miss each gene's level, beyond what replicates show to be noise."""
    counts = fit.problem.cells.count
    replicates = np.maximum(counts.sum(axis=0) / np.maximum(np.count_nonzero(counts, axis=0), 1), 1.0)
    excess = fit.weighting.noise**2 - replicate_scatter(fit.problem).shrunk
    return np.sqrt(np.maximum(excess, 0.0) / replicates)


def with_error(fit: Estimate, found: Band, error: Floats) -> Band:
    """The band, widened by an error of each gene on the fitting scale."""
    observation, scatter = fit.problem.observation, confidence.Z * error[:, None]
    value, lower, upper = map(observation.fitting_values, (found.value, found.lower, found.upper))
    with np.errstate(invalid="ignore"):  # a deleted gene is at log2 -inf
        lower, upper = value - np.hypot(value - lower, scatter), value + np.hypot(upper - value, scatter)
    lower, upper = observation.measured_values(lower), observation.measured_values(upper)
    if not (fit.problem.kinetics.additive or observation.scale.logged):
        lower = np.maximum(lower, 0.0)
    known = found.lower == found.upper  # a held gene
    return replace(
        found, lower=np.where(known, found.lower, lower), upper=np.where(known, found.upper, upper)
    )


def _targets_of(network: Network, regulators: set[str]) -> set[str]:
    return {
        target for regulator in regulators for target in network.targets[regulator] if target != regulator
    }


def _drawn(fit: Estimate) -> Problem:
    return fit.uncertainty.problem if fit.uncertainty else fit.problem


@dataclass(frozen=True)
class _Prediction:
    """A followed regulator's data do not show what a perturbation above it would do, but its equation does.

    So the effect is taken from the equations, and laid over the fitted curves.
    """

    fitted: Problem
    released: Problem

    @classmethod
    def of(cls, problem: Problem, reached: set[str]) -> "_Prediction":
        return cls(problem, problem.following(set(problem.followed) - reached))

    def curves(
        self,
        values: Floats,
        usual: Scenario,
        scenario: Scenario,
        times: Floats,
        tolerance: float,
        before: Floats | None,
        doubted: Flags | None = None,
    ) -> tuple[Floats, Floats]:
        """On the data's scale: as fitted, and with the opposite effect on the `doubted` genes."""
        fitted = self.fitted
        after = opposite = seen_levels(self.released.system, values, scenario, times, tolerance)
        if self.released is not fitted or (doubted is not None and doubted.any()):
            if before is None:
                before = seen_levels(fitted.system, values, usual, times, tolerance)
            if self.released is not fitted:
                unmoved = seen_levels(self.released.system, values, usual, times, tolerance)
                held = np.isin(fitted.network.genes, list(scenario.held))[:, None]
                after = np.where(held, after, self._moved(before, unmoved, after))
            opposite = (
                after
                if doubted is None
                else np.where(doubted[:, None], self._moved(before, after, before), after)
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


class _Bounds:
    """Of drawn curves. Only the outermost few are kept, since a genome's draws would fill gigabytes."""

    def __init__(self, fit: Estimate, times: Floats, value: Floats) -> None:
        self._times, self._value, self._draws = times, value, len(fit.plausible_values)
        # Of the curves, and of their negatives.
        self._lowest = [np.full((2, *value.shape), np.inf)] * central_tail(self._draws)

    def add(self, curve: Floats) -> None:
        """A draw that does not settle could be anywhere, so it counts as beyond both bounds."""
        both = np.fmax([curve, -curve], -np.inf)
        for rank, kept in enumerate(self._lowest):
            self._lowest[rank], both = np.minimum(kept, both), np.maximum(kept, both)

    @property
    def band(self) -> Band:
        lower, upper = self._lowest[-1] if self._draws else np.full_like(self._lowest[-1], np.nan)
        return Band(self._times, self._value, np.minimum(lower, self._value), np.maximum(-upper, self._value))
