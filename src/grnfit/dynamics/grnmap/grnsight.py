"""What GRNsight refuses, and clean sheets cannot put right."""

import re

import numpy as np

from grnfit.errors import listing, notices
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
