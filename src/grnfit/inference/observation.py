"""How the model's levels relate to what was measured."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.experiment import Expression
from grnfit.experiment.normalisation import LogScale
from grnfit.experiment.scales import COUNTS, Scale
from grnfit.numerics import Floats, Ints
from grnfit.numerics.terms import NEGLIGIBLE_LEVEL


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
