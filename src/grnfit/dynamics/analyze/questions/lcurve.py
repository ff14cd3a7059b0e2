"""The L-curve: how the error and the estimates change with the penalty."""

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import first_faults, free_parameters
from grnfit.dynamics.tables import l_curve_table
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.fit import Fit
from grnfit.inference.joint import LCurve, sweep
from grnfit.tasks import Runner

_NEGLIGIBLE_WEIGHT = 0.01
_MOST_PATHS, _NAMED_PATHS = 200, 6


class PenaltySweep(Analysis):
    """The L-curve, error against penalty, and the path of each estimate as alpha falls."""

    kind, heading = "lcurve", "The L-curve"

    def _fill(self, figure: Drawing) -> None:
        """The L-curve, and the weights along it."""
        from grnfit.dynamics.analyze.panels import parameter_label, weights_or_all
        from grnfit.page.style import GREY, PALETTE

        figure.set_size_inches(10, 4)
        bend, paths = figure.subplots(1, 2)
        curve = self.table
        corner = curve[curve.corner].iloc[0]
        bend.plot(curve.penalty, curve.lse, "o-", markersize=4)
        label = f"corner: alpha {corner.alpha:.3g}"
        bend.plot(corner.penalty, corner.lse, "o", markersize=9, color=PALETTE[1], label=label)
        for end, side in ((curve.iloc[0], "left"), (curve.iloc[-1], "right")):
            place = (end.penalty, end.lse)
            bend.annotate(f"alpha {end.alpha:.3g}", place, (6, 7), textcoords="offset points", ha=side)
        bend.set(xlabel="penalty", ylabel="mean squared error", title="Error against penalty")
        bend.margins(0.08)
        bend.legend(loc="upper right")

        estimates, what = weights_or_all(self.tables["estimates"])
        wide = estimates.pivot(index="alpha", columns="parameter", values="estimate")
        largest = wide.iloc[wide.index.get_indexer([corner.alpha], "nearest")[0]].abs().nlargest(_MOST_PATHS)
        for rank, name in enumerate(largest.index):
            if rank < _NAMED_PATHS:
                paths.plot(wide[name], label=parameter_label(name))
            else:
                paths.plot(wide[name], color=GREY, linewidth=0.6, zorder=1)
        paths.axvline(corner.alpha, color=GREY, linestyle=":", label="corner")
        if (used := self.facts["alpha"]) > 0:
            paths.axvline(used, color="black", linewidth=0.8, linestyle="--", label="this fit")
        paths.set(xscale="log", xlabel="alpha", ylabel=what, title="Estimates across penalties")
        paths.xaxis.set_major_formatter("{x:g}")
        paths.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def lcurve(fit: Fit, *, runner: Runner) -> PenaltySweep:
    first_faults(fit).raise_if_any()
    return describe_sweep(fit, sweep(fit.problem, runner))


def describe_sweep(fit: Fit, curve: LCurve) -> PenaltySweep:
    parameters = free_parameters(fit)
    paths = fit.problem.to_values(curve.points)[:, parameters.index]
    steps = zip(curve.alpha, paths, strict=True)
    estimates = [parameters.assign(estimate=found, alpha=alpha) for alpha, found in steps]
    weights = paths[:, parameters.kind == WEIGHT]
    both_signs = (weights.min(axis=0) < -_NEGLIGIBLE_WEIGHT) & (weights.max(axis=0) > _NEGLIGIBLE_WEIGHT)
    corner, flips = float(curve.alpha[curve.corner]), int(np.sum(both_signs))
    summary = (
        f"The curve bends most at alpha {corner:.3g}; this fit used {fit.alpha:.3g}. As alpha falls from "
        f"{curve.alpha[0]:.3g} to {curve.alpha[-1]:.3g}, the error goes from {curve.lse[0]:.3g} to "
        f"{curve.lse[-1]:.3g}, and {flips} of {weights.shape[1]} weights change sign. "
        "A weight that keeps growing as the penalty weakens is held by the penalty, not by the data."
    )
    tables = {"lcurve": l_curve_table(curve), "estimates": pd.concat(estimates, ignore_index=True)}
    facts = {"corner": corner, "alpha": float(fit.alpha), "signs_changed": flips}
    return PenaltySweep._about(fit, summary, tables, facts)
