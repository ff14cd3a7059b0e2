import io
import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Circle
from matplotlib.text import Text

from grnfit.network import Network
from grnfit.page.layout import lay_out, select
from grnfit.page.network import network_figure

BOX = (34.0, 16.0)


def random_network(genes, edges, seed=0):
    names = [f"GENE{index}" for index in range(genes)]
    ends = np.random.default_rng(seed).integers(genes, size=(edges, 2))
    return Network.from_edges([(names[a], names[b]) for a, b in ends], names)


def groups(figure, kind):
    found = figure.findobj(lambda artist: (artist.get_gid() or "").startswith(kind))
    return {int(group.get_gid().split("-")[1]): group.get_children() for group in found}


@given(st.integers(1, 45), st.integers(0, 70), st.integers(0, 99))
def test_genes_lie_in_their_bands_and_no_edge_passes_through_one(genes, edges, seed):
    shown = select(random_network(genes, edges, seed))
    layout = lay_out(shown, BOX)
    for (_, y), level in zip(layout.centres, shown.levels, strict=True):
        assert layout.bands[level][0] < y < layout.bands[level][1]
    t = np.linspace(0, 1, 25)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    for route, ends in zip(layout.routes, shown.ends.T, strict=True):
        curve = np.vstack([bezier @ route[start : start + 4] for start in range(0, len(route) - 1, 3)])
        reach = (abs(curve[:, None] - layout.centres) / BOX * 2).max(axis=2)  # 1 on a box's outline
        assert reach.min() > 1 - 1e-9
        assert reach[[0, -1], ends] == pytest.approx(1)


def test_a_shuffled_matching_is_drawn_without_crossings():
    targets = [f"T{index}" for index in np.random.default_rng(1).permutation(9)]
    shown = select(Network.from_edges([(f"R{index}", f"T{index}") for index in range(9)], targets))
    above, below = lay_out(shown, BOX).centres[shown.ends, 0]
    assert np.array_equal(np.argsort(above), np.argsort(below))


@pytest.mark.parametrize("genes", [4, 21, 100])
def test_labels_do_not_overlap(genes):
    network = random_network(genes, 2 * genes)
    figure = network_figure(Network.from_edges([("W" * 60, "GENE0"), *network.edges], network.genes))
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [
        text.get_window_extent(renderer)
        for text in figure.findobj(Text)
        if re.match("GENE|W", text.get_text())
    ]
    assert len(boxes) == genes + 1
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_signs_verdicts_and_stripes_are_drawn_and_named_in_svg():
    network = Network.from_edges([("A", "<b>$x$"), ("A", "A"), ("C", "A")])
    stripes = np.array([[1, np.nan], [0, -np.inf], [-1, 1]])
    figure = network_figure(
        network, np.array([2, -1, 0.1]), ["activates", "represses", "undetermined"], stripes
    )
    edges = groups(figure, "edge")
    assert [len(edges[index][1].get_xy()) - 1 for index in range(2)] == [3, 4]  # corners of the heads
    assert isinstance(edges[2][1], Circle)
    assert [edges[index][0].get_linestyle() for index in range(3)] == ["-", "-", "--"]
    assert edges[0][0].get_linewidth() > edges[1][0].get_linewidth() > edges[2][0].get_linewidth()
    known, missing = (len(set(stripe.get_facecolor()[:3])) for stripe in groups(figure, "node")[0][1:3])
    assert (known, missing) == (3, 1)
    figure.savefig(svg := io.StringIO(), format="svg")
    ids = re.findall(r'id="((?:node|edge)-\d+)"', svg.getvalue())
    assert sorted(ids) == [f"{kind}-{index}" for kind in ("edge", "node") for index in range(3)]


def test_a_large_network_shows_its_regulators_under_their_own_indices():
    network = Network.from_edges(
        [*(("R1", f"T{index}") for index in range(200)), *((f"R{n}", "R1") for n in range(2, 6))]
    )
    figure = network_figure(network)
    labels = {index: parts[-1].get_text() for index, parts in groups(figure, "node").items()}
    assert labels == {0: "R1\n200", **{199 + n: f"R{n}\n1" for n in range(2, 6)}}
    assert list(groups(figure, "edge")) == [200, 201, 202, 203]
    assert any("only the 5 regulators" in text.get_text() for text in figure.findobj(Text))


def test_a_lone_regulator_of_many_genes_is_drawn_with_its_best_known_then_largest_edges():
    network = Network.from_edges([("R", f"T{index}") for index in range(200)])
    figure = network_figure(network, np.arange(1.0, 201), ["activates"] + ["undetermined"] * 199)
    assert sorted(groups(figure, "edge")) == [0, *range(189, 200)]
    assert any("Of 201 genes, 13 are shown" in text.get_text() for text in figure.findobj(Text))
