"""The form of the equations, as one value. A control, a fold or a refit copies it and changes one thing.

For each gene,  dx/dt = production(the activities of its regulators, any stimulus) - degradation * x.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from grnfit.errors import InputError
from grnfit.expression.study import Study
from grnfit.model.deletion import Deletion
from grnfit.model.kinetics import LARGEST_EXPONENT, Kinetics
from grnfit.model.sources import EQUATION, DelayedProtein, FollowedCurve, GivenCurve, MeasuredCurve, Source
from grnfit.model.splines import SmoothingSpline
from grnfit.network import Network


@dataclass(frozen=True, eq=False)
class Model:
    """A network with its kinetics, and the source of each gene's activity. It holds no parameter values."""

    network: Network
    kinetics: Kinetics
    exponent: float  # of Hill kinetics
    deletion: Deletion
    sources: Mapping[str, Source]  # of every gene, so that it holds under other wiring too
    stimulated: tuple[str, ...] = ()  # the genes that a stimulus acts on; with none, they are searched for

    @classmethod
    def of(cls, study: Study) -> "Model":
        """The given genes' curves are made when it is posed on data."""
        if not 1 <= study.exponent <= LARGEST_EXPONENT:
            raise InputError(
                f"The Hill exponent must be from 1 to {LARGEST_EXPONENT:g}, not {study.exponent:g}."
            )
        sources = dict.fromkeys(study.network.genes, EQUATION) | dict.fromkeys(study.inputs, GivenCurve())
        kinetics, deletion = Kinetics.named(study.kinetics), Deletion.named(study.deletion)
        return cls(study.network, kinetics, study.exponent, deletion, sources, study.stimulated)

    @cached_property
    def measured(self) -> dict[str, MeasuredCurve]:
        """The genes whose mRNA is a measured curve, in the network's order."""
        mrnas = ((gene, self.sources[gene].mrna) for gene in self.network.genes)
        return {gene: mrna for gene, mrna in mrnas if isinstance(mrna, MeasuredCurve)}

    @cached_property
    def given(self) -> tuple[str, ...]:
        return tuple(gene for gene, mrna in self.measured.items() if isinstance(mrna, GivenCurve))

    @cached_property
    def followed(self) -> tuple[str, ...]:
        return tuple(gene for gene, mrna in self.measured.items() if isinstance(mrna, FollowedCurve))

    @property
    def curves(self) -> list[SmoothingSpline]:
        return [curve for mrna in self.measured.values() for curve in mrna.curves]

    @cached_property
    def delay(self) -> float:
        """The longest lifetime of a protein, or 0."""
        return max(
            (one.lifetime for one in self.sources.values() if isinstance(one, DelayedProtein)), default=0.0
        )

    def with_delay(self, lifetime: float) -> "Model":
        """With every regulator acting through a protein of this lifetime, or with 0, through none."""
        mrnas = {gene: source.mrna for gene, source in self.sources.items()}
        delayed = {gene: DelayedProtein(mrna, lifetime) for gene, mrna in mrnas.items() if lifetime}
        return replace(self, sources=mrnas | delayed)

    def with_mrnas(self, mrnas: Mapping[str, Source]) -> "Model":
        changed = {gene: self.sources[gene].with_mrna(mrna) for gene, mrna in mrnas.items()}
        return replace(self, sources={**self.sources, **changed})

    def reached_by(self, genes: Collection[str]) -> set[str]:
        """The other genes whose equations pass on a change in these."""
        return self.network.with_descendants(genes).difference(genes, self.given)

    def sentences(self, time_unit: str) -> list[str]:
        """On the sources that are not the genes' own equations."""
        users: dict[type, tuple[Source, list[str]]] = {}
        for gene in self.network.genes:
            for source in dict.fromkeys((self.sources[gene], self.sources[gene].mrna)):
                users.setdefault(type(source), (source, []))[1].append(gene)
        kinds = (users[kind] for kind in (DelayedProtein, GivenCurve, FollowedCurve) if kind in users)
        return [source.sentence(genes, time_unit) for source, genes in kinds]
