"""Iterated Grubbs tests, as in Aburatani 2011."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from grnfit.errors import InputError, notices
from grnfit.expression.measurements import Expression
from grnfit.expression.profiles import cell_table, profiles, sample_table, with_profiles, z_scores
from grnfit.numerics import Floats, Ints

Among = Literal["condition", "replicates"]


@dataclass(frozen=True, eq=False)
class Outliers:
    """Outliers of an array: the array with them set to NaN, and where each was, in the order of removal."""

    cleaned: Floats
    rows: Ints
    columns: Ints
    z: Floats  # among the values that were left when it was tested
    p: Floats


def grubbs_p(z: Floats, count: Ints) -> Floats:
    """The two-sided p of the most extreme of `count` normal values: the paper's equation 2, times `count`."""
    with np.errstate(divide="ignore"):
        t = np.sqrt(count * (count - 2) * z**2 / np.maximum((count - 1) ** 2 - count * z**2, 0.0))
    return np.minimum(2 * count * special.stdtr(count - 2, -t), 1.0)


def grubbs(values: Floats, level: float = 0.05) -> Outliers:
    """In each row of a genes x profiles array, blank the most extreme value while its p < `level`."""
    cleaned = np.array(values, dtype=np.float64)
    rows, rounds = np.arange(len(cleaned)), []
    while True:
        remaining = cleaned[rows]
        scores, count = np.nan_to_num(z_scores(remaining)), (~np.isnan(remaining)).sum(axis=1)
        columns = np.abs(scores).argmax(axis=1)
        z = scores[np.arange(len(rows)), columns]
        p = np.where(count >= 3, grubbs_p(z, np.maximum(count, 3)), 1.0)
        rows, columns, z, p = (part[p < level] for part in (rows, columns, z, p))
        rounds.append((rows, columns, z, p))
        if not len(rows):
            return Outliers(cleaned, *map(np.concatenate, zip(*rounds, strict=True)))
        cleaned[rows, columns] = np.nan


def remove_outliers(
    expression: Expression, among: Among = "condition", level: float = 0.05
) -> tuple[Expression, pd.DataFrame]:
    """The data without outliers, and a table of those.

    A value is compared with all of its gene's others in the `condition`, or with its `replicates` alone.
    """
    if among not in get_args(Among):
        raise InputError(f"--outliers takes condition or replicates, not '{among}'.")
    values, tables = profiles(expression), []
    keys = ["condition"] if among == "condition" else ["condition", "time"]
    groups = sample_table(expression).groupby(keys, sort=False).indices.values()
    if max(map(len, groups)) < 3:
        raise InputError(f"--outliers {among} needs at least 3 samples to compare, and the data have fewer.")
    for columns in groups:
        found = grubbs(values[:, columns], level)
        table = cell_table(expression, found.rows, columns[found.columns])
        tables.append(table.assign(value=values[found.rows, columns[found.columns]], z=found.z, p=found.p))
        values[:, columns] = found.cleaned
    removed = pd.concat(tables, ignore_index=True)
    if len(removed):
        notices.warning(
            f"Grubbs' test removed {len(removed):,} values of {removed['gene'].nunique():,} genes. "
            "Look through them: the test cannot tell a brief, real response from an error."
        )
    return with_profiles(expression, values), removed
