"""The estimators, and which of them suits a study."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grnfit.arrays import Floats
from grnfit.dynamics.calls.deciding import find_calls
from grnfit.dynamics.estimation.adequacy import find_adequacy
from grnfit.dynamics.estimation.effort import refuse_if_too_large
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.following import fit_following
from grnfit.dynamics.estimation.hierarchical import fit_hierarchically
from grnfit.dynamics.estimation.joint import fit_jointly
from grnfit.dynamics.estimation.problem import Problem
from grnfit.dynamics.estimation.uncertainty import as_standard, find_uncertainty
from grnfit.errors import InputError
from grnfit.study import Study
from grnfit.tasks import Runner

METHODS = ("joint", "hierarchical", "profiling", "ridge")
_MOST_STARTS = 100_000


def choose_method(study: Study, asked: str | None) -> str:
    if asked not in (None, *METHODS):
        raise InputError(f"Unknown method {asked}. Choose from: {', '.join(METHODS)}.")
    # To the dynamic model, steady states with no deletion are all replicates of one state.
    undisturbed = not any(series.deleted for series in study.expression.conditions)
    return asked or ("ridge" if only_steady_states(study) and undisturbed else "joint")


def only_steady_states(study: Study) -> bool:
    return all(np.isinf(series.times).all() for series in study.expression.conditions)


def estimate(
    problem: Problem,
    method: str,
    alpha: float | None,
    starts: int | None,
    seed: int,
    uncertainty: bool,
    runner: Runner,
    hints: Sequence[Floats] = (),
    smoothing: float | None = None,
    knots: int | None = None,
    trusted: tuple[str, ...] = (),
) -> Fit:
    """Fit the differential equations. On time courses, ridge is the joint fit of linear kinetics."""
    if starts and starts > _MOST_STARTS:
        raise InputError(f"starts is {starts:,}, above the limit of {_MOST_STARTS:,}.")
    if method == "profiling":
        # Imported here, since SciPy's splines take a while to load.
        from grnfit.dynamics.estimation.profiling.choices import check_profiling
        from grnfit.dynamics.estimation.profiling.estimator import profile_from

        check_profiling(problem, smoothing, knots)
    known = [problem.to_values(hint) for hint in hints]

    def estimator(problem: Problem, before: Fit | None) -> Fit:
        if uncertainty or method != "hierarchical":
            refuse_if_too_large(problem)
        if method == "hierarchical":
            return fit_hierarchically(problem, alpha, starts, seed, runner)
        return fit_jointly(problem, alpha, starts, seed, runner, list(map(problem.to_point, known)), before)

    fit = replace(fit_following(problem, estimator, runner), trusted=trusted)
    if method == "profiling":
        fit = profile_from(fit, smoothing, knots, runner)
    if uncertainty and fit.converged:
        standard = as_standard(fit, runner)
        fit = replace(fit, uncertainty=find_uncertainty(fit, standard, runner))
        fit = replace(fit, adequacy=find_adequacy(fit))
        fit = replace(fit, calls=find_calls(fit, standard))
    return fit
