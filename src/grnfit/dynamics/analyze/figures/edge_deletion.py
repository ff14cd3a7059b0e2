"""The loss of fit from deleting each edge."""

from matplotlib.figure import Figure

from grnfit.dynamics.analyze.figures.ranking import height, ranked_bars, shown
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE

_MOST_EDGES = 40


def draw(findings: Findings) -> Figure:
    table, threshold = findings.table[:_MOST_EDGES], float(findings.facts["threshold"])
    figure = Figure(figsize=(7, height(len(table))), layout="constrained")
    axes = figure.subplots()
    axes.set_xscale("symlog", linthresh=1.0, linscale=0.5)
    names = [f"{edge.regulator} → {edge.target}" for edge in table.itertuples()]
    colours = [PALETTE[0] if loss > threshold else GREY for loss in table.loss]
    ranked_bars(axes, names, table.loss, colours, (f"{loss:z.1f}" for loss in table.loss))
    axes.axvline(threshold, color=PALETTE[1], linestyle=":", zorder=0)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(min(table.loss.min(), 0.0), 3 * max(table.loss.max(), threshold))
    axes.set_xlabel("loss of fit (chi-square); beyond the dotted line, more than chance")
    axes.set_title(f"Each edge deleted in turn{shown(len(table), len(findings.table))}")
    return figure
