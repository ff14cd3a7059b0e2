"""The likelihood of the regressions when samples are shifted.

If a sample's values are the true ones plus s times b, then a gene's residual from its regulators is its own
noise plus s (b_i - sum_j w_ij b_j). So s is a factor whose loadings follow from the weights, unlike those of
a hidden regulator, which are free. On log scales b is 1. A common factor 1 + s on linear data gives the same
covariances, with each gene's mean as b. Standardised weights have a standard normal prior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import block_diag, csr_array

from grnfit.numerics import Flags, Floats

_FEWEST_SPARE = 3  # samples beyond a gene's unknowns, for its residuals to say anything
_ROUNDING = 1e-10
_SAME = 0.01  # minima whose costs differ by less are one
_LOG_RANGE = 40.0  # of a variance
_LEAST_NOISE = 1e-4  # as a share of that of least squares


@dataclass(frozen=True, eq=False)
class Gene:
    """A gene's least-squares fit, in units in which its noise and each unknown's standard error are 1."""

    used: Flags
    noise: float  # in the data's units
    values: Floats  # per sample, standardised, and 0 where it is not used
    step: float  # what a shift of 1 adds to a value
    residuals: Floats  # per sample
    loading: float  # what a shift of 1 adds to a residual
    design: Floats  # unknowns x samples, orthonormal; the last is the intercept
    reach: Floats  # per unknown, what a shift of 1 adds to the design
    estimate: Floats  # per unknown
    to_weights: Floats  # weights x unknowns
    sizes: Floats  # each regulator's standard deviation over the gene's

    @classmethod
    def of(cls, used: Flags, block: Floats, logarithmic: bool) -> "Gene | None":
        """None for a gene that its regulators can fit exactly, or nearly so."""
        means, count = block.mean(axis=0), len(block)
        centred, step = block - means, np.ones(means.size) if logarithmic else means
        left, singular, right = np.linalg.svd(centred[:, 1:], full_matrices=False)
        kept = singular > _ROUNDING * np.linalg.norm(block[:, 1:])
        left, inverse = left[:, kept], right[kept].T / singular[kept]
        explained, spare = left.T @ centred[:, 0], count - 1 - int(kept.sum())
        misses = centred[:, 0] - left @ explained
        if spare < _FEWEST_SPARE or np.linalg.norm(misses) <= _ROUNDING * np.linalg.norm(block[:, 0]):
            return None
        noise, reach, sizes = float(np.sqrt(misses @ misses / spare)), step[1:] @ inverse, centred.std(axis=0)
        rows = np.zeros((reach.size + 3, used.size))
        rows[:, used] = [centred[:, 0] / sizes[0], misses / noise, *left.T, np.full(count, count**-0.5)]
        return cls(
            used,
            noise,
            values=rows[0],
            step=step[0] / sizes[0],
            residuals=rows[1],
            loading=(step[0] - reach @ explained) / noise,
            design=rows[2:],
            reach=np.append(reach, 0.0),
            estimate=np.append(explained / noise, 0.0),
            to_weights=np.pad(noise * inverse, ((0, 0), (0, 1))),
            sizes=sizes[1:] / sizes[0],
        )


class Account:
    """The model at one point. Factors are standard normal: the shift over its spread, then hidden ones."""

    def __init__(self, model: "Model", point: Floats, shifted: bool) -> None:
        size, count = model.reach.size, len(model.genes)
        self.model, self.changes = model, point[:size]
        variances = np.exp(point[size : size + count + 1] * model.units)
        self.noise, self.spread = variances[:-1], float(np.sqrt(variances[-1])) * shifted
        self.hidden = point[size + count + 1 :].reshape(count, -1) * model.hidden_unit
        changes = csr_array((self.changes, np.arange(size), model.first))
        self.residuals: Floats = model.residuals - changes @ model.design
        self.loading: Floats = model.loadings - changes @ model.reach
        self.loadings = np.column_stack([self.spread * self.loading, self.hidden])
        self.weights: Floats = model.standardise @ (model.estimate + self.changes)
        gains, width = self.loadings / self.noise[:, None], self.loadings.shape[1]
        each = (gains[:, :, None] * self.loadings[:, None]).reshape(count, -1)
        self.precision = np.eye(width) + (model.used.T @ each).reshape(-1, width, width)  # per sample
        self.covariance = np.linalg.inv(self.precision)
        self.factors: Floats = np.einsum("nab,nb->na", self.covariance, self.residuals.T @ gains)
        self.shift = self.spread * self.factors[:, 0]
        self.misses = self.residuals - (self.loadings @ self.factors.T) * model.used
        self.squares: Floats = np.einsum("gn,gn->g", self.misses, self.misses)

    @cached_property
    def cost(self) -> float:
        """Minus the log likelihood, with the noise on its degrees of freedom."""
        own = self.squares @ (1 / self.noise) + self.model.spare @ np.log(self.noise)
        return float(own + np.sum(self.factors**2) + np.linalg.slogdet(self.precision)[1].sum()) / 2

    def slopes(self) -> Floats:
        """Of `cost`, in each entry of the point."""
        model, width = self.model, self.loadings.shape[1]
        unsure = (model.used @ self.covariance.reshape(-1, width**2)).reshape(-1, width, width)
        unsure = np.einsum("gab,gb->ga", unsure, self.loadings)
        loadings = (unsure - self.misses @ self.factors) / self.noise[:, None]
        changes = -np.einsum("un,un->u", model.design, self.misses[model.owner]) / self.noise[model.owner]
        changes -= self.spread * model.reach * loadings[model.owner, 0]
        noise = model.spare - (self.squares + np.sum(unsure * self.loadings, axis=1)) / self.noise
        variances = np.append(noise, loadings[:, 0] @ self.loadings[:, 0]) * model.units / 2
        return np.concatenate([changes, variances, loadings[:, 1:].ravel() * model.hidden_unit])

    def support(self, misfit: float) -> float:
        """The log likelihood summed over the weights, which shifts left in the data pin down falsely.

        Hidden factors pay as in BIC.
        """
        model = self.model
        seen = model.design @ self.shift
        both, reach, inside = (
            np.bincount(model.owner, part) for part in (model.reach * seen, model.reach**2, seen**2)
        )
        outside = model.used @ (self.shift**2 + self.spread**2 * self.covariance[:, 0, 0]) - inside
        volume = np.log((1 - both) ** 2 + reach * outside).sum()
        free = self.hidden.shape[1] * np.log(model.used.sum(axis=1)).sum()
        return -float((2 * self.cost + volume + free) / misfit + self.weights @ self.weights) / 2

    def misfit(self) -> float:
        """The mean squared correlation between the genes' own noises, over what chance gives."""
        # Adding back the factors' uncertainty undoes the ties that subtracting their estimates makes.
        used, roots = self.model.used, np.linalg.cholesky(self.covariance)
        own = np.hstack([self.misses, *(self.loadings @ root * used for root in roots.T)])
        own /= np.linalg.norm(own, axis=1, keepdims=True)
        shares = used / used.sum(axis=1, keepdims=True)
        chance = np.sum(shares.sum(axis=0) ** 2) - np.sum(shares**2)
        products = own @ own.T if len(own) < own.shape[1] else own.T @ own
        return float((np.sum(products**2) - len(own)) / max(chance, _ROUNDING))

    def without(self, gene: int) -> tuple[Floats, Floats]:
        """Per sample, as the other genes show them: the shift, and the hidden factors' part in this gene."""
        gain = self.covariance @ self.loadings[gene]
        left = np.maximum(self.noise[gene] - gain @ self.loadings[gene], _ROUNDING * self.noise[gene])
        factors = self.factors - gain * (self.misses[gene] / left)[:, None]
        return self.spread * factors[:, 0], factors[:, 1:] @ self.hidden[gene]


