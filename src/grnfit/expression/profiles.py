"""All samples side by side, as one array of genes x profiles."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from grnfit.expression.measurements import Expression
from grnfit.numerics import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 2**20  # values that are worked on at once, so that temporary arrays stay small


def blocks(count: int, width: int) -> list[slice]:
    """Consecutive parts of `count` rows that each have `width` values."""
    step = max(_BLOCK // max(width, 1), 1)
    return [slice(at, min(at + step, count)) for at in range(0, max(count, 1), step)]


def by_rows(function: Callable[[slice], Any], count: int, width: int) -> Any:
    """What `function` gives for all rows, a block of them at a time."""
    first, *others = blocks(count, width)
    part = function(first)
    whole = np.empty((count, *part.shape[1:]), part.dtype)
    whole[first] = part
    for rows in others:
        whole[rows] = function(rows)
    return whole


def without_gaps(values: Floats) -> Floats:
    """The same array, with 0 written over each NaN."""
    values[np.isnan(values)] = 0.0
    return values


def profiles(expression: Expression) -> Floats:
    return np.hstack([condition.values for condition in expression.conditions])


def with_profiles(expression: Expression, values: Floats) -> Expression:
    """The same samples with other values: the inverse of `profiles`."""
    ends = np.cumsum([len(condition.times) for condition in expression.conditions])
    parts = zip(expression.conditions, np.split(values, ends[:-1], axis=1), strict=True)
    return replace(expression, conditions=tuple(replace(condition, values=part) for condition, part in parts))


def sample_table(expression: Expression) -> "pd.DataFrame":
    """The condition, time and replicate number of each column of `profiles`."""
    import pandas as pd

    samples = [(condition.name, time) for condition in expression.conditions for time in condition.times]
    table = pd.DataFrame(samples, columns=["condition", "time"])
    return table.assign(replicate=table.groupby(["condition", "time"]).cumcount() + 1)


def cell_table(expression: Expression, rows: Ints, columns: Ints) -> "pd.DataFrame":
    """The gene and sample of these cells of `profiles`."""
    table = sample_table(expression).iloc[columns].reset_index(drop=True)
    table.insert(0, "gene", np.array(expression.genes, dtype=object)[rows])
    return table


def z_scores(values: Floats) -> Floats:
    """Each row less its mean, over its standard deviation. A row that does not vary becomes NaN."""
    count = (~np.isnan(values)).sum(axis=1, keepdims=True)
    # Measuring from one of the row's own values leaves a constant row exactly 0, with no rounding error.
    shifted = values - np.fmax.reduce(values, axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        deviations = shifted - np.nansum(shifted, axis=1, keepdims=True) / count
        return deviations / np.sqrt(np.nansum(deviations**2, axis=1, keepdims=True) / (count - 1))


def gene_z_scores(expression: Expression) -> Expression:
    """Each gene's Z-scores over all samples."""
    return with_profiles(expression, z_scores(profiles(expression)))
