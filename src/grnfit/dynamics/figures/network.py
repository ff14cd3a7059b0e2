"""The network of a fit, with genes striped by their measured expression as in Figure 8 of Dahlquist 2015."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from grnfit.dynamics.verdicts import associations, edge_verdicts
from grnfit.experiment import Condition
from grnfit.experiment.normalisation import LogScale
from grnfit.experiment.profiles import with_profiles
from grnfit.experiment.scales import LOG2
from grnfit.experiment.statistics import change_tests
from grnfit.inference.estimate import Estimate
from grnfit.numerics import Floats
from grnfit.page.edge_styles import edge_kinds
from grnfit.page.network import network_figure

_MOST_STRIPES, _SIGNIFICANT = 8, 0.05
_MOST_REGULATORS = 48  # of a large network: so many can be read across a page


@dataclass(frozen=True, eq=False)
class Stripes:
    """The measured changes that colour a network's genes."""

    values: Floats  # log2 changes, as genes x times; NaN where not significant, or not measured
    caption: str


def fitted_network_figure(fit: Estimate, stripes: Stripes | None = None) -> Figure:
    stripes, kinds = stripes or stripes_of(fit), edge_kinds(edge_verdicts(fit), associations(fit))
    weights = fit.weights
    values, label = stripes.values if stripes else None, "log2 change, early to late"
    return network_figure(fit.network, weights, kinds, values, label, _MOST_REGULATORS)


def stripes_of(fit: Estimate) -> Stripes | None:
    """Of the first wild-type time course, or else of the first time course."""
    expression = fit.expression
    courses = expression.courses
    if not courses:
        return None
    series = min(courses, key=lambda course: bool(course.perturbed))
    timed = np.isfinite(series.times) & ~np.isnan(series.values).all(axis=0)
    if not timed.any():
        return None
    start = 0.0 if expression.scale.relative else series.times[timed].min()
    values = series.values[:, timed]
    course = replace(expression, conditions=(Condition(series.name, series.times[timed] - start, values),))
    if not expression.scale.logged:  # counts are at equal depth already
        logs = LogScale(LogScale.of(course).offset).logs(values)
        course = replace(with_profiles(course, np.where(np.isneginf(logs), np.nan, logs)), scale=LOG2)
    times, change, p = change_tests(course)
    later = np.flatnonzero(times > 0)
    if not later.size:
        return None
    shown = later[np.linspace(0, later.size - 1, min(later.size, _MOST_STRIPES)).round().astype(int)]
    change, p = change[:, shown], p[:, shown]
    unit = f" {fit.expression.time_unit or ''}".rstrip()
    caption = (
        f"Stripes show each gene's measured change from time {start:g} in {series.name}, at times "
        f"{', '.join(f'{time + start:g}' for time in times[shown])}{unit}: green is up, and purple down. "
    ) + (
        "Grey is not significant (moderated t test, p ≥ 0.05), or not measured."
        if np.isfinite(p).any()
        else "There are no replicates to test these changes. Grey is not measured."
    )
    change = np.where(p >= _SIGNIFICANT, np.nan, change)
    # A few extreme changes would leave all the others pale.
    sizes = abs(change[np.isfinite(change)])
    if sizes.size and (limit := max(np.ceil(np.quantile(sizes, 0.95)), 2)) < sizes.max():
        change, caption = change.clip(-limit, limit), f"{caption} The colours stop at ±{limit:g}."
    return Stripes(change, caption)
