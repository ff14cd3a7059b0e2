"""Refits from neutral starting values, and the table of a fit's free parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd

from grnfit.experiment.parameters import DEGRADATION, PRODUCTION, THRESHOLD, WEIGHT
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem


def refit(like: Fit, problem: Problem, starts: int, seed: int) -> Fit:
    """Fit a changed problem by the same method and penalty rule, knowing nothing of the earlier estimate."""
    return like.method.refit(like, forget_starts(problem), starts, seed)


def forget_starts(problem: Problem) -> Problem:
    """The problem with neutral starting values, since the user's may be the outcome of an earlier fit."""
    table, kinetics = problem.table, problem.kinetics
    usual = problem.to_values(problem.prior.mean)
    decay = dict(zip(*(part[table.of_kind(DEGRADATION)] for part in (table.gene, usual)), strict=True))
    typical = dict(zip(problem.network.genes, problem.observation.typical, strict=True))
    balanced = np.array([decay[gene] * typical[gene] for gene in table.gene]) / kinetics.resting_share
    neutral = np.select(
        [table.kind == WEIGHT, table.kind == THRESHOLD, table.kind == PRODUCTION],
        [1.0 if kinetics.kinked else 0.0, 0.0, balanced],
        usual,
    )
    value = np.where(table.free, np.clip(neutral, table.lower, table.upper), table.value)
    return replace(problem, table=replace(table, value=value))


def free_parameters(fit: Fit) -> pd.DataFrame:
    """The name, kind and estimate of each free parameter, indexed by its row in the parameter table."""
    table = fit.problem.table
    rows = np.flatnonzero(table.free)
    names = [table.name(row) for row in rows.tolist()]
    return pd.DataFrame({"parameter": names, "kind": table.kind[rows], "estimate": fit.values[rows]}, rows)


def last_time(times: np.ndarray) -> float:
    """The end of a time course. Steady-state samples are no part of it."""
    return float(times[np.isfinite(times)].max(initial=0.0))
