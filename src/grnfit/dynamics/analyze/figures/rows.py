"""Panels with a named row per parameter."""

import pandas as pd
from matplotlib.axes import Axes

from grnfit.page.style import GREY
from grnfit.parameter import WEIGHT

MOST_ROWS = 40
_LONGEST_NAME = 34


def short(name: str) -> str:
    name = name.removeprefix("weight ")
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def height_for(rows: int) -> float:
    return max(3.8, 1.2 + 0.16 * rows)


def name_rows(axes: Axes, names: pd.Series) -> None:
    """Name rows 0, 1, ... from the top, and mark zero."""
    axes.set_yticks(range(len(names)), names.map(short), fontsize=8)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)


def weights_or_all(parameters: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows to draw, and what to call one."""
    weights = parameters[parameters.kind == WEIGHT]
    return (weights, "weight") if len(weights) else (parameters, "parameter")
