"""The L-curve, and the weights along it."""

import numpy as np
from matplotlib.figure import Figure

from grnfit.estimation.lcurve import LCurve
from grnfit.estimation.problem import Problem
from grnfit.report.style import GREY, PALETTE, styled

_MOST_PATHS, _NAMED_PATHS = 200, 6


@styled
def l_curve_figure(problem: Problem, curve: LCurve) -> Figure:
    figure = Figure(figsize=(10, 4), layout="constrained")
    bend, paths = figure.subplots(1, 2)
    bend.plot(curve.penalty, curve.lse, "o-", markersize=4)
    bend.plot(curve.penalty[curve.corner], curve.lse[curve.corner], "o", markersize=9, color=PALETTE[1])
    for index, name in {0: "alpha", curve.alpha.size - 1: "alpha", curve.corner: "corner: alpha"}.items():
        last = index == curve.alpha.size - 1
        place, label = (curve.penalty[index], curve.lse[index]), f"{name} {curve.alpha[index]:.3g}"
        bend.annotate(
            label, place, (0 if last else 8, 7), textcoords="offset points", ha="right" if last else "left"
        )
    bend.set(xlabel="penalty", ylabel="mean squared error", title="Error against penalty")
    bend.margins(0.08)

    rows = problem.table.of_kind("weight")
    weights = problem.to_values(curve.points)[:, rows]
    for rank, edge in enumerate(np.argsort(-np.abs(weights[curve.corner]))[:_MOST_PATHS]):
        if rank < _NAMED_PATHS:
            paths.plot(
                curve.alpha, weights[:, edge], label=problem.table.name(rows[edge]).removeprefix("weight ")
            )
        else:
            paths.plot(curve.alpha, weights[:, edge], color=GREY, linewidth=0.6, zorder=1)
    paths.axvline(curve.alpha[curve.corner], color=GREY, linestyle=":")
    paths.set(xscale="log", xlabel="alpha", ylabel="weight", title="Weights across penalties")
    paths.xaxis.set_major_formatter("{x:g}")
    if rows.size:
        paths.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
