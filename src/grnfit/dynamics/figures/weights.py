"""The weights of a fit, with their intervals."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from grnfit.dynamics.tables import edge_table
from grnfit.dynamics.verdicts import CALLS
from grnfit.inference.estimate import Estimate
from grnfit.page.edge_styles import ASSOCIATIONS, LOOKS, edge_kinds
from grnfit.page.network import shortened
from grnfit.page.style import GREY, styled

_MOST_EDGES = 60


@styled
def weights_figure(fit: Estimate) -> Figure:
    every = edge_table(fit)
    every["kind"] = edge_kinds(every.verdict, every.association)
    # A large weight that means nothing must not crowd out a call.
    ranked = every.assign(layer=[LOOKS[kind].layer for kind in every.kind], size=every.weight.abs())
    edges = ranked.sort_values(["layer", "size"], ascending=False)[:_MOST_EDGES].sort_values("weight")
    figure = Figure(figsize=(7, 1.7 + 0.19 * len(edges)), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(edges))
    for kind, look in LOOKS.items():
        if (chosen := (edges.kind == kind).to_numpy()).any():
            style: dict[str, Any] = {"color": look.colour, "alpha": look.opacity}
            width = 2.4 if kind in CALLS else 1.3
            axes.hlines(rows[chosen], edges.lower[chosen], edges.upper[chosen], linewidth=width, **style)
            face = "white" if look.hollow else look.colour
            axes.plot(edges.weight[chosen], rows[chosen], "o", mfc=face, ms=3.5 + width, label=kind, **style)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(rows, [f"{shortened(e.regulator)} → {shortened(e.target)}" for e in edges.itertuples()])
    axes.set(xlabel="weight" + ", with its 95% interval" * bool(fit.uncertainty), ylim=(-1, len(edges)))
    if len(edges) < len(every):
        kept = ", keeping calls and associations first" * bool(set(edges.kind) & {*CALLS, *ASSOCIATIONS})
        axes.set_title(f"{len(edges)} of {len(every):,} weights: the largest{kept}")
    if fit.uncertainty and len(edges):
        figure.legend(loc="outside lower center", ncols=3)
    return figure
