"""Smaller networks from a large one."""

from collections.abc import Iterable
from itertools import chain, islice

from grnfit.errors import Faults, InputError, notices
from grnfit.network.graph import Network


def around(network: Network, genes: Iterable[str], neighbours: int = 0) -> Network:
    """These genes, those within `neighbours` edges of them in either direction, and all edges among them."""
    import networkx as nx

    faults, chosen = Faults(), []
    if neighbours < 0:
        faults.add(f"--neighbours takes a number of steps from 0 up, not {neighbours}.")
    for gene in genes:
        with faults.collecting():
            chosen.append(network.find(gene))
    faults.raise_if_any()
    layers = nx.bfs_layers(nx.Graph(network.to_networkx()), chosen)
    return network.subnetwork(chain.from_iterable(islice(layers, neighbours + 1)))


def largest_part(network: Network) -> Network:
    """The most genes that edges join, whatever their direction. Of equal parts, the first by name."""
    import networkx as nx

    if not network.genes:
        raise InputError("The network has no genes.")
    parts = sorted(nx.weakly_connected_components(network.to_networkx()), key=lambda p: (-len(p), min(p)))
    if len(parts) > 1 and len(parts[1]) == len(parts[0]):
        notices.warning(f"Several parts have {len(parts[0]):,} genes. The one with {min(parts[0])} was kept.")
    return network.subnetwork(parts[0])
