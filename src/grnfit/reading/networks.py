"""Networks from tables, SIF and GraphML."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

from grnfit.errors import Faults, InputError, notices
from grnfit.network import Network
from grnfit.reading.edge_marks import signs_in
from grnfit.reading.edge_tables import ASK_ORIENTATION, settle, table_network
from grnfit.reading.edges import Edges, distinct
from grnfit.reading.graphml import is_graphml, read_graphml
from grnfit.reading.headings import requesting
from grnfit.reading.names import DATE_FAULT, dates
from grnfit.reading.options import Orientation
from grnfit.reading.sif import is_sif, read_sif
from grnfit.reading.tables import Source, read_table
from grnfit.reading.tables.delimited import text_lines
from grnfit.reading.tables.files import check_counts, read_bytes
from grnfit.reading.tables.sources import path_of
from grnfit.reading.tables.spreadsheets import is_spreadsheet
from grnfit.reading.tables.table import Request


def read_network(
    source: "Source | Network", *, orientation: Orientation | None = None, column: Any = None
) -> Network:
    """Read an edge list, a labelled matrix, SIF or GraphML.

    `orientation` says what the first column holds, where the table's own headings do not. `column` says
    which heading has a role, as in `{"regulator": "TF_symbol"}`.
    """
    with requesting(column) as request:
        return source if isinstance(source, Network) else read_edges(source, orientation, request).caseless()


def read_edges(
    source: "Source | Network", orientation: Orientation | None, request: Request, what: str = "network"
) -> Edges:
    if isinstance(source, Network):
        return Edges("The network", list(source.genes), list(source.edges), source=source)
    if orientation not in (None, *get_args(Orientation)):
        raise InputError(f"Unknown orientation '{orientation}'. Use {ASK_ORIENTATION}.")
    faults, path = Faults(), path_of(source)
    content = read_bytes(path) if path else b""
    edges = _graph_file(path, content, orientation, faults) if path and not is_spreadsheet(content) else None
    edges = edges or table_network(read_table(source, what, request, content), orientation, faults)
    faults.raise_if_any()
    if not edges.pairs:
        raise InputError(f"{edges.name} has no edges.")
    edges = replace(edges.by_genes(), source=source)
    check_counts(edges.name, genes=len(edges.genes), edges=len(edges.network.edges))
    if (repeats := len(edges.pairs) - len(edges.network.edges)) and what == "network":
        notices.warning(f"{edges.name}: repeated edges count once ({repeats:,} repeats).")
    return edges


def _graph_file(path: Path, content: bytes, asked: Orientation | None, faults: Faults) -> Edges | None:
    name = str(path)
    relations: list[str] = []
    if is_graphml(content):
        genes, edges, directed = read_graphml(name, content)
    elif is_sif(path, lines := text_lines(name, content)):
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
    if settle(name, "rows-are-regulators" if directed else None, asked) == "rows-are-targets":
        edges = [(target, source) for source, target in edges]
    network = Edges(name, distinct(genes), edges, partial(signs_in, relations))
    for index in dates(network.genes):
        faults.add(f"{name}: {DATE_FAULT.format(cell=network.genes[index])}")
    return network
