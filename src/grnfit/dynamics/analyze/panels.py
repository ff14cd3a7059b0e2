"""Panels that the analyses' figures share: a row per parameter, and ranked bars."""

from collections.abc import Iterable, Sequence

import pandas as pd
from matplotlib.axes import Axes

from grnfit.expression.parameters import WEIGHT
from grnfit.page.style import GREY, short

MOST_ROWS = 40
_LONGEST_NAME = 40


def parameter_label(name: str) -> str:
    return short(name.removeprefix("weight "))


def height_for(rows: int) -> float:
    return max(3.8, 1.2 + 0.16 * rows)


def name_rows(axes: Axes, names: pd.Series) -> None:
    """Name rows 0, 1, ... from the top, and mark zero."""
    axes.set_yticks(range(len(names)), names.map(parameter_label), fontsize=8)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)


def weights_or_all(parameters: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows to draw, and what to call one."""
    weights = parameters[parameters.kind == WEIGHT]
    return (weights, "weight") if len(weights) else (parameters, "parameter")


def ranked_bars(
    axes: Axes, names: Iterable[str], lengths: Iterable[float], colours: Sequence[str], labels: Iterable[str]
) -> None:
    """The first at the top, each with its label at its end."""
    short = [name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}" for name in names]
    bars = axes.barh(range(len(short)), list(lengths), color=colours)
    axes.bar_label(bars, list(labels), padding=3, bbox={"color": "white", "pad": 0})
    axes.set_yticks(range(len(short)), short)
    axes.set_ylim(len(short) - 0.5, -0.5)
    axes.margins(x=0.25)


def height(rows: int) -> float:
    return max(2.6, 1.3 + 0.22 * rows)


def shown(rows: int, total: int) -> str:
    return f" (first {rows} of {total})" if rows < total else ""
