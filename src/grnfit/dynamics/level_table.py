"""The work and the errors at each level of a hierarchical fit, beside those of the joint fit."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnfit.arrays import Floats
from grnfit.dynamics.estimation.effort import effort_for, refuse_if_too_large
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.problem import Problem
from grnfit.dynamics.estimation.search import Minimum, search
from grnfit.dynamics.estimation.weighting import per_gene
from grnfit.network.levels import gene_levels
from grnfit.tasks import Runner


@dataclass(frozen=True, eq=False)
class Comparison:
    minimum: Minimum
    seconds: float


def compare_with_joint(staged: Fit, runner: Runner) -> Comparison:
    """The joint search, with the staged fit's noise levels and penalty, so that the objectives compare."""
    problem, began = staged.problem, time.perf_counter()
    refuse_if_too_large(problem)
    cost, starts = staged.weighting.cost(problem), effort_for(problem).starts
    best, *_ = search(problem, cost, [staged.minima[0].point], starts, staged.seed, runner)
    return Comparison(best, time.perf_counter() - began)


def level_table(fit: Fit, joint: Comparison | None) -> pd.DataFrame:
    """`mae` is the median absolute error, as in Zhang et al. 2018."""
    problem = fit.problem
    level = np.array(list(gene_levels(problem.network).values()))
    parameters = per_gene(problem, np.ones(problem.system.unknown_rows.size))
    own, everything = _errors(problem, fit.values), level > 0
    seconds = sum(work.seconds for work in fit.level_work)
    parts = [
        (str(number), level == number, own, work.iterations, work.seconds, np.nan)
        for number, work in enumerate(fit.level_work, start=1)
    ]
    parts.append(("all", everything, own, fit.minima[0].iterations, seconds, fit.objective))
    if joint:
        errors = _errors(problem, problem.to_values(joint.minimum.point))
        parts.append(
            ("joint", everything, errors, joint.minimum.iterations, joint.seconds, joint.minimum.objective)
        )
    rows = []
    for name, genes, errors, iterations, seconds, objective in parts:
        sizes = pd.Series(np.abs(errors[:, genes]).ravel()).dropna()
        counts = {"level": name, "genes": genes.sum(), "parameters": int(parameters[genes].sum())}
        work = {"iterations": iterations, "seconds": seconds}
        rows.append(counts | work | {"mse": (sizes**2).mean(), "mae": sizes.median(), "objective": objective})
    return pd.DataFrame(rows)


def _errors(problem: Problem, values: Floats) -> Floats:
    """Samples x genes, and NaN where nothing is scored."""
    measured, at = problem.samples
    errors = (problem.predict(values)[at] - measured) * problem.observation.error_unit
    return np.where(problem.scored[at] > 0, errors, np.nan)
