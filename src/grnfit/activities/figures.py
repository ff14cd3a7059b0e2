"""The heat map of activities. In an SVG of it, a name is a group `regulator-ROW`, by its row in the table."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from grnfit.activities.summary import responding
from grnfit.activities.tables import Grid, time_label
from grnfit.numerics import Flags, Floats, Ints
from grnfit.page.network import shortened, widest
from grnfit.page.style import styled

_MOST_ROWS, _ROWS_IF_NONE, _MOST_STATES = 40, 10, 100
_ROW, _LABEL, _NARROWEST, _WIDEST = 13.0, 7.5, 380.0, 760.0  # in points
_SATURATED = 0.99  # the quantile from which colours stop deepening, so that one cell cannot pale the rest
_LEAST_LIMIT = 0.25  # log2; noise should look pale


@styled
def heat_map(regulators: pd.DataFrame, activities: pd.DataFrame, time_unit: str) -> Figure:
    """The responding regulators, strongest first. If none responds, those that come nearest."""
    regulators, grid = regulators.reset_index(drop=True), Grid.of(activities)
    found = responding(regulators)
    shown = found.head(_MOST_ROWS) if len(found) else regulators.dropna(subset="score").head(_ROWS_IF_NONE)
    values = grid.values("activity")[grid.regulators.get_indexer(shown.regulator)]
    largest = np.argsort(-np.abs(values[:, grid.states]).max(axis=0), kind="stable")
    states = np.sort(grid.states[largest[:_MOST_STATES]])
    blocks = [*grid.courses.values(), *([states] if states.size else [])]
    columns, unknown = np.concatenate(blocks), (shown.direction == "unknown").to_numpy()
    values = values[:, columns]

    width = float(np.clip(24 * columns.size, _NARROWEST, _WIDEST))
    pitch = width / columns.size
    names = [shortened(name) for name in grid.courses] * (len(blocks) > 1)
    upright = any(widest([name]) > pitch * block.size for name, block in zip(names, blocks, strict=False))
    labels = _column_labels(grid, states)
    turned = bool(states.size) or widest(labels) > pitch + 2
    margins = widest(names) * upright + widest(labels) * turned + 125
    figure = Figure(figsize=((width + 110) / 72, (_ROW * max(len(shown), 5) + margins) / 72))
    figure.set_layout_engine("constrained")
    axes, keys = figure.subplots(2, height_ratios=[_ROW * max(len(shown), 5), 8])
    axes.imshow(_colours(keys, values, unknown), aspect="auto", interpolation="none")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)

    marked = [
        shortened(name) + " (?)" * bool(mark) + " *" * bool(others)
        for name, mark, others in zip(shown.regulator, unknown, shown.confused_with, strict=True)
    ]
    if (shown.confused_with != "").any():
        figure.supxlabel(
            "* The data cannot tell this regulator from others that share its targets.", size=_LABEL
        )
    axes.set_yticks(range(len(shown)), marked)
    for row, label in zip(shown.index, axes.get_yticklabels(), strict=True):
        label.set_gid(f"regulator-{row}")
    ends, step = np.cumsum([block.size for block in blocks]), int(np.ceil((_LABEL - 0.5) / pitch))
    size = _LABEL if pitch > _LABEL + 1 else _LABEL - 1.5
    axes.set_xticks(range(0, columns.size, step), labels[::step], rotation=90 * turned, size=size)
    axes.set_xlabel(
        ", or ".join([time_label(time_unit)] * bool(grid.courses) + ["condition"] * (states.size > 0))
    )
    for end in ends[:-1]:
        axes.axvline(end - 0.5, color="#444444", linewidth=0.8)
    if names:
        middles = [end - (block.size + 1) / 2 for end, block in zip(ends, blocks, strict=True)]
        above = axes.secondary_xaxis("top")
        above.set_xticks(middles[: len(names)], names, rotation=90 * upright, size=8.5)
        above.tick_params(length=0)
        above.spines[:].set_visible(False)
    figure.suptitle(_title(len(shown), len(found), states.size, grid.states.size), size=10)
    return figure


def _column_labels(grid: Grid, states: Ints) -> list[str]:
    times = [f"{time:.4g}" for course in grid.courses.values() for time in grid.times[course]]
    return times + [shortened(grid.conditions[state]) for state in states]


def _colours(keys: Axes, values: Floats, unknown: Flags) -> Floats:
    """Also draws their keys. With no direction, red or blue would claim one, so only the size is shown."""
    limit = max(float(np.quantile(np.abs(values), _SATURATED)), _LEAST_LIMIT)
    signed = ScalarMappable(Normalize(-limit, limit), mpl.colormaps["RdBu_r"])
    sizes = ScalarMappable(Normalize(0, limit), mpl.colormaps["Greys"])
    scales = [(signed, "activity (log2 change of a target)", "both")] * bool((~unknown).any())
    scales += [(sizes, "(?) direction unknown: size only", "max")] * bool(unknown.any())
    keys.set_axis_off()
    for index, (scale, label, extend) in enumerate(scales):
        place = keys.inset_axes((0.56 - 0.25 * len(scales) + 0.5 * index, 0, 0.38, 1))
        keys.figure.colorbar(scale, cax=place, orientation="horizontal", label=label, extend=extend)
    return np.where(unknown[:, None, None], sizes.to_rgba(np.abs(values)), signed.to_rgba(values))


def _title(shown: int, found: int, states: int, of_states: int) -> str:
    if not found:
        title = "No regulator responds. These come nearest, and may be noise"
    elif shown < found:
        title = f"The {shown} strongest of the {found:,} regulators that respond"
    else:
        title = "The regulators that respond, strongest first"
    return title + f"\nin the {states} of {of_states:,} conditions where they change most" * (
        states < of_states
    )