class Model:
    """A point holds the changes from least squares, log variances of genes and shifts, and free loadings."""

    def __init__(self, genes: list[Gene]) -> None:
        self.genes = genes
        self.used = np.array([gene.used for gene in genes], dtype=float)
        self.residuals = np.array([gene.residuals for gene in genes])
        self.loadings = np.array([gene.loading for gene in genes])
        self.design = np.vstack([gene.design for gene in genes])
        self.reach = np.concatenate([gene.reach for gene in genes])
        self.estimate = np.concatenate([gene.estimate for gene in genes])
        self.standardise = block_diag([gene.sizes[:, None] * gene.to_weights for gene in genes], format="csr")
        counts = np.array([gene.reach.size for gene in genes])
        self.first, self.owner = np.append(0, np.cumsum(counts)), np.repeat(np.arange(len(genes)), counts)
        self.spare = self.used.sum(axis=1) - counts
        self.units = np.sqrt(2 / np.append(self.spare, self.used.shape[1]))  # of the log variances
        self.hidden_unit = self.used.shape[1] ** -0.5

    def per_gene(self, unknowns: Floats) -> list[Floats]:
        return np.split(unknowns, self.first[1:-1])

    def accounts(self, hidden: int, misfit: float) -> list[Account]:
        """The best with no shifts, then the minima with them: weights can absorb shifts in several ways."""
        first, *others = self._starts
        found = [self._minimum(first, hidden, misfit, shifted=False)]
        for start in others:
            account = self._minimum(start, hidden, misfit, shifted=True)
            if all(abs(account.cost - other.cost) > _SAME for other in found):
                found.append(account)
        return found

    @cached_property
    def _starts(self) -> list[Floats]:
        """Least squares, with no shifts and small ones; and the fits if all that genes share were a shift."""
        plain = np.zeros(self.reach.size + self.units.size)
        steps = np.array([gene.step for gene in self.genes])
        shared = steps @ np.array([gene.values for gene in self.genes]) / (steps**2 @ self.used + 1e-300)
        if not shared.any():
            return [plain]
        small = np.append(plain[:-1], np.log(0.1 * shared.var()) / self.units[-1])
        return [plain, small, self._given(shared), self._given(1.3 * shared)]

    def _given(self, shifts: Floats) -> Floats:
        changes, variances = [], []
        for gene, spare in zip(self.genes, self.spare, strict=True):
            design = gene.design - np.outer(gene.reach, shifts * gene.used)
            wanted = gene.residuals - gene.loading * shifts * gene.used
            changes.append(np.linalg.lstsq(design.T, wanted, rcond=None)[0])
            variances.append(np.sum((wanted - changes[-1] @ design) ** 2) / spare + _LEAST_NOISE)
        return np.concatenate([*changes, np.log([*variances, shifts.var()]) / self.units])

    def _minimum(self, start: Floats, hidden: int, misfit: float, shifted: bool) -> Account:
        """`misfit` weakens the likelihood against the prior."""

        def cost(point: Floats) -> tuple[float, Floats]:
            account = Account(self, point, shifted)
            slopes = account.slopes()
            slopes[: self.reach.size] += misfit * (self.standardise.T @ account.weights)
            return account.cost + misfit * float(account.weights @ account.weights) / 2, slopes

        loadings = np.zeros((len(self.genes), hidden))
        if hidden:
            account = Account(self, start, shifted)
            sizes = np.sqrt(account.noise)[:, None]
            left, singular, _ = np.linalg.svd(account.misses / sizes, full_matrices=False)
            loadings = sizes * left[:, :hidden] * singular[:hidden]
        lowest = np.append(np.full(len(self.genes), np.log(_LEAST_NOISE)), -_LOG_RANGE)
        variances = zip(lowest / self.units, _LOG_RANGE / self.units, strict=True)
        bounds = [*[(None, None)] * self.reach.size, *variances, *[(None, None)] * loadings.size]
        options = {"maxiter": 300, "ftol": 1e-10}
        end = minimize(
            cost, np.append(start, loadings), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return Account(self, end.x, shifted)
