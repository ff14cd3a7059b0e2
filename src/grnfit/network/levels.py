"""Priority levels (Zhang et al. 2018), by an exact rule in place of the paper's genetic algorithm."""

from grnfit.network.graph import Network

Component = tuple[str, ...]  # genes that all regulate one another, directly or not
Wave = list[Component]  # components of which none regulates another


def level_waves(network: Network) -> list[list[Wave]]:
    """For each level, its components, with regulators in earlier waves than their targets.

    Level 1 is the components that nothing outside regulates. Each further level is the unplaced targets of
    the one before, with their unplaced ancestors. So no gene has a regulator in a later level.
    """
    import networkx as nx

    graph = nx.condensation(network.to_networkx())
    members = {node: tuple(sorted(genes)) for node, genes in graph.nodes(data="members")}
    level = {node for node, regulators in graph.in_degree if regulators == 0}
    placed, levels = set(level), []
    while level:
        waves = nx.topological_generations(nx.DiGraph(graph.subgraph(level)))
        levels.append([sorted(members[node] for node in wave) for wave in waves])
        reached = {target for node in level for target in graph.successors(node)} - placed
        level = set()
        while reached:
            level |= reached
            placed |= reached
            reached = {above for node in reached for above in graph.predecessors(node)} - placed
    return levels


def gene_levels(network: Network) -> dict[str, int]:
    """Each gene's level, from 1, in the network's order."""
    found = {
        gene: number
        for number, waves in enumerate(level_waves(network), start=1)
        for wave in waves
        for component in wave
        for gene in component
    }
    return {gene: found[gene] for gene in network.genes}
