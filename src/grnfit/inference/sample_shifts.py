"""Shifts common to a whole sample (loading, normalisation, depth), told apart from regulation.

If a sample's values are the true ones plus s times b, then a gene's residual from its regulators is its own
noise plus s (b_i - sum_j w_ij b_j). So s is a factor whose loadings follow from the weights, unlike those of
a hidden regulator, which are free. On log scales b is 1. A common factor 1 + s on linear data gives the same
covariances, with each gene's mean as b. Standardised weights have a standard normal prior.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import block_diag, csr_array
from scipy.special import softmax

from grnfit.numerics import Flags, Floats

_LEAST_DF = 3  # samples beyond a gene's unknowns, for its residuals to say anything
_ROUNDING = 1e-10
_SAME = 0.01  # minima whose costs differ by less are one
_LOG_RANGE = 40.0  # of a variance
_LEAST_NOISE = 1e-4  # as a share of that of least squares
_LEAST_INFORMATION = 1e-4  # the share left to a direction that the data do not settle
_FEWEST_GENES = 5  # among fewer, any two that move together would pass for a shift
_EVIDENCE = 2.0  # the log likelihood ratio at which shifts are removed
_NEGLIGIBLE = 0.25  # shifts that typically move the weights by fewer standard errors are left in
_MOST_HIDDEN = 3
_GOOD_FIT, _POOR_FIT = 1.1, 1.5  # dispersions, where 1 is chance
_INFLATION = 1.5  # in small networks the curvature understates the standard errors; set by simulation
_SMALLEST_FACTOR = 0.25  # a factor estimated near 0 would magnify its sample without bound


@dataclass(frozen=True, eq=False)
class GeneLeastSquares:
    """A gene's least-squares fit, in units in which its noise and each unknown's standard error are 1."""

    used: Flags
    noise: float  # in the data's units
    values: Floats  # per sample, standardised, and 0 where it is not used
    step: float  # what a shift of 1 adds to a value
    residuals: Floats  # per sample
    loading: float  # what a shift of 1 adds to a residual
    design: Floats  # unknowns x samples, orthonormal; the last is the intercept
    design_shift: Floats  # per unknown, what a shift of 1 adds to the design
    estimate: Floats  # per unknown
    to_weights: Floats  # weights x unknowns
    sizes: Floats  # each regulator's standard deviation over the gene's

    @classmethod
    def of(cls, used: Flags, block: Floats, logarithmic: bool) -> "GeneLeastSquares | None":
        """The fit, or None for a gene that its regulators can fit exactly, or nearly so."""
        means, count = block.mean(axis=0), len(block)
        centred, step = block - means, np.ones(means.size) if logarithmic else means
        left, singular, right = np.linalg.svd(centred[:, 1:], full_matrices=False)
        kept = singular > _ROUNDING * np.linalg.norm(block[:, 1:])
        left, inverse = left[:, kept], right[kept].T / singular[kept]
        explained, residual_df = left.T @ centred[:, 0], count - 1 - int(kept.sum())
        errors = centred[:, 0] - left @ explained
        if residual_df < _LEAST_DF or np.linalg.norm(errors) <= _ROUNDING * np.linalg.norm(block[:, 0]):
            return None
        noise, sizes = float(np.sqrt(errors @ errors / residual_df)), centred.std(axis=0)
        design_shift = step[1:] @ inverse
        rows = np.zeros((design_shift.size + 3, used.size))
        rows[:, used] = [centred[:, 0] / sizes[0], errors / noise, *left.T, np.full(count, count**-0.5)]
        return cls(
            used,
            noise,
            values=rows[0],
            step=step[0] / sizes[0],
            residuals=rows[1],
            loading=(step[0] - design_shift @ explained) / noise,
            design=rows[2:],
            design_shift=np.append(design_shift, 0.0),
            estimate=np.append(explained / noise, 0.0),
            to_weights=np.pad(noise * inverse, ((0, 0), (0, 1))),
            sizes=sizes[1:] / sizes[0],
        )


class ShiftFit:
    """The factor model at one point, with the posterior of each sample's factors.

    The factors are standard normal: the shift over its standard deviation, then the hidden ones.
    """

    def __init__(self, model: "ShiftModel", point: Floats, shifted: bool) -> None:
        size, count = model.design_shift.size, len(model.genes)
        self.model, self.changes = model, point[:size]
        variances = np.exp(point[size : size + count + 1] * model.units)
        self.noise, self.shift_sd = variances[:-1], float(np.sqrt(variances[-1])) * shifted
        self.hidden = point[size + count + 1 :].reshape(count, -1) * model.hidden_unit
        changes = csr_array((self.changes, np.arange(size), model.first))
        self.residuals: Floats = model.residuals - changes @ model.design
        self.loading: Floats = model.loadings - changes @ model.design_shift
        self.loadings = np.column_stack([self.shift_sd * self.loading, self.hidden])
        self.weights: Floats = model.standardise @ (model.estimate + self.changes)
        gains, width = self.loadings / self.noise[:, None], self.loadings.shape[1]
        each = (gains[:, :, None] * self.loadings[:, None]).reshape(count, -1)
        self.precision = np.eye(width) + (model.used.T @ each).reshape(-1, width, width)  # per sample
        self.covariance = np.linalg.inv(self.precision)
        self.factors: Floats = np.einsum("nab,nb->na", self.covariance, self.residuals.T @ gains)
        self.shift = self.shift_sd * self.factors[:, 0]
        self.errors = self.residuals - (self.loadings @ self.factors.T) * model.used
        self.squares: Floats = np.einsum("gn,gn->g", self.errors, self.errors)

    @cached_property
    def cost(self) -> float:
        """Minus the log likelihood, with the noise on its degrees of freedom."""
        own = self.squares @ (1 / self.noise) + self.model.residual_df @ np.log(self.noise)
        return float(own + np.sum(self.factors**2) + np.linalg.slogdet(self.precision)[1].sum()) / 2

    def gradient(self) -> Floats:
        """The gradient of `cost` at the point."""
        model, width = self.model, self.loadings.shape[1]
        uncertain = (model.used @ self.covariance.reshape(-1, width**2)).reshape(-1, width, width)
        uncertain = np.einsum("gab,gb->ga", uncertain, self.loadings)
        loadings = (uncertain - self.errors @ self.factors) / self.noise[:, None]
        changes = -np.einsum("un,un->u", model.design, self.errors[model.owner]) / self.noise[model.owner]
        changes -= self.shift_sd * model.design_shift * loadings[model.owner, 0]
        noise = model.residual_df - (self.squares + np.sum(uncertain * self.loadings, axis=1)) / self.noise
        variances = np.append(noise, loadings[:, 0] @ self.loadings[:, 0]) * model.units / 2
        return np.concatenate([changes, variances, loadings[:, 1:].ravel() * model.hidden_unit])

    def log_evidence(self, dispersion: float) -> float:
        """The log likelihood summed over the weights, which shifts left in the data pin down falsely.

        Hidden factors pay as in BIC.
        """
        model = self.model
        seen = model.design @ self.shift
        both, squared, inside = (
            np.bincount(model.owner, part)
            for part in (model.design_shift * seen, model.design_shift**2, seen**2)
        )
        outside = model.used @ (self.shift**2 + self.shift_sd**2 * self.covariance[:, 0, 0]) - inside
        volume = np.log((1 - both) ** 2 + squared * outside).sum()
        free = self.hidden.shape[1] * np.log(model.used.sum(axis=1)).sum()
        return -float((2 * self.cost + volume + free) / dispersion + self.weights @ self.weights) / 2

    def dispersion(self) -> float:
        """The mean squared correlation between the genes' own noises, over what chance gives."""
        # Adding back the factors' uncertainty undoes the ties that subtracting their estimates makes.
        used, roots = self.model.used, np.linalg.cholesky(self.covariance)
        own = np.hstack([self.errors, *(self.loadings @ root * used for root in roots.T)])
        own /= np.linalg.norm(own, axis=1, keepdims=True)
        shares = used / used.sum(axis=1, keepdims=True)
        chance = np.sum(shares.sum(axis=0) ** 2) - np.sum(shares**2)
        products = own @ own.T if len(own) < own.shape[1] else own.T @ own
        return float((np.sum(products**2) - len(own)) / max(chance, _ROUNDING))

    def leave_one_out(self, gene: int) -> tuple[Floats, Floats]:
        """Per sample, as the other genes show them: the shift, and the hidden factors' part in this gene."""
        gain = self.covariance @ self.loadings[gene]
        left = np.maximum(self.noise[gene] - gain @ self.loadings[gene], _ROUNDING * self.noise[gene])
        factors = self.factors - gain * (self.errors[gene] / left)[:, None]
        return self.shift_sd * factors[:, 0], factors[:, 1:] @ self.hidden[gene]


