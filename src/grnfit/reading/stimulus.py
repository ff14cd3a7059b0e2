"""The window of a stimulus."""

import math
from dataclasses import replace

import numpy as np

from grnfit.errors import InputError
from grnfit.expression import Expression


def read_window(given: str | tuple[float, float | None]) -> tuple[float, float]:
    """From 'START:END' or a pair. With no end, the stimulus stays on."""
    try:
        first, last = map(str.strip, given.split(":")) if isinstance(given, str) else given
        start, end = float(first), math.inf if last is None or last == "" else float(last)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InputError(
            f"--stimulus takes START:END as numbers in the data's unit of time, such as 0:500, not {given}."
        ) from None
    if not 0 <= start < end:
        raise InputError(f"--stimulus needs a start from 0 up and a later end, not {start:g}:{end:g}.")
    return start, end


def with_stimulus(data: Expression, window: tuple[float, float]) -> Expression:
    """Every time course is stimulated, and no steady state."""
    times = np.concatenate([series.times[np.isfinite(series.times)] for series in data.conditions])
    if not times.size:
        raise InputError("--stimulus acts on time courses, and there is none. Leave it out.")
    if times.max() <= window[0]:
        raise InputError(
            f"No sample can show a stimulus that starts at {window[0]:g}: the last is at {times.max():g}. "
            f"Give --stimulus in the data's unit of time{f' ({data.time_unit})' if data.time_unit else ''}."
        )
    conditions = tuple(
        replace(series, stimulus=window) if np.isfinite(series.times).any() else series
        for series in data.conditions
    )
    return replace(data, conditions=conditions)
