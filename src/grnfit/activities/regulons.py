"""The network's edges whose targets were measured, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from grnfit.activities.constants import FEWEST_TARGETS, SIGNED_SHARE
from grnfit.errors import InputError
from grnfit.network import Network
from grnfit.numerics import Flags, Floats, Ints

_MOST_REGULATORS = 5_000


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
        if len(column) > _MOST_REGULATORS:
            raise InputError(
                f"The network has {len(column):,} regulators. The limit is {_MOST_REGULATORS:,}."
            )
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

    @property
    def scored(self) -> Ints:
        """The regulators that have enough targets for a score."""
        return np.flatnonzero(self.per_regulator(self.on_others) >= FEWEST_TARGETS)

    @property
    def signed(self) -> Flags:
        """Per regulator, whether enough signs are known to fix its direction."""
        size, known = (self.per_regulator(self.on_others * part) for part in (1.0, np.abs(self.known)))
        return known >= np.maximum(FEWEST_TARGETS, SIGNED_SHARE * size)

    def signs(self, used: bool = True) -> sparse.csr_array:
        """Genes x scored regulators. It is 1 for all targets where signs are too few, or are not `used`."""
        by_edge = np.where(used & self.signed[self.regulator], self.known, 1.0)
        found = self.matrix(self.on_others * by_edge)[:, self.scored]
        found.eliminate_zeros()
        return found
