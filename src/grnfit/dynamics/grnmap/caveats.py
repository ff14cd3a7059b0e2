"""Notices of what a workbook cannot hold, and of what GRNsight will refuse or draw too surely."""

import re

import numpy as np

from grnfit.dynamics.verdicts import CALLS, edge_verdicts
from grnfit.errors import listing, notices
from grnfit.experiment.parameters import BASELINE
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.network import Network

_ID = re.compile(r"[A-Za-z0-9_-]{1,12}")
_TOO_MANY_GENES, _TOO_MANY_EDGES = 75, 150


def note_network_refusals(network: Network, file_name: str) -> None:
    genes, edges = network.genes, network.edges
    if odd := [gene for gene in genes if not _ID.fullmatch(gene)]:
        notices.warning(
            f"GRNsight will not open {file_name}: its gene names may have only up to 12 letters, digits, "
            f"_ and -. Rename {listing(odd)}."
        )
    if len(genes) >= _TOO_MANY_GENES or len(edges) >= _TOO_MANY_EDGES:
        notices.warning(
            f"GRNsight may not open {file_name}: it takes under {_TOO_MANY_GENES} genes and "
            f"{_TOO_MANY_EDGES} edges, and this network has {len(genes):,} and {len(edges):,}."
        )


def note_refusals(problem: Problem, file_name: str) -> None:
    genes = problem.network.genes
    note_network_refusals(problem.network, file_name)
    for wild in (condition for condition in problem.expression.conditions if condition.name == "wt"):
        if blank := [
            gene for gene, row in zip(genes, wild.values, strict=True) if not np.nan_to_num(row).any()
        ]:
            notices.warning(
                f"GRNsight may not open {file_name}: wt has no value other than 0 for {listing(blank)}."
            )


def note_what_is_lost(problem: Problem, name: str, consequence: str) -> None:
    """Name the parts of the model for which a workbook has no sheet."""
    table, followed = problem.table, problem.model.followed
    mutants = dict.fromkeys(table.condition[problem.own_starts].tolist())
    parts = {
        "the error of the time 0 that ratios share": table.of_kind(BASELINE).size,
        f"the levels at which {listing(mutants)} had settled before time 0": mutants,
        f"the smoothed measurements that the targets of {listing(followed)} see": followed,
    }
    if lost := [part for part, present in parts.items() if present]:
        notices.warning(f"{name} cannot hold these parts of the model: {'; '.join(lost)}. {consequence}")


def note_uncalled_signs(fit: Fit, name: str) -> None:
    """GRNsight picks an arrow or a bar by the weight's sign alone."""
    verdicts = edge_verdicts(fit)
    if uncalled := np.count_nonzero(~np.isin(verdicts, [*CALLS, "fixed", "sign given"])):
        notices.warning(
            f"{name}: GRNsight draws every weight as activation or repression, but the fit calls neither for "
            f"{uncalled:,} of {verdicts.size:,} edges. Those signs are associations at most."
        )
