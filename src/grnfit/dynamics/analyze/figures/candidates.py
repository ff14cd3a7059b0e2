"""How far each candidate network is behind the best."""

from matplotlib.figure import Figure

from grnfit.dynamics.analyze.figures.ranking import height, ranked_bars, shown
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, PALETTE

_MOST_NETWORKS = 40


def draw(findings: Findings) -> Figure:
    table, strong = findings.table[:_MOST_NETWORKS], float(findings.facts["strong"])
    figure = Figure(figsize=(8, height(len(table))), layout="constrained")
    axes = figure.subplots()
    names = [f"{row.network} ({row.edges} edges)" for row in table.itertuples()]
    colours = [GREY if behind >= strong else PALETTE[0] for behind in table.behind]
    labels = (f"{behind:.1f}" if behind else "best" for behind in table.behind)
    ranked_bars(axes, names, table.behind, colours, labels)
    axes.axvline(strong, color=PALETTE[1], linestyle=":", zorder=0)
    axes.set_xlabel("score behind the best; beyond the dotted line, strong evidence against")
    axes.set_title(f"Candidate networks{shown(len(table), len(findings.table))}")
    return figure
