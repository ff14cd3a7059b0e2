"""Measures of a network's shape, on sparse arrays so that a genome is quick."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import numpy as np

from grnfit.network.graph import Network
from grnfit.numerics import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def edge_ends(network: Network) -> Ints:
    """Two rows: the position among the genes of each edge's regulator, and of its target."""
    position = {gene: index for index, gene in enumerate(network.genes)}
    return np.fromiter((position[gene] for edge in network.edges for gene in edge), np.int64).reshape(-1, 2).T


def adjacency(ends: Ints, genes: int) -> "csr_array":
    """A 1 in the first end's row and the second's column."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(ends.shape[1]), ends.astype(np.int32)), shape=(genes, genes))


def components(graph: "csr_array", connection: Literal["strong", "weak"]) -> Ints:
    """Each gene's component, numbered from 1 by falling size, and then by its first gene."""
    from scipy.sparse.csgraph import connected_components

    _, labels = connected_components(graph, connection=connection)
    _, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[labels] + 1


def betweenness(graph: "csr_array") -> Floats:
    """For each gene, the sum over ordered pairs of others of the share of their shortest paths through it.

    Brandes' two recursions are triangular solves, once the genes are sorted by distance from the source.
    """
    from scipy.sparse import eye_array
    from scipy.sparse.csgraph import dijkstra
    from scipy.sparse.linalg import spsolve_triangular

    ends, found = np.array(graph.nonzero()), np.zeros(graph.shape[0])
    regulates = np.diff(graph.indptr) > 0
    for source in np.unique(ends[0, regulates[ends[1]]]):  # no other gene begins a path of two steps
        distance = dijkstra(graph, indices=source, unweighted=True)
        order = np.argsort(distance, kind="stable")
        rank, reached = np.empty_like(order), order[: np.isfinite(distance).sum()]
        rank[order] = np.arange(order.size)
        before, after = distance[ends]
        steps = adjacency(rank[ends[:, np.isfinite(before) & (after == before + 1)]], reached.size)
        system = eye_array(reached.size, format="csr") - steps
        paths = spsolve_triangular(system.T.tocsr(), (reached == source).astype(float))
        onward = spsolve_triangular(system, 1 / paths, lower=False)
        found[reached[1:]] += (paths * (steps @ onward))[1:]
    return found


def scale_free_metric(ends: Ints) -> int:
    """Equation 5 of Zhang et al. (2018): the sum over edges of the product of their two genes' degrees."""
    return sum(np.bincount(ends.ravel())[ends].prod(axis=0).tolist())


def feed_forward_loops(network: Network) -> Iterator[tuple[str, str, str]]:
    """Every three genes (X, Y, Z) with the edges X to Y, X to Z and Y to Z, in the order of their names.

    Further edges among them do not matter, so two regulators of each other make two loops with each target.
    """
    targets: dict[str, set[str]] = {gene: set() for gene in network.genes}
    for regulator, target in network.edges:
        if regulator != target:
            targets[regulator].add(target)
    for x in sorted(targets):
        for y in sorted(targets[x]):
            for z in sorted(targets[x] & targets[y]):
                yield x, y, z
