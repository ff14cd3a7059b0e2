"""The algebra of the RAM form: A holds paths, P (co)variances, B = (I-A)^-1, and all covariances are B P B'.

Each derivative of the genes' covariance is u v' + v u', where u and v are columns of [B, B P B'] on the
genes' rows. Scores and information therefore take a few small products, for any number of parameters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from grnfit.numerics import Flags, Floats, Ints
from grnfit.sem.constants import FLAT


class Cells(NamedTuple):
    """Places in A and P, and the columns that make up their derivatives."""

    row: Ints  # a path's target; also the column u
    column: Ints
    is_path: Flags
    partner: Ints  # the column v
    factor: Floats  # a half for a variance, which u v' + v u' counts twice

    @classmethod
    def of(cls, places: Sequence[tuple[int, int, bool]], size: int) -> "Cells":
        row, column, path = np.array(places, dtype=np.int64).reshape(-1, 3).T.copy()
        halved = (row == column) & (path == 0)
        return cls(row, column, path == 1, column + size * path, np.where(halved, 0.5, 1.0))

    def take(self, which: Ints | slice) -> "Cells":
        return Cells._make(field[which] for field in self)

    def scores(self, products: Floats) -> Floats:
        """Half of tr(R dSigma), given Z' R Z."""
        return products[self.row, self.partner] * self.factor

    def information(self, other: "Cells", products: Floats) -> Floats:
        """Half of tr(W dSigma W dSigma) for each of these with each of the others, given Z' W Z."""
        u, v = products.take(self.row, 0), products.take(self.partner, 0)
        v *= self.factor[:, None]
        found = u.take(other.row, 1) * v.take(other.partner, 1)
        found += u.take(other.partner, 1) * v.take(other.row, 1)
        found *= other.factor
        return found

    def own_information(self, products: Floats) -> Floats:
        u, v = self.row, self.partner
        return (products[u, u] * products[v, v] + products[u, v] ** 2) * self.factor**2


class Implied(NamedTuple):
    """What a model predicts at some values. Genes come before latents."""

    effects: Floats  # B
    covariance: Floats  # of all variables
    precision: Floats  # of the genes
    log_determinant: float

    @property
    def sigma(self) -> Floats:
        genes = len(self.precision)
        return self.covariance[:genes, :genes]

    @property
    def columns(self) -> Floats:
        """Z."""
        genes = len(self.precision)
        return np.concatenate((self.effects[:genes], self.covariance[:genes]), axis=1)


class Curvature(NamedTuple):
    inverse: Floats  # of the information, in the directions that have any
    flat: Flags  # the unknowns that take part in the other directions
    root: Floats  # times its transpose, the inverse

    @classmethod
    def of(cls, information: Floats) -> "Curvature":
        diagonal = information.diagonal()
        scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
        sizes, directions = np.linalg.eigh(np.nan_to_num(information * scale * scale[:, None]))
        kept = sizes > FLAT
        root = directions[:, kept] * scale[:, None] / np.sqrt(sizes[kept])
        return cls(root @ root.T, (directions[:, ~kept] ** 2).sum(axis=1) > 1e-6, root)


def invert(covariance: Floats) -> tuple[Floats, float] | None:
    """The inverse and the log determinant, or None if the matrix is not positive definite."""
    factor, failed = lapack.dpotrf(covariance, lower=1)
    if failed:
        return None
    root = lapack.dtrtri(factor, lower=1)[0]
    return root.T @ root, 2 * float(np.log(factor.diagonal()).sum())


class Layout:
    """Where a model's unknowns go in A and P. Parameters with one label share an unknown."""

    def __init__(self, genes: int, size: int, cells: Cells, numbers: list[int], fixed: list[float]) -> None:
        self.genes, self.size, self.cells = genes, size, cells
        self.fixed = np.array(fixed, dtype=float)
        self.free = np.flatnonzero(np.array(numbers) >= 0)
        self.unknown = np.array(numbers, dtype=np.int64)[self.free]  # of each free parameter
        self.unknowns = max(numbers, default=-1) + 1
        self.free_cells = cells.take(self.free)
        self._identity = np.eye(size)
        # In the stack of A and P, a covariance has two places.
        self._place = cells.row * size + cells.column + ~cells.is_path * size**2
        self._mirror = np.where(cells.is_path, self._place, cells.column * size + cells.row + size**2)

    def values(self, unknowns: Floats) -> Floats:
        """Of every parameter."""
        values = self.fixed.copy()
        values[self.free] = unknowns[self.unknown]
        return values

    def pooled(self, by_parameter: Floats) -> Floats:
        """Rows of free parameters, summed into rows of unknowns."""
        if self.unknowns == len(self.free):
            return by_parameter
        sums = np.zeros((self.unknowns, *by_parameter.shape[1:]))
        np.add.at(sums, self.unknown, by_parameter)
        return sums

    def matrices(self, unknowns: Floats) -> Floats:
        """A and P."""
        stack = np.zeros(2 * self.size**2)
        stack[self._place] = stack[self._mirror] = self.values(unknowns)
        return stack.reshape(2, self.size, self.size)

    def implied(self, unknowns: Floats) -> Implied | None:
        """None where the values give the genes no valid covariance."""
        paths, errors = self.matrices(unknowns)
        *_, effects, singular = lapack.dgesv(self._identity - paths, self._identity)
        covariance = effects @ errors @ effects.T
        inverse = None if singular else invert(covariance[: self.genes, : self.genes])
        return Implied(effects, covariance, *inverse) if inverse and np.isfinite(inverse[1]) else None

    def score(self, implied: Implied, sample: Floats) -> Floats:
        """The gradient of the log-likelihood of one profile, on average."""
        return self.pooled(self.free_cells.scores(residual_products(implied, sample)))

    def information(self, implied: Implied) -> Floats:
        """Expected, of one complete profile."""
        each = self.free_cells.information(self.free_cells, precision_products(implied))
        return self.pooled(self.pooled(each).T)


def residual_products(implied: Implied, sample: Floats) -> Floats:
    weighted = implied.precision @ implied.columns
    return weighted.T @ (sample - implied.sigma) @ weighted


def precision_products(implied: Implied) -> Floats:
    columns = implied.columns
    return columns.T @ implied.precision @ columns
