"""The window of a stimulus, and the unit of time."""

import math
import re
from dataclasses import replace

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.expression import Condition, Expression
from grnfit.reading.tables import MISSING
from grnfit.reading.times import SECONDS, heading_unit

Window = tuple[float, float]
UNTREATED = {"none", "no", "untreated", "unstimulated", "mock", "vehicle", "control", "ctrl", "dmso", "pbs"}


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


def read_treatment(cell: str, where: str) -> tuple[str, Window | None]:
    """From 'heat 0:30', '0:30', 'heat', which stays on from time 0, or 'none'."""
    if not cell or cell.casefold() in MISSING | UNTREATED:
        return "", None
    if ":" not in cell and re.search(r"[^\W\d]", cell):
        return cell, (0.0, math.inf)
    name, _, window = re.sub(r"\s*:\s*", ":", cell).rpartition(" ")
    try:
        return name.strip(), read_window(window)
    except InputError:
        raise InputError(
            f"{where}: '{cell}' is not a stimulus. Write a name, START:END in the sheet's unit of time, or "
            "both, as in heat 0:30. Write none for an untreated condition."
        ) from None


def scaled(window: Window | None, factor: float) -> Window | None:
    return window and (window[0] * factor, window[1] * factor)


def in_time_unit(data: Expression, given: str | None) -> Expression:
    if given is None:
        return data
    if not given.isalpha() or not (unit := heading_unit(given)):
        raise InputError(f"--time-unit takes {listing(SECONDS)}, not {given}.")
    if data.time_unit in (None, unit):
        return replace(data, time_unit=unit)
    notices.warning(f"The times were converted from {data.time_unit} to {unit}.")
    before, after = SECONDS[str(data.time_unit)], SECONDS[unit]
    conditions = tuple(
        replace(one, times=one.times * before / after, stimulus=scaled(one.stimulus, before / after))
        for one in data.conditions
    )
    return replace(data, conditions=conditions, time_unit=unit)


def with_treatments(data: Expression, window: Window | None, stimulated: bool) -> Expression:
    """The stimuli of the sample sheet, or else the `window` of --stimulus."""
    treated = [series for series in data.conditions if series.stimulus]
    if (
        window
        and treated
        and {series.stimulus for series in data.conditions if _is_treated(series)} != {window}
    ):
        raise InputError("The sample sheet gives each condition its stimulus, so leave out --stimulus.")
    if window:
        return with_stimulus(data, window)
    if stimulated and not treated:
        raise InputError("--stimulated needs --stimulus START:END, which says when the stimulus acts.")
    if late := [one.name for one in treated if one.stimulus and one.times.max() <= one.stimulus[0]]:
        raise InputError(
            f"No sample of {listing(late)} comes after the start of its stimulus. Check the unit."
        )
    unnamed = [series for series in treated if not series.treatment]
    if stimulated and len({frozenset(series.perturbed) for series in unnamed}) < len(unnamed):
        raise InputError(
            f"--stimulated needs to know which of {listing(one.name for one in unnamed)} had the same "
            "treatment. Name each in the column stimulus, as in heat 0:30."
        )
    return data


def _is_treated(series: Condition) -> bool:
    return bool(np.isfinite(series.times).any()) and series.treatment.casefold() not in UNTREATED


def with_stimulus(data: Expression, window: Window) -> Expression:
    """Every time course is stimulated, unless its treatment says that it was not, and no steady state."""
    if spared := [series.name for series in data.conditions if series.treatment.casefold() in UNTREATED]:
        notices.warning(f"The stimulus does not act on the untreated conditions: {listing(spared)}.")
    times = np.concatenate([series.times[np.isfinite(series.times)] for series in data.conditions])
    if not times.size:
        raise InputError("--stimulus acts on time courses, and there is none. Leave it out.")
    if times.max() <= window[0]:
        raise InputError(
            f"No sample can show a stimulus that starts at {window[0]:g}: the last is at {times.max():g}. "
            f"Give --stimulus in the data's unit of time{f' ({data.time_unit})' if data.time_unit else ''}."
        )
    conditions = tuple(
        replace(series, stimulus=window) if _is_treated(series) else series for series in data.conditions
    )
    return replace(data, conditions=conditions)
