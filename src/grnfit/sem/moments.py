"""The data: profiles, and the covariance matrix that sums them up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grnfit.errors import InputError, listing
from grnfit.numerics import Floats, Ints
from grnfit.options import Variant
from grnfit.sem.missing import Gaps, saturated

_SINGULAR = 1e-10  # the least eigenvalue of a correlation matrix


class Likelihood(Variant, noun="likelihood"):
    wishart, divisor = False, "N"


class Normal(Likelihood, name="normal"):
    """As in lavaan."""


class Wishart(Likelihood, name="wishart"):
    wishart, divisor = True, "N - 1"


@dataclass(frozen=True, eq=False)
class Moments:
    genes: tuple[str, ...]
    covariance: Floats  # with divisor `weight`
    n: int
    wishart: bool = False

    @classmethod
    def from_sample(
        cls, genes: Sequence[str], covariance: Floats, n: int, wishart: bool = False
    ) -> "Moments":
        """From the usual covariance matrix, whose divisor is N - 1."""
        check_definite(genes, covariance)
        return cls(tuple(genes), covariance * (1 if wishart else (n - 1) / n), n, wishart)

    @property
    def weight(self) -> int:
        """Chi-square is this times the discrepancy."""
        return self.n - self.wishart

    @cached_property
    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self.covariance)[1])

    @property
    def correlations(self) -> Floats:
        return correlation(self.covariance)

    def select(self, genes: Sequence[str]) -> "Moments":
        if tuple(genes) == self.genes:
            return self
        at = [self.genes.index(gene) for gene in genes]
        return replace(self, genes=tuple(genes), covariance=self.covariance[np.ix_(at, at)])


@dataclass(frozen=True, eq=False)
class Profiles:
    genes: tuple[str, ...]
    samples: tuple[str, ...]
    values: Floats  # samples by genes, NaN where missing

    @property
    def complete(self) -> bool:
        return not np.isnan(self.values).any()

    def take(self, rows: Ints) -> "Profiles":
        return Profiles(self.genes, tuple(self.samples[row] for row in rows), self.values[rows])

    def moments(self, wishart: bool = False) -> Moments:
        """With missing values, the maximum-likelihood covariance, found by EM."""
        self.check()
        n = len(self.values)
        if self.complete:
            return Moments.from_sample(self.genes, np.atleast_2d(np.cov(self.values.T)), n, wishart)
        return Moments.from_sample(self.genes, self.unrestricted[1] * n / (n - 1), n, wishart)

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps(self.values)

    @cached_property
    def unrestricted(self) -> tuple[Floats, Floats]:
        """The means and covariance of greatest likelihood."""
        means, covariance, settled = saturated(self.gaps)
        check_definite(self.genes, covariance)
        if not settled:
            sparse = np.argsort(-np.isnan(self.values).sum(axis=0))[:3]
            raise InputError(
                "Too many values are missing to estimate the genes' covariances. Leave out genes with "
                f"many gaps, such as {listing(self.genes[gene] for gene in sparse)}."
            )
        return means, covariance

    def check(self) -> None:
        """Refuse profiles that cannot give a covariance matrix."""
        n, genes = self.values.shape
        if n <= genes:
            raise InputError(f"{genes} genes need more than {genes} profiles, and there are {n}.")
        varies = np.fmax.reduce(self.values) > np.fmin.reduce(self.values)
        if flat := [gene for gene, fine in zip(self.genes, varies, strict=True) if not fine]:
            raise InputError(f"These genes have no two different values: {listing(flat)}. Leave them out.")
        seen = (~np.isnan(self.values)).astype(float)
        if apart := [
            f"{self.genes[a]} and {self.genes[b]}" for a, b in np.argwhere(np.triu(seen.T @ seen < 3, 1))
        ]:
            raise InputError(
                f"These genes are measured together in under 3 profiles: {listing(apart)}. "
                "Leave out one of each pair."
            )


def correlation(covariance: Floats) -> Floats:
    spread = np.sqrt(np.diag(covariance))
    return covariance / np.outer(spread, spread)


def check_definite(genes: Sequence[str], covariance: Floats) -> None:
    variances = covariance.diagonal()
    if flat := [gene for gene, variance in zip(genes, variances, strict=True) if not 1e-60 < variance < 1e60]:
        raise InputError(f"The variance of {listing(flat)} must lie between 1e-60 and 1e60.")
    sizes, directions = np.linalg.eigh(covariance / np.sqrt(np.outer(variances, variances)))
    if sizes[0] < _SINGULAR:
        shares = np.abs(directions[:, 0])
        involved = listing(genes[at] for at in np.argsort(-shares) if shares[at] > 0.2 * shares.max())
        cause = (
            f"no data can give the covariances of {involved}. Check them for a slip"
            if sizes[0] < -1e-6
            else f"one of {involved} is a copy or a sum of the others, or they share too few profiles. "
            "Leave one out"
        )
        raise InputError(f"The covariance matrix is not positive definite: {cause}.")
