"""Ridge regression on steady states, which minimises |y - b - X w|^2 + alpha |w|^2 (Zhang et al. 2018)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from grnfit.errors import InputError, listing, notices
from grnfit.expression import Expression
from grnfit.expression.noise import SumsOfSquares, replicate_scatter
from grnfit.expression.parameters import PRODUCTION, WEIGHT, Parameter
from grnfit.expression.profiles import profiles
from grnfit.expression.scales import LINEAR
from grnfit.expression.study import Study
from grnfit.inference.constants import CALL_CONFIDENCE, DRAWS_IF_LARGE
from grnfit.inference.estimate import Estimate, Uncertainty
from grnfit.inference.observation import Observation
from grnfit.model.parameters import ByGene, ParameterTable, Rows, Values
from grnfit.network import Network
from grnfit.network.levels import components_of
from grnfit.network.measures import edge_ends
from grnfit.numerics import Flags, Floats, Ints
from grnfit.tasks import stream

_FEWEST_SAMPLES = 3
_PENALTIES = np.geomspace(1e-5, 100, 36)  # to try, relative to a typical regulator's sum of squares


@dataclass(frozen=True, eq=False)
class GeneRegression:
    """The regression of one gene on its regulators, whose centred values are U diag(singular) V'."""

    gene: int
    rows: Ints  # in the parameter table: its weights, then its intercept
    used: Flags  # per sample
    block: Floats  # a row per sample that is used: the response, then the regulators
    response: Floats  # centred
    centres: Floats  # of the response, then of each regulator
    left: Floats
    singular: Floats
    right: Floats
    intercept: bool
    bounds: tuple[Floats, Floats]  # of the weights
    shift_error: Floats | None = None  # a root of what estimating the shifts adds to the weights' covariance

    @classmethod
    def of(cls, gene: int, rows: Ints, used: Flags, block: Floats, table: ParameterTable) -> "GeneRegression":
        intercept, bounds = bool(table.free[rows[-1]]), (table.lower[rows[:-1]], table.upper[rows[:-1]])
        centres = block.mean(axis=0) * intercept
        centred, count, width = block - centres, len(block), block.shape[1] - 1
        # Empty rows give V all of its directions when there are more regulators than samples.
        padded = np.vstack([centred[:, 1:], np.zeros((max(width - count, 0), width))])
        left, singular, right = np.linalg.svd(padded, full_matrices=False)
        singular[singular < 1e-12 * np.linalg.norm(block[:, 1:])] = 0.0  # only rounding error
        return cls(
            gene, rows, used, block, centred[:, 0], centres, left[:count], singular, right, intercept, bounds
        )

    def kept(self, alpha: float) -> Floats:
        return self.singular**2 / (self.singular**2 + alpha)

    def residuals(self, alpha: float) -> Floats:
        return self.response - self.left @ (self.kept(alpha) * (self.left.T @ self.response))

    def estimate(self, alpha: float) -> Floats:
        weights = self.right.T @ (self.singular / (self.singular**2 + alpha) * (self.left.T @ self.response))
        if np.any(weights != np.clip(weights, *self.bounds)):
            from scipy.optimize import lsq_linear  # slow to load

            design = np.vstack([self.singular[:, None] * self.right, np.sqrt(alpha) * np.eye(weights.size)])
            wanted = np.append(self.left.T @ self.response, np.zeros(weights.size))
            size = np.linalg.norm(design)  # the solver's tolerance is absolute
            weights = np.clip(lsq_linear(design / size, wanted / size, self.bounds, "bvls").x, *self.bounds)
        return np.append(weights, self.centres[0] - self.centres[1:] @ weights)

    def misses(self, estimate: Floats) -> Floats:
        return self.response - self.left @ (self.singular * (self.right @ estimate[:-1]))

    def degrees_of_freedom(self, alpha: float) -> float:
        return max(self.response.size - self.intercept - float(self.kept(alpha).sum()), 1e-3)

    def noise(self, alpha: float) -> float:
        return float(np.linalg.norm(self.residuals(alpha)) / np.sqrt(self.degrees_of_freedom(alpha)))

    def covariance_root(self, alpha: float) -> Floats:
        """R, where R R' is the posterior covariance of `estimate`."""
        root = np.zeros((self.rows.size, self.rows.size))
        root[:-1, :-1] = self.right.T / np.sqrt(self.singular**2 + alpha)
        root[-1] = -self.centres[1:] @ root[:-1]
        root[-1, -1] = self.intercept / np.sqrt(self.response.size)
        if self.shift_error is None:
            return self.noise(alpha) * root
        shrunk = (self.right.T * self.kept(alpha)) @ self.right @ self.shift_error
        return np.hstack([self.noise(alpha) * root, np.vstack([shrunk, -self.centres[1:] @ shrunk])])

    def left_out_error(self, alpha: float) -> float:
        """As a logarithm, since each gene has its own noise. The floor keeps an exact fit from deciding."""
        leverage = self.left**2 @ self.kept(alpha) + self.intercept / self.response.size
        errors = self.residuals(alpha) / np.maximum(1 - leverage, 1e-9)
        return float(np.log(errors @ errors + 1e-3 * self.response @ self.response + 1e-300))


