"""How the error and the estimates change with the penalty."""

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.checks import MOST_UNKNOWNS_TO_REFIT, free_parameters
from grnfit.dynamics.analyze.limits import first_faults
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.lcurve import LCurve, sweep
from grnfit.dynamics.tables import l_curve_table
from grnfit.old.findings import Findings
from grnfit.tasks import Runner

_NEGLIGIBLE_WEIGHT = 0.01


def lcurve(fit: Fit, *, runner: Runner) -> Findings:
    """Refit from a strong penalty to a weak one, each fit starting from the one before.

    Tables: `lcurve` (error and penalty at each alpha) and `estimates` (each parameter at each alpha).
    """
    first_faults(fit, MOST_UNKNOWNS_TO_REFIT).raise_if_any()
    return describe_sweep(fit, sweep(fit.problem, runner))


def describe_sweep(fit: Fit, curve: LCurve) -> Findings:
    parameters = free_parameters(fit)
    paths = fit.problem.to_values(curve.points)[:, parameters.index]
    estimates = pd.concat(
        [
            parameters.assign(estimate=found, alpha=alpha)
            for alpha, found in zip(curve.alpha, paths, strict=True)
        ],
        ignore_index=True,
    )
    weights = paths[:, parameters.kind == "weight"]
    both_signs = (weights.min(axis=0) < -_NEGLIGIBLE_WEIGHT) & (weights.max(axis=0) > _NEGLIGIBLE_WEIGHT)
    corner, flips = float(curve.alpha[curve.corner]), int(np.sum(both_signs))
    summary = (
        f"The curve bends most at alpha {corner:.3g}; this fit used {fit.alpha:.3g}. As alpha falls from "
        f"{curve.alpha[0]:.3g} to {curve.alpha[-1]:.3g}, the error goes from {curve.lse[0]:.3g} to "
        f"{curve.lse[-1]:.3g}, and {flips} of {weights.shape[1]} weights change sign. "
        "A weight that keeps growing as the penalty weakens is held by the penalty, not by the data."
    )
    tables = {"lcurve": l_curve_table(curve), "estimates": estimates}
    facts = {"corner": corner, "alpha": float(fit.alpha), "signs_changed": flips}
    return Findings("lcurve", "The L-curve", summary, tables, facts)
