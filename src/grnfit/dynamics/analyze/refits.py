"""What the analyses that refit share: neutral starts, folds, evidence, and limits on their work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, listing
from grnfit.expression import Condition
from grnfit.expression.parameters import DEGRADATION, INITIAL, PRODUCTION, THRESHOLD, WEIGHT
from grnfit.inference import residuals
from grnfit.inference.cost import Cost
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import informed_shares
from grnfit.inference.laplace import occam_factors
from grnfit.inference.methods import method_of
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, expected_seconds
from grnfit.numerics import Flags, Floats
from grnfit.tasks import Runner

_MOST_STARTS = 2_000
_MOST_WORK = 3e9  # a few hours of one core
TOO_FEW_TIMES = "There are fewer than two time points after 0, so none can be left out."


def refit(like: Fit, problem: Problem, starts: int, seed: int) -> Fit:
    """Fit a changed problem by the same method and penalty rule, knowing nothing of the earlier estimate."""
    return method_of(like).refit(like, forget_starts(problem), starts, seed)


def forget_starts(problem: Problem) -> Problem:
    """The problem with neutral starting values, since the user's may be the outcome of an earlier fit."""
    table, kinetics = problem.table, problem.kinetics
    usual = problem.to_values(problem.prior.mean)
    decay = dict(zip(*(part[table.of_kind(DEGRADATION)] for part in (table.gene, usual)), strict=True))
    typical = dict(zip(problem.network.genes, problem.observation.typical, strict=True))
    balanced = np.array([decay[gene] * typical[gene] for gene in table.gene]) / kinetics.resting_share
    neutral = np.select(
        [table.kind == WEIGHT, table.kind == THRESHOLD, table.kind == PRODUCTION],
        [kinetics.neutral_weight, 0.0, balanced],
        usual,
    )
    value = np.where(table.free, np.clip(neutral, table.lower, table.upper), table.value)
    return replace(problem, table=replace(table, value=value))


def free_parameters(fit: Fit) -> pd.DataFrame:
    """The name, kind and estimate of each free parameter, indexed by its row in the parameter table."""
    table = fit.table
    rows = np.flatnonzero(table.free)
    names = [table.name(row) for row in rows.tolist()]
    return pd.DataFrame({"parameter": names, "kind": table.kind[rows], "estimate": fit.values[rows]}, rows)


def last_time(times: np.ndarray) -> float:
    """The end of a time course. Steady-state samples are no part of it."""
    return float(times[np.isfinite(times)].max(initial=0.0))


def first_faults(fit: Fit, starts: int = 0, most_unknowns: int = 20_000) -> Faults:
    """Faults in the problem's size and the number of starts, to which an analysis adds its own."""
    faults, unknowns = Faults(), fit.unknown_rows.size
    if not unknowns:
        faults.add("Every parameter of this fit is held, so there is no estimate to check.")
    if unknowns > most_unknowns:
        faults.add(
            f"This fit has {unknowns:,} free parameters, above this analysis's limit of {most_unknowns:,}. "
            "Fit the part of the network that matters, and analyse that."
        )
    if starts > _MOST_STARTS:
        faults.add(f"starts must be a whole number from 2 to {_MOST_STARTS:,}, not {starts}.")
    return faults


def check_work(problem: Problem, local_fits: int, remedy: str) -> None:
    """A local fit integrates every gene's sensitivities to each time, and then multiplies them out."""
    columns = max(problem.system.columns, 1)
    work = local_fits * problem.cells.count.size * columns * (1 + columns / 300)
    if work > _MOST_WORK:
        raise InputError(
            f"That is {local_fits:,} local fits of {len(problem.network.genes):,} genes, which would take "
            f"hours, and is {work / _MOST_WORK:,.1f} times the limit. {remedy}"
        )


def expect_refits(runner: Runner, problem: Problem, tasks: int, starts: int, staged: bool = False) -> None:
    """For tasks that are each a whole fit, and so too few and too long to set a pace early."""
    if runner.display and runner.threads and (seconds := expected_seconds(problem, starts, staged, False, 1)):
        runner.display.expect(seconds * -(-tasks // runner.threads))


@dataclass(frozen=True)
class NetworkEvidence:
    """The Laplace evidence for one network, with its error."""

    score: float  # -2 log evidence, up to a constant that the data set
    lse: float
    effective_parameters: float
    converged: bool


def network_evidence(problem: Problem, cost: Cost, minima: Sequence[Minimum]) -> NetworkEvidence:
    """At the minimum with the most evidence, among those that converged if any did."""
    usable = [minimum for minimum in minima if minimum.converged] or minima[:1]
    scores = [minimum.objective + occam_charge(cost, minimum.point) for minimum in usable]
    best = usable[int(np.argmin(scores))]
    lse = mean_squared_error(problem, problem.to_values(best.point))
    return NetworkEvidence(min(scores), lse, float(informed_shares(cost, best.point).sum()), best.converged)


def mean_squared_error(problem: Problem, values: Floats) -> float:
    """In the units of a fit's own."""
    squares = problem.squared_errors(values) * problem.observation.error_unit**2
    return float(squares.sum() / problem.scored.sum())


def occam_charge(cost: Cost, point: Floats) -> float:
    return float(occam_factors(cost, cost.at(point)).sum())


def effective_noise(fit: Fit) -> Floats:
    return residuals.effective_noise(fit.problem, fit.values, fit.noise)


@dataclass(frozen=True)
class Fold:
    """A fold of a cross-validation, which leaves out the samples of these times and conditions."""

    by: str
    times: tuple[float, ...] = ()
    strains: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return listing([*(f"{time:g}" for time in self.times), *self.strains], 3)

    @classmethod
    def dealt(cls, by: str, units: Sequence[Any], most: int) -> list["Fold"]:
        """Times or names in at most so many folds, or in none if there is only one."""
        dealt = [tuple(units[first::most]) for first in range(min(len(units), most))]
        return [cls(by, times=some) if by == "time" else cls(by, strains=some) for some in dealt] * (
            len(dealt) > 1
        )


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
    return Fold.dealt(by, np.unique(cells.time[measured]).tolist() if by == "time" else names, most)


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
