"""The style of an edge, by what is known of it. Every picture of a fit takes its styles from here."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grnfit.numerics import Floats, Names
from grnfit.page.style import GREY, PALETTE

SIGNS = ["positive", "negative"]
ASSOCIATIONS = [f"{sign} association" for sign in SIGNS]
_SLATE = "#5A6570"


class EdgeStyle(NamedTuple):
    """The colour, line and width with which one kind of edge is drawn."""

    colour: str
    line: Literal["-", "--", ":"]
    opacity: float
    layer: float  # higher ones are drawn over lower ones
    hollow: bool  # the dot of its weight
    boldness: tuple[float, float]  # from 0 to 1, at a weight of zero and at the largest


# In the order of legends and tables. Lines and dots differ too, so that colour is never the only cue.
LOOKS = {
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
    least, most = np.reshape([LOOKS[kind].boldness for kind in kinds], (-1, 2)).T
    largest = abs(weights).max(initial=0, where=most > least)
    return largest, thinnest + (thickest - thinnest) * (
        least + (most - least) * abs(weights) / (largest or 1)
    )


def edge_kinds(verdicts: ArrayLike, associations: ArrayLike) -> Names:
    """Per edge, its key in `LOOKS`. An association shows only where there is no verdict to outrank it."""
    verdicts, associations = np.asarray(verdicts, str), np.asarray(associations, str)
    associated = [(verdicts == "undetermined") & (associations == sign) for sign in SIGNS]
    return np.select([*associated, verdicts == ""], [*ASSOCIATIONS, "not tested"], verdicts)
