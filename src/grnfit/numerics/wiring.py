"""A network as the kernels see it."""

from typing import NamedTuple

import numpy as np

from grnfit.numerics import Flags, Ints
from grnfit.numerics.compiler import inlined, routine

# A condition's parameters lie in one vector of slots: a weight per edge, then each of these per gene.
THRESHOLD, PRODUCTION, DEGRADATION, INITIAL, STIMULUS, BASELINE = range(6)
SLOTS_PER_GENE = 6


class Wiring(NamedTuple):
    """A network in compressed sparse form, with its kinetics and the layout of its sensitivities.

    Genes are numbered so that regulators come before their targets, except within a feedback loop.
    The core, the genes that regulate another gene, comes first; the rest are leaves. A leaf's parameters
    affect that leaf alone, so all leaves share the sensitivity columns that follow the core's.
    """

    kinetics: int
    exponent: float  # of Hill kinetics
    edge_start: Ints  # gene i is the target of edges edge_start[i] to edge_start[i + 1]
    regulator: Ints  # per edge
    group_start: Ints  # the genes of each strongly connected component
    torn_start: Ints  # each group's part of `torn`
    torn: Ints  # genes that regulate an earlier gene of their own group
    genes: int
    core_genes: int
    columns: int  # of the sensitivities. This and the next are multiples of four, so some may be unused.
    core_columns: int
    column: Ints  # per slot: its sensitivity column, or -1
    is_protein: Flags  # per gene: it only follows its one regulator, an mRNA, at its degradation rate


@inlined
def gene_slot(wiring: Wiring, gene: int, kind: int) -> int:
    return wiring.regulator.size + SLOTS_PER_GENE * gene + kind


@inlined
def own_slot_count(wiring: Wiring, gene: int) -> int:
    return wiring.edge_start[gene + 1] - wiring.edge_start[gene] + SLOTS_PER_GENE


@inlined
def own_slot(wiring: Wiring, gene: int, index: int) -> int:
    """The slots of a gene's equation in turn: its per-gene slots, then its incoming weights."""
    if index < SLOTS_PER_GENE:
        return gene_slot(wiring, gene, index)
    return wiring.edge_start[gene] + index - SLOTS_PER_GENE


class Sparsity(NamedTuple):
    """The sparsity pattern of the sensitivities: a gene depends on its own parameters and its ancestors'."""

    sizes: Ints  # per gene
    columns: Ints  # a row per gene: the first column of each such quad, in order


@routine
def find_sparsity(wiring: Wiring, columns: int) -> Sparsity:
    """`columns` is the wiring's, or 0 where no sensitivities are wanted."""
    quads = columns // 4
    count, found = np.zeros(wiring.genes, np.int64), np.zeros((wiring.genes, quads), np.int64)
    last_group = np.zeros(quads, np.int64)  # counted from 1: the last that each quad reached
    for group in range(1, wiring.group_start.size if quads else 0):
        genes = range(wiring.group_start[group - 1], wiring.group_start[group])
        for gene in genes:
            for index in range(own_slot_count(wiring, gene)):
                column = wiring.column[own_slot(wiring, gene, index)]
                if column >= 0:
                    last_group[column // 4] = group
            for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
                for index in range(count[wiring.regulator[edge]]):
                    last_group[found[wiring.regulator[edge], index] // 4] = group
        for member in genes:
            size = 0
            for place in range(quads):
                if last_group[place] == group:
                    found[member, size] = 4 * place
                    size += 1
            count[member] = size
    return Sparsity(count, found)


@routine
def every_quad(columns: int) -> Ints:
    """The first column of each."""
    firsts = np.zeros(columns // 4, np.int64)
    for index in range(firsts.size):
        firsts[index] = 4 * index
    return firsts


@inlined
def nonzero_quads(sparsity: Sparsity, gene: int) -> Ints:
    return sparsity.columns[gene][: sparsity.sizes[gene]]
