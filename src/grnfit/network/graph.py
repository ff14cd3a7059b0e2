"""A regulatory network: genes and directed edges."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from grnfit.errors import InputError, suggestion

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Network:
    """A regulatory network: genes, and edges as (regulator, target), each once and in the user's order."""

    genes: tuple[str, ...]
    edges: tuple[tuple[str, str], ...]

    @classmethod
    def from_edges(cls, edges: Iterable[tuple[str, str]], genes: Iterable[str] = ()) -> "Network":
        """The network of these edges, together with `genes`, which come first and need no edge."""
        unique = tuple(dict.fromkeys(edges))
        return cls(tuple(dict.fromkeys([*genes, *(gene for edge in unique for gene in edge)])), unique)

    @cached_property
    def regulators(self) -> dict[str, list[str]]:
        """Each gene's regulators, sorted by name."""
        found: dict[str, list[str]] = {gene: [] for gene in self.genes}
        for regulator, target in sorted(self.edges):
            found[target].append(regulator)
        return found

    def find(self, name: str) -> str:
        """The network's spelling of a gene's name, whatever its case and spaces."""
        if name in self.regulators:
            return name
        for gene in self.genes:
            if "".join(gene.split()).casefold() == "".join(name.split()).casefold():
                return gene
        raise InputError(f"Gene {name} is not in the network.{suggestion(name, self.genes)}")

    def with_ancestors(self, genes: Iterable[str]) -> set[str]:
        """These genes and all that are upstream of them."""
        found = set(genes)
        pending = list(found)
        while pending:
            new = set(self.regulators[pending.pop()]) - found
            found |= new
            pending.extend(new)
        return found

    def with_descendants(self, genes: Iterable[str]) -> set[str]:
        """These genes and all that are downstream of them."""
        return self._reversed.with_ancestors(genes)

    @cached_property
    def _reversed(self) -> "Network":
        return Network(self.genes, tuple((target, regulator) for regulator, target in self.edges))

    @property
    def targets(self) -> dict[str, list[str]]:
        """Each gene's targets, sorted by name."""
        return self._reversed.regulators

    def subnetwork(self, genes: Iterable[str]) -> "Network":
        """These genes and the edges among them."""
        kept = set(genes)
        return Network(
            tuple(gene for gene in self.genes if gene in kept),
            tuple(edge for edge in self.edges if kept.issuperset(edge)),
        )

    def to_networkx(self) -> "nx.DiGraph":
        """A directed graph, built in name order so that its algorithms ignore the order of the input."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(sorted(self.genes))
        graph.add_edges_from(sorted(self.edges))
        return graph
