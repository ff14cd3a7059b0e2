"""Curves with 95% bands, from the fit's plausible parameter values."""

from dataclasses import dataclass

import numpy as np

from grnfit.arrays import Floats
from grnfit.estimation.fit import Fit
from grnfit.estimation.uncertainty import central_interval
from grnfit.model.scenario import Scenario
from grnfit.numerics.integrator import ROUGH


@dataclass(frozen=True, eq=False)
class Band:
    """Genes x times, on the data's scale. The bounds are NaN for a fit without intervals."""

    times: Floats
    value: Floats
    lower: Floats
    upper: Floats


def band(fit: Fit, scenario: Scenario, times: Floats) -> Band:
    """A draw that does not settle could be anywhere, so it counts as beyond both bounds."""
    value = fit.problem.observe(fit.values, scenario, times)
    if not len(fit.plausible_values):
        return Band(times, value, np.full(value.shape, np.nan), np.full(value.shape, np.nan))
    curves = np.array(
        [fit.problem.observe(values, scenario, times, ROUGH) for values in fit.plausible_values]
    )
    lower = central_interval(np.where(np.isnan(curves), -np.inf, curves))[0]
    upper = central_interval(np.where(np.isnan(curves), np.inf, curves))[1]
    return Band(times, value, np.minimum(lower, value), np.maximum(upper, value))
