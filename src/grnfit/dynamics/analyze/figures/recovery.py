"""True against recovered values, by kind of parameter, without and with noise."""

from itertools import cycle

from matplotlib.figure import Figure

from grnfit.old.findings import Findings
from grnfit.page.style import GREY, MARKERS


def draw(findings: Findings) -> Figure:
    found = findings.tables["parameters"]
    kinds = found.kind.unique()
    figure = Figure(figsize=(max(3.2 * len(kinds), 6), 6.6), layout="constrained")
    grid = figure.subplots(2, len(kinds), squeeze=False, sharex="col", sharey="col")
    for noisy, row in zip((False, True), grid, strict=True):
        for kind, axes in zip(kinds, row, strict=True):
            panel = found[(found.kind == kind) & (found.noise == noisy)]
            for (step, points), marker in zip(panel.groupby("step"), cycle(MARKERS)):
                label = f"{step:.3g}"
                axes.plot(points.true, points.recovered, marker, markersize=4, fillstyle="none", label=label)
            axes.axline((panel.true.mean(),) * 2, slope=1, color=GREY, linewidth=0.8, zorder=0)
            axes.locator_params(nbins=5)
            axes.set(title=f"{kind.capitalize()}, {'with' if noisy else 'no'} noise")
    figure.supylabel("recovered from simulated data", fontsize=9)
    figure.supxlabel("true value", fontsize=9)
    title = f"Step between samples ({findings.facts['time_unit']})"
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6, title=title)
    return figure
