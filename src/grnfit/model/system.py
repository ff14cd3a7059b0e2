"""A network, a kinetics and a parameter table, arranged for the kernels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from grnfit.expression import Condition
from grnfit.expression.parameters import DEGRADATION, STIMULUS, WEIGHT, Kind
from grnfit.model.kinetics import Kinetics
from grnfit.model.model import Model
from grnfit.model.parameters import ByGene, ByUnknown, GeneNumbers, ParameterTable, Rows, Unknowns, Values
from grnfit.model.sources import Node
from grnfit.model.splines import SmoothingSpline, pack_curves
from grnfit.network import Network
from grnfit.network.levels import solving_order
from grnfit.numerics import Flags, Floats, Ints, Names
from grnfit.numerics.terms import InputCurves
from grnfit.numerics.wiring import SLOTS_PER_GENE, Wiring


@dataclass(frozen=True, eq=False)
class System:
    """The system of equations that the kernels solve, with the maps from genes, rows and unknowns to it.

    The kernels take each `Node` as a gene of its own.
    """

    table: ParameterTable
    model: Model
    wiring: Wiring
    number: dict[Node, int]  # in the kernels
    position: Ints  # the kernels' number of each of the network's genes
    slot: Ints  # per row of the table
    row_gene: GeneNumbers
    unknown_rows: Rows
    block_start: Ints  # the arrowhead layout of the unknowns
    place: Ints
    inputs: tuple[SmoothingSpline, ...]
    curves: InputCurves  # one for each input
    stimulus_of: dict[str, str]  # whose strengths each condition takes

    @property
    def kinetics(self) -> Kinetics:
        return self.model.kinetics

    @property
    def columns(self) -> int:
        return self.wiring.columns

    @cached_property
    def unknown_gene(self) -> GeneNumbers:
        return self.row_gene[self.unknown_rows]

    @cached_property
    def unknown_table(self) -> ParameterTable:
        """The free rows, as the unknowns are ordered."""
        return self.table.select(self.unknown_rows)

    def per_gene(self, by_unknown: ByUnknown) -> ByGene:
        """The sum over each gene's own."""
        return np.bincount(self.unknown_gene, by_unknown, self.position.size).astype(float)

    def unknowns_of(self, rows: Rows) -> Unknowns:
        """The unknown of each of these rows, or -1."""
        unknown = np.full(len(self.table) + 1, -1)
        unknown[self.unknown_rows] = np.arange(self.unknown_rows.size)
        return unknown[rows]

    def numbers(self, genes: Iterable[str]) -> list[int]:
        """The kernels' numbers of these genes' equations."""
        return [self.number[Node(gene)] for gene in genes]

    def seen_numbers(self, genes: Iterable[str]) -> list[int]:
        """The same, but of the mRNA that their targets see."""
        return [self.number[self.model.sources[gene].node(gene).mrna] for gene in genes]

    @cached_property
    def seen(self) -> Ints:
        return np.array(self.seen_numbers(self.model.network.genes), dtype=np.int64)

    def upstream(self, numbers: Sequence[int]) -> Flags:
        """In the kernels' numbering: these genes, and all that act on them, directly or not."""
        wiring, found = self.wiring, np.zeros(self.wiring.genes, dtype=bool)
        target, new = np.repeat(np.arange(wiring.genes), np.diff(wiring.edge_start)), np.array(numbers, int)
        while new.size:
            found[new] = True
            new = wiring.regulator[found[target] & ~found[wiring.regulator]]
        return found

    def neighbours(self, genes: GeneNumbers) -> GeneNumbers:
        """The other end of each of their edges, outgoing and then incoming. A curve is -1."""
        gene, wiring = self.to_kernels(np.arange(self.position.size), -1), self.wiring
        gene[wiring.is_protein] = gene[wiring.regulator[wiring.edge_start[:-1][wiring.is_protein]]]
        regulator, target = gene[wiring.regulator], np.repeat(gene, np.diff(wiring.edge_start))
        return np.append(target[np.isin(regulator, genes)], regulator[np.isin(target, genes)])

    def to_kernels(self, by_gene: Any, fill: float = 0.0) -> Any:
        """An array whose last axis runs over the network's genes, in the kernels' numbering."""
        arranged = np.full((*by_gene.shape[:-1], len(self.number)), fill, dtype=by_gene.dtype)
        arranged[..., self.position] = by_gene
        return arranged

    def from_kernels(self, by_number: Any) -> Any:
        """The inverse of `to_kernels`."""
        return by_number[..., self.position]

    def by_unknown(self, by_column: Floats, condition: str) -> Floats:
        """The kernels' sensitivities (their genes x times x columns) as genes x times x unknowns."""
        unknown = self.slot_unknowns(condition)
        column, unknown = self.wiring.column[unknown >= 0], unknown[unknown >= 0]
        own = self.unknown_gene[unknown] == np.arange(self.position.size)[:, None]
        reaches = (column < self.wiring.core_columns) | own
        found = np.zeros((self.position.size, by_column.shape[1], self.unknown_rows.size))
        found[:, :, unknown] = by_column[self.position][:, :, column] * reaches[:, None, :]
        return found

    def slot_rows(self, condition: str) -> Rows:
        """The row that fills each slot in a condition, or -1. Its own rows beat those for all conditions."""
        if condition not in self._slot_rows:
            rows = np.full(self.wiring.column.size, -1)
            for name in ("", condition):
                chosen = np.flatnonzero(self.table.condition == name)
                rows[self.slot[chosen]] = chosen
            if (owner := self.stimulus_of.get(condition, condition)) != condition:
                chosen = np.flatnonzero((self.table.condition == owner) & (self.table.kind == STIMULUS))
                rows[self.slot[chosen]] = chosen
            self._slot_rows[condition] = rows
        return self._slot_rows[condition]

    @cached_property
    def _slot_rows(self) -> dict[str, Rows]:
        return {}

    def curves_in(self, condition: str) -> Ints:
        """The curve that each gene follows, or -1. A new condition has those of the first measured one."""
        if not self.inputs:
            return np.full(self.wiring.genes, -1)
        genes, conditions = self._curve_owners
        numbers, own = np.full(self.wiring.genes, -1), np.flatnonzero(conditions == condition)
        followed, first = np.unique(genes, return_index=True)
        numbers[followed], numbers[genes[own]] = first, own
        return numbers

    @cached_property
    def _curve_owners(self) -> tuple[Ints, Names]:
        genes = self.seen_numbers(given.gene for given in self.inputs)
        return np.array(genes, dtype=np.int64), np.array(
            [given.condition for given in self.inputs], dtype=str
        )

    def slot_values(self, values: Values, condition: str) -> Floats:
        """Leading axes of `values` carry over."""
        rows = self.slot_rows(condition)
        filled = np.where(rows >= 0, values.take(rows, axis=-1), 0.0)
        if self.model.delay:
            filled[..., slots_of(self.wiring, DEGRADATION)[self.wiring.is_protein]] = 1 / self.model.delay
        return filled

    def slot_unknowns(self, condition: str) -> Unknowns:
        return self.unknowns_of(self.slot_rows(condition))


