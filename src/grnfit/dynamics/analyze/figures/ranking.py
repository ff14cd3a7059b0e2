"""Bars for a ranked table."""

from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes

_LONGEST_NAME = 40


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
