"""The figure of each kind of finding."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from grnfit.loops.rank import LEVEL
from grnfit.page.network import shortened
from grnfit.page.style import GREY, MARKERS, PALETTE, short
from grnfit.results import Facts

Tables = Mapping[str, pd.DataFrame]
_MOST_ROWS, _MOST_LOOPS = 15, 6
_CORNERS = {"x": (0.25, 0.88), "y": (0.72, 0.5), "z": (0.25, 0.12)}
_DOTTED: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": ":"}
_P_VALUE = "p-value against random regulators"
_BOOTSTRAPS = {
    "lack_of_fit": ("Lack of fit", "a small p counts against the model", "squared error / noise variance"),
    "paper_bootstrap": ("The paper's bootstrap", "circular: evidence of nothing", "squared error"),
}


def fit_figure(tables: Tables, facts: Facts) -> Figure:
    """A loop's curves with its data, its intervals, its types ranked, and the error over two parameters."""
    figure = Figure(figsize=(11.5, 7), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
    panels = top.subplots(1, 3)
    for axes, role, gene in zip(panels, "XYZ", (facts["x"], facts["y"], facts["z"]), strict=True):
        _curves(axes, *(tables[name][tables[name].gene == gene] for name in ("curves", "data")))
        how = "smoothed" if role == "X" else f"solved as type {facts['type']}"
        axes.set(title=f"{role}: {short(str(gene))}, {how}", ylabel="level")
        axes.set_xlabel(f"time ({facts['time_unit']})" if facts["time_unit"] else "time")
    courses = tables["curves"].condition.unique()
    if 1 < len(courses) <= len(PALETTE):
        labels = [short(str(name)) for name in courses]
        top.legend(panels[0].lines[::2], labels, loc="outside upper center", ncols=4)
    converged = facts["converged"] != "no"
    ranked = converged and len(tables["types"]) > 1
    panels = bottom.subplots(1, 2 + ranked)
    _intervals(panels[0], tables["parameters"])
    if not converged:
        panels[0].set(title="Estimates of a fit that did not converge", xlabel="")
    if ranked:
        _types(panels[1], tables["types"], facts["error_limit"])
    _contour(panels[-1], tables["contour"])
    return figure


def _curves(axes: Axes, curves: pd.DataFrame, data: pd.DataFrame) -> None:
    for index, (name, curve) in enumerate(curves.groupby("condition", sort=False)):
        colour, seen = PALETTE[index % len(PALETTE)], data[data.condition == name]
        axes.plot(curve.time, curve.level, color=colour)
        axes.plot(seen.time, seen.level, MARKERS[index % len(MARKERS)], color=colour, markersize=3.5)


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
    axes.axvline(limit, **_DOTTED)
    axes.invert_yaxis()
    axes.set(title="Loop types, as associations with mRNA", xlabel="error (dotted: the 95% limit)")
    axes.set_ylabel("C: coherent, I: incoherent")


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


def test_figure(tables: Tables, facts: Facts) -> Figure:
    """A panel for each test of one loop, since their p-values point opposite ways."""
    names = [name for name in _BOOTSTRAPS if name in tables]
    count = len(names) + ("p_support" in facts)
    figure = Figure(figsize=(1 + 4 * count, 3.4), layout="constrained")
    panels = list(figure.subplots(1, count, squeeze=False)[0])
    if "p_support" in facts:
        _ranks(panels.pop(0), facts)
    for axes, name in zip(panels, names, strict=True):
        simulated, (test, meaning, label) = tables[name].simulated.to_numpy(float), _BOOTSTRAPS[name]
        axes.hist(simulated[np.isfinite(simulated)], 30, color=GREY, label="simulated from the fit")
        axes.axvline(cast(float, facts.get(f"{name}_observed")), color=PALETTE[1], label="the data")
        axes.set(title=f"{test}: p = {facts.get(f'p_{name}'):.2g}\n{meaning}", xlabel=label, ylabel="refits")
        axes.margins(y=0.25)
        axes.legend(loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    return figure


def _ranks(axes: Axes, facts: Facts) -> None:
    x, y, z = (short(str(gene)) for gene in (facts["x"], facts["y"], facts["z"]))
    labels = [f"both -> {z}", f"{x} -> {y}", f"{x} -> {z}", f"{y} -> {z}"]
    p = np.array([facts.get(name) for name in ("p_support", "p_xy", "p_xz", "p_yz")], dtype=float)
    axes.scatter(p, range(4), color=[PALETTE[1], *[PALETTE[0]] * 3])
    axes.axvline(0.05, **_DOTTED)
    axes.set_yticks(range(4), labels)
    axes.set(xscale="log", xlim=(min(p.min() / 2, 0.005), 1.2), ylim=(3.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("p against random regulators (dotted: 0.05)")
    axes.set_title(f"Against random regulators: p = {p[0]:.2g}\na small p supports the regulation")


def scan_figure(tables: Tables, facts: Facts) -> Figure:
    """The loops that were found, or else the nearest, and all p-values beside those of shuffled loops."""
    real, shuffled = (np.sort(tables[name]["p_support"].to_numpy(float)) for name in ("loops", "shuffled"))
    fdr, found = facts["fdr"], int(facts["discoveries"])
    shown = tables["loops"].head(min(found, _MOST_LOOPS) or _MOST_LOOPS // 2)
    figure = Figure(figsize=(8.5, 3.8), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=[3, 2], squeeze=False)[0]
    tail, across = right.subplots(), 2 if len(shown) == 4 else min(len(shown), 3)
    for place, (_, loop) in enumerate(shown.iterrows(), 1):
        _loop(left.add_subplot(-(-len(shown) // across), across, place), loop)
    some = f"The first {len(shown)} of the {found:,} loops found" if found > len(shown) else "The loops found"
    left.suptitle(some if found else "No loop stands out. These come nearest, and may be noise", size=10)
    for p, colour, label in ((shuffled, GREY, "shuffled targets"), (real, PALETTE[0], "real loops")):
        if len(p):
            tail.plot(np.arange(1, len(p) + 1) / len(p), p, ".", color=colour, markersize=4, label=label)
    ranks = np.arange(1, len(real) + 1) / len(real)
    if found:
        tail.plot(ranks[:found], real[:found], ".", color=PALETTE[1], label="discoveries")
    ends = np.array([min(0.5 / len(real), 0.1), 1])
    tail.plot(ends, ends, **_DOTTED, label="chance")
    tail.plot(ends, fdr * ends, color=PALETTE[1], linewidth=0.8, label=f"false discovery rate {fdr:g}")
    tail.set(xscale="log", yscale="log", xlabel="rank, as a share of the loops", ylabel=_P_VALUE)
    tail.set(xlim=(ends[0], 1.1), ylim=(facts["smallest_p"] / 2, 1.3))
    for axis in (tail.xaxis, tail.yaxis):  # the default labels are formulas, which our style shows as typed
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    tail.set_title(f"Discoveries: {found:,} of {len(real):,}")
    figure.legend(loc="outside lower center", ncols=5)
    return figure


def _loop(axes: Axes, loop: pd.Series) -> None:
    colour = PALETTE[1] if loop.discovery else GREY
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour}
    genes = {
        role: axes.text(*place, shortened(str(loop[role])), ha="center", va="center", bbox=box, size=8)
        for role, place in _CORNERS.items()
    }
    for start, end in ("xy", "xz", "yz"):
        arrow: dict[str, Any] = {
            "arrowstyle": "->",
            "linestyle": "-" if loop[f"p_{start}{end}"] <= LEVEL else ":",
        }
        arrow |= {"patchA": genes[start].get_bbox_patch(), "patchB": genes[end].get_bbox_patch()}
        axes.annotate("", _CORNERS[end], _CORNERS[start], arrowprops=arrow, zorder=4)
    axes.set_title(f"{loop['type']}, q = {loop.q:.2g}", size=9)
    axes.set(aspect="equal")
    axes.set_axis_off()


FIGURES: dict[str, Callable[..., Figure]]
FIGURES = {"loop-fit": fit_figure, "loop-test": test_figure, "loop-scan": scan_figure}
