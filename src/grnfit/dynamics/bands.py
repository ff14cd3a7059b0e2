"""Curves with 95% bands, from the fit's plausible parameter values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnfit.expression.normalisation import LogScale
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.ridge import Regression
from grnfit.inference.uncertainty import central_tail
from grnfit.model.scenario import Scenario
from grnfit.numerics import Flags, Floats, confidence
from grnfit.numerics.integrator import ROUGH
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL
from grnfit.tasks.threads import interruptibly

_MARGIN = 4.0  # the factor by which a prediction may go beyond all that was measured
_BATCH_CELLS = 100_000
_DETECTED = 0.01  # this quantile of the positive linear levels is taken as the limit of detection


@dataclass(frozen=True, eq=False)
class Band:
    """Curves with their 95% bounds, as genes x times on the data's scale. NaN bounds mean no intervals."""

    times: Floats
    value: Floats
    lower: Floats
    upper: Floats
    change: "Band | None" = None  # the difference from the unperturbed strain, in log2 units


def band(fit: Estimate, scenario: Scenario, times: Floats) -> Band:
    if isinstance(fit, Regression):
        best = equilibrium(fit, scenario.held, fit.values)
        drawn = (equilibrium(fit, scenario.held, values) for values in draw_batches(fit, times))
    else:
        assert isinstance(fit, Fit)
        best = fit.problem.observe(fit.values, scenario, times)
        # On the main thread, each draw's call of the kernel would have to hold Ctrl-C back.
        observe = partial(interruptibly, fit.drawn.observe)
        drawn = (observe(values, scenario, times, ROUGH) for values in draw_batches(fit, times))
    return bands_of(fit, times, best[None], ([curves[None]] for curves in drawn))[0]


def draw_batches(fit: Estimate, times: Floats) -> list[Floats]:
    """The plausible values, as many at a time as have curves of a modest size."""
    draws, step = fit.plausible_values, _BATCH_CELLS // max(len(fit.network.genes) * times.size, 1) + 1
    return [draws[first : first + step] for first in range(0, len(draws), step)]


def equilibrium(fit: Regression, held: Mapping[str, float], values: Floats) -> Floats:
    """As genes x one time, after any leading axis of draws. No logarithm stands for an absent gene."""
    found = np.apply_along_axis(fit.equilibrium, -1, values, held)
    return found[..., None] * (np.nan if held and fit.expression.scale.logged else 1.0)


def bands_of(fit: Estimate, times: Floats, best: Floats, draws: Iterable[Sequence[Floats]]) -> list[Band]:
    """A band for each quantity of `best`, which is quantities x genes x times.

    Each batch of `draws` is alternatives x quantities x draws x genes x times, and a band holds the 95% of
    every alternative. Only the outermost few curves are kept, since a genome's draws would fill gigabytes.
    """
    tail, lowest = central_tail(len(fit.plausible_values)), list[Floats]()
    for curves in map(np.array, draws):
        # A draw that does not settle could be anywhere, so it counts as beyond both bounds.
        both = np.moveaxis(np.fmax([curves, -curves], -np.inf), -3, -1)
        lowest = [np.sort(np.concatenate([*lowest, both], axis=-1))[..., :tail]]
    lower, upper = lowest[0][..., -1].min(axis=1) if fit.uncertainty else (np.nan, np.nan)
    parts = zip(best, np.minimum(lower, best), np.maximum(-upper, best), strict=True)
    return [Band(times, *part) for part in parts]


