"""An order in which to solve a network's equations."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grnfit.network.graph import Network

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class SolvingOrder:
    """Strongly connected groups of genes, regulators first. It depends on names, not on the input's order."""

    core: tuple[tuple[str, ...], ...]
    leaves: tuple[str, ...]  # genes that regulate no other gene


def solving_order(network: Network) -> SolvingOrder:
    import networkx as nx

    regulating = {regulator for regulator, target in network.edges if regulator != target}
    graph = network.subnetwork(regulating).to_networkx()
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    groups = nx.condensation(graph)
    members = nx.get_node_attributes(groups, "members")
    core = tuple(
        _mostly_forward(graph, members[group])
        for generation in nx.topological_generations(groups)
        for group in sorted(generation, key=lambda group: min(members[group]))
    )
    # Neighbours that share regulators find their sensitivities still in the processor's cache.
    targets = Counter(regulator for regulator, _ in network.edges)
    leaves = sorted(
        set(network.genes) - regulating,
        key=lambda leaf: (sorted((-targets[gene], gene) for gene in network.regulators[leaf]), leaf),
    )
    return SolvingOrder(core, tuple(leaves))


def _mostly_forward(graph: "nx.DiGraph", genes: set[str]) -> tuple[str, ...]:
    """Order a feedback loop so that few genes regulate an earlier one: each costs the solver extra work.

    A greedy feedback vertex set goes last, and what remains is acyclic.
    """
    import networkx as nx

    if len(genes) == 1:
        return tuple(genes)
    loop, torn = nx.DiGraph(graph.subgraph(genes)), []
    while cyclic := [
        gene for group in nx.strongly_connected_components(loop) if len(group) > 1 for gene in group
    ]:
        torn.append(max(cyclic, key=lambda gene: (loop.in_degree(gene) * loop.out_degree(gene), gene)))
        loop.remove_node(torn[-1])
    return (*nx.lexicographical_topological_sort(loop), *torn)
