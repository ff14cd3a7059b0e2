"""Refits from neutral starting values, and the limits on how many an analysis may run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError
from grnfit.experiment.parameters import DEGRADATION, PRODUCTION, THRESHOLD, WEIGHT
from grnfit.inference.duration import expected_seconds
from grnfit.inference.fit import Fit
from grnfit.inference.methods import method_of
from grnfit.inference.problem import Problem
from grnfit.tasks import Runner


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


_MOST_STARTS = 2_000
_MOST_WORK = 3e9  # a few hours of one core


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
