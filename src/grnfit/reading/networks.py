"""Networks from tables, SIF, GMT and GraphML, and the known signs of their edges."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.expression.parameters import WEIGHT, Parameter
from grnfit.network import Network
from grnfit.reading.edge_tables import ASK_ORIENTATION, settled_orientation, table_network
from grnfit.reading.edges import EdgeList, distinct, signs_in
from grnfit.reading.graph_files import is_gmt, is_graphml, is_sif, read_gmt, read_graphml, read_sif
from grnfit.reading.headings import requesting
from grnfit.reading.names import DATE_FAULT, dates
from grnfit.reading.naming import NameResolver
from grnfit.reading.options import Orientation
from grnfit.reading.tables import Request, Source, check_counts, path_of, read_bytes, read_table
from grnfit.reading.tables.delimited import text_lines
from grnfit.reading.tables.spreadsheets import is_spreadsheet

Signs = dict[tuple[str, str], int]


def read_network(
    source: "Source | Network", *, orientation: Orientation | None = None, column: Any = None
) -> Network:
    """Read an edge list, a labelled matrix, SIF, GMT or GraphML.

    `orientation` says what the first column holds, where the table's own headings do not. `column` says
    which heading has a role, as in `{"regulator": "TF_symbol"}`.
    """
    with requesting(column) as request:
        return source if isinstance(source, Network) else read_edges(source, orientation, request).caseless()


def read_edges(
    source: "Source | Network",
    orientation: Orientation | None,
    request: Request,
    what: str = "network",
    *,
    data_follow: bool = False,
) -> EdgeList:
    """Where `data_follow`, the caller runs `refuse_lists` once it knows their rows."""
    if isinstance(source, Network):
        return EdgeList("The network", list(source.genes), list(source.edges), source=source)
    if orientation not in (None, *get_args(Orientation)):
        raise InputError(f"Unknown orientation '{orientation}'. Use {ASK_ORIENTATION}.")
    faults, path = Faults(), path_of(source)
    content = read_bytes(path) if path else b""
    edges = _graph_file(path, content, orientation, faults) if path and not is_spreadsheet(content) else None
    edges = edges or table_network(read_table(source, what, request, content), orientation, faults)
    if faults.found or not data_follow:
        edges.refuse_lists((), faults)
    faults.raise_if_any()
    if not edges.pairs:
        raise InputError(f"{edges.name} has no edges.")
    edges = replace(edges.by_genes(), source=source)
    check_counts(edges.name, genes=len(edges.genes), edges=len(edges.network.edges))
    if (repeats := len(edges.pairs) - len(edges.network.edges)) and what == "network":
        notices.warning(f"{edges.name}: repeated edges count once ({repeats:,} repeats).")
    return edges


def _graph_file(path: Path, content: bytes, asked: Orientation | None, faults: Faults) -> EdgeList | None:
    name = str(path)
    relations: list[str] = []
    if is_graphml(content):
        genes, edges, directed = read_graphml(name, content)
    elif is_gmt(path, lines := text_lines(name, content)):
        (genes, edges), directed = read_gmt(name, lines), True
    elif is_sif(path, lines):
        (genes, edges, relations), directed = read_sif(name, lines, faults), True
    else:
        # Before the slow work on the cells.
        check_counts(name, edges=sum(not line.isspace() for line in lines) - 1)
        return None
    if not directed and asked is None:
        raise InputError(
            f"{name} has undirected edges. Export it as a directed graph or, if each edge's source is its "
            "regulator, use --orientation rows-are-regulators."
        )
    if settled_orientation(name, "rows-are-regulators" if directed else None, asked) == "rows-are-targets":
        edges = [(target, source) for source, target in edges]
    network = EdgeList(name, distinct(genes), edges, partial(signs_in, relations))
    for index in dates(network.genes):
        faults.add(f"{name}: {DATE_FAULT.format(cell=network.genes[index])}")
    return network


def as_bounds(signs: Mapping[tuple[str, str], int]) -> list[Parameter]:
    return [
        Parameter(WEIGHT, gene, by, lower=0.0 if sign > 0 else None, upper=0.0 if sign < 0 else None)
        for (by, gene), sign in signs.items()
    ]


def read_prior(source: Source, orientation: Orientation | None, request: Request) -> EdgeList:
    """The network's `orientation` holds for a prior that does not show its own."""
    try:
        listed = read_edges(source, None, request, "prior", data_follow=True)
    except InputError:
        if orientation is None:
            raise
        listed = read_edges(source, orientation, request, "prior", data_follow=True)
    if objection := listed.signs().objection:
        raise InputError(f"{listed.name}, which is --prior, {objection}")
    return listed


def regulons_in(prior: EdgeList, network: Network, naming: NameResolver) -> Network:
    """The network's genes, with the prior's edges from its regulators."""
    gene, regulators = naming.renamed(prior.genes, prior.name), {by for by, _ in network.edges}
    edges = [(gene[by], gene[target]) for by, target in prior.pairs if gene[by] in regulators]
    return Network.from_edges(edges, network.genes)


def asked_signs(
    source: Source, own: EdgeList, network: Network, naming: NameResolver, request: Request
) -> Signs:
    """Those of `--signs`, whose file may be the one that the network's `own` edges came from."""
    listed = (
        own if own.came_from(source) else read_edges(source, None, request, "signs").fitting(naming.knows)
    )
    return signs_of(listed, network, naming, asked=True)


def signs_of(listed: EdgeList, network: Network, naming: NameResolver, *, asked: bool) -> Signs:
    """The sign of each edge of the network that has one. Objections are faults only if the user `asked`."""
    said, faults, edges = listed.signs(), Faults(), set(network.edges)
    if said.objection:
        if asked:
            raise InputError(f"{listed.name} {said.objection}")
        return {}
    gene = naming.renamed(listed.genes, listed.name)
    found: dict[tuple[str, str], int] = {}  # 0 for an edge with both signs
    unclear = []
    for row, ((regulator, target), sign) in enumerate(zip(listed.pairs, said.values, strict=True)):
        edge = gene[regulator], gene[target]
        if sign:
            found[edge] = sign if found.get(edge, sign) == sign else 0
        elif sign is None and edge in edges:
            unclear.append((row, 0))
    both = [" -> ".join(edge) for edge, sign in found.items() if not sign and edge in edges]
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
    return {edge: sign for edge, sign in found.items() if sign and edge in edges}
