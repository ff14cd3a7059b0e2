"""The penalty, as independent Gaussian terms that are linear in the unknowns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from grnfit.arrays import Flags, Floats
from grnfit.dynamics.model.kinetics import find_kinetics

if TYPE_CHECKING:
    from grnfit.dynamics.estimation.problem import Problem

# Under `standard`, the prior standard deviation of each unit-free quantity. That of the weights is chosen.
_SPREAD = {
    "weight": 1.0,
    "threshold": 1.5,
    "production": 1.0,
    "degradation": 1.0,
    "initial": 1.0,
    "stimulus": 1.5,
    "baseline": 1.0,  # until the noise is known
}
_START_SPREAD = 2.0  # of a level that is not a ratio to time 0
# A level that is no ratio to a resting state may lie anywhere on its sigmoid. Its ceiling P/d is kept near
# the highest level seen, or else deleting a repressor would raise it to heights that no data support.
_HEADROOM, _CEILING_SPREAD, _ACTIVATION_SPREAD = 1.1, 0.3, 2.5
_INTERCEPT_SPREAD = 10.0  # of the production in additive kinetics, which has to offset the regulators


@dataclass(frozen=True, eq=False)
class Prior:
    """Term k is (terms @ point - mean)[k], and belongs to unknown k."""

    terms: sparse.csr_array
    mean: Floats
    base_precision: Floats
    scaled: Flags  # alpha multiplies this term's precision
    restraint: Floats  # how many times narrower it is than a fair belief; intervals leave this out

    def precision(self, alpha: float) -> Floats:
        return self.base_precision * np.where(self.scaled, alpha, 1.0)

    def deviations(self, point: Floats) -> Floats:
        return self.terms @ point - self.mean


def build_prior(problem: "Problem") -> Prior:
    table, rows = problem.table, problem.system.unknown_rows
    kind, given = table.kind[rows], ~np.isnan(table.prior_mean[rows])
    additive = find_kinetics(problem.kinetics).additive
    at_one_unit = (kind == "initial") | (
        (kind == "production") & additive & (problem.objective == "standard")
    )
    usual = np.select(
        [kind == "degradation", at_one_unit], [problem.expression.typical_rate, problem.units], 0.0
    )
    mean = np.where(given, table.prior_mean[rows], usual)
    mean[problem.logged] = np.log(np.where(mean > 0, mean, 1.0))[problem.logged]
    identity = sparse.eye_array(rows.size, format="csr")
    if problem.objective != "standard":
        share = 1.0 / max(rows.size, 1) if problem.objective == "grnmap" else 1.0
        return Prior(
            identity, mean, np.full(rows.size, share), np.ones(rows.size, dtype=bool), np.ones(rows.size)
        )
    offsets, constants = _unit_free_offsets(problem, ~given & (not additive))
    spreads = _SPREAD | ({"production": _INTERCEPT_SPREAD} if additive else {})
    if problem.observation.scale != "log2-ratio":
        spreads |= {"initial": _START_SPREAD, "threshold": _ACTIVATION_SPREAD}
    spread = np.array([spreads[name] for name in kind.tolist()]) * problem.units
    ceiling = _log_ceilings(problem)
    capped = (kind == "production") & ~given & np.isfinite(ceiling)
    constants[capped] += ceiling[capped] + np.log(find_kinetics(problem.kinetics).resting_share)
    restraint = np.where(capped, spread / _CEILING_SPREAD, 1.0)
    own_start, held_start = _own_starts(problem)
    terms, constants = sparse.csr_array(identity - offsets - own_start), constants + held_start
    return Prior(terms, mean + constants, (restraint / spread) ** 2, kind == "weight", restraint)


def _own_starts(problem: "Problem") -> tuple[sparse.csr_array, Floats]:
    """The log2 starting level that each baseline is near: its estimated part, and its held part."""
    table, rows = problem.table, problem.system.unknown_rows
    start = {(table.gene[row], table.condition[row]): row for row in problem.own_starts.tolist()}
    links = sparse.dok_array((rows.size, len(table)))
    for term in np.flatnonzero(table.kind[rows] == "baseline").tolist() if start else ():
        if (place := (table.gene[rows[term]], table.condition[rows[term]])) in start:
            links[term, start[place]] = 1 / np.log(2)
    held = np.log(table.value, where=~table.free & (table.value > 0), out=np.zeros(len(table)))
    return links.tocsr()[:, rows], links.tocsr() @ held


def _log_ceilings(problem: "Problem") -> Floats:
    """Per unknown, its gene's expected log (P/d). NaN for ratios, and where the threshold is held."""
    system, cells, table = problem.system, problem.cells, problem.table
    ceilings = np.full(len(system.number), np.nan)
    if problem.observation.scale != "log2-ratio":
        seen = (cells.count > 0) & ~cells.deleted
        measured = seen.any(axis=0)
        # Not the very highest, which noise inflates in long series.
        top = np.nanquantile(np.where(seen, cells.mean, np.nan)[:, measured], 0.98, axis=0)
        level = np.maximum(2**top if problem.observation.logarithmic else top, 1.0)
        ceilings[system.position[measured]] = np.log(_HEADROOM * level)
    movable = system.row_gene[(table.kind == "threshold") & table.free]
    return np.where(np.isin(system.unknown_gene, movable), ceilings[system.unknown_gene], np.nan)


def _unit_free_offsets(problem: "Problem", chosen: Flags) -> tuple[sparse.csr_array, Floats]:
    """What to take from b and log P to get the activation at rest, b - sum of w, and log (P / 2d).

    It is returned as the part that is linear in the unknowns, and the part that is fixed.
    """
    table, rows = problem.table, problem.system.unknown_rows
    gene = problem.system.row_gene

    def links(term_kind: str, row_kind: str) -> sparse.csr_array:
        """Terms x table rows: 1 where a term and a row of these kinds belong to one gene."""
        genes = sparse.eye_array(len(problem.system.number), format="csr")
        of_term = sparse.diags_array(((table.kind[rows] == term_kind) & chosen) * 1.0) @ genes[gene[rows]]
        return of_term @ (sparse.diags_array((table.kind == row_kind) * 1.0) @ genes[gene]).T

    offsets = sparse.csr_array(links("threshold", "weight") + links("production", "degradation"))
    held = np.where(table.free, 0.0, table.value)
    is_rate = (table.kind == "degradation") & ~table.free
    held[is_rate] = np.log(held[is_rate])
    at_rest = -np.log(find_kinetics(problem.kinetics).resting_share) * (
        (table.kind[rows] == "production") & chosen
    )
    return offsets[:, rows], offsets @ held + at_rest
