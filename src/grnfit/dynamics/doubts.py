"""What can be fitted, but is probably a mistake."""

import numpy as np

from grnfit.errors import listing
from grnfit.experiment import Condition, Expression
from grnfit.experiment.noise import replicate_scatter
from grnfit.experiment.parameters import DEGRADATION
from grnfit.experiment.study import Study
from grnfit.numerics import Floats

_FAR_FROM_ZERO = 0.5  # log2 units, and beyond three standard errors
_TOO_SLOW, _TOO_FAST = 0.2, 10.0  # lifetimes in the whole course, and in its shortest step
_LEAST_LOSS = 1.0  # log2 units by which a deleted gene must be down


def data_doubts(data: Expression) -> list[str]:
    found = [_start_doubt(data, series) for series in data.conditions]
    found += [doubt for series in data.conditions for doubt in _strain_doubts(data, series)]
    return list(filter(None, found))


def rate_doubts(study: Study) -> list[str]:
    data = study.expression
    rates = [one.value for one in study.parameters if one.kind == DEGRADATION and one.fixed and one.value]
    steps = data.steps
    if not rates or not steps.size:
        return []
    rate, span = float(np.median(rates)), data.span
    if rate * span >= _TOO_SLOW and rate * steps.min() <= _TOO_FAST:
        return []
    unit = data.time_unit or "units of time"
    against = (
        f"the samples span only {span:g}" if rate * span < 1 else f"the shortest step is {steps.min():g}"
    )
    return [
        f"Are the degradation rates and the times in the same unit? The median half-life is "
        f"{np.log(2) / rate:.3g} {unit}, and {against}. State the unit in the rates' heading, as in "
        "'half_life (min)', and that of the times with --time-unit."
    ]


def _start_doubt(data: Expression, series: Condition) -> str:
    summary = series.replicates
    if not data.starts_at_zero(series) or summary.times[0] != 0:
        return ""
    seen = (summary.count[:, 0] > 0) & ~np.isin(data.genes, series.perturbed)
    if not seen.any():
        return ""
    count, typical = summary.count[seen, 0], np.median(np.abs(summary.mean[seen, 0]))
    noise = replicate_scatter(data).pooled ** 0.5
    if typical <= max(_FAR_FROM_ZERO, 3 * noise / np.sqrt(count.mean())):
        return ""
    return (
        f"Are the values of {series.name} ratios to time 0? There they are typically {typical:.2g} away from "
        "0. For levels, or ratios to a common reference, give --scale log2."
    )


def _strain_doubts(data: Expression, series: Condition) -> list[str]:
    if not series.perturbed:
        return []
    wild_types = [other for other in data.conditions if not other.perturbed]
    usual = _log_level(data, wild_types) if wild_types else np.full(len(data.genes), np.nan)
    hidden = data.against_own_start(series)  # background over background is 1
    if hidden or (data.scale.relative and not wild_types):
        usual = np.zeros(len(data.genes))
    change = dict(zip(data.genes, _log_level(data, [series]) - usual, strict=True))
    found = []
    if not hidden and (present := [g for g in series.deleted if change.get(g, np.nan) > -_LEAST_LOSS]):
        found.append(
            f"Is {listing(present)} really deleted in {series.name}? It is expressed at over half of the "
            "wild type's level. Check that the samples are not swapped."
        )
    return found + [
        f"Is {one.gene} really {one.how} in {series.name}? Its measurements do not show it. Check the "
        f"samples or, if the assay misses the change, state the fold, as in {one.gene}*{4**one.direction:g}."
        for one in series.forced
        if one.fold is None and change.get(one.gene, np.nan) * one.direction <= 0
    ]


def _log_level(data: Expression, conditions: list[Condition]) -> Floats:
    """Each gene's mean in log2 units, after time 0 where there are such samples."""
    values = np.hstack([one.values[:, (one.times > 0) | (one.times.max() == 0)] for one in conditions])
    mean = np.ma.masked_invalid(values).mean(axis=1).filled(np.nan)
    return mean if data.scale.logged else np.log2(np.maximum(mean, 1e-300))
