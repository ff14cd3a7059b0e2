"""The table of activities as a grid of regulators by columns, for the heat map and the page."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from grnfit.numerics import Floats, Ints


@dataclass(frozen=True, eq=False)
class Grid:
    """A column is one condition at one time. The table has the same columns for each regulator in turn."""

    table: pd.DataFrame
    regulators: pd.Index
    times: Floats  # per column
    courses: dict[str, Ints]  # the columns of each condition that has several times
    states: Ints  # the other columns
    conditions: list[str]  # per column

    @classmethod
    def of(cls, activities: pd.DataFrame) -> Self:
        regulators = pd.Index(activities.regulator.unique())
        columns = activities.head(len(activities) // len(regulators)).reset_index(drop=True)
        timed = columns.dropna(subset="time").groupby("condition", sort=False)
        courses = {str(name): rows.index.to_numpy() for name, rows in timed if len(rows) > 1}
        states = np.setdiff1d(columns.index, [at for course in courses.values() for at in course])
        times, conditions = columns.time.to_numpy(float), list(map(str, columns.condition))
        return cls(activities, regulators, times, courses, states, conditions)

    def values(self, name: str) -> Floats:
        return self.table[name].to_numpy(float).reshape(len(self.regulators), -1)


def time_label(unit: str) -> str:
    return f"time ({unit})" if unit else "time"
