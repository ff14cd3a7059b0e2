"""The error on each set of values left out, with the network and without its edges."""

import numpy as np
from matplotlib.figure import Figure

from grnfit.dynamics.analyze.figures.rows import name_rows
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE


def draw(findings: Findings) -> Figure:
    ways = findings.table.groupby("by", sort=False)
    figure = Figure(
        figsize=(2 + 4.5 * len(ways), max(3.2, 1.6 + 0.35 * ways.size().max())), layout="constrained"
    )
    for axes, (way, folds) in zip(figure.subplots(1, len(ways), squeeze=False)[0], ways, strict=True):
        rows = np.arange(len(folds))
        axes.barh(rows - 0.18, folds.error, 0.36, color=PALETTE[0], label="the network")
        axes.barh(rows + 0.18, folds.error_without_edges, 0.36, color=GREY, label="no edges")
        axes.plot(folds.error_when_fitted, rows - 0.18, "o", color=PALETTE[4], label="network, when fitted")
        if findings.table.floor.any():
            axes.vlines(folds.floor, rows - 0.4, rows + 0.4, color="black", label="replicates' floor")
        name_rows(axes, folds.left_out.astype(str))
        axes.set(
            xlabel="mean squared error on the values left out", ylabel=f"{way} left out", title=f"By {way}"
        )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
