"""Small patterns of edges."""

from collections.abc import Iterator

from grnfit.network.graph import Network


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
