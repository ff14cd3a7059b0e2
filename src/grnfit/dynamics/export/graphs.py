"""The network of a fit or of a regression as a graph: NetworkX, GraphML and SIF."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from grnfit.dynamics.export.equations import refuse, xml_obstacles
from grnfit.dynamics.grnmap.sheets import note_network_refusals, note_uncalled_signs
from grnfit.errors import notices
from grnfit.writing.csv_files import unprotect

if TYPE_CHECKING:
    import networkx as nx

_PROTEIN_TO_DNA = "pd"
# A separator, a comment or a quotation.
_NOT_SIF = re.compile(r'[\x00-\x1f\x85\u2028\u2029]|^[#"]|"$')


def fitted_graph(fit: Any) -> "nx.DiGraph":
    """Nodes carry the columns of the gene table, and edges those of the edge table, where not empty."""
    import networkx as nx

    graph = nx.DiGraph()
    for row in fit.genes.to_dict("records"):
        graph.add_node(row.pop("gene"), **_known(row))
    for row in fit.edges.to_dict("records"):
        graph.add_edge(row.pop("regulator"), row.pop("target"), **_known(row))
    return graph


def _known(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if not pd.isna(value) and value != ""}


def write_graphml(fit: Any, path: Path) -> None:
    """With the `name` and `interaction` that Cytoscape and GRNsight look for. `pd` claims no sign."""
    import networkx as nx

    refuse("GraphML", xml_obstacles(fit.network.genes))
    graph = fitted_graph(fit)
    for gene, data in graph.nodes(data=True):
        data["name"] = gene
    for regulator, target, data in graph.edges(data=True):
        data.update(name=f"{regulator} ({_PROTEIN_TO_DNA}) {target}", interaction=_PROTEIN_TO_DNA)
    with path.open("wb") as file:
        nx.write_graphml_xml(graph, file)
    _note_for_grnsight(fit, path)


def write_sif(fit: Any, path: Path) -> None:
    """As GRNsight writes a weighted network: the weight is the relation, and a lone gene has its own line."""
    network = fit.network
    odd = [repr(gene) for gene in network.genes if _NOT_SIF.search(gene) or unprotect(gene) != gene]
    refuse("SIF", {"the name {}. Rename it, or export GraphML.": odd})
    linked = {gene for edge in network.edges for gene in edge}
    weights = fit.weights.tolist()
    lines = [
        f"{regulator}\t{weight!r}\t{target}\n"
        for (regulator, target), weight in zip(network.edges, weights, strict=True)
    ]
    lines += [f"{gene}\n" for gene in network.genes if gene not in linked]
    path.write_text("".join(lines), encoding="utf-8", newline="")
    if fit.uncertainty:
        notices.warning(
            "SIF holds the weights alone. To keep the intervals, verdicts and associations, export GraphML."
        )
    _note_for_grnsight(fit, path)


def _note_for_grnsight(fit: Any, path: Path) -> None:
    note_uncalled_signs(fit, path.name)
    note_network_refusals(fit.network, path.name)
