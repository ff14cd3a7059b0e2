"""The weights of a fit, with their intervals."""

import numpy as np
from matplotlib.figure import Figure

from grnfit.analysis.tables import edge_table
from grnfit.estimation.fit import Fit
from grnfit.report.network import shortened
from grnfit.report.style import GREY, PALETTE, styled

_MOST_EDGES = 60
_COLOURS = {"activates": PALETTE[1], "represses": PALETTE[0], "undetermined": GREY}


@styled
def weights_figure(fit: Fit) -> Figure:
    every = edge_table(fit)
    edges = every.sort_values("weight", key=abs, ascending=False)[:_MOST_EDGES].sort_values("weight")
    figure = Figure(figsize=(7, 1.5 + 0.19 * len(edges)), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(edges))
    for verdict in sorted(set(edges.verdict)):
        chosen, colour = (edges.verdict == verdict).to_numpy(), _COLOURS.get(verdict, "black")
        axes.hlines(rows[chosen], edges.lower[chosen], edges.upper[chosen], color=colour)
        face = "white" if verdict == "undetermined" else colour
        axes.plot(edges.weight[chosen], rows[chosen], "o", color=colour, mfc=face, ms=5, label=verdict)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(rows, [f"{shortened(e.regulator)} → {shortened(e.target)}" for e in edges.itertuples()])
    axes.set(xlabel="weight" + ", with its 95% interval" * bool(fit.uncertainty), ylim=(-1, len(edges)))
    if len(edges) < len(every):
        axes.set_title(f"The {len(edges)} largest of {len(every):,} weights")
    if fit.uncertainty and len(edges):
        figure.legend(loc="outside lower center", ncols=5)
    return figure
