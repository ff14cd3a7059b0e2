"""The network of a fit, with genes striped by their measured expression as in Figure 8 of Dahlquist 2015."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from grnfit.dynamics.verdicts import associations, edge_verdicts
from grnfit.experiment import Condition, Expression
from grnfit.experiment.parameters import WEIGHT
from grnfit.experiment.scales import LOG2, LOG2_RATIO
from grnfit.experiment.statistics import change_tests
from grnfit.inference.fit import Estimate
from grnfit.numerics import Floats
from grnfit.page.edge_looks import edge_kinds
from grnfit.page.network import network_figure

_MOST_STRIPES, _SIGNIFICANT = 8, 0.05
_MOST_REGULATORS = 48  # of a large network: so many can be read across a page


@dataclass(frozen=True, eq=False)
class Stripes:
    values: Floats  # log2 changes, as genes x times; NaN where not significant, or not measured
    caption: str


def fitted_network_figure(fit: Estimate, stripes: Stripes | None = None) -> Figure:
    stripes, kinds = stripes or stripes_of(fit), edge_kinds(edge_verdicts(fit), associations(fit))
    weights = fit.values[fit.problem.table.of_kind(WEIGHT)]
    values, label = stripes.values if stripes else None, "log2 change, early to late"
    return network_figure(fit.problem.network, weights, kinds, values, label, _MOST_REGULATORS)


def stripes_of(fit: Estimate) -> Stripes | None:
    """Of the first wild-type time course, or else of the first time course."""
    expression = fit.problem.expression
    courses = [series for series in expression.conditions if np.isfinite(series.times).any()]
    if not courses:
        return None
    series = min(courses, key=lambda course: bool(course.perturbed))
    timed, ratios = np.isfinite(series.times), expression.scale.relative
    values = fit.problem.observation.fitting_values(series.values[:, timed])
    if not expression.scale.log_noise:
        values = np.log2(np.where(values > 0, values, np.nan))
    if np.isnan(values).all():
        return None
    timed[timed] = measured = ~np.isnan(values).all(axis=0)
    start = 0.0 if ratios else series.times[timed].min()
    course = Condition(series.name, series.times[timed] - start, values[:, measured])
    times, change, p = change_tests(Expression(expression.genes, (course,), LOG2_RATIO if ratios else LOG2))
    later = np.flatnonzero(times > 0)
    if not later.size:
        return None
    shown = later[np.linspace(0, later.size - 1, min(later.size, _MOST_STRIPES)).round().astype(int)]
    change, p = change[:, shown], p[:, shown]
    unit = f" {fit.problem.expression.time_unit or ''}".rstrip()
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