class ShiftModel:
    """A factor model of all genes' regressions, in which one factor is the samples' shift.

    A point holds the changes from least squares, log variances of genes and shifts, and free loadings.
    """

    def __init__(self, genes: list[GeneLeastSquares]) -> None:
        self.genes = genes
        self.used = np.array([gene.used for gene in genes], dtype=float)
        self.residuals = np.array([gene.residuals for gene in genes])
        self.loadings = np.array([gene.loading for gene in genes])
        self.design = np.vstack([gene.design for gene in genes])
        self.design_shift = np.concatenate([gene.design_shift for gene in genes])
        self.estimate = np.concatenate([gene.estimate for gene in genes])
        self.standardise = block_diag([gene.sizes[:, None] * gene.to_weights for gene in genes], format="csr")
        counts = np.array([gene.design_shift.size for gene in genes])
        self.first, self.owner = np.append(0, np.cumsum(counts)), np.repeat(np.arange(len(genes)), counts)
        self.residual_df = self.used.sum(axis=1) - counts
        self.units = np.sqrt(2 / np.append(self.residual_df, self.used.shape[1]))  # of the log variances
        self.hidden_unit = self.used.shape[1] ** -0.5

    def per_gene(self, unknowns: Floats) -> list[Floats]:
        return np.split(unknowns, self.first[1:-1])

    def minima(self, hidden: int, dispersion: float) -> list[ShiftFit]:
        """The best with no shifts, then the minima with them: weights can absorb shifts in several ways."""
        first, *others = self._starts
        found = [self._minimum(first, hidden, dispersion, shifted=False)]
        for start in others:
            fit = self._minimum(start, hidden, dispersion, shifted=True)
            if all(abs(fit.cost - other.cost) > _SAME for other in found):
                found.append(fit)
        return found

    @cached_property
    def _starts(self) -> list[Floats]:
        """Least squares, with no shifts and small ones; and the fits if all that genes share were a shift."""
        plain = np.zeros(self.design_shift.size + self.units.size)
        steps = np.array([gene.step for gene in self.genes])
        shared = steps @ np.array([gene.values for gene in self.genes]) / (steps**2 @ self.used + 1e-300)
        if not shared.any():
            return [plain]
        small = np.append(plain[:-1], np.log(0.1 * shared.var()) / self.units[-1])
        return [plain, small, self._given(shared), self._given(1.3 * shared)]

    def _given(self, shifts: Floats) -> Floats:
        changes, variances = [], []
        for gene, residual_df in zip(self.genes, self.residual_df, strict=True):
            design = gene.design - np.outer(gene.design_shift, shifts * gene.used)
            wanted = gene.residuals - gene.loading * shifts * gene.used
            changes.append(np.linalg.lstsq(design.T, wanted, rcond=None)[0])
            variances.append(np.sum((wanted - changes[-1] @ design) ** 2) / residual_df + _LEAST_NOISE)
        return np.concatenate([*changes, np.log([*variances, shifts.var()]) / self.units])

    def _minimum(self, start: Floats, hidden: int, dispersion: float, shifted: bool) -> ShiftFit:
        """`dispersion` weakens the likelihood against the prior."""

        def cost(point: Floats) -> tuple[float, Floats]:
            fit = ShiftFit(self, point, shifted)
            gradient = fit.gradient()
            gradient[: self.design_shift.size] += dispersion * (self.standardise.T @ fit.weights)
            return fit.cost + dispersion * float(fit.weights @ fit.weights) / 2, gradient

        loadings = np.zeros((len(self.genes), hidden))
        if hidden:
            fit = ShiftFit(self, start, shifted)
            sizes = np.sqrt(fit.noise)[:, None]
            left, singular, _ = np.linalg.svd(fit.errors / sizes, full_matrices=False)
            loadings = sizes * left[:, :hidden] * singular[:hidden]
        lowest = np.append(np.full(len(self.genes), np.log(_LEAST_NOISE)), -_LOG_RANGE)
        variances = zip(lowest / self.units, _LOG_RANGE / self.units, strict=True)
        bounds = [*[(None, None)] * self.design_shift.size, *variances, *[(None, None)] * loadings.size]
        options = {"maxiter": 300, "ftol": 1e-10}
        end = minimize(
            cost, np.append(start, loadings), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return ShiftFit(self, end.x, shifted)


def _added_covariances(fit: ShiftFit) -> list[Floats]:
    """Per gene, a root of the covariance that its weights gain because the shifts are estimated too.

    The information is that with known shifts, less the missing information (Louis 1982). Hidden factors are
    held at their estimates.
    """
    model, variance = fit.model, fit.shift_sd**2 / fit.precision[:, 0, 0]
    roots, losses = zip(*(_information(fit, row, variance) for row in range(len(model.genes))), strict=True)
    of_sd = _missing_information(variance, fit.shift, np.full(variance.size, 0.5))
    whole = _inverse_root(np.vstack([*losses, of_sd * model.units[-1] / fit.shift_sd**2]))
    added, first = [], 0
    for root, loss in zip(roots, losses, strict=True):
        among_all, alone = root @ whole[first : first + len(loss)], root @ _inverse_root(loss)
        sizes, directions = np.linalg.eigh(among_all @ among_all.T - alone @ alone.T)
        added.append(directions * np.sqrt(np.maximum(sizes, 0)))
        first += len(loss)
    return added


def _information(fit: ShiftFit, row: int, variance: Floats) -> tuple[Floats, Floats]:
    """A gene's weights and a root of its loss, in units in which its information with known shifts is 1."""
    gene, noise = fit.model.genes[row], fit.noise[row]
    loading, errors = fit.loading[row] * gene.used, fit.errors[row]
    design = gene.design - np.outer(gene.design_shift, fit.shift * gene.used)
    known = design @ design.T + np.outer(gene.design_shift, gene.design_shift) * (variance @ gene.used)
    unit = np.linalg.inv(np.linalg.cholesky(known / noise))
    linear = -design * loading - np.outer(gene.design_shift, errors)
    square = np.outer(gene.design_shift, loading)
    of_noise = _missing_information(variance, -errors * loading, loading**2 / 2) * fit.model.units[row]
    loss = np.vstack([unit @ _missing_information(variance, linear, square), of_noise]) / noise
    return np.pad(gene.to_weights @ unit.T, ((0, 0), (0, 1))), loss


def _missing_information(variance: Floats, linear: Floats, square: Floats) -> Floats:
    """A root of the variance of scores with these terms in each shift's error."""
    return np.hstack([linear * np.sqrt(variance), square * np.sqrt(2) * variance])


def _inverse_root(loss: Floats) -> Floats:
    """R, where I + R R' is the inverse of I - loss loss'."""
    left, singular, _ = np.linalg.svd(loss, full_matrices=False)
    return left * singular / np.sqrt(np.maximum(1 - singular**2, _LEAST_INFORMATION))


@dataclass(frozen=True, eq=False)
class Shifts:
    """The samples' estimated shifts, and each gene's data without them."""

    sizes: Floats | None  # per sample, in log2 units or as the factor less 1; None if the data show none
    blocks: list[Floats]  # per gene, without the shifts
    covariance_roots: list[Floats]  # per gene: R, where R R' adds to its weights' covariance


def find_shifts(used: Sequence[Flags], blocks: Sequence[Floats], logarithmic: bool) -> Shifts | None:
    """The shifts, or None if too few genes can bear on the question.

    Args:
        used: Per gene, the samples of its regression.
        blocks: Per gene, a row for each of those: its value, then its regulators'.
    """
    fitted = (GeneLeastSquares.of(own, block, logarithmic) for own, block in zip(used, blocks, strict=True))
    genes = {index: gene for index, gene in enumerate(fitted) if gene}
    if len(genes) < _FEWEST_GENES:
        return None
    model = ShiftModel(list(genes.values()))
    best, fits, dispersion = _compare(model)
    # Another minimum that fits about as well widens each interval towards its own weights.
    rivals = np.array([fit.changes - best.changes for fit in fits]).T
    rivals *= np.sqrt(softmax(_log_evidence(fits, dispersion)))
    roots = [np.zeros((block.shape[1] - 1, 0)) for block in blocks]
    for (index, gene), part in zip(genes.items(), model.per_gene(rivals), strict=True):
        roots[index] = gene.to_weights @ part
    if not best.shift_sd:
        return Shifts(None, list(blocks), roots)
    cleaned = [_without(block, best.shift[own], logarithmic) for own, block in zip(used, blocks, strict=True)]
    for row, ((index, gene), added) in enumerate(zip(genes.items(), _added_covariances(best), strict=True)):
        # A gene's own noise must stay out of its correction: that is how centring invents negative weights.
        shift, hidden = (part[gene.used] for part in best.leave_one_out(row))
        cleaned[index] = block = _without(blocks[index], shift, logarithmic)
        # Hidden factors stay as noise. What they lend the weights goes, but is added to their variance.
        regulators = block[:, 1:] - block[:, 1:].mean(axis=0)
        bias = np.linalg.lstsq(regulators, gene.noise * hidden, rcond=1e-10)[0]
        block[:, 0] -= regulators @ bias
        roots[index] = np.column_stack([roots[index], _INFLATION * np.sqrt(dispersion) * added, bias])
    return Shifts(best.shift, cleaned, roots)


def _compare(model: ShiftModel) -> tuple[ShiftFit, list[ShiftFit], float]:
    """The fit to use, all that were tried, and by how much the likelihood overstates its case."""
    fits = model.minima(0, 1.0)
    best = _chosen(fits, 1.0)
    if not best.shift_sd or (dispersion := best.dispersion()) < _GOOD_FIT:
        return best, fits, 1.0
    # A regulator that the network lacks also ties genes together, and would be taken for the shift.
    for hidden in range(1, min(_MOST_HIDDEN, len(model.genes) // 4) + 1):
        fits += model.minima(hidden, 1.0)
        if (best := fits[np.argmax(_log_evidence(fits, 1.0))]).hidden.shape[1] < hidden:
            break
    if (left := best.dispersion()) < _POOR_FIT:
        return _chosen(fits, 1.0), fits, dispersion
    fits = [one for hidden in sorted({0, best.hidden.shape[1]}) for one in model.minima(hidden, left)]
    return _chosen(fits, left), fits, dispersion


def _log_evidence(fits: list[ShiftFit], dispersion: float) -> Floats:
    return np.array([fit.log_evidence(dispersion) - _EVIDENCE * bool(fit.shift_sd) for fit in fits])


def _chosen(fits: list[ShiftFit], dispersion: float) -> ShiftFit:
    best, plain = fits[np.argmax(_log_evidence(fits, dispersion))], fits[0]
    moves = np.delete(best.changes - plain.changes, best.model.first[1:] - 1)  # all but the intercepts
    return best if best.shift_sd and moves @ moves > _NEGLIGIBLE**2 * moves.size else plain


def _without(block: Floats, sizes: Floats, logarithmic: bool) -> Floats:
    if logarithmic:
        return block - sizes[:, None]
    means, factors = block.mean(axis=0), 1 + sizes[:, None]
    return means + (block - means * factors) / np.maximum(factors, _SMALLEST_FACTOR)
