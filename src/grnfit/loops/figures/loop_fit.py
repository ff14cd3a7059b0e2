"""A loop's curves with its data, its intervals, its types ranked, and the error over two parameters."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from grnfit.dynamics.analyze.figures.rows import short
from grnfit.old.findings import Findings
from grnfit.page.style import GREY, MARKERS, PALETTE

_MOST_ROWS = 15


def draw(findings: Findings) -> Figure:
    figure = Figure(figsize=(11.5, 7), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
    panels = top.subplots(1, 3)
    for axes, role in zip(panels, "xyz", strict=True):
        _curves(axes, findings, role)
    courses = findings.tables["curves"].condition.unique()
    if 1 < len(courses) <= len(PALETTE):
        labels = [short(str(name)) for name in courses]
        top.legend(panels[0].lines[::2], labels, loc="outside upper center", ncols=4)
    ranked = len(findings.tables["types"]) > 1
    panels = bottom.subplots(1, 2 + ranked)
    _intervals(panels[0], findings.table)
    if ranked:
        _types(panels[1], findings.tables["types"], float(findings.facts["error_limit"]))
    _contour(panels[-1], findings.tables["contour"])
    return figure


def _curves(axes: Axes, findings: Findings, role: str) -> None:
    gene, unit = findings.facts[role], findings.facts["time_unit"]
    curves, data = (
        table[table.gene == gene] for table in map(findings.tables.__getitem__, ("curves", "data"))
    )
    for index, (name, curve) in enumerate(curves.groupby("condition", sort=False)):
        colour, seen = PALETTE[index % len(PALETTE)], data[data.condition == name]
        axes.plot(curve.time, curve.level, color=colour)
        axes.plot(seen.time, seen.level, MARKERS[index % len(MARKERS)], color=colour, markersize=3.5)
    how = "smoothed" if role == "x" else f"solved as type {findings.facts['type']}"
    axes.set(title=f"{role.upper()}: {short(str(gene))}, {how}", ylabel="level")
    axes.set_xlabel(f"time ({unit})" if unit else "time")


def _intervals(axes: Axes, parameters: pd.DataFrame) -> None:
    shown = parameters[parameters.note != "held"][:_MOST_ROWS]
    numbers, rows = shown[["estimate", "lower", "upper"]].to_numpy(float), np.arange(len(shown))
    finite = numbers[np.isfinite(numbers) & (numbers > 0)]
    left, right = finite.min() / 4, finite.max() * 4
    axes.hlines(rows, np.maximum(shown.lower, left), np.minimum(shown.upper, right))
    for is_open, edge, marker in ((shown.lower == 0, left, "<"), (np.isinf(shown.upper), right, ">")):
        axes.plot(np.full(is_open.sum(), edge), rows[is_open], marker, color=PALETTE[0], markersize=5)
    axes.plot(shown.estimate, rows, "o", color=PALETTE[1], markersize=4)
    axes.set_yticks(rows, map(short, shown.parameter))
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), xlabel="an arrow is an end that the data leave open")
    axes.set_title("Estimates and 95% intervals")
    _plain_numbers(axes.xaxis, (1,))


def _types(axes: Axes, types: pd.DataFrame, limit: float) -> None:
    axes.barh(types.type, types.error, color=[PALETTE[0] if kept else GREY for kept in types.plausible])
    axes.axvline(limit, color="black", linewidth=0.8, linestyle=":")
    axes.invert_yaxis()
    axes.set(title="Loop types, as associations with mRNA", xlabel="error (dotted: the 95% limit)")


def _contour(axes: Axes, contour: pd.DataFrame) -> None:
    across, up = contour.columns[:2]
    grid = contour.pivot(index=up, columns=across, values="sse")
    filled = axes.contourf(grid.columns, grid.index, np.log10(grid.to_numpy(float)), 14, cmap="viridis")
    axes.plot(np.median(grid.columns), np.median(grid.index), "o", color=PALETTE[1], markersize=4)
    axes.set(xscale="log", yscale="log", xlabel=across, ylabel=up, title="Error, with the others held")
    axes.figure.colorbar(filled, ax=axes, label="log10 of the squared error")
    for axis in (axes.xaxis, axes.yaxis):
        _plain_numbers(axis, (1, 2, 5))


def _plain_numbers(axis: Axis, multiples: tuple[int, ...]) -> None:
    axis.set_major_locator(LogLocator(subs=multiples, numticks=6))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())
