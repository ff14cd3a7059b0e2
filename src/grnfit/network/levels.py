"""Priority levels (Zhang et al. 2018) by an exact rule, and the order in which equations are solved."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np

from grnfit.network.graph import Network
from grnfit.network.measures import adjacency, components, edge_ends

Component = tuple[str, ...]  # genes that all regulate one another, directly or not
Wave = list[Component]  # components of which none regulates another


def gene_levels(network: Network) -> dict[str, int]:
    """Each gene's level, from 1, in the network's order.

    Level 1 is the components that nothing outside regulates. Each further level is the unplaced targets of
    the one before, with their unplaced ancestors. So no gene has a regulator in a later level.
    That is a shortest path from level 1, on which only the steps down an edge count.
    """
    from scipy.sparse.csgraph import dijkstra

    ends, count = edge_ends(network), len(network.genes)
    targets, regulators = adjacency(ends, count), adjacency(ends[::-1], count)
    component = components(targets, "strong")
    above, below = component[ends]
    roots = np.flatnonzero(~np.isin(component, below[above != below]))
    # A step up costs 1, since 0 means no edge. A step down costs more than all steps up together.
    costs = regulators + count * (targets > regulators)
    levels = dijkstra(costs, indices=roots, min_only=True) // count + 1
    return dict(zip(network.genes, levels.astype(int).tolist(), strict=True))


def level_waves(network: Network) -> list[list[Wave]]:
    """For each level, its components, with regulators in earlier waves than their targets."""
    genes = defaultdict(list)
    for gene, level in gene_levels(network).items():
        genes[level].append(gene)
    return [waves(network.subnetwork(genes[level])) for level in sorted(genes)]


def components_of(network: Network) -> list[Component]:
    members, graph = defaultdict(list), adjacency(edge_ends(network), len(network.genes))
    for gene, label in zip(network.genes, components(graph, "strong").tolist(), strict=True):
        members[label].append(gene)
    return [tuple(sorted(genes)) for genes in members.values()]


def waves(network: Network) -> list[Wave]:
    """Each component in the first wave after all that regulate it, in the order of names."""
    members = components_of(network)
    place = {gene: index for index, genes in enumerate(members) for gene in genes}
    sorter, found = TopologicalSorter(dict.fromkeys(range(len(members)), ())), []
    for regulator, target in network.edges:
        if place[regulator] != place[target]:
            sorter.add(place[target], place[regulator])
    sorter.prepare()
    while ready := sorter.get_ready():
        found.append(sorted(members[index] for index in ready))
        sorter.done(*ready)
    return found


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
