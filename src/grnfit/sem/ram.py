"""The reticular action model (RAM) of McArdle and McDonald (1984), and the derivatives of its likelihood.

A holds the paths and P the errors' (co)variances. With B = (I - A)^-1, all variables have the covariance
B P B', and Sigma is the genes' block of it. Each derivative of Sigma is u v' + v u', where u and v are
columns of Z, the genes' rows of [B, B P B']. So scores and information take a few small products.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from grnfit.numerics import Flags, Floats, Ints
from grnfit.sem.constants import FLAT


class RamEntries(NamedTuple):
    """The entries of A and P that some parameters occupy, with the columns of Z for their derivatives."""

    row: Ints  # a path's target; also the column u
    column: Ints
    is_path: Flags
    partner: Ints  # the column v
    factor: Floats  # a half for a variance, which u v' + v u' counts twice

    @classmethod
    def of(cls, places: Sequence[tuple[int, int, bool]], size: int) -> "RamEntries":
        row, column, path = np.array(places, dtype=np.int64).reshape(-1, 3).T.copy()
        halved = (row == column) & (path == 0)
        return cls(row, column, path == 1, column + size * path, np.where(halved, 0.5, 1.0))

    @property
    def is_variance(self) -> Flags:
        return self.factor < 1

    def take(self, which: Ints | slice) -> "RamEntries":
        return RamEntries._make(field[which] for field in self)

    def scores(self, products: Floats) -> Floats:
        """Half of tr(R dSigma), given Z' R Z."""
        return products[self.row, self.partner] * self.factor

    def information(self, other: "RamEntries", products: Floats) -> Floats:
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


class ImpliedMoments(NamedTuple):
    """The covariances that a model implies at given parameters. Genes come before latents."""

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
        """Z, the genes' rows of [B, B P B']."""
        genes = len(self.precision)
        return np.concatenate((self.effects[:genes], self.covariance[:genes]), axis=1)

    def residual_products(self, sample: Floats) -> Floats:
        """Z' R Z, where R = W (S - Sigma) W and W is the inverse of Sigma."""
        weighted = self.precision @ self.columns
        return weighted.T @ (sample - self.sigma) @ weighted

    def precision_products(self) -> Floats:
        """Z' W Z."""
        columns = self.columns
        return columns.T @ self.precision @ columns


class InverseInformation(NamedTuple):
    """A generalised inverse of a Fisher information matrix, which may be singular."""

    inverse: Floats  # in the directions that have any information
    flat: Flags  # the parameters that take part in the other directions, and so are not identified
    root: Floats  # times its transpose, the inverse

    @classmethod
    def of(cls, information: Floats) -> "InverseInformation":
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


class RamLayout:
    """The map from theta, the free parameters, to A and P. Those with one label share an element."""

    def __init__(
        self, genes: int, size: int, entries: RamEntries, numbers: list[int], fixed: list[float]
    ) -> None:
        self.genes, self.size, self.entries = genes, size, entries
        self.fixed = np.array(fixed, dtype=float)
        self.free = np.flatnonzero(np.array(numbers) >= 0)
        self.theta_index = np.array(numbers, dtype=np.int64)[self.free]  # of each free parameter
        self.npar = max(numbers, default=-1) + 1
        self.free_entries = entries.take(self.free)
        self._identity = np.eye(size)
        # In the stack of A and P, a covariance has two places.
        self._place = entries.row * size + entries.column + ~entries.is_path * size**2
        self._mirror = np.where(entries.is_path, self._place, entries.column * size + entries.row + size**2)

    def values(self, theta: Floats) -> Floats:
        """The value of every parameter, fixed or free."""
        values = self.fixed.copy()
        values[self.free] = theta[self.theta_index]
        return values

    def pooled(self, by_parameter: Floats) -> Floats:
        """Rows of free parameters, summed into a row for each element of theta."""
        if self.npar == len(self.free):
            return by_parameter
        sums = np.zeros((self.npar, *by_parameter.shape[1:]))
        np.add.at(sums, self.theta_index, by_parameter)
        return sums

    def matrices(self, theta: Floats) -> Floats:
        """A and P."""
        stack = np.zeros(2 * self.size**2)
        stack[self._place] = stack[self._mirror] = self.values(theta)
        return stack.reshape(2, self.size, self.size)

    def implied(self, theta: Floats) -> ImpliedMoments | None:
        """None where the values give the genes no valid covariance."""
        paths, errors = self.matrices(theta)
        *_, effects, singular = lapack.dgesv(self._identity - paths, self._identity)
        covariance = effects @ errors @ effects.T
        inverse = None if singular else invert(covariance[: self.genes, : self.genes])
        return ImpliedMoments(effects, covariance, *inverse) if inverse and np.isfinite(inverse[1]) else None

    def score(self, implied: ImpliedMoments, sample: Floats) -> Floats:
        """The gradient of the log-likelihood of one profile, on average."""
        return self.pooled(self.free_entries.scores(implied.residual_products(sample)))

    def information(self, implied: ImpliedMoments) -> Floats:
        """The expected Fisher information of one complete profile."""
        each = self.free_entries.information(self.free_entries, implied.precision_products())
        return self.pooled(self.pooled(each).T)
