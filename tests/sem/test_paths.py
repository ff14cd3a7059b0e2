from itertools import combinations

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Ellipse, FancyArrowPatch, Rectangle

from grnfit.sem.figures import path_diagram

CYCLE = [
    *[("A", "=~", f"g{index}", 0.3 + index / 20) for index in range(6)],
    *[("B", "=~", f"g{index}", -index / 10) for index in range(4, 9)],
    ("A", "~", "YAL034W-A", 0.25),
    ("B", "~", "A", -0.15),
    ("A", "~", "g8", 0.11),
    ("g0", "~~", "g1", 0.21),
    ("g0", "~~", "g7", -0.22),
    ("g0", "~~", "g0", 1.0),
    ("g2", "~~", "g3", 0.0),
]


def diagram(rows, se=0.0):
    table = pd.DataFrame(rows, columns=["lhs", "op", "rhs", "est"])
    figure = path_diagram(table.assign(std_all=table["est"], se=se))
    FigureCanvasAgg(figure).draw()
    return figure.axes[0]


def test_shapes_and_weights_are_all_there_and_apart():
    axes = diagram(CYCLE)
    assert sum(isinstance(patch, Ellipse) for patch in axes.patches) == 2
    assert sum(isinstance(patch, Rectangle) for patch in axes.patches) == 10
    texts = [text.get_text() for text in axes.texts]
    assert len(texts) == 12 + 16
    assert {"+0.25", "\N{MINUS SIGN}0.15", "\N{MINUS SIGN}0.22"} <= set(texts)
    boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_the_legend_claims_no_activation():
    labels = [text.get_text() for text in diagram(CYCLE).get_legend().get_texts()]
    assert labels == ["move together", "move oppositely", "error covariance"]


@pytest.mark.parametrize(
    ("rows", "texts"), [([("a", "~~", "a", 1.0)], 1), ([("a", "~", "b", 0.5), ("b", "~", "a", 0.2)], 4)]
)
def test_models_without_factors(rows, texts):
    assert len(diagram(rows).texts) == texts


def test_a_path_whose_interval_includes_zero_is_dotted_and_in_brackets():
    axes = diagram([("F", "=~", "a", 0.5), ("F", "=~", "b", -0.3)], se=0.2)  # z is 2.5 and -1.5
    assert [patch.get_linestyle() for patch in axes.patches if isinstance(patch, FancyArrowPatch)] == [
        "-",
        ":",
    ]
    assert {"+0.50", "(\N{MINUS SIGN}0.30)"} <= {text.get_text() for text in axes.texts}
    assert "95% interval includes zero" in [text.get_text() for text in axes.get_legend().get_texts()]
