"""How 0.1.0 ordered its unknowns, and which of them it logged."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from grnfit.numerics import Floats
from grnfit.writing.encoding import Json, floats, plain_floats

if TYPE_CHECKING:
    import networkx as nx

_KINDS = ("weight", "threshold", "production", "degradation", "initial", "stimulus")  # within one gene


def names(table: Json, rows: list[int]) -> Json:
    return {name: [table[name][row] for row in rows] for name in ("kind", "regulator", "gene", "condition")}


class Unknowns:
    """Turns vectors in the solver's order into columns beside `names`."""

    def __init__(self, problem: Json) -> None:
        table = problem["table"]
        self.names = names(table, [row for row, free in enumerate(table["free"]) if free])
        number = {gene: index for index, gene in enumerate(_gene_order(problem["network"]))}
        keys = [
            (number[gene], _KINDS.index(kind), regulator, condition)
            for kind, regulator, gene, condition in zip(*self.names.values(), strict=True)
        ]
        self._unknown = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        logged = ["degradation"]
        if problem["kinetics"] != "linear":
            logged += ["initial", "production"] if problem["objective"] == "standard" else ["initial"]
        self._logged = np.array([kind in logged for kind in self.names["kind"]], dtype=bool)

    def arrange(self, per_unknown: Any) -> Any:
        if len(per_unknown) != self._unknown.size:
            raise ValueError("A vector does not have an entry for each unknown.")
        return per_unknown[self._unknown]

    def column(self, vector: list[Any]) -> list[Any]:
        return plain_floats(self.arrange(floats(vector)))

    def estimates(self, points: list[list[Any]]) -> Json:
        values: Floats = self.arrange(floats(points).T)
        values[self._logged] = np.exp(values[self._logged])
        return self.names | {"values": plain_floats(values)}


def _gene_order(network: Json) -> list[str]:
    """Strongly connected groups of regulators, from the top, and then the genes that regulate no other."""
    import networkx as nx

    edges = sorted((regulator, target) for regulator, target in network["edges"])
    regulating = {regulator for regulator, target in edges if regulator != target}
    graph = nx.DiGraph()
    graph.add_nodes_from(sorted(regulating))
    graph.add_edges_from(edge for edge in edges if edge[0] != edge[1] and edge[1] in regulating)
    groups = nx.condensation(graph)
    members = nx.get_node_attributes(groups, "members")
    core = [
        gene
        for generation in nx.topological_generations(groups)
        for group in sorted(generation, key=lambda group: min(members[group]))
        for gene in _loop_order(graph, members[group])
    ]
    targets = Counter(regulator for regulator, _ in edges)
    regulators: dict[str, list[tuple[int, str]]] = {gene: [] for gene in network["genes"]}
    for regulator, target in edges:
        regulators[target].append((-targets[regulator], regulator))
    return core + sorted(set(regulators) - regulating, key=lambda leaf: (sorted(regulators[leaf]), leaf))


def _loop_order(graph: "nx.DiGraph", genes: set[str]) -> list[str]:
    """A greedy feedback vertex set goes last."""
    import networkx as nx

    if len(genes) == 1:
        return list(genes)
    loop, torn = nx.DiGraph(graph.subgraph(genes)), []
    while cyclic := [
        gene for group in nx.strongly_connected_components(loop) if len(group) > 1 for gene in group
    ]:
        torn.append(max(cyclic, key=lambda gene: (loop.in_degree(gene) * loop.out_degree(gene), gene)))
        loop.remove_node(torn[-1])
    return [*nx.lexicographical_topological_sort(loop), *torn]