def slots_of(wiring: Wiring, kind: Kind) -> Ints:
    """Each gene's slot for a kind that is not a weight, in the kernels' numbering."""
    assert kind.slot is not None
    return np.arange(wiring.regulator.size + kind.slot, wiring.column.size, SLOTS_PER_GENE)


def build_system(
    model: Model, table: ParameterTable, conditions: Sequence[Condition], log2_curves: bool
) -> System:
    network, sources = model.network, model.sources
    seen = tuple(sources[source].node(source, source == target) for source, target in network.edges)
    number, edge_number, graph = _number_graph(network, model.followed, seen)
    genes, edges = len(number), graph.regulator.size
    own_number = {gene: number[Node(gene)] for gene in network.genes}
    owner = np.array([own_number[gene] for gene in table.gene.tolist()])
    slot = edges + SLOTS_PER_GENE * owner + table.by_kind(lambda kind: kind.slot or 0)
    weights = table.of_kind(WEIGHT)
    ends = zip(table.regulator[weights].tolist(), table.gene[weights].tolist(), strict=True)
    slot[weights] = [edge_number[edge] for edge in ends]
    free = np.flatnonzero(table.free)
    unknown_rows = free[np.lexsort((table.condition[free], slot[free], owner[free]))]
    first_unknown, place = _share_leaf_columns(owner[unknown_rows], genes, graph.core_genes)

    _, first_use = np.unique(slot[unknown_rows], return_index=True)
    column_rows = unknown_rows[np.sort(first_use)]
    first_column, places = _share_leaf_columns(owner[column_rows], genes, graph.core_genes)
    used = int(first_column[graph.core_genes])
    core_columns = _in_quads(used)
    places[used:] += core_columns - used
    column = np.full(edges + SLOTS_PER_GENE * genes, -1)
    column[slot[column_rows]] = places

    wiring = graph._replace(
        kinetics=model.kinetics.code,
        exponent=float(model.exponent),
        columns=_in_quads(int(places.max(initial=-1)) + 1),
        core_columns=core_columns,
        column=column,
    )
    position = np.array(list(own_number.values()))
    block_start = np.unique(first_unknown[graph.core_genes :])
    gene = np.zeros(genes, dtype=np.int64)
    gene[position] = np.arange(position.size)
    order = {series.name: place for place, series in enumerate(conditions)}
    inputs = tuple(sorted(model.curves, key=lambda curve: order[curve.condition]))
    return System(
        table,
        model,
        wiring,
        number,
        position,
        slot,
        gene[owner],
        unknown_rows,
        block_start,
        place,
        inputs,
        pack_curves(inputs, log2_curves),
        stimulus_owners(conditions),
    )


