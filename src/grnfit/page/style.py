"""The look that all figures share, and the style of an edge by what is known of it."""

from collections.abc import Callable
from functools import partial, wraps
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from grnfit.numerics import Floats, Names

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
MARKERS = "os^Dv"
GREY = "#8A8A8A"
_LONGEST_NAME = 34

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.frameon": False,
    "text.parse_math": False,  # a name with dollar signs is not a formula
}
SIGNS = ["positive", "negative"]
_SLATE = "#5A6570"


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Draw in grnfit's style, leaving the user's own Matplotlib settings alone."""

    @wraps(draw)
    def within_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        with mpl.rc_context(_STYLE):
            drawn = draw(*args, **kwargs)
        if isinstance(drawn, Figure):  # a notebook shows figures by itself only once pyplot has drawn one
            vars(drawn)["_repr_png_"] = partial(_png, drawn)
        return drawn

    return within_style


def _png(figure: Figure) -> bytes:
    figure.savefig(image := BytesIO(), format="png")
    return image.getvalue()


@styled
def save_figure(figure: Figure, path: Path) -> None:
    figure.savefig(path, dpi=110)


def short(name: str) -> str:
    """A name, cut to fit a label."""
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


ASSOCIATIONS = [f"{sign} association" for sign in SIGNS]


class EdgeStyle(NamedTuple):
    """The colour, line and width with which one kind of edge is drawn."""

    colour: str
    line: Literal["-", "--", ":"]
    opacity: float
    layer: float  # higher ones are drawn over lower ones
    hollow: bool  # the dot of its weight
    boldness: tuple[float, float]  # from 0 to 1, at a weight of zero and at the largest


# In the order of legends and tables. Lines and dots differ too, so that colour is never the only cue.
EDGE_STYLES = {
    "activates": EdgeStyle(PALETTE[1], "-", 1.0, 2.5, False, (0.5, 1)),
    "represses": EdgeStyle(PALETTE[0], "-", 1.0, 2.5, False, (0.5, 1)),
    "positive association": EdgeStyle(PALETTE[4], "--", 0.8, 2, True, (0.35, 0.35)),
    "negative association": EdgeStyle(PALETTE[5], "--", 0.8, 2, True, (0.35, 0.35)),
    **dict.fromkeys(("sign given", "fixed"), EdgeStyle(_SLATE, "-", 0.6, 1.5, False, (0.2, 0.2))),
    **dict.fromkeys(("not tested", "regulates"), EdgeStyle(_SLATE, "-", 0.6, 1.5, False, (0.08, 1))),
    "no effect": EdgeStyle(GREY, ":", 0.7, 1, False, (0.15, 0.15)),
    "undetermined": EdgeStyle(GREY, "--", 0.7, 1, True, (0.1, 0.1)),
}


def edge_widths(kinds: Names, weights: Floats, thinnest: float, thickest: float) -> tuple[float, Floats]:
    """The weight that the thickest line stands for, or 0, and each width. An unsure weight adds no width."""
    least, most = np.reshape([EDGE_STYLES[kind].boldness for kind in kinds], (-1, 2)).T
    largest = abs(weights).max(initial=0, where=most > least)
    return largest, thinnest + (thickest - thinnest) * (
        least + (most - least) * abs(weights) / (largest or 1)
    )


def edge_kinds(verdicts: ArrayLike, associations: ArrayLike) -> Names:
    """Per edge, its key in `EDGE_STYLES`. An association shows only where no verdict outranks it."""
    verdicts, associations = np.asarray(verdicts, str), np.asarray(associations, str)
    associated = [(verdicts == "undetermined") & (associations == sign) for sign in SIGNS]
    return np.select([*associated, verdicts == ""], [*ASSOCIATIONS, "not tested"], verdicts)
