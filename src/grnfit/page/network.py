"""The picture of a network.

In an SVG of it, each gene is a group `node-INDEX` and each edge `edge-INDEX`, by position in the network.
"""

import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, PathPatch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from grnfit.network import Network
from grnfit.numerics import Floats, Names
from grnfit.page.layout import MOST_REGULATORS, GraphLayout, lay_out, select
from grnfit.page.style import EDGE_STYLES, edge_widths, styled

INK, PALE, _MISSING = "#444444", "#F1F3F5", "#BBBBBB"
FONT, _LINE, _STRIPE = 8.5, 10.0, 8.0  # in points, as are all lengths here
_MARGIN, _FOOTER, NARROWEST = 50.0, 26.0, 400.0
_THINNEST, _THICKEST = 0.6, 3.2
_LONGEST_LABEL = 20
_UNSIGNED, _DOT = ("undetermined", "no effect"), 1.8  # a head would claim a sign, so these end in a dot


class _SvgGroup(Artist):
    """A group of shapes that is one element in an SVG."""

    def __init__(self, axes: Axes, gid: str, zorder: float, parts: Sequence[Artist]) -> None:
        super().__init__()
        self.set(gid=gid, zorder=zorder)
        self._parts = list(parts)
        for part in parts:
            part.set(figure=axes.figure, transform=axes.transData)
        axes.add_artist(self)

    def get_children(self) -> list[Artist]:
        return self._parts

    def draw(self, renderer: Any) -> None:
        renderer.open_group("group", self.get_gid())
        for part in self._parts:
            part.draw(renderer)
        renderer.close_group("group")


@styled
def network_figure(
    network: Network,
    weights: Floats | None = None,
    verdicts: Sequence[str] | Names | None = None,
    stripes: Floats | None = None,
    stripe_label: str = "log2 ratio, first to last time",
    most_regulators: int = MOST_REGULATORS,
) -> Figure:
    """The network by level. The figure's size follows from its content.

    Args:
        weights: Of each edge. Its sign gives the head and the colour, and its size the width.
        verdicts: Of each edge. Its key in `EDGE_STYLES`, which then gives the colour and the line.
        stripes: Genes x times, shown under each name on a scale centred on 0. NaN is grey.
        most_regulators: How many to show of a network too large to show whole.
    """
    strengths = None if weights is None else np.nan_to_num(abs(weights))
    if strengths is not None and verdicts is not None:  # what is known of an edge counts before its size
        layers = np.array([EDGE_STYLES[kind].layer for kind in verdicts])
        strengths = np.lexsort((strengths, layers)).argsort().astype(np.float64)
    shown = select(network, strengths, most_regulators)
    labels = [shortened(network.genes[gene]) for gene in shown.genes]
    if shown.targets is not None:
        labels = [
            label + f"\n{count:,}" * bool(count) for label, count in zip(labels, shown.targets, strict=True)
        ]
    text_height = _LINE * (1 if shown.targets is None else 2) + 6
    box = (widest(labels) + 8, text_height + (0 if stripes is None else _STRIPE))
    layout = lay_out(shown, box)
    notes = textwrap.wrap(shown.note, int(max(layout.width, NARROWEST) / 5.2))
    axes = _canvas(layout, notes, _FOOTER * (1.7 * (weights is not None) + 1.5 * (stripes is not None)))

    signed = np.zeros(shown.edges.size) if weights is None else np.nan_to_num(weights[shown.edges])
    kinds = np.select([signed > 0, signed < 0], ["activates", "represses"], "regulates")
    if verdicts is not None:
        kinds = np.asarray(verdicts)[shown.edges]
    largest, widths = edge_widths(kinds, signed, _THINNEST, _THICKEST)
    for edge, route, kind, weight, width in zip(
        shown.edges, layout.routes, kinds, signed, widths, strict=True
    ):
        _SvgGroup(axes, f"edge-{edge}", EDGE_STYLES[kind].layer, _edge(route, kind, weight < 0, width))
    if weights is not None:
        _legend(axes, set(kinds), largest)

    colours = (
        None if stripes is None else _stripe_colours(axes, stripes[shown.genes], stripe_label, layout.height)
    )
    for index, (gene, label) in enumerate(zip(shown.genes, labels, strict=True)):
        corner = layout.centres[index] - np.array(box) / 2
        parts = _node(corner, box, text_height, label, [] if colours is None else list(colours[index]))
        _SvgGroup(axes, f"node-{gene}", 3, parts)
    assert isinstance(axes.figure, Figure)
    return axes.figure


def shortened(name: str) -> str:
    """Long names often differ only at their end, so the middle goes."""
    name, half = " ".join(name.split()), _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"


