"""Each gene's own ridge regression, which minimises |y - b - X w|^2 + alpha |w|^2 (Zhang et al. 2018)."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.experiment import Expression
from grnfit.experiment.parameters import PRODUCTION, WEIGHT
from grnfit.experiment.profiles import profiles
from grnfit.model.parameters import ParameterTable
from grnfit.numerics import Flags, Floats, Ints

_FEWEST_SAMPLES = 3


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
    from grnfit.inference.regression.sample_shifts import find_shifts  # slow to load

    shifts = find_shifts(
        [part.used for part in regressions], [part.block for part in regressions], logarithmic
    )
    if shifts is None:
        return regressions
    if shifts.sizes is not None and not quiet:
        notices.warning(_shift_notice(float(shifts.sizes.std()), logarithmic))
    return [
        replace(GeneRegression.of(part.gene, part.rows, part.used, block, table), shift_error=root)
        for part, block, root in zip(regressions, shifts.blocks, shifts.doubts, strict=True)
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
