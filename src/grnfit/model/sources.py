"""The sources of a regulator's activity, which is the level that its targets see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grnfit.errors import listing
from grnfit.model.splines import SmoothingSpline


class Node(NamedTuple):
    """One state variable of the kernels: a gene's own level, or a level that stands between it and its
    targets. A deletion holds at zero all but the protein, which then decays.
    """

    gene: str
    is_curve: bool = False
    is_protein: bool = False

    @property
    def mrna(self) -> "Node":
        return Node(self.gene, self.is_curve)


@dataclass(frozen=True, eq=False)
class Source:
    """A source of activity. This plain one is the solution of the gene's own equation."""

    @property
    def mrna(self) -> "Source":
        """The source of the mRNA behind the activity."""
        return self

    def with_mrna(self, mrna: "Source") -> "Source":
        return mrna

    def node(self, gene: str, of_itself: bool = False) -> Node:
        """What the gene's targets see. `of_itself` asks for what it sees where it regulates itself."""
        return Node(gene)

    def sentence(self, genes: Sequence[str], time_unit: str) -> str:
        """For the methods paragraph, of all the genes that have such a source."""
        return ""


@dataclass(frozen=True, eq=False)
class MeasuredCurve(Source):
    """Smoothing splines through a gene's measurements."""

    curves: tuple[SmoothingSpline, ...] = ()  # one for each condition in which it is not deleted


class GivenCurve(MeasuredCurve):
    """A measured curve that takes the place of the gene's equation, so that the gene has no parameters."""

    def sentence(self, genes: Sequence[str], time_unit: str) -> str:
        return f"Taken as measured, through smoothing splines and with no equation: {listing(genes)}."


class FollowedCurve(MeasuredCurve):
    """A measured curve for the gene's targets, beside an equation that is still fitted to its data."""

    def node(self, gene: str, of_itself: bool = False) -> Node:
        """A gene's own curve would predict it trivially, so self-regulation stays with the equation."""
        return Node(gene, is_curve=not of_itself)

    def sentence(self, genes: Sequence[str], time_unit: str) -> str:
        return (
            "Where the equations could not be relied on to follow a regulator, its targets saw its smoothed "
            f"measurements instead ({listing(genes)})."
        )


@dataclass(frozen=True, eq=False)
class DelayedProtein(Source):
    """A protein that lags behind its mRNA x: dp/dt = (x - p) / lifetime."""

    made_from: Source
    lifetime: float

    @property
    def mrna(self) -> Source:
        return self.made_from

    def with_mrna(self, mrna: Source) -> Source:
        return DelayedProtein(mrna, self.lifetime)

    def node(self, gene: str, of_itself: bool = False) -> Node:
        return self.made_from.node(gene, of_itself)._replace(is_protein=True)

    def sentence(self, genes: Sequence[str], time_unit: str) -> str:
        return (
            "Regulators act through proteins that follow their mRNA with a first-order lag of "
            f"{self.lifetime:.3g} {time_unit}."
        )


EQUATION = Source()
