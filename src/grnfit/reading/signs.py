"""Known signs of edges: the network's own, or those of `--signs`, which bound the weights of a fit."""

from collections import defaultdict
from collections.abc import Mapping

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.experiment.parameters import WEIGHT, Parameter
from grnfit.network import Network
from grnfit.reading.edges import Edges
from grnfit.reading.naming import Naming
from grnfit.reading.networks import read_edges
from grnfit.reading.tables import Source
from grnfit.reading.tables.sources import path_of
from grnfit.reading.tables.table import Request

Signs = dict[tuple[str, str], int]


def as_bounds(signs: Mapping[tuple[str, str], int]) -> list[Parameter]:
    return [
        Parameter(WEIGHT, gene, by, lower=0.0 if sign > 0 else None, upper=0.0 if sign < 0 else None)
        for (by, gene), sign in signs.items()
    ]


def asked_signs(source: Source, own: Edges, network: Network, naming: Naming, request: Request) -> Signs:
    """Those of `--signs`, whose file may be the one that the network's `own` edges came from."""
    is_own = source is own.source or (path_of(source) is not None and path_of(source) == path_of(own.source))
    listed = own if is_own else read_edges(source, None, request, "signs").fitting(naming.knows)
    return signs_of(listed, network, naming, asked=True)


def signs_of(listed: Edges, network: Network, naming: Naming, *, asked: bool) -> Signs:
    """The sign of each edge of the network that has one. Doubts are faults only if the user `asked`."""
    said, faults, edges = listed.signs(), Faults(), set(network.edges)
    if said.doubt:
        if asked:
            raise InputError(f"{listed.name} {said.doubt}")
        return {}
    gene = naming.renamed(listed.genes, listed.name)
    found: dict[tuple[str, str], set[int]] = defaultdict(set)
    unclear = []
    for row, ((regulator, target), sign) in enumerate(zip(listed.pairs, said.values, strict=True)):
        edge = gene[regulator], gene[target]
        if sign:
            found[edge].add(sign)
        elif sign is None and edge in edges:
            unclear.append((row, 0))
    both = [" -> ".join(edge) for edge, signs in found.items() if len(signs) > 1 and edge in edges]
    if asked:
        if said.cells:
            said.cells.report(
                faults, unclear, "'{cell}' is not a sign. Write + or -, or ? where it is not known."
            )
        if both and not said.has_evidence:
            faults.add(f"{listed.name}: {listing(both)} also has the other sign. Keep one.")
        faults.raise_if_any()
        if edges.isdisjoint(found):
            raise InputError(
                f"{listed.name} gives a sign to no edge of the network. "
                "It needs the columns regulator, target and sign, with the network's names."
            )
        if extra := [" -> ".join(edge) for edge in found if edge not in edges]:
            notices.warning(
                f"{listed.name}: edges that are not in the network were left out: {listing(extra)}."
            )
    if both:
        notices.warning(f"{listed.name}: edges that are listed with both signs have none: {listing(both)}.")
    return {edge: min(signs) for edge, signs in found.items() if len(signs) == 1 and edge in edges}