def widest(labels: list[str]) -> float:
    font, measure = FontProperties(size=FONT), text_to_path.get_text_width_height_descent
    return max([22.0, *(measure(line, font, False)[0] for label in labels for line in label.split("\n"))])


def curve(route: Floats) -> Path:
    return Path(route, [Path.MOVETO, *[Path.CURVE4] * (len(route) - 1)])


def _canvas(layout: GraphLayout, notes: list[str], footer: float) -> Axes:
    """Axes that fill the figure and count in points, with a band for each level."""
    header = 13 * len(notes) + 10 * bool(notes)
    spare = max(NARROWEST - layout.width, 0) / 2 * bool(footer or notes)
    left, right = -_MARGIN - spare, layout.width + spare + 4
    figure = Figure(figsize=((right - left) / 72, (header + layout.height + footer) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(layout.height + footer, -header))
    axes.set_axis_off()
    axes.text(left + 6, 6 - header, "\n".join(notes), va="top", color=INK)
    for index, (level, (top, bottom)) in enumerate(layout.bands.items()):
        if index % 2 == 0:
            axes.axhspan(top, bottom, color=PALE, linewidth=0, zorder=0)
        axes.text(left + 6, (top + bottom) / 2, f"Level {level}", va="center", color=INK)
    return axes


def _edge(route: Floats, kind: str, blunt: bool, width: float) -> list[Artist]:
    along = (route[-1] - route[-2]) / np.linalg.norm(route[-1] - route[-2])
    across = np.array([-along[1], along[0]]) * (2 + 0.7 * width)
    tip = route[-1] - along * (2 if blunt else 0.5)
    base = tip - along * (1.2 + 0.3 * width if blunt else 5 + width)
    wide = 1.35 * across
    head = (
        [tip + wide, tip - wide, base - wide, base + wide] if blunt else [tip, base + across, base - across]
    )
    look = EDGE_STYLES[kind]
    end: Artist = Polygon(head, facecolor=look.colour, alpha=look.opacity, linewidth=0)
    if kind in _UNSIGNED:
        base = route[-1] - along * (2 * _DOT + 1)
        end = Circle(tuple(base + along * _DOT), _DOT, facecolor="white", edgecolor=look.colour, lw=0.7)
    line = np.vstack([route[:-2], route[-2:] + (base - route[-1])])
    return [
        PathPatch(curve(line), fill=False, ec=look.colour, lw=width, ls=look.line, alpha=look.opacity),
        end,
    ]


def _node(
    corner: Floats, box: tuple[float, float], text_height: float, label: str, colours: list[Floats]
) -> list[Artist]:
    (x, y), step = corner, box[0] / max(len(colours), 1)
    return [
        Rectangle((x, y), *box, facecolor="white", linewidth=0),
        *(
            Rectangle(
                (x + index * step, y + text_height), step, _STRIPE, facecolor=tuple(colour), linewidth=0
            )
            for index, colour in enumerate(colours)
        ),
        Rectangle((x, y), *box, fill=False, edgecolor=INK, linewidth=0.8),
        Text(x + box[0] / 2, y + text_height / 2 + 0.5, label, size=FONT, ha="center", va="center"),
    ]


def _legend(axes: Axes, kinds: set[str], largest: float) -> None:
    keys = [
        Line2D([], [], color=look.colour, linestyle=look.line, alpha=look.opacity, label=kind)
        for kind, look in EDGE_STYLES.items()
        if kind in kinds
    ]
    if kinds.difference(_UNSIGNED):
        heads = {"positive weight": ">", "negative weight": "|"}
        keys += [
            Line2D([], [], color=INK, ls="", marker=heads[name], mew=2, ms=5, label=name) for name in heads
        ]
    if largest:
        keys.append(Line2D([], [], color=INK, linewidth=_THICKEST, label=f"|weight| = {largest:.3g}"))
    if keys:
        axes.legend(
            handles=keys, loc="lower center", ncols=min(len(keys), 4), columnspacing=1.2, fontsize=FONT
        )


def _stripe_colours(axes: Axes, values: Floats, label: str, top: float) -> Floats:
    """Also draws their key. Purple and green, so that they are not taken for the edges' signs."""
    limit = abs(values[np.isfinite(values)]).max(initial=0) or 1.0
    scale = ScalarMappable(Normalize(-limit, limit), mpl.colormaps["PRGn"].with_extremes(bad=_MISSING))
    middle = sum(axes.get_xlim()) / 2
    key = axes.inset_axes((middle, top + 12, 120, 7), transform=axes.transData)
    axes.figure.colorbar(scale, cax=key, orientation="horizontal").ax.tick_params(labelsize=FONT - 1)
    axes.text(middle - 10, top + 16, label, ha="right", va="center", size=FONT)
    return scale.to_rgba(np.clip(values, -limit, limit))
