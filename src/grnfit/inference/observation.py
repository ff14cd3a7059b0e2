"""The observation model, and the smoothing splines through the measurements on its scale."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import InputError
from grnfit.expression import Expression
from grnfit.expression.normalisation import LogScale
from grnfit.expression.scales import COUNTS, Scale
from grnfit.model.sources import FollowedCurve, MeasuredCurve
from grnfit.model.splines import SmoothingSpline
from grnfit.numerics import Floats, Ints
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL

_EXACT = 1e6  # replicates, for a value that holds by definition


@dataclass(frozen=True, eq=False)
class Observation:
    """The observation model. Arrays have an entry per gene, and methods take genes x samples.

    Residuals are taken on the fitting scale, which is relative to each gene's reference: the ratio for
    linear data, and otherwise its log2.
    """

    scale: Scale
    reference: Floats  # a typical measurement, unlogged: 1 for ratios, and otherwise the gene's mean
    typical: Floats  # the model's level that stands for it
    pseudocount: float = COUNTS.pseudocount

    @property
    def logarithmic(self) -> bool:
        return self.scale.log_noise

    @property
    def offset(self) -> Floats:
        return (self.pseudocount if self.scale.counted else 0.0) / self.reference

    @property
    def error_unit(self) -> Floats:
        """What a residual of 1 is for the user: log2 units, or those of linear data."""
        return np.ones(self.reference.size) if self.logarithmic else self.reference

    def select(self, genes: Ints) -> "Observation":
        return replace(self, reference=self.reference[genes], typical=self.typical[genes])

    def fitting_values(self, measured: Floats) -> Floats:
        if self.scale.logged:
            return measured - np.log2(self.reference)[:, None]
        return self._transform(measured / self.reference[:, None])

    def measured_values(self, fitting: Floats) -> Floats:
        """The inverse of `fitting_values`."""
        if self.scale.logged:
            return fitting + np.log2(self.reference)[:, None]
        return self.reference[:, None] * (self._log_scale.levels(fitting) if self.logarithmic else fitting)

    def fitting_scale(self, levels: Floats) -> Floats:
        return self._transform(levels / self.typical[:, None])

    def fitting_slope(self, levels: Floats) -> Floats:
        """The derivative of `fitting_scale`."""
        slope = np.log(2) * 2 ** self.fitting_scale(levels) if self.logarithmic else np.ones(levels.shape)
        return 1.0 / (slope * self.typical[:, None])

    def _transform(self, relative: Floats) -> Floats:
        return self._log_scale.logs(relative, NEGLIGIBLE_LEVEL) if self.logarithmic else relative

    @property
    def _log_scale(self) -> LogScale:
        return LogScale(self.offset[:, None])


def observation_of(expression: Expression, in_data_units: bool) -> Observation:
    """Levels are relative to the reference, unless `in_data_units`."""
    scale, (total, count) = expression.scale, np.zeros((2, len(expression.genes)))
    for series in expression.conditions:
        counted = ~np.isnan(series.values) & ~expression.is_deleted(series)[:, None]
        sizes = series.values if scale.logged else np.abs(series.values)
        total, count = total + np.sum(sizes, axis=1, where=counted), count + counted.sum(axis=1)
    mean = scale.unchanged(total / np.maximum(count, 1))
    reference = 2**mean if scale.logged else mean
    if not (known := (count > 0) & (reference > 0)).all():
        reference[~known] = np.median(reference[known]) if known.any() else 1.0
    return Observation(scale, reference, reference if in_data_units else np.ones(reference.size))


def smooth(
    source: MeasuredCurve,
    row: int,
    data: Expression,
    observation: Observation,
    penalty: float | None = None,
    knots: int | None = None,
) -> MeasuredCurve:
    """The source, with the curves of the gene in this row of `data`, which are on the fitting scale."""
    gene, followed, curves = data.genes[row], isinstance(source, FollowedCurve), []
    own = observation.select(np.array([row]))
    scaling, usual = (float(own.typical[0]), float(own.offset[0])), own.fitting_scale(own.typical[:, None])[0]
    for series in (series for series in data.conditions if gene not in series.deleted):
        if fold := next((one.fold for one in series.forced if one.gene == gene), None):
            level, log_scale = _resting(row, data, usual), LogScale(scaling[1])
            level = (
                log_scale.logs(fold * np.maximum(log_scale.levels(level), 0))
                if own.logarithmic
                else fold * level
            )
            curves.append(
                SmoothingSpline(gene, series.name, np.zeros(1), np.full(1, _EXACT), level, *scaling)
            )
            continue
        summary = series.replicates
        # A steady state sets the level only where there is no time course.
        seen = (summary.count[row] > 0) & (np.isfinite(summary.times) | np.isinf(summary.times[0]))
        times = np.nan_to_num(summary.times[seen], posinf=0.0)
        count, mean = summary.count[row, seen] * 1.0, summary.mean[row, seen]
        if not times.size:
            if not followed:
                raise InputError(f"The input {gene} has no values in the condition {series.name}.")
            # Nothing says that it leaves its reference level here.
            times, count, mean = np.zeros(1), np.ones(1), usual
        if data.against_own_start(series) and times[0] > 0:
            times, count, mean = np.append(0.0, times), np.append(_EXACT, count), np.append(0.0, mean)
        curves.append(
            SmoothingSpline(gene, series.name, times, count, mean, *scaling, penalty, knots, followed)
        )
    return replace(source, curves=tuple(curves))


def _resting(row: int, data: Expression, usual: Floats) -> Floats:
    """The gene's level in the wild type before anything is done."""
    starts = [series.replicates for series in data.conditions if not series.perturbed]
    first = min(starts, key=lambda summary: summary.times[0], default=None)
    return data.scale.unchanged(first.mean[row, :1] if first and first.count[row, 0] else usual)
