"""A network as the kernels see it."""

from typing import NamedTuple

from grnfit.arrays import Flags, Ints
from grnfit.numerics.compiler import hot

# A condition's parameters lie in one vector of slots: a weight per edge, then each of these per gene.
THRESHOLD, PRODUCTION, DEGRADATION, INITIAL, STIMULUS, BASELINE = range(6)
SLOTS_PER_GENE = 6


class Wiring(NamedTuple):
    """Genes are numbered so that regulators come before their targets, except within a feedback loop.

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
    core_genes: int
    core_columns: int
    column: Ints  # per slot: its sensitivity column, or -1
    width: Ints  # per gene: its sensitivities are zero from this column on
    is_protein: Flags  # per gene: it only follows its one regulator, an mRNA, at its degradation rate


@hot
def gene_slot(wiring: Wiring, gene: int, kind: int) -> int:
    return wiring.regulator.size + SLOTS_PER_GENE * gene + kind


@hot
def own_slot_count(wiring: Wiring, gene: int) -> int:
    return wiring.edge_start[gene + 1] - wiring.edge_start[gene] + SLOTS_PER_GENE


@hot
def own_slot(wiring: Wiring, gene: int, index: int) -> int:
    """The slots of a gene's equation in turn: its per-gene slots, then its incoming weights."""
    if index < SLOTS_PER_GENE:
        return gene_slot(wiring, gene, index)
    return wiring.edge_start[gene] + index - SLOTS_PER_GENE
