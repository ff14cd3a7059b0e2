"""The network's edges whose targets were measured, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from grnfit.network import Network
from grnfit.numerics import Floats, Ints


@dataclass(frozen=True, eq=False)
class Regulons:
    """The regulators' measured targets, with an entry in each array per edge."""

    names: tuple[str, ...]  # of the regulators
    genes: int  # how many were measured
    regulator: Ints
    target: Ints  # a row of the profiles
    known: Floats  # +1, -1, or 0 for no known sign
    on_others: Floats  # 1, or 0 for the regulator's own gene, whose mRNA is no evidence of its activity

    @classmethod
    def of(cls, network: Network, signs: Mapping[tuple[str, str], int], genes: tuple[str, ...]) -> "Regulons":
        """Sorted by name, so that the answer does not depend on the order of the file."""
        row = {gene: index for index, gene in enumerate(genes)}
        edges = sorted(edge for edge in network.edges if edge[1] in row)
        column = {name: index for index, name in enumerate(dict.fromkeys(name for name, _ in edges))}
        return cls(
            tuple(column),
            len(genes),
            np.array([column[name] for name, _ in edges], dtype=np.int64),
            np.array([row[gene] for _, gene in edges], dtype=np.int64),
            np.array([signs.get(edge, 0) for edge in edges], dtype=float),
            np.array([name != gene for name, gene in edges], dtype=float),
        )

    def per_regulator(self, by_edge: Floats | None = None) -> Floats:
        """Sums over each regulator's edges, or their number."""
        return np.bincount(self.regulator, by_edge, len(self.names)).astype(float)

    def matrix(self, by_edge: Floats | None = None) -> sparse.csr_array:
        """Genes x regulators."""
        entries = np.ones(self.target.size) if by_edge is None else by_edge
        return sparse.csr_array((entries, (self.target, self.regulator)), (self.genes, len(self.names)))
