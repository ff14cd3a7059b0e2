"""A network, a kinetics and a parameter table, arranged for the kernels."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from grnfit.arrays import Floats, Ints
from grnfit.dynamics.model.inputs import Input, pack_curves
from grnfit.dynamics.model.kinetics import USUAL_EXPONENT, Kinetics
from grnfit.dynamics.model.parameters import ParameterTable
from grnfit.network import Network
from grnfit.network.order import solving_order
from grnfit.numerics import wiring as slots
from grnfit.numerics.inputs import Curves
from grnfit.numerics.wiring import SLOTS_PER_GENE, Wiring

_OFFSETS = {
    "threshold": slots.THRESHOLD,
    "production": slots.PRODUCTION,
    "degradation": slots.DEGRADATION,
    "initial": slots.INITIAL,
    "stimulus": slots.STIMULUS,
    "baseline": slots.BASELINE,
}


@dataclass(frozen=True, eq=False)
class System:
    """Translates between the table's rows and the kernels' slots, unknowns and gene numbers.

    A followed regulator is two genes to the kernels: its equation, and the curve that its targets see.
    """

    table: ParameterTable
    kinetics: Kinetics
    wiring: Wiring
    number: dict[str, int]  # of each gene in the kernels
    position: Ints  # the kernels' number of each of the network's genes
    seen: Ints  # the same, but of its curve where a gene is followed
    slot: Ints  # per row of the table
    row_gene: Ints  # the kernels' number of each row's gene
    unknown_rows: Ints  # the row of each unknown
    block_start: Ints  # the arrowhead layout of the unknowns
    place: Ints
    inputs: tuple[Input, ...]
    curves: Curves  # one for each input

    @property
    def columns(self) -> int:
        return int(self.wiring.width.max())

    @property
    def unknown_gene(self) -> Ints:
        return self.row_gene[self.unknown_rows]

    def unknowns_of(self, rows: Ints) -> Ints:
        """The unknown of each of these rows, or -1."""
        unknown = np.full(len(self.table) + 1, -1)
        unknown[self.unknown_rows] = np.arange(self.unknown_rows.size)
        return unknown[rows]

    def seen_number(self, gene: str) -> int:
        return self.number.get(_curve_of(gene), self.number[gene])

    def to_kernels(self, by_gene: Any, fill: float = 0.0) -> Any:
        """An array whose last axis runs over the network's genes, in the kernels' numbering."""
        arranged = np.full((*by_gene.shape[:-1], len(self.number)), fill, dtype=by_gene.dtype)
        arranged[..., self.position] = by_gene
        return arranged

    def slot_rows(self, condition: str) -> Ints:
        """The row that fills each slot in a condition, or -1. Its own rows beat those for all conditions."""
        rows = np.full(self.wiring.column.size, -1)
        for name in ("", condition):
            chosen = np.flatnonzero(self.table.condition == name)
            rows[self.slot[chosen]] = chosen
        return rows

    def slot_values(self, values: Floats, condition: str) -> Floats:
        return np.append(values, 0.0)[self.slot_rows(condition)]

    def slot_unknowns(self, condition: str) -> Ints:
        return self.unknowns_of(self.slot_rows(condition))


def build_system(
    network: Network,
    kinetics: Kinetics,
    table: ParameterTable,
    exponent: float = USUAL_EXPONENT,
    inputs: tuple[Input, ...] = (),
    log2_inputs: bool = True,
    followed: frozenset[str] = frozenset(),
) -> System:
    number, edge_number, graph = _number_graph(network, followed)
    genes, edges = len(number), len(edge_number)
    row_gene = np.array([number[gene] for gene in table.gene.tolist()])
    slot = np.array(
        [
            edge_number[regulator, gene]
            if kind == "weight"
            else edges + SLOTS_PER_GENE * owner + _OFFSETS[kind]
            for kind, gene, regulator, owner in zip(
                table.kind.tolist(),
                table.gene.tolist(),
                table.regulator.tolist(),
                row_gene.tolist(),
                strict=True,
            )
        ]
    )
    free = np.flatnonzero(table.free)
    unknown_rows = free[np.lexsort((table.condition[free], slot[free], row_gene[free]))]
    first_unknown, place = _share_leaf_columns(row_gene[unknown_rows], genes, graph.core_genes)

    _, first_use = np.unique(slot[unknown_rows], return_index=True)
    column_rows = unknown_rows[np.sort(first_use)]
    first_column, places = _share_leaf_columns(row_gene[column_rows], genes, graph.core_genes)
    column = np.full(edges + SLOTS_PER_GENE * genes, -1)
    column[slot[column_rows]] = places
    core_columns = int(first_column[graph.core_genes])
    width = np.repeat(first_column[graph.group_start[1:]], np.diff(graph.group_start))
    width[graph.core_genes :] = core_columns + np.diff(first_column[graph.core_genes :])

    wiring = graph._replace(
        kinetics=kinetics.code,
        exponent=float(exponent),
        core_columns=core_columns,
        column=column,
        width=width,
    )
    position = np.array([number[gene] for gene in network.genes])
    block_start = np.unique(first_unknown[graph.core_genes :])
    return System(
        table,
        kinetics,
        wiring,
        number,
        position,
        np.array([number.get(_curve_of(gene), number[gene]) for gene in network.genes]),
        slot,
        row_gene,
        unknown_rows,
        block_start,
        place,
        inputs,
        pack_curves(inputs, log2_inputs),
    )


def _share_leaf_columns(owner: Ints, genes: int, core_genes: int) -> tuple[Ints, Ints]:
    """For items sorted by their gene: each gene's first item, and each item's column."""
    first = np.searchsorted(owner, np.arange(genes + 1))
    items = np.arange(owner.size)
    return first, np.where(owner < core_genes, items, first[core_genes] + items - first[owner])


def _curve_of(gene: str) -> str:
    return f"{gene}\0"  # no gene's own name


@lru_cache(maxsize=8)
def _number_graph(
    given: Network, followed: frozenset[str]
) -> tuple[dict[str, int], dict[tuple[str, str], int], Wiring]:
    """Number the genes and edges. The wiring has no columns yet."""
    # A gene's own curve would predict it trivially, so self-regulation stays with the equation.
    rewired = {
        (_curve_of(regulator) if regulator in followed and regulator != target else regulator, target): (
            regulator,
            target,
        )
        for regulator, target in given.edges
    }
    network = Network((*given.genes, *map(_curve_of, followed)), tuple(rewired))
    order = solving_order(network)
    groups = [*order.core, *((leaf,) for leaf in order.leaves)]
    number = {gene: index for index, gene in enumerate(gene for group in groups for gene in group)}
    edges = [(regulator, gene) for gene in number for regulator in network.regulators[gene]]
    torn = np.array(
        sorted({number[source] for source, target in edges if number[source] > number[target]}), int
    )
    group_start = np.cumsum([0, *map(len, groups)])
    wiring = Wiring(
        kinetics=0,
        exponent=0.0,
        edge_start=np.cumsum([0, *(len(network.regulators[gene]) for gene in number)]),
        regulator=np.array([number[regulator] for regulator, _ in edges], dtype=np.int64),
        group_start=group_start,
        torn_start=np.searchsorted(torn, group_start),
        torn=torn,
        core_genes=len(number) - len(order.leaves),
        core_columns=0,
        column=np.zeros(0, dtype=np.int64),
        width=np.zeros(0, dtype=np.int64),
    )
    return number, {rewired[edge]: index for index, edge in enumerate(edges)}, wiring