def without_shifts(
    regressions: list[GeneRegression], table: ParameterTable, logarithmic: bool, quiet: bool = False
) -> list[GeneRegression]:
    from grnfit.inference.sample_shifts import find_shifts  # slow to load

    shifts = find_shifts(
        [part.used for part in regressions], [part.block for part in regressions], logarithmic
    )
    if shifts is None:
        return regressions
    if shifts.sizes is not None and not quiet:
        notices.warning(_shift_notice(float(shifts.sizes.std()), logarithmic))
    return [
        replace(GeneRegression.of(part.gene, part.rows, part.used, block, table), shift_error=root)
        for part, block, root in zip(regressions, shifts.blocks, shifts.covariance_roots, strict=True)
    ]


def _shift_notice(spread: float, logarithmic: bool) -> str:
    size = f"{spread:.2g} log2 units" if logarithmic else f"{spread:.0%} of the level"
    return (
        f"The genes of a sample rise and fall together more than the network explains (typically by {size}). "
        "These shifts were removed, as loading, normalisation or depth. A response that all genes share goes "
        "with them."
    )


def gene_regressions(data: Expression, table: ParameterTable, quiet: bool = False) -> list[GeneRegression]:
    """A sample counts for a gene where it and all of its measured regulators have a value."""
    genes, measured, perturbed = data.genes, profiles(data).T, np.isnan(profiles(data.without_perturbed())).T
    unmeasured = np.sum(~np.isnan(measured), axis=0) == 0
    if not data.scale.logged:
        measured = profiles(
            data.transformed(lambda one: np.where(data.is_deleted(one)[:, None], 0.0, one.values))
        ).T
    productions, found, too_few = table.of_kind(PRODUCTION), [], []
    for gene, inputs in enumerate(_inputs(genes, table, unmeasured, quiet)):
        if unmeasured[gene]:
            continue
        block = measured[:, [gene, *inputs.values()]]
        used = ~np.isnan(block).any(axis=1) & ~perturbed[:, gene]
        if used.sum() < _FEWEST_SAMPLES:
            too_few.append(genes[gene])
            continue
        rows = np.array([*inputs, productions[gene]])
        found.append(GeneRegression.of(gene, rows, used, block[used], table))
    if too_few:
        raise InputError(
            f"A regression needs {_FEWEST_SAMPLES} samples with values for a gene and all its regulators. "
            f"These have fewer: {listing(too_few)}. Add samples, or cut these genes from the network."
        )
    return found


