"""Everything that a user supplies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from grnfit.expression import Expression
from grnfit.expression.parameters import Parameter
from grnfit.network import Network

USUAL_EXPONENT = 2.0  # of Hill kinetics
OtherNames = tuple[tuple[str, tuple[str, ...]], ...]  # (gene, what else the user's table of names calls it)


@dataclass(frozen=True)
class Study:
    """A network, all measured genes and what is known of the parameters, with every name already matched."""

    network: Network
    genome: Expression  # every measured gene; those of the network in its spelling
    parameters: tuple[Parameter, ...] = ()  # the user's; with no `latent`, known rates and --signs come first
    kinetics: str = "sigmoid"
    exponent: float = USUAL_EXPONENT
    inputs: tuple[str, ...] = ()  # regulators that are taken as measured
    objective: str = "standard"
    loss: str = "squared"
    deletion: str = "settled"  # a mutant was grown without its gene, or loses it at time 0
    trusted: tuple[str, ...] = ()  # regulators whose mRNA stands for their activity, on the user's word
    stimulated: tuple[str, ...] = ()  # the genes that a stimulus acts on; with none, they are searched for
    alpha: float | None = None  # the penalty that the input asks for under its own objective
    simulation_times: tuple[float, ...] = ()
    checksums: tuple[tuple[str, str], ...] = ()  # (file name, SHA-256) of each input file
    other_names: OtherNames = ()
    common_names: Mapping[str, str] = field(default_factory=dict)
    signs: Mapping[tuple[str, str], int] = field(default_factory=dict)  # of the edges, where known
    files: tuple[Path, ...] = ()
    latent: tuple[str, ...] = ()  # the regulators that act through an unmeasured activity
    # The signs of more edges, from the network's regulators to measured genes, that show the activities.
    prior: Mapping[tuple[str, str], int] = field(default_factory=dict)
    rates: Mapping[str, float] = field(default_factory=dict)  # of degradation, where they were measured
    half_life: float | None = None  # of the typical mRNA

    @cached_property
    def expression(self) -> Expression:
        """The genome's rows of the network's genes, in its order."""
        own = self.network.regulators
        conditions = tuple(
            replace(
                series,
                deleted=tuple(gene for gene in series.deleted if gene in own),
                forced=tuple(one for one in series.forced if one.gene in own),
            )
            for series in self.genome.conditions
        )
        return replace(self.genome, conditions=conditions).for_genes(self.network.genes)
