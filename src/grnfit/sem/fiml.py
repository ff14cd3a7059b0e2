"""Full-information maximum likelihood: each profile counts with the values that it has."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize

from grnfit.numerics import Floats
from grnfit.sem.means import WithMeans
from grnfit.sem.missing import Expected, Gaps
from grnfit.sem.moments import Profiles
from grnfit.sem.ram import Cells, Curvature, Implied, Layout, invert
from grnfit.sem.solution import Estimate

MOST_GENES_FOR_INDICES = 50  # modification indices take memory as the fourth power of the genes
_ROUNDS, _STEPS = 5, 100
_SETTLED = 1e-6  # the squared gradient, in standard errors
_DIFFERENCE = 1e-4  # in standard errors
_PATTERNS = 500  # at a time


@dataclass(frozen=True, eq=False)
class _Surface:
    """The log-likelihood, at a point that holds the unknowns and then the means."""

    layout: Layout
    gaps: Gaps

    def at(self, point: Floats) -> tuple[Implied, Expected] | None:
        unknowns, means = np.split(point, [self.layout.unknowns])
        if not (implied := self.layout.implied(unknowns)):
            return None
        return implied, self.gaps.expect(means, implied.precision, implied.log_determinant)

    def gradient(self, implied: Implied, expected: Expected) -> Floats:
        """That of complete data, at their expected moments (Fisher's identity)."""
        each = self.layout.score(implied, expected.scatter), implied.precision @ expected.shift
        return len(self.gaps.values) * np.concatenate(each)

    def axes(self, implied: Implied) -> Floats:
        """Directions, each a standard error long, in which complete data would give a round peak."""
        root = Curvature.of(self.layout.information(implied)).root
        return block_diag(root, np.linalg.cholesky(implied.sigma)) / np.sqrt(len(self.gaps.values))

    def descent(self, move: Floats, origin: Floats, axes: Floats, level: float) -> tuple[float, Floats]:
        if not (there := self.at(origin + axes @ move)):
            return 1e6, np.zeros(len(move))
        return level - there[1].log_likelihood, -self.gradient(*there) @ axes


def full_information(start: Estimate, profiles: Profiles) -> "FullInformation":
    """Go on from a fit to the EM covariance, which is close to the answer."""
    surface = _Surface(start.model.layout, profiles.gaps)
    sample_means = profiles.unrestricted[0]
    point, steps = np.concatenate((start.unknowns, sample_means)), start.iterations
    rounds = _ROUNDS if start.converged else 1
    for done in range(rounds + 1):
        here = surface.at(point)
        assert here
        axes = surface.axes(here[0])
        converged = bool(np.sum((surface.gradient(*here) @ axes) ** 2) < _SETTLED)
        if converged or done == rounds:
            break
        found = minimize(
            surface.descent,
            np.zeros(axes.shape[1]),
            (point, axes, here[1].log_likelihood),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": _STEPS, "maxfun": 2 * _STEPS, "gtol": 1e-5, "ftol": 0},
        )
        point, steps = point + axes @ found.x, steps + found.nit
    assert here
    unknowns, means = np.split(point, [start.model.npar])
    discrepancy = max(2 * (_best_logl(profiles) - here[1].log_likelihood) / len(profiles.values), 0.0)
    return FullInformation(
        *(start.model, start.moments, unknowns, here[0], discrepancy, converged, steps),
        means=means,
        sample_means=sample_means,
        profiles=profiles,
        expected=here[1],
    )


def _best_logl(profiles: Profiles) -> float:
    means, covariance = profiles.unrestricted
    inverse = invert(covariance)
    assert inverse
    return float(profiles.gaps.expect(means, *inverse).log_likelihood)


@dataclass(frozen=True, eq=False)
class FullInformation(WithMeans):
    """As in lavaan, standard errors use the observed information, and modification indices the expected."""

    profiles: Profiles = field(kw_only=True)
    expected: Expected = field(kw_only=True)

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
            logl += _best_logl(Profiles(genes, data.samples, data.values[:, joint]))
        return float(2 * (self.unrestricted_logl - logl))

    @cached_property
    def indices(self) -> dict[str, float]:
        """GFI and AGFI are defined for a complete sample's covariance only."""
        return super().indices | {"gfi": np.nan, "agfi": np.nan}

    @cached_property
    def joint_covariance(self) -> Floats:  # type: ignore[override]
        surface = _Surface(self.model.layout, self.profiles.gaps)
        point, axes = np.concatenate((self.unknowns, self.means)), surface.axes(self.implied)
        here = -surface.gradient(self.implied, self.expected) @ axes
        moves = _DIFFERENCE * np.eye(axes.shape[1])
        rises = np.array([surface.descent(move, point, axes, 0)[1] for move in moves]) - here
        inverse = invert((rises + rises.T) / (2 * _DIFFERENCE))
        return axes @ inverse[0] @ axes.T if inverse else np.full((len(point), len(point)), np.nan)

    @property
    def sampling_covariance(self) -> Floats:
        return self.joint_covariance[: self.model.npar, : self.model.npar]

    def _candidate_information(self, cells: Cells) -> tuple[Floats, Floats]:
        slopes = self._slopes(cells)
        weighted = slopes @ self._moment_information
        joint = self._slopes(self.model.layout.free_cells) @ weighted.T
        return np.einsum("cm,cm->c", weighted, slopes), joint

    @cached_property
    def _movable_inverse(self) -> Floats:
        layout = self.model.layout
        each = self._candidate_information(layout.free_cells)[1]
        return Curvature.of(layout.pooled(layout.pooled(each).T)).inverse

    def _slopes(self, cells: Cells) -> Floats:
        """The derivatives of the genes' covariances, flattened."""
        columns = self.implied.columns.T
        half = columns[cells.row, :, None] * (columns[cells.partner] * cells.factor[:, None])[:, None, :]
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
