"""The penalty, as independent Gaussian terms that are linear in the unknowns."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from grnfit.expression.parameters import BASELINE, DEGRADATION, INITIAL, PRODUCTION, THRESHOLD, WEIGHT, Kind
from grnfit.inference.constants import CEILING_HEADROOM, CEILING_SPREAD
from grnfit.inference.objectives import Objective
from grnfit.model.parameters import ByGene, ByUnknown, Point, Rows
from grnfit.model.system import System
from grnfit.numerics import Flags, Floats


@dataclass(frozen=True, eq=False)
class Prior:
    """The Gaussian prior. Its term k is (terms @ point - mean)[k], and belongs to unknown k."""

    terms: sparse.csr_array
    mean: Floats
    base_precision: Floats
    scaled: Flags  # alpha multiplies this term's precision

    def precision(self, alpha: float) -> Floats:
        return self.base_precision * np.where(self.scaled, alpha, 1.0)

    def deviations(self, point: Point) -> Floats:
        return self.terms @ point - self.mean


def prior_means(
    system: System, objective: Objective, typical_rate: float, units: ByUnknown, logged: Flags
) -> Point:
    table, intercept = system.unknown_table, system.kinetics.additive and objective.likelihood
    at_one_unit = (table.kind == INITIAL) | ((table.kind == PRODUCTION) & intercept)
    usual = np.where(table.kind == DEGRADATION, typical_rate, at_one_unit * units)
    mean = np.where(np.isnan(table.prior_mean), usual, table.prior_mean)
    return np.where(logged, np.log(np.where(mean > 0, mean, 1.0)), mean)


def plain_prior(mean: Point, objective: Objective) -> Prior:
    """The same penalty on every unknown."""
    ones = np.ones(mean.size)
    return Prior(_identity(mean.size), mean, ones * objective.share(mean.size), ones.astype(bool))


@lru_cache(maxsize=8)
def _identity(size: int) -> sparse.csr_array:
    return sparse.eye_array(size, format="csr")


def standard_prior(
    system: System, mean: Point, units: ByUnknown, own_starts: Rows, highest: ByGene | None
) -> Prior:
    """`highest` is each gene's top level. Ratios have none."""
    table, kinetics = system.unknown_table, system.kinetics
    open_mean = np.isnan(table.prior_mean)
    offsets, constants = _unit_free_offsets(system, open_mean & (not kinetics.additive))
    spread = table.by_kind(lambda kind: kind.prior_spread(kinetics.additive, highest is None)) * units
    if highest is not None:
        gene = system.unknown_gene
        ceiling = np.log(CEILING_HEADROOM * np.maximum(highest, 1.0))[gene]
        # A gene whose threshold is held has no other way to its level.
        movable = np.isin(gene, gene[table.kind == THRESHOLD])
        capped = (table.kind == PRODUCTION) & open_mean & movable & np.isfinite(ceiling)
        constants[capped] += ceiling[capped] + np.log(kinetics.resting_share)
        spread[capped] = CEILING_SPREAD
    own_start, held_start = _own_starts(system, own_starts)
    terms = sparse.csr_array(sparse.eye_array(mean.size, format="csr") - offsets - own_start)
    mean = mean + (constants + held_start)
    return Prior(terms, mean, spread**-2.0, table.kind == WEIGHT)


def _own_starts(system: System, own_starts: Rows) -> tuple[sparse.csr_array, Floats]:
    """The log2 starting level that each baseline is near: its estimated part, and its held part."""
    table, rows = system.table, system.unknown_rows
    start = {(table.gene[row], table.condition[row]): row for row in own_starts.tolist()}
    links = sparse.dok_array((rows.size, len(table)))
    for term in system.unknown_table.of_kind(BASELINE).tolist() if start else ():
        if (place := (table.gene[rows[term]], table.condition[rows[term]])) in start:
            links[term, start[place]] = 1 / np.log(2)
    held = np.log(table.value, where=~table.free & (table.value > 0), out=np.zeros(len(table)))
    return links.tocsr()[:, rows], links.tocsr() @ held


def _unit_free_offsets(system: System, chosen: Flags) -> tuple[sparse.csr_array, Floats]:
    """What to take from b and log P to get the activation at rest, b - sum of w, and log (P / 2d).

    It is returned as the part that is linear in the unknowns, and the part that is fixed.
    """
    table, rows, kind = system.table, system.unknown_rows, system.unknown_table.kind
    genes = sparse.eye_array(system.row_gene.max() + 1, format="csr")[system.row_gene]

    def links(term_kind: Kind, row_kind: Kind) -> sparse.csr_array:
        """Terms x table rows: 1 where a term and a row of these kinds belong to one gene."""
        of_term = sparse.diags_array(((kind == term_kind) & chosen) * 1.0) @ genes[rows]
        return of_term @ (sparse.diags_array((table.kind == row_kind) * 1.0) @ genes).T

    resting = system.kinetics.resting_input * links(THRESHOLD, WEIGHT)
    offsets = sparse.csr_array(resting + links(PRODUCTION, DEGRADATION))
    held = np.where(table.free, 0.0, table.value)
    is_rate = (table.kind == DEGRADATION) & ~table.free
    held[is_rate] = np.log(held[is_rate])
    at_rest = -np.log(system.kinetics.resting_share) * ((kind == PRODUCTION) & chosen)
    return offsets[:, rows], offsets @ held + at_rest
