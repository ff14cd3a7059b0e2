"""Path diagrams and the scree plot. In a diagram, lengths are in points, and y runs downwards."""

from collections.abc import Collection, Mapping

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, FancyArrowPatch, Rectangle
from matplotlib.ticker import MaxNLocator

from grnfit.numerics import Floats, Ints, confidence
from grnfit.page.layout import Subnetwork, lay_out
from grnfit.page.network import FONT, INK, NARROWEST, PALE, curve, shortened, widest
from grnfit.page.style import GREY, PALETTE, styled

_POSITIVE, _NEGATIVE = PALETTE[1], PALETTE[0]
_GENE_HEIGHT, _TALLEST, _FOOTER = 17.0, 44.0, 52.0
_LABEL = np.array([25.0, 10.0])  # the room that a weight takes
_PALE_PATH = 0.55
_MOST_LABELS = 60  # past this, the width of a line alone shows its weight
_MOST_COVARIANCES, _FEWEST_EIGENVALUES = 40, 30


@styled
def path_diagram(
    parameters: pd.DataFrame, shown_as: Mapping[str, str] | None = None, disputed: Collection[str] = ()
) -> Figure:
    """Genes as boxes and proteins as circles, from the columns lhs, op, rhs, est, se and std_all.

    The `disputed` paths, each as "source -> target", are those that most tied networks lack.
    """
    latents = set(parameters.loc[parameters["op"] == "=~", "lhs"])
    rows = parameters[parameters["op"].isin(["=~", "~", "~~"])]
    names = list(dict.fromkeys([*rows["lhs"], *rows["rhs"]]))
    links, note = _links(rows)
    ends = np.array([[names.index(name) for name in links[end]] for end in ("start", "end")], np.int64)
    directed = links["directed"].to_numpy(bool)
    labels = [(shown_as or {}).get(name, shortened(name)) for name in names]
    round_ = np.array([name in latents for name in names])

    width = widest(labels) + 10
    box = (width, min(width, _TALLEST) if latents else _GENE_HEIGHT)
    levels = _levels(len(names), ends[:, directed])
    layout = lay_out(Subnetwork(np.arange(len(names)), np.arange(len(links)), ends, levels, None, ""), box)
    spare = max(NARROWEST - layout.width, 0) / 2 + 10
    left, right, bottom = -spare, layout.width + spare, layout.height + _FOOTER
    figure = Figure(figsize=((right - left) / 72, bottom / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, 0))
    axes.set_axis_off()

    for centre, label, is_round in zip(layout.centres, labels, round_, strict=True):
        corner = (centre[0] - width / 2, centre[1] - _GENE_HEIGHT / 2)
        shape = Ellipse(centre, *box) if is_round else Rectangle(corner, width, _GENE_HEIGHT)
        shape.set(facecolor=PALE if is_round else "white", edgecolor=INK, linewidth=0.8, zorder=3)
        axes.add_patch(shape)
        axes.text(centre[0], centre[1] + 0.5, label, size=FONT, ha="center", va="center", zorder=4)

    weights = links["weight"].to_numpy(float)
    colours = np.where(directed, np.where(weights < 0, _NEGATIVE, _POSITIVE), GREY)
    unsure = (links["unsure"] | (links["start"] + " -> " + links["end"]).isin(disputed)).to_numpy(
        bool
    ) & directed
    doubt = "95% interval includes zero" + ",\nor most tied networks lack it" * bool(disputed)
    for route, pair, weight, colour, one_way, spans_zero in zip(
        layout.routes, ends.T, weights, colours, directed, unsure, strict=True
    ):
        for tip, node in zip((0, -1), pair, strict=True):
            _touch(route, tip, layout.centres[node], box, round_[node])
        _arrow(axes, route, weight, colour, one_way, spans_zero)
    if len(links) <= _MOST_LABELS:
        signed = (f"{weight:+.2f}".replace("-", "\N{MINUS SIGN}") for weight in weights)
        texts = [f"({text})" if spans_zero else text for text, spans_zero in zip(signed, unsure, strict=True)]
        _label(axes, layout.routes, texts, np.where(directed, colours, INK), layout.centres, box)
    _legend(axes, not directed.all(), doubt * bool(unsure.any()), note)
    return figure


def network_diagram(paths: pd.DataFrame, genes: list[str], title: str, disputed: Collection[str]) -> Figure:
    """What a search found, without its error covariances."""
    columns = ["source", "target", "weight", "se", "standardised"]
    rows = [
        (target, "~", source, *weights) if source in genes else (source, "=~", target, *weights)
        for source, target, *weights in paths[columns].to_numpy()
    ]
    rows += [(gene, "~~", gene, 1.0, 0.0, 1.0) for gene in genes]  # so that a gene with no path is drawn too
    factors = {*paths.source, *paths.target}.difference(genes)  # each is its regulator, "_" and a letter
    shown_as = {name: f"{shortened(name[:-1].rstrip('_'))}\nfactor {name[-1]}" for name in factors}
    figure = path_diagram(
        pd.DataFrame(rows, columns=["lhs", "op", "rhs", "est", "se", "std_all"]), shown_as, disputed
    )
    figure.suptitle(title, y=1 - 0.08 / figure.get_figheight())
    return figure


