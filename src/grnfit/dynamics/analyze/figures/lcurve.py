"""The L-curve, and the weights along it."""

from matplotlib.figure import Figure

from grnfit.dynamics.analyze.figures.rows import short, weights_or_all
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE

_MOST_PATHS, _NAMED_PATHS = 200, 6


def draw(findings: Findings) -> Figure:
    figure = Figure(figsize=(10, 4), layout="constrained")
    bend, paths = figure.subplots(1, 2)
    curve = findings.table
    corner = curve[curve.corner].iloc[0]
    bend.plot(curve.penalty, curve.lse, "o-", markersize=4)
    bend.plot(
        corner.penalty,
        corner.lse,
        "o",
        markersize=9,
        color=PALETTE[1],
        label=f"corner: alpha {corner.alpha:.3g}",
    )
    for end, side in ((curve.iloc[0], "left"), (curve.iloc[-1], "right")):
        place = (end.penalty, end.lse)
        bend.annotate(f"alpha {end.alpha:.3g}", place, (6, 7), textcoords="offset points", ha=side)
    bend.set(xlabel="penalty", ylabel="mean squared error", title="Error against penalty")
    bend.margins(0.08)
    bend.legend(loc="upper right")

    estimates, what = weights_or_all(findings.tables["estimates"])
    wide = estimates.pivot(index="alpha", columns="parameter", values="estimate")
    largest = wide.iloc[wide.index.get_indexer([corner.alpha], "nearest")[0]].abs().nlargest(_MOST_PATHS)
    for rank, name in enumerate(largest.index):
        if rank < _NAMED_PATHS:
            paths.plot(wide[name], label=short(name))
        else:
            paths.plot(wide[name], color=GREY, linewidth=0.6, zorder=1)
    paths.axvline(corner.alpha, color=GREY, linestyle=":", label="corner")
    if (used := float(findings.facts["alpha"])) > 0:
        paths.axvline(used, color="black", linewidth=0.8, linestyle="--", label="this fit")
    paths.set(xscale="log", xlabel="alpha", ylabel=what, title="Estimates across penalties")
    paths.xaxis.set_major_formatter("{x:g}")
    paths.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
