"""The data: profiles, their sample moments, and the EM algorithm for those with missing values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grnfit.errors import InputError, listing
from grnfit.numerics import Floats, Ints
from grnfit.options import Variant
from grnfit.sem.ram import invert

_BLOCK = 2_000_000  # numbers in a stack of small matrices
_MOST_ITERATIONS = 3000
_SINGULAR = 1e-10  # the least eigenvalue of a correlation matrix


class Likelihood(Variant, noun="likelihood"):
    """The likelihood of a SEM fit, which decides whether chi-square and covariances use N or N - 1."""

    wishart, divisor = False, "N"


class NormalLikelihood(Likelihood, name="normal"):
    """The normal likelihood of the profiles, as in lavaan."""


class WishartLikelihood(Likelihood, name="wishart"):
    """The Wishart likelihood of their covariance matrix, as in AMOS."""

    wishart, divisor = True, "N - 1"


@dataclass(frozen=True, eq=False)
class Moments:
    """The sample covariance matrix of some genes, and the number of profiles behind it."""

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
class ProfileMatrix:
    """A data matrix of expression profiles, which may have missing values."""

    genes: tuple[str, ...]
    samples: tuple[str, ...]
    values: Floats  # samples by genes, NaN where missing

    @property
    def complete(self) -> bool:
        return not np.isnan(self.values).any()

    def take(self, rows: Ints) -> "ProfileMatrix":
        return ProfileMatrix(self.genes, tuple(self.samples[row] for row in rows), self.values[rows])

    def moments(self, wishart: bool = False) -> Moments:
        """With missing values, the maximum-likelihood covariance, found by EM."""
        self.check()
        n = len(self.values)
        covariance = np.cov(self.values.T) if self.complete else self.unrestricted[1] * n / (n - 1)
        return Moments.from_sample(self.genes, np.atleast_2d(covariance), n, wishart)

    @cached_property
    def gaps(self) -> "MissingPatterns":
        return MissingPatterns(self.values)

    @cached_property
    def unrestricted(self) -> tuple[Floats, Floats]:
        """The means and covariance of greatest likelihood."""
        means, covariance, converged = saturated(self.gaps)
        check_definite(self.genes, covariance)
        if not converged:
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
    sizes, directions = np.linalg.eigh(correlation(covariance))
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


class ExpectedMoments(NamedTuple):
    """The E-step's result: the observed log-likelihood, and the expected moments of complete data."""

    log_likelihood: float
    shift: Floats  # of the data's means from the model's
    scatter: Floats  # about the model's means


class _PatternGroup(NamedTuple):
    """Profiles that lack the same number of genes."""

    rows: Ints
    patterns: Ints  # the distinct sets of missing genes
    pattern: Ints  # of each row
    counts: Ints  # of each pattern


class MissingPatterns:
    """Profiles grouped by their missing genes, for the E-step of a multivariate normal.

    With the precision matrix, a profile costs an inverse only of the size of its gaps.
    """

    def __init__(self, values: Floats) -> None:
        self.values, self.missing = values, np.isnan(values)
        self.seen = int((~self.missing).sum())
        self._blocks = []
        lacking = self.missing.sum(axis=1)
        for size in np.unique(lacking[lacking > 0]):
            alike = np.flatnonzero(lacking == size)
            for rows in np.array_split(alike, min(len(alike), 1 + len(alike) * size**2 // _BLOCK)):
                genes = np.nonzero(self.missing[rows])[1].reshape(-1, size)
                patterns, pattern, counts = np.unique(genes, axis=0, return_inverse=True, return_counts=True)
                self._blocks.append(_PatternGroup(rows, patterns, pattern.ravel(), counts))

    def expect(self, means: Floats, precision: Floats, log_determinant: float) -> ExpectedMoments:
        n, genes = self.values.shape
        residuals = self.values - means
        residuals[self.missing] = 0
        pull = residuals @ precision
        conditionals, determinants = np.zeros(genes * genes), n * log_determinant
        for rows, patterns, pattern, counts in self._blocks:
            places = patterns[:, :, None] * genes + patterns[:, None, :]
            blocks = precision.take(places)
            conditional = np.linalg.inv(blocks)
            determinants += counts @ np.linalg.slogdet(blocks)[1]
            entries = rows[:, None], patterns[pattern]
            residuals[entries] = -np.einsum("rab,rb->ra", conditional[pattern], pull[entries])
            conditionals += np.bincount(
                places.ravel(), (conditional * counts[:, None, None]).ravel(), genes * genes
            )
        scatter = residuals.T @ residuals
        deviance = self.seen * np.log(2 * np.pi) + determinants + np.vdot(precision, scatter)
        return ExpectedMoments(
            -deviance / 2, residuals.mean(axis=0), (scatter + conditionals.reshape(genes, genes)) / n
        )


def saturated(gaps: MissingPatterns) -> tuple[Floats, Floats, bool]:
    """The means and covariance (divisor N) by EM (Dempster, Laird and Rubin 1977), and if it converged."""
    means, covariance = np.nanmean(gaps.values, axis=0), np.diag(np.nanvar(gaps.values, axis=0))
    for _ in range(_MOST_ITERATIONS):
        inverse = invert(covariance)
        if not inverse or (inverse[0].diagonal() * covariance.diagonal()).max() > 1e11:
            break
        _, shift, scatter = gaps.expect(means, *inverse)
        updated = scatter - np.outer(shift, shift)
        change = inverse[0] @ (updated - covariance)
        means, covariance = means + shift, updated
        if np.vdot(change, change.T) + shift @ inverse[0] @ shift < 1e-15 * len(means):
            return means, covariance, True
    return means, covariance, False
