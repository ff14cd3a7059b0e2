"""Where independent random starts end."""

from functools import partial

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.checks import MOST_UNKNOWNS_TO_REFIT, free_parameters
from grnfit.dynamics.analyze.limits import first_faults
from grnfit.dynamics.estimation.cost import Cost
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.problem import Problem
from grnfit.dynamics.estimation.search import Minimum, local_fit, random_start
from grnfit.dynamics.estimation.weighting import likelihood_unit
from grnfit.errors import FitError
from grnfit.old.findings import Findings
from grnfit.tasks import Runner, stream

_SAME_HEIGHT = 0.05  # in units of -2 log likelihood


def starts(fit: Fit, *, starts: int = 100, seed: int = 0, runner: Runner) -> Findings:
    """Run one local fit from each of many random starts. Unlike a fit's own, none builds on another.

    Tables: `parameters` (the spread of each over the starts) and `runs` (where each start ended).

    Args:
        starts: How many to run.
    """
    first_faults(fit, MOST_UNKNOWNS_TO_REFIT, starts, seed).raise_if_any()
    problem, parameters = fit.problem, free_parameters(fit)
    descend = partial(_descend, problem, fit.weighting.cost(problem), seed)
    ends = runner.map("Trying starts", descend, range(starts))
    objective = np.array([end.objective for end in ends])
    ended = np.isfinite(objective)
    if ended.sum() < 2:
        raise FitError("The model could be integrated from fewer than two starts. Try more of them.")
    values = problem.to_values(np.array([end.point for end in ends]))[:, parameters.index]
    flipped = values * parameters.estimate.to_numpy() < 0
    rise = (objective - fit.objective) / likelihood_unit(problem, fit.weighting.noise)
    runs = pd.DataFrame(
        {
            "start": np.arange(1, starts + 1),
            "objective": np.where(ended, objective, np.nan),
            "converged": [end.converged for end in ends],
            "reached_fit": np.abs(rise) <= _SAME_HEIGHT,
            "signs_changed": np.where(ended, flipped[:, parameters.kind == "weight"].sum(axis=1), np.nan),
        }
    )
    values = values[ended]
    spread = parameters.reset_index(drop=True).assign(
        mean=values.mean(axis=0),
        sd=values.std(axis=0, ddof=1),
        lowest=values.min(axis=0),
        highest=values.max(axis=0),
        same_sign=np.where(
            fit.problem.table.signed[parameters.index], np.nan, 1 - flipped[ended].mean(axis=0)
        ),
    )
    better = int(np.sum(runs.converged & (rise < -_SAME_HEIGHT)))
    facts = {"starts": int(starts), "reached_fit": int(runs.reached_fit.sum()), "objective": fit.objective}
    tables = {"parameters": spread, "runs": runs}
    return Findings("starts", "Random starts", _summary(spread, runs, better, fit.method), tables, facts)


def _descend(problem: Problem, cost: Cost, seed: int, index: int) -> Minimum:
    return local_fit(cost, random_start(problem, cost, stream(seed, "spread", index)))


def _summary(spread: pd.DataFrame, runs: pd.DataFrame, better: int, method: str) -> str:
    weights, unfinished = spread[spread.kind == "weight"], int((~runs.converged).sum())
    unsigned = weights.same_sign.dropna()
    advice = "with --method joint, as these starts did" if method == "hierarchical" else "with more --starts"
    sentences = [
        f"{runs.reached_fit.sum()} of {len(runs)} random starts reached this fit's objective; the ends range "
        f"from {runs.objective.min():.6g} to {runs.objective.max():.6g}.",
        f"{unfinished} did not converge." if unfinished else "",
        f"{better} ended lower than this fit, so fit again {advice}." if better else "",
        f"{(unsigned == 1).sum()} of {len(unsigned)} weights keep their sign in every run."
        if len(unsigned)
        else "",
        f"The largest standard deviation of a weight is {weights.sd.max():.2g}." if len(weights) else "",
        "A small spread shows that the optimiser converges, not that the weights are known: "
        "for that, read their intervals.",
    ]
    return " ".join(filter(None, sentences))
