"""The curves of given and followed regulators, from their measurements."""

from dataclasses import replace

import numpy as np

from grnfit.errors import InputError
from grnfit.experiment import Expression
from grnfit.experiment.normalisation import LogScale
from grnfit.inference.observation import Observation
from grnfit.model.inputs import Input
from grnfit.model.sources import FollowedCurve, MeasuredCurve
from grnfit.numerics import Floats

_EXACT = 1e6  # replicates, for a value that holds by definition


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
            curves.append(Input(gene, series.name, np.zeros(1), np.full(1, _EXACT), level, *scaling))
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
        curves.append(Input(gene, series.name, times, count, mean, *scaling, penalty, knots, followed))
    return replace(source, curves=tuple(curves))


def _resting(row: int, data: Expression, usual: Floats) -> Floats:
    """The gene's level in the wild type before anything is done."""
    starts = [series.replicates for series in data.conditions if not series.perturbed]
    first = min(starts, key=lambda summary: summary.times[0], default=None)
    return data.scale.unchanged(first.mean[row, :1] if first and first.count[row, 0] else usual)
