"""The Bayesian linear regression of genes' changes on all regulons at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, sparse, special

from grnfit.activities.constants import ALIKE, PENALTY
from grnfit.numerics import Floats, Ints

_BINS, _TILTS = 200, np.geomspace(1e-3, 30, 100)  # of the saddlepoint approximation


@dataclass(frozen=True, eq=False)
class RegulonRegression:
    """The model y = X a + noise, in which overlapping regulons share the credit.

    The prior of each activity a is normal, with the noise's variance over PENALTY. With the genes' mean taken
    out, the posterior mean is V X'y and the covariance is V times the noise's, for V = (X'X + PENALTY I)^-1.
    """

    design: sparse.csr_array  # X, as genes x regulators
    covariance: Floats  # V
    left_out: sparse.csr_array  # the identity, or else what takes other regulators out of each one's model

    @classmethod
    def of(cls, signs: sparse.csr_array) -> Self:
        """`signs` is genes x regulators. A gene that is listed under many says less about each of them."""
        design = sparse.csr_array(signs / np.sqrt(np.maximum(abs(signs).sum(axis=1), 1))[:, None])
        design /= np.sqrt(np.mean(design.data**2))
        sums = design.sum(axis=0)
        gram = (design.T @ design).toarray() - np.outer(sums, sums) / design.shape[0]
        gram[np.diag_indices_from(gram)] += PENALTY
        return cls(design, linalg.inv(gram), sparse.eye_array(len(gram), format="csr"))

    def alike(self, importance: Floats) -> list[Ints]:
        """For each regulator, those with much the same targets among the genes that matter, nearest first."""
        weighed = sparse.csr_array(self.design * importance[:, None])
        overlap = (weighed.T @ weighed).toarray()
        sizes = np.sqrt(np.diag(overlap)) + 1e-12
        cosine = np.abs(overlap) / np.outer(sizes, sizes)
        np.fill_diagonal(cosine, 0.0)
        found = (np.flatnonzero(row >= ALIKE) for row in cosine)
        return [near[np.argsort(-row[near], kind="stable")] for near, row in zip(found, cosine, strict=True)]

    def without(self, others: list[Ints]) -> Self:
        """Each regulator is estimated as if its `others` were at 0, and so gets the credit of them all."""
        steps, covariance = sparse.lil_array(self.left_out), self.covariance
        for row, near in enumerate(others):
            if near.size:
                steps[row, near] = -np.linalg.solve(covariance[np.ix_(near, near)], covariance[near, row])
        return replace(self, left_out=sparse.csr_array(steps))

    @cached_property
    def _from_sums(self) -> Floats:
        return self.left_out @ self.covariance

    def means(self, values: Floats) -> Floats:
        """The posterior means, as regulators x columns, from values as genes x columns."""
        return self.means_from(self.design.T @ values, values.mean(axis=0))

    def means_from(self, sums: Floats, averages: Floats) -> Floats:
        """The same from X'y, as regulators x columns, and each column's average over the genes."""
        return self._from_sums @ (sums - np.outer(self.design.sum(axis=0), averages))

    @cached_property
    def deviations(self) -> Floats:
        """The posterior standard deviations, for noise of variance 1."""
        return np.sqrt(np.diag(self._from_sums))

    @cached_property
    def kept_share(self) -> Floats:
        """The share of a regulator's true activity that its posterior mean keeps."""
        return np.maximum(1 - PENALTY * self.deviations**2, 1e-9)

    @cached_property
    def chance_deviations(self) -> Floats:
        """The standard deviations of the posterior means, for values that are noise of variance 1."""
        variances = self.deviations**2 - PENALTY * np.sum(self._from_sums**2, axis=1)
        return np.sqrt(np.maximum(variances, 1e-18))

    @cached_property
    def effective_sizes(self) -> Floats:
        """The numbers of equal targets that would say as much as the regulons do."""
        return self.design.power(2).sum(axis=0) ** 2 / self.design.power(4).sum(axis=0)


def permutation_p(values: Floats, z: Floats, sizes: Floats) -> Floats:
    """The chance that the sum of `sizes` of these values, drawn at random, lies z deviations out or more.

    A few genes change far more than the rest, so the normal distribution would name small regulons by chance.
    This is the saddlepoint approximation r* (Barndorff-Nielsen 1986) for both tails, and needs no seed.
    """
    values = (values - values.mean()) / max(values.std(), 1e-12)
    bins = (
        ((values - values.min()) * (_BINS / max(np.ptp(values), 1e-12))).astype(np.intp).clip(max=_BINS - 1)
    )
    counts = np.bincount(bins)
    centres = np.bincount(bins, values)[counts > 0] / counts[counts > 0]
    shares, reach, p = counts[counts > 0] / values.size, np.abs(z) / np.sqrt(sizes), np.zeros(z.shape)
    for points in (centres, -centres):
        chances = shares * np.exp(np.maximum(_TILTS[:, None] * (points - points.max()), -600))
        total = chances.sum(axis=1)
        cumulant, mean = np.log(total) + _TILTS * points.max(), chances @ points / total
        spread = np.sqrt(np.maximum(chances @ points**2 / total - mean**2, 1e-12))
        rate = np.interp(reach, mean, np.sqrt(2 * np.maximum(_TILTS * mean - cumulant, 1e-300)))
        root, ratio = np.sqrt(sizes) * rate, np.interp(reach, mean, _TILTS * spread) / rate
        p += special.ndtr(-root - np.log(np.maximum(ratio, 1e-3)) / np.maximum(root, 0.5))
    return np.minimum(p, 1.0)
