"""Pictures of activities. In an SVG of a heat map, a name is a group `regulator-ROW`, by its table row."""

from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from grnfit.activities.summary import responding, responses
from grnfit.activities.tables import Grid, time_label
from grnfit.numerics import Flags, Floats, Ints
from grnfit.page.network import shortened, widest
from grnfit.page.style import GREY, PALETTE, styled

_FIRST_ROWS, _FIRST_COLUMNS, _ROWS_IF_NONE, _MOST_STATES = 12, 30, 10, 100
_COLOURS = {"up": PALETTE[1], "down": PALETTE[0], "unknown": "black"}
_EFFECT = "activity (log2 change of a target)"
_ROW, _LABEL, _NARROWEST, _WIDEST = 13.0, 7.5, 380.0, 760.0  # in points
_SATURATED = 0.99  # the quantile from which colours stop deepening, so that one cell cannot pale the rest
_LEAST_LIMIT = 0.25  # log2; noise should look pale


@styled
def overview(
    tables: Mapping[str, pd.DataFrame], time_unit: str, names: Sequence[str], conditions: Sequence[str]
) -> Figure:
    """The strongest regulators, or those with these `names`, in all conditions or in some."""
    regulators, every = tables["regulators"].reset_index(drop=True), tables["activities"]
    activities = every[every.condition.isin(conditions)] if conditions else every
    marked = responses(regulators, activities)
    found = regulators[regulators.regulator.isin(marked.regulator)]
    shown, title = _rows(regulators, found, _FIRST_ROWS)
    if (
        len(found) > _FIRST_ROWS and activities.condition.nunique() > 1
    ):  # each condition's own strongest first
        own = marked.sort_values("score", key=abs).groupby("condition").tail(1).regulator
        first = found.sort_values("regulator", key=lambda one: ~one.isin(own), kind="stable")
        shown = found[found.index.isin([*found.index[: _FIRST_ROWS // 2], *first.index[: _FIRST_ROWS // 2]])]
        shown = pd.concat([shown, found]).drop_duplicates("regulator").head(_FIRST_ROWS).sort_index()
        title = f"{len(shown)} of the {len(found):,} regulators that respond"
    if names:
        shown, title = regulators.iloc[pd.Index(regulators.regulator).get_indexer(names)], ""
    grid = Grid.of(activities)
    if grid.values("score").any(axis=0).sum() == 1:
        return _ranked_effects(shown, activities, marked, tables, title)
    if grid.times.size > _FIRST_COLUMNS and len(set(grid.conditions)) > 1 and not conditions:
        strength = activities.score.abs() + 1e6 * activities.index.isin(marked.index)
        clearest = strength.groupby([activities.regulator, activities.condition], sort=False).idxmax()
        activities = activities.loc[clearest].assign(time=np.nan)
        title = f"{title}\neach at its clearest time".strip()
    most = _MOST_STATES if conditions else _FIRST_COLUMNS
    return _heat_map(shown, activities, marked, time_unit, title, most)


@styled
def heat_map(regulators: pd.DataFrame, activities: pd.DataFrame, time_unit: str) -> Figure:
    """Every responding regulator, strongest first."""
    regulators = regulators.reset_index(drop=True)
    shown, title = _rows(regulators, responding(regulators), len(regulators))
    figure = _heat_map(shown, activities, responses(regulators, activities), time_unit, title, _MOST_STATES)
    for row, label in zip(shown.index, figure.axes[0].get_yticklabels(), strict=True):
        label.set_gid(f"regulator-{row}")
    return figure


def _rows(regulators: pd.DataFrame, found: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
    """The regulators to draw, and a title that says which they are."""
    if found.empty:
        nearest = regulators.dropna(subset="score").head(_ROWS_IF_NONE)
        return nearest, "No regulator responds. These may be noise"
    some = f"The {most} strongest of the {len(found):,} regulators that respond"
    return found.head(most), some if len(found) > most else "The regulators that respond"


def _name_rows(axes: Axes, shown: pd.DataFrame) -> None:
    labels = [
        shortened(name) + " (?)" * (direction == "unknown") + " *" * bool(others)
        for name, direction, others in shown[["regulator", "direction", "confused_with"]].to_numpy()
    ]
    axes.set_yticks(range(len(shown)), labels)
    if (shown.confused_with != "").any():
        axes.figure.supxlabel("* Other regulators share its changing targets.", size=_LABEL)


def _ranked_effects(
    shown: pd.DataFrame,
    activities: pd.DataFrame,
    marked: pd.DataFrame,
    tables: Mapping[str, pd.DataFrame],
    title: str,
) -> Figure:
    """One comparison: each regulator's change with its interval, over the samples of both groups."""
    changed = activities[activities.score != 0].iloc[0]
    own = activities[_in_group(activities, changed)].set_index("regulator")
    if title:  # rows that were asked for keep their order
        shown = shown.iloc[np.argsort(-own.activity[shown.regulator].to_numpy(), kind="stable")]
    own, rows = own.loc[shown.regulator], np.arange(len(shown))
    figure = Figure(figsize=(5.6, 1.5 + 0.27 * max(len(shown), 3)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color=GREY, linewidth=0.6)
    colours = marked.set_index("regulator").direction.map(_COLOURS).reindex(own.index).fillna(GREY).tolist()
    axes.barh(rows, own.activity, 0.7, color=colours, alpha=0.3)
    axes.hlines(rows, own.lower, own.upper, colours, linewidth=1.5)
    if "sample_groups" in tables:
        every, groups = tables["activities"], tables["sample_groups"]
        grid = Grid.of(every)
        references = every.iloc[np.flatnonzero(~grid.values("score").any(axis=0))]
        drawn = [(references.iloc[0], "white", -0.2)] if len(references) == 1 else []
        for group, fill, offset in [*drawn, (changed, "#333333", 0.2)]:
            values = (
                tables["sample_activities"].iloc[:, 1:].loc[_in_group(groups, group), own.index].to_numpy()
            )
            label = shortened(group.condition) if every.condition.nunique() > 1 else "samples"
            label += f", time {group.time:g}" * bool(pd.notna(group.time))
            heights = np.tile(rows + offset, len(values))
            axes.scatter(values.ravel(), heights, 11, fill, edgecolors="#333333", linewidths=0.6, label=label)
        figure.legend(loc="outside right center", handletextpad=0)
    _name_rows(axes, shown)
    axes.set(ylim=(len(shown) - 0.4, -0.6), xlabel=f"{_EFFECT}, with 95% interval")
    if (shown.direction == "unknown").any():
        axes.set_xlabel(f"{axes.get_xlabel()}\n(?) direction unknown: the sign means nothing")
    figure.suptitle(title, size=10)
    return figure


def _in_group(table: pd.DataFrame, group: pd.Series) -> pd.Series:
    return (table.condition == group.condition) & ((table.time == group.time) | table.time.isna())


def _heat_map(
    shown: pd.DataFrame, activities: pd.DataFrame, marked: pd.DataFrame, time_unit: str, title: str, most: int
) -> Figure:
    grid = Grid.of(activities.assign(responds=activities.index.isin(marked.index)))
    rows = grid.regulators.get_indexer(shown.regulator)
    values = grid.values("activity")[rows]
    largest = np.argsort(-np.abs(values[:, grid.states]).max(axis=0), kind="stable")
    states = np.sort(grid.states[largest[:most]])
    blocks = [*grid.courses.values(), *([states] if states.size else [])]
    columns, unknown = np.concatenate(blocks), (shown.direction == "unknown").to_numpy()
    values = values[:, columns]

    width = float(np.clip(24 * columns.size, _NARROWEST, _WIDEST))
    pitch = width / columns.size
    names = [shortened(name) for name in grid.courses] * (len(blocks) > 1)
    upright = any(widest([name]) > pitch * block.size for name, block in zip(names, blocks, strict=False))
    labels = (
        _column_labels(grid, states) if len(set(grid.conditions)) > 1 or grid.courses else [""] * states.size
    )
    turned = bool(states.size) or widest(labels) > pitch + 2
    margins = widest(names) * upright + widest(labels) * turned + 125
    figure = Figure(figsize=((width + 110) / 72, (_ROW * max(len(shown), 5) + margins) / 72))
    figure.set_layout_engine("constrained")
    axes, keys = figure.subplots(2, height_ratios=[_ROW * max(len(shown), 5), 8])
    axes.imshow(_colours(keys, values, unknown), aspect="auto", interpolation="none")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)

    down, across = np.nonzero(grid.values("responds")[rows][:, columns])
    axes.scatter(across, down, 9, "black", edgecolors="white", linewidths=0.5)
    _name_rows(axes, shown)
    ends, step = np.cumsum([block.size for block in blocks]), int(np.ceil((_LABEL - 0.5) / pitch))
    size = _LABEL if pitch > _LABEL + 1 else _LABEL - 1.5
    axes.set_xticks(range(0, columns.size, step), labels[::step], rotation=90 * turned, size=size)
    axes.set_xlabel(
        ", or ".join([time_label(time_unit)] * bool(grid.courses) + ["condition"] * (states.size > 0))
        + "; a dot marks a response" * bool(down.size)
    )
    for end in ends[:-1]:
        axes.axvline(end - 0.5, color="#444444", linewidth=0.8)
    if names:
        middles = [end - (block.size + 1) / 2 for end, block in zip(ends, blocks, strict=True)]
        above = axes.secondary_xaxis("top")
        above.set_xticks(middles[: len(names)], names, rotation=90 * upright, size=8.5)
        above.tick_params(length=0)
        above.spines[:].set_visible(False)
    some = f"\nin the {states.size} of {grid.states.size:,} conditions where they change most"
    figure.suptitle(title + some * (states.size < grid.states.size), size=10)
    return figure


def _column_labels(grid: Grid, states: Ints) -> list[str]:
    times = [f"{time:.4g}" for course in grid.courses.values() for time in grid.times[course]]
    return times + [shortened(grid.conditions[state]) for state in states]


def _colours(keys: Axes, values: Floats, unknown: Flags) -> Floats:
    """Also draws their keys. With no direction, red or blue would claim one, so only the size is shown."""
    limit = max(float(np.quantile(np.abs(values), _SATURATED)), _LEAST_LIMIT)
    signed = ScalarMappable(Normalize(-limit, limit), mpl.colormaps["RdBu_r"])
    sizes = ScalarMappable(Normalize(0, limit), mpl.colormaps["Greys"])
    scales = [(signed, _EFFECT, "both")] * bool((~unknown).any())
    scales += [(sizes, "(?) direction unknown: size only", "max")] * bool(unknown.any())
    keys.set_axis_off()
    for index, (scale, label, extend) in enumerate(scales):
        place = keys.inset_axes((0.56 - 0.25 * len(scales) + 0.5 * index, 0, 0.38, 1))
        keys.figure.colorbar(scale, cax=place, orientation="horizontal", label=label, extend=extend)
    return np.where(unknown[:, None, None], sizes.to_rgba(np.abs(values)), signed.to_rgba(values))
