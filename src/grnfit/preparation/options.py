"""The options of `prep`."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Literal, TypedDict

from grnfit.options import Option
from grnfit.reading.options import ExpressionLayout, NetworkLayout

_step, _cut = partial(Option, panel="Expression"), partial(Option, panel="Network")


def _split(lists: list[str]) -> list[str]:
    from grnfit.reading.expression.samples import split_genes

    return [gene for text in lists for gene in split_genes(text)]


class Steps(TypedDict, total=False):
    """The options that turn expression data into ratios."""

    scale: Annotated[
        str | None,
        _step(
            "What the values are: log2-ratio, ratio (fold changes), or levels to compare with time 0: "
            "log2, linear or counts."
        ),
    ]
    baseline: Annotated[str | None, _step("Whose time 0 a mutant's ratios are against: own or wild-type.")]
    pseudocount: Annotated[float | None, _step("Added before the logarithm.", shown="5 for counts")]
    normalise: Annotated[bool, _step("Centre and scale each array.", False)]
    outliers: Annotated[
        Literal["condition", "replicates"] | None,
        _step(
            "Remove outliers by Grubbs' test, among a gene's replicates or its whole condition.",
            typed=str,
            metavar="replicates|condition",
        ),
    ]
    z_scores: Annotated[bool, _step("Also write each gene's Z-scores.", False)]


class Cuts(NetworkLayout, total=False):
    """The options that cut a network."""

    genes: Annotated[
        str | Iterable[str],
        _cut("Cut the network to these genes.", (), typed=list[str], metavar="A,B,C", parse=_split),
    ]
    neighbours: Annotated[int, _cut("Also keep genes within this many edges of those.", 0, least=0)]
    largest_part: Annotated[bool, _cut("Keep the largest connected part.", False)]


class PrepOptions(Steps, Cuts, ExpressionLayout, total=False):
    """The options of `prep`."""
