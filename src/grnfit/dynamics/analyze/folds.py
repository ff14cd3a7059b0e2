"""Leaving time points or strains out of a problem, to predict them from the rest."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import listing
from grnfit.experiment import Condition
from grnfit.experiment.parameters import INITIAL
from grnfit.inference.problem import Problem
from grnfit.numerics import Flags, Floats

TOO_FEW_TIMES = "There are fewer than two time points after 0, so none can be left out."


@dataclass(frozen=True)
class Fold:
    """A fold of a cross-validation, which leaves out the samples of these times and conditions."""

    by: str
    times: tuple[float, ...] = ()
    strains: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return listing([*(f"{time:g}" for time in self.times), *self.strains], 3)


def folds_of(problem: Problem, by: str, most: int) -> list[Fold]:
    cells = problem.cells
    measured = (cells.count * ~cells.deleted).any(axis=1) & (cells.time > 0)
    names = [problem.expression.conditions[index].name for index in np.unique(cells.condition[measured])]
    # One that is measured only at its own start has nothing left to predict.
    names = [
        name
        for name in names
        if without(problem, Fold(by, strains=(name,))).cells.count.sum() < cells.count.sum()
    ]
    units = np.unique(cells.time[measured]).tolist() if by == "time" else names
    dealt = [tuple(units[first::most]) for first in range(min(len(units), most))]
    folds = [Fold(by, times=some) if by == "time" else Fold(by, strains=some) for some in dealt]
    return folds if len(folds) > 1 else []


def without(problem: Problem, fold: Fold) -> Problem:
    """A strain with starting levels of its own keeps its first samples, and is predicted from there.

    Given and followed genes keep all of their values, which drive the prediction and are no part of it.
    """
    table = problem.table
    own_start = set(table.condition[(table.kind == INITIAL) & table.free].tolist())
    # Ratios to a strain's own time 0 start at 0 whatever its levels.
    own_start -= set(table.condition[problem.own_starts].tolist())

    def left_out(series: Condition) -> Flags:
        if series.name not in fold.strains:
            return np.isin(series.times, fold.times)
        return series.times > (series.times.min() if series.name in own_start else -np.inf)

    driving = problem.follows_data[:, None]
    conditions = tuple(
        replace(series, values=np.where(left_out(series) & ~driving, np.nan, series.values))
        for series in problem.expression.conditions
    )
    return replace(problem, expression=replace(problem.expression, conditions=conditions))


def cells_left_out(problem: Problem, training: Problem) -> Flags:
    return (problem.cells.count > training.cells.count) & ~problem.cells.deleted


def error_on(problem: Problem, chosen: Flags, predicted: Floats) -> float:
    """The mean squared error over the values of the chosen cells, in the units of a fit's own."""
    cells = problem.cells
    squares = cells.count * (predicted - cells.mean) ** 2 + cells.scatter
    return float((squares * problem.observation.error_unit**2)[chosen].sum() / cells.count[chosen].sum())
