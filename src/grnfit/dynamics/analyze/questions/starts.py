"""A multistart check: where local fits from independent random starts end."""

from functools import partial

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import first_faults, free_parameters
from grnfit.errors import FitError
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.cost import Cost
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import likelihood_unit
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, local_fit, random_start
from grnfit.tasks import Runner, stream

_SAME_HEIGHT = 0.05  # in units of -2 log likelihood


class RandomStarts(Analysis):
    """The ends of local fits from independent random starts, set against the fit."""

    kind, heading = "starts", "Random starts"

    def _fill(self, figure: Drawing) -> None:
        """The height at which each start ended, and the weights' spread over them."""
        from matplotlib.ticker import MaxNLocator

        from grnfit.dynamics.analyze.panels import MOST_ROWS, height_for, name_rows, weights_or_all
        from grnfit.page.style import GREY, PALETTE

        every, what = weights_or_all(self.table)
        shown = every.nlargest(MOST_ROWS, "sd").sort_values("estimate", ascending=False)
        figure.set_size_inches(10, height_for(len(shown)))
        heights, spread = figure.subplots(1, 2)

        ends, fitted = np.sort(self.tables["runs"].objective.dropna()), self.facts["objective"]
        heights.plot(np.arange(1, ends.size + 1), ends, "o", markersize=3)
        heights.axhline(fitted, color=PALETTE[1], linewidth=1, label="this fit", zorder=0)
        # Without a least range, rounding error would look like a spread.
        heights.update_datalim([(1, fitted + 0.002 * abs(fitted))])
        heights.autoscale_view()
        heights.ticklabel_format(useOffset=False, style="plain")
        heights.xaxis.set_major_locator(MaxNLocator(integer=True))
        heights.set(xlabel="starts, best first", ylabel="objective", title="Where the starts ended")
        heights.legend(loc="upper left")

        rows = np.arange(len(shown))
        spread.hlines(rows, shown.lowest, shown.highest, color=GREY, linewidth=1, label="range")
        spread.hlines(
            rows, shown["mean"] - shown.sd, shown["mean"] + shown.sd, linewidth=3, label="mean ± sd"
        )
        spread.plot(shown.estimate, rows, "o", markersize=4, color=PALETTE[1], label="this fit")
        name_rows(spread, shown.parameter)
        part = f": the widest {len(shown)} of {len(every):,}" if len(shown) < len(every) else ""
        spread.set(xlabel=what, title=f"Spread over the starts{part}")
        spread.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def starts(fit: Fit, *, starts: int, seed: int, runner: Runner) -> RandomStarts:
    first_faults(fit, starts).raise_if_any()
    problem, parameters = fit.problem, free_parameters(fit)
    descend = partial(_descend, problem, fit.hyperparameters.cost(problem), seed)
    ends = runner.map("Trying starts", descend, range(starts))
    objective = np.array([end.objective for end in ends])
    ended = np.isfinite(objective)
    if ended.sum() < 2:
        raise FitError("The model could be integrated from fewer than two starts. Try more of them.")
    values = problem.to_values(np.array([end.point for end in ends]))[:, parameters.index]
    flipped = values * parameters.estimate.to_numpy() < 0
    rise = (objective - fit.objective) / likelihood_unit(problem, fit.noise)
    runs = pd.DataFrame(
        {
            "start": np.arange(1, starts + 1),
            "objective": np.where(ended, objective, np.nan),
            "converged": [end.converged for end in ends],
            "reached_fit": np.abs(rise) <= _SAME_HEIGHT,
            "signs_changed": np.where(ended, flipped[:, parameters.kind == WEIGHT].sum(axis=1), np.nan),
        }
    )
    values = values[ended]
    spread = parameters.reset_index(drop=True).assign(
        mean=values.mean(axis=0),
        sd=values.std(axis=0, ddof=1),
        lowest=values.min(axis=0),
        highest=values.max(axis=0),
        same_sign=np.where(problem.table.signed[parameters.index], np.nan, 1 - flipped[ended].mean(axis=0)),
    )
    better = int(np.sum(runs.converged & (rise < -_SAME_HEIGHT)))
    facts = {"starts": int(starts), "reached_fit": int(runs.reached_fit.sum()), "objective": fit.objective}
    summary = _summary(spread, runs, better, bool(fit.staged))
    return RandomStarts._about(fit, summary, {"parameters": spread, "runs": runs}, facts)


def _descend(problem: Problem, cost: Cost, seed: int, index: int) -> Minimum:
    return local_fit(cost, random_start(problem, cost, stream(seed, "spread", index)))


def _summary(spread: pd.DataFrame, runs: pd.DataFrame, better: int, staged: bool) -> str:
    weights, unfinished = spread[spread.kind == WEIGHT], int((~runs.converged).sum())
    unsigned = weights.same_sign.dropna()
    advice = "with --method joint, as these starts did" if staged else "with more --starts"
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