def _share_leaf_columns(owner: Ints, genes: int, core_genes: int) -> tuple[Ints, Ints]:
    """For items sorted by their gene: each gene's first item, and each item's column."""
    first = np.searchsorted(owner, np.arange(genes + 1))
    items = np.arange(owner.size)
    return first, np.where(owner < core_genes, items, first[core_genes] + items - first[owner])


def _in_quads(columns: int) -> int:
    return -(-columns // 4) * 4


@lru_cache(maxsize=8)
def _number_graph(
    given: Network, followed: tuple[str, ...], seen: tuple[Node, ...]
) -> tuple[dict[Node, int], dict[tuple[str, str], int], Wiring]:
    """Number the nodes and edges, each of which acts by its node in `seen`. There are no columns yet."""
    rewired = {(node, Node(edge[1])): edge for node, edge in zip(seen, given.edges, strict=True)}
    proteins = {node.mrna: node for node in seen if node.is_protein}
    nodes: Any = (
        *map(Node, given.genes),
        *(Node(gene, is_curve=True) for gene in followed),
        *proteins.values(),
    )
    links: Any = (*rewired, *proteins.items())
    network: Any = Network(nodes, links)  # it only sorts and hashes its genes
    order = solving_order(network)
    groups = [*order.core, *((leaf,) for leaf in order.leaves)]
    number: dict[Any, int] = {
        gene: index for index, gene in enumerate(gene for group in groups for gene in group)
    }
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
        genes=len(number),
        core_genes=len(number) - len(order.leaves),
        columns=0,
        core_columns=0,
        column=np.zeros(0, dtype=np.int64),
        is_protein=np.array([node.is_protein for node in number], dtype=bool),
    )
    return number, {rewired[edge]: index for index, edge in enumerate(edges) if edge in rewired}, wiring


def stimulus_owners(conditions: Sequence[Condition]) -> dict[str, str]:
    """For each stimulated condition, the first with its treatment, under whose name the strengths stand."""
    first: dict[str, str] = {}
    return {
        series.name: first.setdefault(series.treatment, series.name) if series.treatment else series.name
        for series in conditions
        if series.stimulus
    }
