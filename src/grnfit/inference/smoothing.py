"""The curves of given and followed regulators, from their measurements."""

import numpy as np

from grnfit.errors import InputError
from grnfit.experiment import Condition
from grnfit.experiment.measurements import Replicates
from grnfit.inference.observation import Observation
from grnfit.model.inputs import Input
from grnfit.numerics import Floats

_EXACT = 1e6  # replicates: a ratio to time 0 is 1 there by definition


def held_at(
    gene: str, row: int, series: Condition, resting: Floats, observation: Observation
) -> Input | None:
    """The level line of a gene that is forced to a stated fold of its `resting` level."""
    fold = next((one.fold for one in series.forced if one.gene == gene), None)
    if fold is None:
        return None
    gain, offset = float(observation.typical[row]), float(observation.offset[row])
    level = resting[row : row + 1]
    level = (
        np.log2(fold * np.maximum(2**level - offset, 0) + offset) if observation.logarithmic else fold * level
    )
    return Input(gene, series.name, np.zeros(1), np.full(1, _EXACT), level, gain, offset)


def smooth(
    gene: str,
    row: int,
    series: Condition,
    summary: Replicates,
    observation: Observation,
    smoothing: tuple[float | None, int | None],
    followed: bool,
) -> Input:
    """`summary` is the series on the fitting scale, and `row` is the gene's in it."""
    # A steady state sets the level only where there is no time course.
    seen = (summary.count[row] > 0) & (np.isfinite(summary.times) | np.isinf(summary.times[0]))
    times = np.nan_to_num(summary.times[seen], posinf=0.0)
    count, mean = summary.count[row, seen] * 1.0, summary.mean[row, seen]
    if not times.size:
        if not followed:
            raise InputError(f"The input {gene} has no values in the condition {series.name}.")
        # Nothing says that it leaves its reference level here.
        usual = observation.fitting_scale(observation.typical[:, None])[row]
        times, count, mean = np.zeros(1), np.ones(1), usual
    if observation.scale.relative and series.baseline == "own" and times[0] > 0:
        times, count, mean = np.append(0.0, times), np.append(_EXACT, count), np.append(0.0, mean)
    scaling = float(observation.typical[row]), float(observation.offset[row])
    return Input(gene, series.name, times, count, mean, *scaling, *smoothing, followed)