def _inputs(
    genes: tuple[str, ...], table: ParameterTable, unmeasured: Flags, quiet: bool
) -> list[dict[int, int]]:
    """For each gene, the regulator's column by the row of its weight."""
    column = {gene: index for index, gene in enumerate(genes)}
    inputs: list[dict[int, int]] = [{} for _ in column]
    left_out = []
    for row in table.of_kind(WEIGHT).tolist():
        regulator, target = column[table.regulator[row]], column[table.gene[row]]
        if regulator == target or unmeasured[regulator] or unmeasured[target]:
            left_out.append(table.name(row).removeprefix("weight "))
        else:
            inputs[target][row] = regulator
    if left_out and not quiet:
        notices.warning(
            f"A regression cannot weigh self-regulation or an unmeasured gene's edges: {listing(left_out)}."
        )
    return inputs


@dataclass(frozen=True, eq=False)
class Regression(Estimate):
    """Ridge regressions of each gene's steady states on those of its regulators: x = b + W x + noise."""

    network: Network
    expression: Expression
    table: ParameterTable  # the weights W, and the intercepts b as production
    values: Values
    alpha: float
    alpha_chosen: bool  # by cross-validation
    objective: float
    noise: ByGene
    squared_errors: ByGene

    why_no_call = "a regression shows associations only"
    p_wiring = np.nan

    @cached_property
    def observation(self) -> Observation:
        """The values are taken as they are."""
        return Observation(LINEAR, *np.ones((2, len(self.network.genes))))

    @property
    def unknown_rows(self) -> Rows:
        return np.flatnonzero(self.table.free)

    @cached_property
    def plausible_values(self) -> Floats:
        return self._with_draws(self.table, self.unknown_rows)

    @property
    def penalty(self) -> float:
        return float(np.sum(self.values[self.unknown_rows] ** 2))

    @cached_property
    def scatter(self) -> SumsOfSquares:
        return replicate_scatter(self.expression)

    @cached_property
    def counts(self) -> Ints:
        return np.sum(~np.isnan(profiles(self.expression.without_perturbed())), axis=1)

    def errors_of(self, regressions: list[GeneRegression]) -> ByGene:
        """A value that lacks a regulator's has no error of its own, and takes its gene's mean."""
        errors = np.zeros(self.counts.size)
        for part in regressions:
            errors[part.gene] = np.mean(part.misses(self.values[part.rows]) ** 2) * self.counts[part.gene]
        return errors

    def steady_states(self) -> tuple[Floats, Floats, Flags]:
        """Each gene is fitted from its measured regulators and the sample's shift."""
        data = self.expression
        regressions = gene_regressions(data, self.table, quiet=True)
        # No shifts are kept, but the errors show whether any were removed.
        if not np.allclose(self.errors_of(regressions), self.squared_errors, rtol=1e-6, atol=0):
            regressions = without_shifts(regressions, self.table, data.scale.logged, quiet=True)
        measured = profiles(data.without_perturbed())
        fitted = np.full(measured.shape, np.nan)
        for part in regressions:
            fitted[part.gene, part.used] = measured[part.gene, part.used] - part.misses(
                self.values[part.rows]
            )
        mutant = [bool(series.deleted) for series in data.conditions for _ in series.times]
        return measured, fitted, np.array(mutant)

    def equilibrium(self, values: Values, held: Mapping[str, float]) -> ByGene:
        """The solution of x = b + W x with these genes held. NaN if feedback would carry x away from it."""
        from scipy.sparse.linalg import spsolve  # slow to load

        (regulator, target), cyclic = self._ends
        levels = np.array([held.get(gene, np.nan) for gene in self.network.genes])
        free = np.isnan(levels)
        weights = sparse.csr_array(
            (values[: target.size] * free[target], (target, regulator)), (free.size,) * 2
        )
        if np.linalg.eigvals(weights[cyclic][:, cyclic].toarray()).real.max(initial=0.0) >= 1:
            return levels * np.nan
        intercepts = np.where(free, values[self.table.of_kind(PRODUCTION)], levels)
        return spsolve(sparse.eye_array(free.size, format="csr") - weights, intercepts)

    @cached_property
    def _ends(self) -> tuple[Ints, Ints]:
        """Each edge's regulator and target, and the genes that lie on cycles."""
        cyclic = [gene for group in components_of(self.network) if len(group) > 1 for gene in group]
        return edge_ends(self.network), np.flatnonzero(np.isin(self.network.genes, cyclic))


