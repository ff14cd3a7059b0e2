"""Checks that values can be on the scale that they are said, or assumed, to be on."""

from dataclasses import replace

import numpy as np

from grnfit.errors import Faults, InputError, listing
from grnfit.experiment import Condition, Expression, Scale

LARGEST_LOG2 = 64  # no instrument spans 2 ** 64
_ENOUGH_SIGNS = 12  # so many ratios are seldom all positive


def with_signed_scale(expression: Expression, scale: str | None) -> Expression:
    """Where no scale is stated, the data are log2 ratios, and must look it."""
    if scale or not expression.scale.relative:
        return _on_scale(expression, Scale.named(scale or expression.scale))
    doubts = {series.name: doubt for series in expression.conditions if (doubt := _doubt(series, expression))}
    if doubts:
        raise InputError(
            f"The values of {listing(doubts, 3)} do not look like log2 ratios against time 0: "
            f"{next(iter(doubts.values()))}. Say what they are with --scale log2, linear or counts, or turn "
            "them into ratios with `grnfit prep`. If they are log2 ratios, say --scale log2-ratio."
        )
    return expression


def _on_scale(expression: Expression, scale: Scale) -> Expression:
    """The data on a stated scale, unless their values rule it out."""
    faults, problem = Faults(), "too large for a logarithm" if scale.logged else "negative"
    for condition in expression.conditions:
        values = condition.values
        wrong = np.abs(values) > LARGEST_LOG2 if scale.logged else (values < 0) & scale.counted
        if wrong.any():
            row, sample = np.argwhere(wrong)[0]
            faults.add(
                f"Condition {condition.name} cannot be on the scale {scale}: {wrong.sum():,} values "
                f"are {problem}, such as {values[row, sample]:g} for {expression.genes[row]} "
                f"{_when(condition, sample)}. Correct them, or change --scale."
            )
    faults.raise_if_any()
    return replace(expression, scale=scale)


def _when(condition: Condition, sample: int | np.intp) -> str:
    time = condition.times[sample]
    return f"at time {time:g}" if np.isfinite(time) else f"in sample {sample + 1}"


def _doubt(condition: Condition, expression: Expression) -> str | None:
    seen = np.isfinite(condition.values)
    values, start = condition.values[seen], condition.values[seen & (condition.times == 0)]
    if not values.size:
        return None
    if np.abs(values).max() > LARGEST_LOG2:
        row, sample = np.unravel_index(np.nanargmax(np.abs(condition.values)), seen.shape)
        return f"{expression.genes[row]} is {condition.values[row, sample]:g} {_when(condition, sample)}"
    positive = values.min() >= 0
    if start.size and condition.baseline.own:
        level = start.mean()
        if np.median(start) > 1 or (positive and level > min(0.5, values.mean() / 4)):
            return f"at time 0 they average {level:.3g}, where a log2 ratio is 0"
    elif np.median(values) > 5:
        return f"half of them are above {np.median(values):.3g}"
    elif positive and values.size >= _ENOUGH_SIGNS and values.any():
        return f"none of the {values.size:,} is negative"
    return None
