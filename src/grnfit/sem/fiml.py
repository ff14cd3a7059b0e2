"""Fits with a mean structure, and full-information maximum likelihood (FIML; Arbuckle 1996).

FIML maximises the sum over profiles of log N(y_o; mu_o, Sigma_oo), where o is the genes that a profile has.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.optimize import minimize

from grnfit.numerics import Floats
from grnfit.sem.moments import ExpectedMoments, MissingPatterns, ProfileMatrix
from grnfit.sem.ram import ImpliedMoments, InverseInformation, RamEntries, RamLayout, invert
from grnfit.sem.solution import MLFit, wald_columns

MOST_GENES_FOR_INDICES = 50  # modification indices take memory as the fourth power of the genes
_ROUNDS, _STEPS = 5, 100
_CONVERGED = 1e-6  # the squared gradient, in standard errors
_DIFFERENCE = 1e-4  # in standard errors
_PATTERNS = 500  # at a time


@dataclass(frozen=True, eq=False)
class MeanStructureFit(MLFit):
    """A maximum-likelihood fit that also estimates each gene's mean, and reports it as an intercept."""

    means: Floats = field(kw_only=True)
    sample_means: Floats = field(kw_only=True)

    @property
    def npar(self) -> int:
        return self.model.npar + len(self.means)

    @property
    def joint_covariance(self) -> Floats:
        """The sampling covariance of theta, then the means."""
        return block_diag(self.sampling_covariance, self.implied.sigma / self.moments.weight)

    @cached_property
    def indices(self) -> dict[str, float]:
        """SRMR counts the residuals of the means too."""
        found, genes = super().indices, len(self.means)
        pairs = genes * (genes + 1) / 2
        squares = ((self.sample_means - self.means) ** 2 / self.moments.covariance.diagonal()).sum()
        return found | {"srmr": float(np.sqrt((found["srmr"] ** 2 * pairs + squares) / (pairs + genes)))}

    def table(self) -> pd.DataFrame:
        intercepts, errors = self._intercepts()
        standardised = intercepts / np.sqrt(self.implied.sigma.diagonal())
        intercepts, errors, standardised = (
            np.pad(of_genes, (0, len(self.model.latents))) for of_genes in (intercepts, errors, standardised)
        )
        rows = {"lhs": list(self.model.position), "op": "~1", "rhs": "", "label": "", "problem": ""}
        numbers = {"est": intercepts, "se": errors, "std_all": standardised, "free": errors != 0}
        more = pd.DataFrame(rows | numbers | wald_columns(intercepts, errors))
        return pd.concat([super().table(), more], ignore_index=True)

    def _intercepts(self) -> tuple[Floats, Floats]:
        """The intercepts and their delta-method errors. The means are B times them; a latent's is zero."""
        layout, effects, genes = self.model.layout, self.implied.effects, len(self.means)
        undo = np.linalg.pinv(effects[:genes, :genes])
        intercepts, entries = undo @ self.means, layout.free_entries
        if not self.proper:
            return intercepts, np.full(genes, np.nan)
        source_means = (effects[:, :genes] @ intercepts)[entries.column] * entries.is_path
        shifts = layout.pooled(effects[:genes, entries.row].T * source_means[:, None])
        slopes = undo @ np.concatenate((-shifts.T, np.eye(genes)), axis=1)
        return intercepts, np.sqrt(np.einsum("gu,gu->g", slopes @ self.joint_covariance, slopes))


@dataclass(frozen=True, eq=False)
class _LogLikelihood:
    """The observed-data log-likelihood, at a point that holds theta and then the means."""

    layout: RamLayout
    gaps: MissingPatterns

    def at(self, point: Floats) -> tuple[ImpliedMoments, ExpectedMoments] | None:
        theta, means = np.split(point, [self.layout.npar])
        if not (implied := self.layout.implied(theta)):
            return None
        return implied, self.gaps.expect(means, implied.precision, implied.log_determinant)

    def gradient(self, implied: ImpliedMoments, expected: ExpectedMoments) -> Floats:
        """The gradient of complete data, at their expected moments (Fisher's identity)."""
        each = self.layout.score(implied, expected.scatter), implied.precision @ expected.shift
        return len(self.gaps.values) * np.concatenate(each)

    def axes(self, implied: ImpliedMoments) -> Floats:
        """Directions, each a standard error long, in which complete data would give a round peak."""
        root = InverseInformation.of(self.layout.information(implied)).root
        return block_diag(root, np.linalg.cholesky(implied.sigma)) / np.sqrt(len(self.gaps.values))

    def descent(self, move: Floats, origin: Floats, axes: Floats, level: float) -> tuple[float, Floats]:
        if not (there := self.at(origin + axes @ move)):
            return 1e6, np.zeros(len(move))
        return level - there[1].log_likelihood, -self.gradient(*there) @ axes