def coefficients(study: Study, intercept: bool) -> ParameterTable:
    if unused := [setting.label for setting in study.parameters if not _is_sign(setting)]:
        raise InputError(
            f"Ridge regression on steady states takes no rates or settings but signs: {listing(unused, 3)}. "
            "Leave them out, or use --method joint."
        )
    edges, rows = study.network.edges, ParameterTable.rows
    weights = rows(WEIGHT, (target for _, target in edges), 0.0, regulator=[source for source, _ in edges])
    intercepts = rows(PRODUCTION, study.network.genes, 0.0, free=intercept)
    return ParameterTable.join([weights, intercepts]).with_settings(study.parameters)


def _is_sign(setting: Parameter) -> bool:
    alone = replace(setting, gene=None, regulator=None)
    return alone in (Parameter(WEIGHT, lower=0.0), Parameter(WEIGHT, upper=0.0))


def fit_regression(
    study: Study, intercept: bool, alpha: float | None, seed: int, uncertainty: bool
) -> Regression:
    """An `alpha` of None is chosen by leave-one-out cross-validation."""
    data, table, chosen = study.expression, coefficients(study, intercept), alpha is None
    regressions = without_shifts(gene_regressions(data, table), table, data.scale.logged)
    alpha = _best_penalty(regressions) if alpha is None else alpha
    genes = data.genes
    if alpha == 0 and (tied := [genes[part.gene] for part in regressions if not part.singular.all()]):
        raise InputError(
            f"The samples cannot tell apart the regulators of {listing(tied)}. Use an --alpha above 0."
        )
    values, noise, objective = table.value.copy(), np.zeros(len(genes)), 0.0
    for part in regressions:
        values[part.rows] = estimate = part.estimate(alpha)
        squares, noise[part.gene] = part.misses(estimate) ** 2, part.noise(alpha)
        objective += squares.sum() + alpha * np.sum(estimate[:-1] ** 2)
    fit = Regression(
        study.network, data, table, values, alpha, chosen, float(objective), noise, noise * 0, seed=seed
    )
    fit = replace(fit, squared_errors=fit.errors_of(regressions))
    return replace(fit, uncertainty=_uncertainty(fit, regressions)) if uncertainty else fit


def _best_penalty(regressions: list[GeneRegression]) -> float:
    sizes = [float(np.mean(part.singular**2)) for part in regressions if part.singular.any()]
    candidates = _PENALTIES * np.median(sizes or [1.0])
    return float(min(candidates, key=lambda alpha: sum(part.left_out_error(alpha) for part in regressions)))


def _uncertainty(fit: Regression, regressions: list[GeneRegression]) -> Uncertainty:
    """The posterior under the Gaussian prior that the penalty stands for."""
    size, alpha, random = fit.values.size, fit.alpha, stream(fit.seed, "ridge")
    error, df, informed = np.full(size, np.inf), np.ones(size), np.zeros(size)
    draws = np.tile(fit.values.astype(np.float32), (DRAWS_IF_LARGE, 1))
    for part in regressions:
        root = part.covariance_root(alpha)
        error[part.rows], df[part.rows] = np.linalg.norm(root, axis=1), part.degrees_of_freedom(alpha)
        informed[part.rows] = np.append(part.right.T**2 @ part.kept(alpha), 1.0)
        draws[:, part.rows] += random.normal(size=(len(draws), root.shape[1])) @ root.T
    rows = fit.unknown_rows
    estimate, error, df = fit.values[rows], np.maximum(error[rows], 1e-300), df[rows]
    reach, confidence = stdtrit(df, CALL_CONFIDENCE) * error, stdtr(df, np.abs(estimate) / error)
    bounds = fit.table.lower[rows], fit.table.upper[rows]
    lower, upper = np.clip([estimate - reach, estimate + reach], *bounds)
    allowed = np.clip(draws[:, rows], *bounds).astype(np.float32)
    return Uncertainty("the regressions", lower, upper, confidence, informed[rows], allowed)
