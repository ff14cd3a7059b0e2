"""Networks from tables, SIF and GraphML."""

from pathlib import Path
from typing import Any, get_args

from grnfit.errors import Faults, InputError
from grnfit.network import Network
from grnfit.reading.edge_tables import ASK_ORIENTATION, assemble, settle, table_network
from grnfit.reading.graphml import is_graphml, read_graphml
from grnfit.reading.headings import with_columns
from grnfit.reading.matrices import Orientation
from grnfit.reading.names import DATE_FAULT, dates
from grnfit.reading.sif import is_sif, read_sif
from grnfit.reading.tables import Source, read_table
from grnfit.reading.tables.delimited import text_lines
from grnfit.reading.tables.files import check_counts, read_bytes
from grnfit.reading.tables.sources import path_of
from grnfit.reading.tables.spreadsheets import is_spreadsheet


@with_columns
def read_network(
    source: "Source | Network", *, orientation: Orientation | None = None, column: Any = None
) -> Network:
    """Read an edge list, a labelled matrix, SIF or GraphML.

    `orientation` says what the first column holds, where the table's own headings do not.
    """
    if isinstance(source, Network):
        return source
    if orientation not in (None, *get_args(Orientation)):
        raise InputError(f"Unknown orientation '{orientation}'. Use {ASK_ORIENTATION}.")
    faults, path = Faults(), path_of(source)
    content = read_bytes(path) if path else b""
    name = str(path)
    network = (
        _graph_file(path, content, orientation, faults) if path and not is_spreadsheet(content) else None
    )
    if network is None:
        table = read_table(source, "network", content)
        name, network = table.name, table_network(table, orientation, faults)
    faults.raise_if_any()
    if not network.edges:
        raise InputError(f"{name} has no edges.")
    check_counts(name, genes=len(network.genes), edges=len(network.edges))
    return network


def _graph_file(path: Path, content: bytes, asked: Orientation | None, faults: Faults) -> Network | None:
    name = str(path)
    if is_graphml(content):
        genes, edges, directed = read_graphml(name, content)
    elif is_sif(path, lines := text_lines(name, content)):
        (genes, edges), directed = read_sif(name, lines, faults), True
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
    network = assemble(name, genes, edges)
    for index in dates(network.genes):
        faults.add(f"{name}: {DATE_FAULT.format(cell=network.genes[index])}")
    return network