def full_information(start: MLFit, profiles: ProfileMatrix) -> "FIMLFit":
    """Go on from a fit to the EM covariance, which is close to the answer."""
    likelihood = _LogLikelihood(start.model.layout, profiles.gaps)
    sample_means = profiles.unrestricted[0]
    point, steps = np.concatenate((start.theta, sample_means)), start.iterations
    rounds = _ROUNDS if start.converged else 1
    for done in range(rounds + 1):
        here = likelihood.at(point)
        assert here
        axes = likelihood.axes(here[0])
        converged = bool(np.sum((likelihood.gradient(*here) @ axes) ** 2) < _CONVERGED)
        if converged or done == rounds:
            break
        found = minimize(
            likelihood.descent,
            np.zeros(axes.shape[1]),
            (point, axes, here[1].log_likelihood),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": _STEPS, "maxfun": 2 * _STEPS, "gtol": 1e-5, "ftol": 0},
        )
        point, steps = point + axes @ found.x, steps + found.nit
    assert here
    theta, means = np.split(point, [start.model.npar])
    discrepancy = max(2 * (_best_logl(profiles) - here[1].log_likelihood) / len(profiles.values), 0.0)
    return FIMLFit(
        *(start.model, start.moments, theta, here[0], discrepancy, converged, steps),
        means=means,
        sample_means=sample_means,
        profiles=profiles,
        expected=here[1],
    )


def _best_logl(profiles: ProfileMatrix) -> float:
    means, covariance = profiles.unrestricted
    inverse = invert(covariance)
    assert inverse
    return float(profiles.gaps.expect(means, *inverse).log_likelihood)


@dataclass(frozen=True, eq=False)
class FIMLFit(MeanStructureFit):
    """A full-information maximum-likelihood fit, to profiles with missing values.

    As in lavaan, standard errors use the observed information, and modification indices the expected.
    """

    profiles: ProfileMatrix = field(kw_only=True)
    expected: ExpectedMoments = field(kw_only=True)

    @cached_property
    def unrestricted_logl(self) -> float:  # type: ignore[override]
        return _best_logl(self.profiles)

    @property
    def scatter(self) -> Floats:
        return self.expected.scatter

    @property
    def baseline_chisq(self) -> float:
        data = self.profiles
        joint = np.isin(data.genes, self.model.covariates)
        alone = data.values[:, ~joint]
        logl = -(~np.isnan(alone)).sum(axis=0) @ np.log(2 * np.pi * np.e * np.nanvar(alone, axis=0)) / 2
        if joint.any():
            genes = tuple(gene for gene in data.genes if gene in self.model.covariates)
            logl += _best_logl(ProfileMatrix(genes, data.samples, data.values[:, joint]))
        return float(2 * (self.unrestricted_logl - logl))

    @cached_property
    def indices(self) -> dict[str, float]:
        """GFI and AGFI are defined for a complete sample's covariance only."""
        return super().indices | {"gfi": np.nan, "agfi": np.nan}

    @cached_property
    def joint_covariance(self) -> Floats:  # type: ignore[override]
        likelihood = _LogLikelihood(self.model.layout, self.profiles.gaps)
        point, axes = np.concatenate((self.theta, self.means)), likelihood.axes(self.implied)
        here = -likelihood.gradient(self.implied, self.expected) @ axes
        moves = _DIFFERENCE * np.eye(axes.shape[1])
        rises = np.array([likelihood.descent(move, point, axes, 0)[1] for move in moves]) - here
        inverse = invert((rises + rises.T) / (2 * _DIFFERENCE))
        return axes @ inverse[0] @ axes.T if inverse else np.full((len(point), len(point)), np.nan)

    @property
    def sampling_covariance(self) -> Floats:
        return self.joint_covariance[: self.model.npar, : self.model.npar]

    def _candidate_information(self, entries: RamEntries) -> tuple[Floats, Floats]:
        slopes = self._slopes(entries)
        weighted = slopes @ self._moment_information
        joint = self._slopes(self.model.layout.free_entries) @ weighted.T
        return np.einsum("cm,cm->c", weighted, slopes), joint

    @cached_property
    def _movable_inverse(self) -> Floats:
        layout = self.model.layout
        each = self._candidate_information(layout.free_entries)[1]
        return InverseInformation.of(layout.pooled(layout.pooled(each).T)).inverse

    def _slopes(self, entries: RamEntries) -> Floats:
        """The derivatives of the genes' covariances, flattened."""
        u, v = (self.implied.columns.T[at] for at in (entries.row, entries.partner))
        half = u[:, :, None] * (v * entries.factor[:, None])[:, None, :]
        return (half + half.transpose(0, 2, 1)).reshape(len(half), len(self.means) ** 2)

    @cached_property
    def _moment_information(self) -> Floats:
        """Half the mean over profiles of W (x) W, W being the precision of the genes that a profile has."""
        genes = len(self.means)
        patterns, counts = np.unique(~self.profiles.gaps.missing, axis=0, return_counts=True)
        total = np.zeros((genes**2, genes**2))
        for first in range(0, len(patterns), _PATTERNS):
            seen = patterns[first : first + _PATTERNS]
            both = seen[:, :, None] & seen[:, None, :]
            precisions = np.linalg.inv(np.where(both, self.implied.sigma, np.eye(genes))) * both
            flat = precisions.reshape(len(seen), -1) * np.sqrt(counts[first : first + _PATTERNS, None])
            total += flat.T @ flat
        return total.reshape((genes,) * 4).transpose(0, 2, 1, 3).reshape(total.shape) / (2 * counts.sum())