def scree_plot(eigenvalues: pd.DataFrame, count: int) -> Figure:
    table = eigenvalues[: max(_FEWEST_EIGENVALUES, 2 * count)]
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(table["factor"], table["eigenvalue"], "o-", label="data")
    axes.plot(table["factor"], table["chance"], "--", label="unrelated genes (95th percentile)")
    axes.axhline(1, color=GREY, linewidth=0.8, label="eigenvalue rule")
    axes.set(xlabel="Factor", ylabel="Eigenvalue", ylim=(0, None), title=f"Factors extracted: {count}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _links(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Paths, then covariances, and a note on their weights. What is fixed at 0 is no link."""
    rows = rows[(rows["lhs"] != rows["rhs"]) & (rows["est"] != 0)]
    standard = bool(np.isfinite(rows["std_all"].to_numpy(float)).all())
    backwards = rows["op"] == "~"
    links = pd.DataFrame(
        {
            "start": rows["lhs"].where(~backwards, rows["rhs"]),
            "end": rows["rhs"].where(~backwards, rows["lhs"]),
            "weight": rows["std_all" if standard else "est"],
            "directed": rows["op"] != "~~",
            "unsure": rows["est"].abs() < confidence.Z * rows["se"],
        }
    )
    note = "Boxes are genes and circles are unmeasured factors. Weights are "
    note += "standardised." if standard else "not standardised."
    covariances = links[~links["directed"]].sort_values("weight", key=abs, ascending=False)
    if len(covariances) > _MOST_COVARIANCES:
        note += f"\nOnly the {_MOST_COVARIANCES} largest of {len(covariances):,} covariances are drawn."
    return pd.concat([links[links["directed"]], covariances[:_MOST_COVARIANCES]]), note


def _levels(count: int, ends: Ints) -> Ints:
    """Each variable lies below its causes, but for the paths that close a cycle."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(count))
    for start, end in ends.T.tolist():
        if not nx.has_path(graph, end, start):
            graph.add_edge(start, end)
    levels = np.zeros(count, np.int64)
    for level, nodes in enumerate(nx.topological_generations(graph)):
        levels[nodes] = level
    for node in graph:
        if graph.out_degree(node) and not graph.in_degree(node):
            levels[node] = levels[list(graph[node])].min() - 1
    return levels


def _touch(route: Floats, tip: int, centre: Floats, box: tuple[float, float], is_round: bool) -> None:
    """Lengthen a route from the room that the layout keeps for a variable to the shape drawn in it."""
    across, down = route[tip] - centre
    reach = box[1] / 2 * np.sqrt(1 - (2 * across / box[0]) ** 2) if is_round else _GENE_HEIGHT / 2
    route[tip, 1] = centre[1] + np.sign(down) * reach


def _arrow(axes: Axes, route: Floats, weight: float, colour: str, directed: bool, unsure: bool) -> None:
    opacity = _PALE_PATH if unsure else 1.0
    axes.add_patch(
        FancyArrowPatch(
            path=curve(route),
            arrowstyle="-",
            color=colour,
            linewidth=0.7 + 1.8 * min(abs(np.nan_to_num(weight)), 1) if directed else 0.7,
            linestyle=":" if unsure else "-" if directed else "--",
            alpha=opacity,
            fill=False,
            zorder=2 if directed else 1,
        )
    )
    for tip, before in [(-1, -2)] if directed else [(-1, -2), (0, 1)]:
        down = np.sign(route[tip, 1] - route[before, 1])
        head = np.array([(0, 0), (-3.2, -7 * down), (3.2, -7 * down)]) * (1 if directed else 0.7)
        axes.fill(*(route[tip] + head).T, color=colour, alpha=opacity, linewidth=0, zorder=2)


def _along(route: Floats) -> Floats:
    """Points on a route's curves."""
    t = np.linspace(0, 1, 25)[:, None]
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([basis @ route[first : first + 4] for first in range(0, len(route) - 1, 3)])


def _label(
    axes: Axes,
    routes: list[Floats],
    texts: list[str],
    colours: Floats,
    centres: Floats,
    box: tuple[float, float],
) -> None:
    """Each weight goes on its own line, where it is clear of shapes, other weights and other lines."""
    lines, taken = [_along(route) for route in routes], np.empty((0, 2))

    def hits(places: Floats, others: Floats, reach: Floats) -> Ints:
        return (abs(places[:, None] - others) < reach).all(axis=2).sum(axis=1)

    for index, places in enumerate(lines):
        others = np.vstack([np.empty((0, 2)), *lines[:index], *lines[index + 1 :]])
        cost = 1000.0 * (hits(places, taken, _LABEL) + hits(places, centres, (_LABEL + box) / 2))
        cost += 100 * hits(places, places[[0, -1]], _LABEL / 2 + 8) + hits(places, others, _LABEL / 2)
        place = places[np.argmin(cost + abs(np.linspace(-0.7, 0.3, len(places))))]
        taken = np.vstack([taken, place])
        backing = {"facecolor": "white", "linewidth": 0, "pad": 0.6}
        x, y = place
        axes.text(x, y, texts[index], size=7, color=colours[index], ha="center", va="center", bbox=backing)


def _legend(axes: Axes, covariances: bool, doubt: str, note: str) -> None:
    keys = [
        Line2D([], [], color=_POSITIVE, label="move together"),
        Line2D([], [], color=_NEGATIVE, label="move oppositely"),
    ]
    if doubt:
        keys.append(Line2D([], [], color=INK, linestyle=":", alpha=_PALE_PATH, label=doubt))
    if covariances:
        keys.append(Line2D([], [], color=GREY, linestyle="--", linewidth=0.7, label="error covariance"))
    axes.legend(handles=keys, loc="lower center", ncols=2, fontsize=FONT, title=note, title_fontsize=FONT)
