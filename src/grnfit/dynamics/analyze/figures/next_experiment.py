"""The best experiments, and the worth of each sampling time."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from grnfit.dynamics.analyze.figures.ranking import height, ranked_bars, shown
from grnfit.old.findings import Findings
from grnfit.page.style import PALETTE

_MOST_EXPERIMENTS, _MOST_TICKS = 20, 10


def draw(findings: Findings) -> Figure:
    table = findings.table[:_MOST_EXPERIMENTS]
    figure = Figure(figsize=(10, height(len(table))), layout="constrained")
    ranking, timing = figure.subplots(1, 2)
    colours = [PALETTE[0 if name.startswith("delete") else 2] for name in table.experiment]
    anchors = table.get("anchors", [0] * len(table))  # rankings saved by 0.1.0 have none
    labels = [
        f"{narrowing:.1%}" + f", anchors {count}" * bool(count)
        for narrowing, count in zip(table.narrowing, anchors, strict=True)
    ]
    ranked_bars(ranking, table.experiment, table.narrowing, colours, labels)
    if any(anchors):
        ranking.margins(x=0.6)
    ranking.locator_params(axis="x", nbins=5)
    ranking.xaxis.set_major_formatter(PercentFormatter(1.0))
    ranking.set_xlabel(f"expected narrowing of {findings.facts['edges']} edges")
    order = ", by the edges they anchor" * any(anchors)
    ranking.set_title(f"Experiments{order}{shown(len(table), len(findings.table))}")

    grid = findings.tables["times"].pivot(index="experiment", columns="time", values="narrowing")
    image = timing.imshow(grid.loc[table.experiment], aspect="auto", cmap="Blues", vmin=0)
    times = grid.columns.to_numpy()
    for row, chosen in enumerate(table.times):
        columns = np.flatnonzero(np.isin([f"{time:g}" for time in times], _spelled(chosen)))
        timing.plot(columns, [row] * columns.size, "o", color="white", markeredgecolor="black", markersize=5)
    ticks = np.arange(0, times.size, -(-times.size // _MOST_TICKS))
    timing.set_xticks(ticks, [f"{time:g}" for time in times[ticks]])
    timing.set(yticks=[], xlabel="time", title="Each time alone (dots: the best set)")
    figure.colorbar(image, ax=timing, format=PercentFormatter(1.0))
    return figure


def _spelled(times: str | float) -> list[str]:
    """A lone time comes back from a file as a number."""
    return [f"{float(time):g}" for time in str(times).split(";")]
