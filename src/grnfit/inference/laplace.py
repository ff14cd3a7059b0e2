"""Laplace's approximation around a minimum, computed without a matrix of all unknowns by all unknowns."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dtrtri

from grnfit.errors import FitError
from grnfit.inference.cost import Cost
from grnfit.model.parameters import Point
from grnfit.numerics import Floats
from grnfit.numerics.arrowhead import cholesky_factor
from grnfit.numerics.least_squares import Solution

_CHUNK = 1_000


@dataclass(frozen=True, eq=False)
class LaplaceCovariance:
    """The posterior covariance under Laplace's approximation, as a square root of the inverse normal matrix.

    With independent standard normal u and v, a draw is

    core = core_root u,    leaves = leaf_root (v - border core).
    """

    core_root: Floats
    leaf_root: sparse.csr_array
    border: Floats

    @classmethod
    def at(cls, cost: Cost, point: Point) -> "LaplaceCovariance":
        return cls.of(cost, cost.at(point))

    @classmethod
    def of(cls, cost: Cost, here: Solution) -> "LaplaceCovariance":
        layout, point, matrix = cost.space.layout, here.point, here.matrix
        # With no penalty, a direction that the data do not inform would make the matrix singular.
        jitter = (
            1e-11 * matrix[np.arange(point.size), cost.space.diagonal_column] + 1e-14 / cost.space.typical**2
        )
        factor, positive = cholesky_factor(matrix, layout, jitter)
        if not (positive and np.isfinite(here.cost)):
            raise FitError("The fit ended where the model cannot be differentiated. Check the fixed values.")
        core, sizes = layout[0], np.diff(layout)
        core_root = np.triu(dtrtri(factor[:core, :core].T)[0]) if core else np.zeros((0, 0))
        entries, rows, columns = [np.zeros(0)], [np.zeros(0, int)], [np.zeros(0, int)]
        for size in np.unique(sizes):
            members = layout[:-1][sizes == size, None] + np.arange(size)
            entries.append(np.linalg.inv(np.tril(factor[members, core : core + size])).ravel().astype(float))
            rows.append(np.tile(members - core, size).ravel())
            columns.append(np.repeat(members - core, size))
        places, shape = (np.concatenate(rows), np.concatenate(columns)), (point.size - core,) * 2
        leaf_root = sparse.csr_array((np.concatenate(entries), places), shape)
        return cls(core_root, leaf_root, np.ascontiguousarray(factor[core:, :core]))

    @property
    def log_precisions(self) -> Floats:
        """Per unknown, its share of the normal matrix's log determinant."""
        return -2 * np.log(np.concatenate([self.core_root.diagonal(), self.leaf_root.diagonal()]))

    def variances(self, combinations: sparse.csr_array) -> Floats:
        """The variance of each row's linear combination of the unknowns."""
        if (count := combinations.shape[0]) <= _CHUNK:
            return self._variances(combinations)
        chunks = (combinations[first : first + _CHUNK] for first in range(0, count, _CHUNK))
        return np.concatenate(list(map(self._variances, chunks)))

    def _variances(self, chunk: sparse.csr_array) -> Floats:
        core = len(self.core_root)
        own, shared = chunk[:, core:] @ self.leaf_root, chunk[:, :core] @ self.core_root
        rows = np.repeat(np.arange(own.shape[0]), np.diff(own.indptr))
        leaves = np.unique(rows)
        shared[leaves] -= (own @ self.border)[leaves] @ self.core_root
        return np.bincount(rows, own.data**2, own.shape[0]) + np.einsum("ij,ij->i", shared, shared)

    def colour(self, normals: Floats) -> Floats:
        """Turn standard normal draws (draws x unknowns) into draws with this covariance."""
        size = len(self.core_root)
        core = self.core_root @ normals.T[:size]
        return np.vstack([core, self.leaf_root @ (normals.T[size:] - self.border @ core)]).T

    def solve(self, vectors: Floats) -> Floats:
        """Each row times the inverse normal matrix."""
        size = len(self.core_root)
        leaves = vectors[:, size:] @ self.leaf_root
        return self.colour(np.hstack([(vectors[:, :size] - leaves @ self.border) @ self.core_root, leaves]))


def occam_factors(cost: Cost, minimum: Solution) -> Floats:
    """Per unknown, what Laplace's approximation adds to the cost to make it -2 log evidence.

    The sum is the log determinant of the prior's covariance over the posterior's (MacKay 1992).
    """
    return LaplaceCovariance.of(cost, minimum).log_precisions - np.log(cost.target.penalty.precision)
