"""Random networks on the same genes. The order of the genes and edges does not affect them."""

import numpy as np

from grnfit.network.graph import Network

_SWAPS_PER_EDGE = 50


def same_edge_count(network: Network, random: np.random.Generator) -> Network:
    """Any network with as many edges, and as many self-loops among them, with equal probability."""
    genes = sorted(network.genes)
    size, loops = len(genes), sum(source == target for source, target in network.edges)
    edges = [(genes[index], genes[index]) for index in random.choice(size, loops, replace=False)]
    for pair in random.choice(size * (size - 1), len(network.edges) - loops, replace=False):
        source, other = divmod(pair, size - 1)
        edges.append((genes[source], genes[other + (other >= source)]))
    return Network(network.genes, tuple(sorted(edges)))


def same_degrees(network: Network, random: np.random.Generator) -> Network:
    """Each gene keeps its self-loop, and its numbers of regulators and targets.

    Two or three edges pass their targets round, many times over. Pairs alone could never reverse a cycle of
    three. A refused move counts as a step, which makes all such networks equally likely in the long run.
    """
    loops = [edge for edge in network.edges if edge[0] == edge[1]]
    edges = sorted(edge for edge in network.edges if edge[0] != edge[1])
    present, steps = set(edges), _SWAPS_PER_EDGE * len(edges)
    # Drawn with replacement, so that some moves are always refused and the walk has no period.
    picks, sizes = random.integers(max(len(edges), 1), size=(steps, 3)), random.integers(2, 4, size=steps)
    for pick, size in zip(picks.tolist(), sizes.tolist(), strict=True):
        chosen = pick[:size]
        old = [edges[index] for index in chosen]
        new = [(source, old[place - 1][1]) for place, (source, _) in enumerate(old)]
        if len({*chosen}) == len({*new}) == size and all(a != b and (a, b) not in present for a, b in new):
            present.difference_update(old)
            present.update(new)
            for index, edge in zip(chosen, new, strict=True):
                edges[index] = edge
    return Network(network.genes, tuple(sorted(edges + loops)))
