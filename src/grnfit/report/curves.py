"""Data and fitted curves, a panel per gene."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from grnfit.analysis.bands import band
from grnfit.estimation.fit import Fit
from grnfit.model.scenario import Scenario
from grnfit.report.style import MARKERS, PALETTE, styled

_MOST_PANELS, _MOST_CONDITIONS, _MOST_BANDS = 100, 12, 3
_PANEL_WIDTH, _PANEL_HEIGHT = 2.3, 1.8  # inches


@styled
def curves_figure(fit: Fit, genes: Sequence[str] | None = None) -> Figure:
    """By default all genes, or in a large network those with the most targets."""
    problem, network = fit.problem, fit.problem.network
    shown = [network.find(gene) for gene in genes] if genes else _leading_genes(fit)
    conditions = [series for series in problem.expression.conditions if np.isfinite(series.times).any()]
    columns = min(len(shown), int(np.ceil(np.sqrt(len(shown)) * 1.1)))
    rows = -(-len(shown) // columns)
    width, height = max(columns * _PANEL_WIDTH + 0.7, 6.0), rows * _PANEL_HEIGHT + 1.3
    figure = Figure(figsize=(width, height))
    grid = figure.add_gridspec(
        rows,
        columns,
        left=0.85 / width,
        right=1 - 0.2 / width,
        bottom=0.6 / height,
        top=1 - 0.9 / height,
        hspace=0.5,
        wspace=0.32,
    )
    panels = [figure.add_subplot(grid[divmod(index, columns)]) for index in range(len(shown))]
    keys = []
    for index, condition in enumerate(conditions[:_MOST_CONDITIONS]):
        colour, marker = PALETTE[index % len(PALETTE)], MARKERS[index % len(MARKERS)]
        times = np.linspace(0.0, condition.times[np.isfinite(condition.times)].max(), 61)
        curves = band(fit, Scenario.of(condition), times)
        keys.append(Line2D([], [], color=colour, marker=marker, markersize=4))
        for panel, gene in zip(panels, shown, strict=True):
            if gene not in condition.deleted:
                row = network.genes.index(gene)
                panel.plot(
                    condition.times, condition.values[row], marker, color=colour, ms=3, alpha=0.6, mew=0
                )
                if index == 0 or len(conditions) <= _MOST_BANDS:
                    panel.fill_between(
                        times, curves.lower[row], curves.upper[row], color=colour, alpha=0.15, lw=0
                    )
                panel.plot(times, curves.value[row], color=colour, linewidth=1.4, zorder=3 - index / 100)
    for panel, gene in zip(panels, shown, strict=True):
        panel.set_title(gene, y=1.0, pad=3)
        low, high = panel.get_ylim()
        panel.set_ylim(min(low, -0.5), max(high, 0.5))  # a flat gene should look flat
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 3, 5, 10]))
        panel.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    part = f": {len(shown)} of {len(network.genes):,} genes" if len(shown) < len(network.genes) else ""
    if len(keys) < len(conditions):
        part += f" (the first {len(keys)} of {len(conditions)} conditions)"
    if fit.uncertainty and conditions:
        part = (
            ", with 95% bands"
            + (f" for {conditions[0].name}" if len(conditions) > _MOST_BANDS else "")
            + part
        )
    figure.suptitle(f"Measurements (points) and fitted curves{part}", y=1 - 0.08 / height, fontsize=11)
    if len(keys) > 1:
        names = [condition.name for condition in conditions[: len(keys)]]
        figure.legend(keys, names, loc="upper center", ncols=6, bbox_to_anchor=(0.5, 1 - 0.25 / height))
    figure.supxlabel("time", y=0.08 / height, fontsize=10)
    figure.supylabel(problem.expression.scale.replace("-", " "), x=0.08 / width, fontsize=10)
    return figure


def _leading_genes(fit: Fit) -> list[str]:
    network = fit.problem.network
    if len(network.genes) <= _MOST_PANELS:
        return list(network.genes)
    return [gene for gene, _ in Counter(regulator for regulator, _ in network.edges).most_common(30)]
