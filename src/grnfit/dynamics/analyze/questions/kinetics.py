"""Which kinetics predicts these data best, with a delay or without."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import (
    TOO_FEW_TIMES,
    Fold,
    cells_left_out,
    check_work,
    error_on,
    first_faults,
    folds_of,
    without,
)
from grnfit.errors import FitError
from grnfit.inference.constants import CALL_CONFIDENCE
from grnfit.inference.effort import effort_for
from grnfit.inference.fit import Fit
from grnfit.inference.joint import fit_jointly
from grnfit.inference.posing import known_rates, pose_model
from grnfit.inference.problem import Problem
from grnfit.inference.source_selection import learn_delay
from grnfit.model.kinetics import Kinetics
from grnfit.tasks import Runner

_FOLDS = 5
_ALWAYS_TRIED = ("sigmoid", "log-sigmoid")


class KineticsComparison(Analysis):
    """A comparison of kinetics, with and without a delay, by cross-validation."""

    kind, heading = "kinetics", "Kinetics and delay"

    def _fill(self, figure: Drawing) -> None:
        """Each model's error on the values left out. A line is the 95% interval of its gap to the best."""
        from grnfit.dynamics.analyze.panels import name_rows
        from grnfit.page.style import GREY, PALETTE

        table, axes = self.table, figure.subplots()
        figure.set_size_inches(7, 1.4 + 0.4 * len(table))
        colours = [GREY if worse else PALETTE[0] for worse in table.clearly_worse]
        axes.barh(range(len(table)), table.error, 0.6, xerr=table.margin, color=colours)
        name_rows(axes, table.kinetics + np.where(table.delay == "auto", ", with a delay", ""))
        axes.set(
            xlabel="mean squared error on the values left out", title="Grey is clearly worse than the best"
        )


def compare_kinetics(fit: Fit, *, starts: int, seed: int, runner: Runner) -> KineticsComparison:
    faults, problem = first_faults(fit, starts), fit.problem
    # A stimulus that is searched for reaches other genes in each series, so none can stand for another.
    by_series = [] if fit.hyperparameters.reach else folds_of(problem, "strain", _FOLDS)
    folds = by_series if len(by_series) > 2 else folds_of(problem, "time", _FOLDS)
    if not problem.expression.courses:
        faults.add("These data have no time course, which a delay needs.")
    elif not folds:
        faults.add(TOO_FEW_TIMES)
    faults.raise_if_any()
    names = _ALWAYS_TRIED if _has_levels(problem) else ()
    models = list(product(dict.fromkeys([str(problem.kinetics), *names]), ("none", "auto")))
    check_work(problem, len(models) * len(folds) * (1 if fit.effort.large else starts), "Use fewer --starts.")
    tasks = [(_posed(problem, kinetics), delay, fold) for kinetics, delay in models for fold in folds]
    each = pd.DataFrame(runner.map("Comparing kinetics", partial(_validate, starts, seed), tasks))
    if (failed := each[~np.isfinite(each.error)]).size:
        raise FitError(f"With {failed.kinetics.iloc[0]} kinetics, a fold's model could not be integrated.")
    table = _ranked(each)
    summary = _verdict(table, "series" if folds is by_series else "time points")
    summary += " Each was fitted afresh, and of your settings on parameters only the known rates were kept."
    if not each.converged.all():
        summary += f" Of the {len(each)} refits, {(~each.converged).sum()} did not converge."
    return KineticsComparison._about(fit, summary, {"models": table, "folds": each}, {})


def _has_levels(problem: Problem) -> bool:
    """Linear kinetics also takes data with negative values, which the others refuse."""
    expression = problem.expression
    signed = problem.kinetics.additive and not expression.scale.logged
    return not (signed and any((series.values < 0).any() for series in expression.conditions))


def _posed(problem: Problem, kinetics: str) -> Problem:
    """Of the settings, only known rates carry over: the others belong to one kinetics."""
    model = replace(problem.model, kinetics=Kinetics.named(kinetics)).with_delay(0.0)
    return pose_model(model, problem.expression, known_rates(problem.table.known_rates))


def _validate(starts: int, seed: int, task: tuple[Problem, str, Fold]) -> dict[str, object]:
    problem, delay, fold = task
    training = without(problem, fold)
    left_out = cells_left_out(problem, training)
    training = training.with_delay(learn_delay(training) if delay == "auto" else 0.0)
    found = fit_jointly(training, None, 1 if effort_for(training).large else starts, seed)
    return {
        "kinetics": str(problem.kinetics),
        "delay": delay,
        "left_out": fold.label,
        "count": int(problem.cells.count[left_out].sum()),
        "error": error_on(problem, left_out, training.predict(found.values)),
        "learnt_delay": training.model.delay,
        "converged": found.converged,
    }


def _ranked(each: pd.DataFrame) -> pd.DataFrame:
    """Best first. Models are compared fold by fold, since some folds are hard for all of them."""
    models = each.groupby(["kinetics", "delay"], sort=False)
    errors = np.array([rows.error for _, rows in models])
    means = errors.mean(axis=1)
    gaps, folds = errors - errors[np.argmin(means)], errors.shape[1]
    margin = stdtrit(folds - 1, CALL_CONFIDENCE) * gaps.std(axis=1, ddof=1) / np.sqrt(folds)
    table = models.learnt_delay.median().reset_index()
    table = table.assign(error=means, margin=margin, clearly_worse=gaps.mean(axis=1) > margin)
    return table.sort_values("error", kind="stable", ignore_index=True)


def _verdict(table: pd.DataFrame, left_out: str) -> str:
    flags = [
        f"--kinetics {row.kinetics}" + " --delay auto" * (row.delay == "auto") for row in table.itertuples()
    ]
    rivals = [flag for flag, worse in zip(flags[1:], table.clearly_worse[1:], strict=True) if not worse]
    return (
        f"With {left_out} left out in turn, {flags[0]} predicts best: its mean squared error is "
        f"{table.error[0]:.3g}, and the worst model's is {table.error.max():.3g}. "
    ) + (f"The data cannot tell it from {'; '.join(rivals)}." if rivals else "Every other is clearly worse.")