@dataclass(frozen=True, eq=False)
class MeasuredRange:
    """The range of the data with a margin, which bounds predictions. Arrays are columns over the genes.

    A knockout may move a quiet gene as far as any gene was seen to move, so the range is that of all genes,
    each relative to its reference level.
    """

    lowest: Floats
    highest: Floats
    log_scale: LogScale | None  # of values that are not logarithms
    floor: Floats  # the least level that a logarithm is taken of

    @classmethod
    def of(cls, fit: Estimate) -> "MeasuredRange":
        """A model whose values were given is not bounded."""
        data, observation = fit.expression, fit.observation
        scale, reference = data.scale, observation.reference[:, None]
        values = np.hstack(
            [np.where(data.is_deleted(one)[:, None], np.nan, one.values) for one in data.conditions]
        )
        log_scale = None if scale.logged else LogScale(observation.offset[:, None] * reference)
        floor, unbounded = NEGLIGIBLE_LEVEL * reference, np.full(reference.shape, np.inf)
        if not fit.was_estimated or np.isnan(values).all():
            return cls(-unbounded, unbounded, log_scale, floor)
        relative = observation.fitting_values(values)
        if observation.logarithmic:
            ends = np.array([np.nanmin(relative), np.nanmax(relative)]) + np.log2([1 / _MARGIN, _MARGIN])
        else:
            ends = _MARGIN * np.array([min(np.nanmin(relative), 0.0), max(np.nanmax(relative), 0.0)])
            if (relative > 0).any():
                floor = reference * np.quantile(relative[relative > 0], _DETECTED) / _MARGIN
        lowest, highest = np.hsplit(observation.measured_values(np.tile(ends, reference.shape)), 2)
        if scale.logged:  # nor may the faintest gene fall, or the brightest rise, as far as another did
            lowest = np.maximum(lowest, np.nanmin(values) - np.log2(_MARGIN))
            highest = np.minimum(highest, np.nanmax(values) + np.log2(_MARGIN))
        else:
            lowest = np.maximum(lowest, _MARGIN * min(np.nanmin(values), 0.0))
            highest = np.minimum(highest, _MARGIN * max(np.nanmax(values), 0.0))
        return cls(lowest, highest, log_scale, floor)

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.lowest, self.highest)

    def log2_change(self, before: Floats, after: Floats) -> Floats:
        if self.log_scale:
            before, after = (self.log_scale.logs(np.maximum(part, self.floor)) for part in (before, after))
        with np.errstate(invalid="ignore"):  # a deleted gene is at log2 -inf
            return after - before


def model_error(fit: Estimate) -> Floats:
    """How far the model misses each gene's level, beyond what replicates show to be noise."""
    counts = (
        np.hstack([series.replicates.count for series in fit.expression.conditions])
        * (fit.counts > 0)[:, None]
    )
    replicates = np.maximum(counts.sum(axis=1) / np.maximum(np.count_nonzero(counts, axis=1), 1), 1.0)
    return np.sqrt(np.maximum(fit.noise**2 - fit.scatter.shrunk, 0.0) / replicates)


def with_model_error(fit: Estimate, found: Band, limits: MeasuredRange, held: Flags, reached: Flags) -> Band:
    """The band and its change, widened. A `held` gene's level is known, and only `reached` genes change."""
    assert found.change
    observation, scatter = fit.observation, confidence.Z * model_error(fit)[:, None]
    value, lower, upper = map(observation.fitting_values, (found.value, found.lower, found.upper))

    def measured(fitting: Floats) -> Floats:
        return limits.clip(observation.measured_values(fitting))

    def unless(kept: Flags, old: Band, lower: Floats, upper: Floats) -> Band:
        lower, upper = np.minimum(lower, old.value), np.maximum(upper, old.value)  # against rounding
        lower, upper = np.where(kept[:, None], [old.lower, old.upper], [lower, upper])
        return replace(old, lower=lower, upper=upper)

    with np.errstate(invalid="ignore"):  # a deleted gene is at log2 -inf
        lower, upper = value - np.hypot(value - lower, scatter), value + np.hypot(upper - value, scatter)
        level, change = unless(held, found, measured(lower), measured(upper)), found.change
        fall, rise = (limits.log2_change(found.value, measured(value + one)) for one in (-scatter, scatter))
        span = limits.log2_change(limits.lowest, limits.highest)
        lower = np.maximum(change.value - np.hypot(change.value - change.lower, fall), -span)
        upper = np.minimum(change.value + np.hypot(change.upper - change.value, rise), span)
    return replace(level, change=unless(held | ~reached, change, lower, upper))
