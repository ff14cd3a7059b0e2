"""How an edge is drawn, by what is known of it. Every picture of a fit takes its edges' looks from here."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grnfit.arrays import Names
from grnfit.page.style import GREY, PALETTE

SIGNS = ["positive", "negative"]
ASSOCIATIONS = [f"{sign} association" for sign in SIGNS]
_SLATE = "#5A6570"


class Look(NamedTuple):
    colour: str
    line: Literal["-", "--", ":"]
    opacity: float
    layer: float  # higher ones are drawn over lower ones
    hollow: bool  # the dot of its weight


# In the order of legends and tables. Lines and dots differ too, so that colour is never the only cue.
LOOKS = {
    "activates": Look(PALETTE[1], "-", 1.0, 2.5, False),
    "represses": Look(PALETTE[0], "-", 1.0, 2.5, False),
    "positive association": Look(PALETTE[4], "--", 0.8, 2, True),
    "negative association": Look(PALETTE[5], "--", 0.8, 2, True),
    **dict.fromkeys(("sign given", "fixed", "not tested", "regulates"), Look(_SLATE, "-", 0.6, 1.5, False)),
    "no effect": Look(GREY, ":", 0.6, 1, False),
    "undetermined": Look(GREY, "--", 0.5, 1, True),
}


def edge_kinds(verdicts: ArrayLike, associations: ArrayLike) -> Names:
    """Per edge, its key in `LOOKS`. An association shows only where there is no verdict to outrank it."""
    verdicts, associations = np.asarray(verdicts, str), np.asarray(associations, str)
    associated = [(verdicts == "undetermined") & (associations == sign) for sign in SIGNS]
    return np.select([*associated, verdicts == ""], [*ASSOCIATIONS, "not tested"], verdicts)
