"""An order in which to solve a network's equations."""

from collections import Counter
from dataclasses import dataclass
from graphlib import TopologicalSorter

from grnfit.network.graph import Network
from grnfit.network.levels import Component, components_of, waves


@dataclass(frozen=True)
class SolvingOrder:
    """A topological order of the strongly connected components. It depends on the names alone."""

    core: tuple[Component, ...]
    leaves: tuple[str, ...]  # genes that regulate no other gene


def solving_order(network: Network) -> SolvingOrder:
    between = tuple(edge for edge in network.edges if edge[0] != edge[1])
    regulating = {regulator for regulator, _ in between}
    graph = Network(network.genes, between).subnetwork(regulating)
    core = tuple(_mostly_forward(graph, group) for wave in waves(graph) for group in wave)
    # Neighbours that share regulators find their sensitivities still in the processor's cache.
    targets = Counter(regulator for regulator, _ in network.edges)
    leaves = sorted(
        set(network.genes) - regulating,
        key=lambda leaf: (sorted((-targets[gene], gene) for gene in network.regulators[leaf]), leaf),
    )
    return SolvingOrder(core, tuple(leaves))


def _mostly_forward(graph: Network, genes: Component) -> Component:
    """Order a feedback loop so that few genes regulate an earlier one: each costs the solver extra work.

    A greedy feedback vertex set goes last, and what remains is acyclic.
    """
    if len(genes) == 1:
        return genes
    loop, torn = graph.subnetwork(genes), []
    while cyclic := [gene for group in components_of(loop) if len(group) > 1 for gene in group]:
        above, below = Counter(edge[1] for edge in loop.edges), Counter(edge[0] for edge in loop.edges)
        torn.append(max((above[gene] * below[gene], gene) for gene in cyclic)[1])
        loop = loop.subnetwork(set(loop.genes) - {torn[-1]})
    sorter, ready, order = TopologicalSorter(loop.regulators), list[str](), []
    sorter.prepare()
    while ready := sorted([*ready, *sorter.get_ready()]):
        order.append(ready.pop(0))
        sorter.done(order[-1])
    return (*order, *torn)
