"""Ridge regression on steady states: each gene on its measured regulators, with one penalty for all.

With degradation 1, the linear model's steady state is x_i = P_i + sum_j w_ij x_j. The data enter as they are
given, on whichever scale, and the intercept P is not penalised.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from grnfit.arrays import Flags, Floats, Ints
from grnfit.errors import InputError, listing, notices
from grnfit.estimation.fit import Fit, Uncertainty
from grnfit.estimation.observation import Observation
from grnfit.estimation.posing import pose
from grnfit.estimation.problem import Problem
from grnfit.estimation.search import Minimum
from grnfit.estimation.study import Study
from grnfit.estimation.uncertainty import CALL_CONFIDENCE, DRAWS_IF_LARGE
from grnfit.estimation.weighting import Weighting
from grnfit.model import Parameter
from grnfit.tasks import stream

_PENALTIES = np.geomspace(1e-5, 100, 36)  # to try, relative to a typical regulator's sum of squares


@dataclass(frozen=True, eq=False)
class _Regression:
    """One gene's samples, with its regulators' centred values as U diag(singular) V'."""

    gene: int
    rows: Ints  # of its weights in the parameter table
    used: Flags  # per sample
    response: Floats  # centred
    centres: Floats  # of the response, then of each regulator
    left: Floats
    singular: Floats
    right: Floats
    intercept: bool

    def kept(self, alpha: float) -> Floats:
        return self.singular**2 / np.maximum(self.singular**2 + alpha, 1e-300)

    def residuals(self, alpha: float) -> Floats:
        return self.response - self.left @ (self.kept(alpha) * (self.left.T @ self.response))

    def left_out_error(self, alpha: float) -> float:
        """Over the gene's own variation, so that no one gene decides the penalty."""
        leverage = self.left**2 @ self.kept(alpha) + self.intercept / self.response.size
        errors = self.residuals(alpha) / np.maximum(1 - leverage, 1e-9)
        return float(errors @ errors / (self.response @ self.response + 1e-300))


def pose_regression(study: Study, intercept: bool) -> Problem:
    if unused := [setting.label for setting in study.parameters]:
        raise InputError(
            f"Ridge regression on steady states takes no rates, signs or settings: {listing(unused, 3)}. "
            "Leave them out, or use --method joint."
        )
    settings = (
        Parameter("degradation", value=1.0, fixed=True),
        Parameter("production", value=0.0, fixed=not intercept),
    )
    problem = pose(replace(study, kinetics="linear", objective="paper", parameters=settings))
    ones = np.ones(len(study.network.genes))
    return replace(problem, observation=Observation("linear", ones, ones))


def fit_regression(problem: Problem, alpha: float | None, seed: int, uncertainty: bool) -> Fit:
    """An `alpha` of None is chosen by leave-one-out cross-validation."""
    regressions, table = _regressions(problem), problem.table
    chosen = alpha is None
    if alpha is None:
        sizes = [float(np.mean(part.singular**2)) for part in regressions if part.singular.any()]
        candidates = _PENALTIES * np.median(sizes or [1.0])
        alpha = float(
            min(candidates, key=lambda trial: sum(part.left_out_error(trial) for part in regressions))
        )
    at, productions = problem.samples[1], table.of_kind("production")
    values, errors, noise = table.value.copy(), np.zeros(problem.cells.mean.shape), np.zeros(productions.size)
    error, df, informed = np.full(len(table), np.inf), np.ones(len(table)), np.zeros(len(table))
    draws, random = np.zeros((DRAWS_IF_LARGE, len(table))), stream(seed, "ridge")
    for part in regressions:
        inverse = 1.0 / np.maximum(part.singular**2 + alpha, 1e-300)
        weights = part.right.T @ (part.singular * inverse * (part.left.T @ part.response))
        rows, residuals, count = (
            np.append(part.rows, productions[part.gene]),
            part.residuals(alpha),
            part.response.size,
        )
        values[rows] = np.append(weights, part.centres[0] - part.centres[1:] @ weights)
        np.add.at(errors[:, part.gene], at[part.used], residuals**2)
        df[rows] = free = max(count - part.intercept - part.kept(alpha).sum(), 1e-3)
        noise[part.gene] = np.sqrt(residuals @ residuals / free)
        # The posterior under the Gaussian prior that the penalty stands for.
        root = np.zeros((rows.size, rows.size))
        root[:-1, :-1] = part.right.T * np.sqrt(inverse)
        root[-1] = -part.centres[1:] @ root[:-1] + np.eye(rows.size)[-1] * part.intercept / np.sqrt(count)
        error[rows] = noise[part.gene] * np.linalg.norm(root, axis=1)
        informed[rows] = np.append(part.right.T**2 @ part.kept(alpha), 1.0)
        draws[:, rows] = noise[part.gene] * random.normal(size=(len(draws), rows.size)) @ root.T
    objective = errors.sum() + alpha * np.sum(values[table.of_kind("weight")] ** 2)
    minimum = Minimum(problem.to_point(values), float(objective), converged=True, iterations=1, hits=0)
    fit = Fit(
        problem, Weighting(alpha, noise, chosen), (minimum,), 1, seed, "ridge", regression_errors=errors
    )
    if not uncertainty:
        return fit
    rows = problem.system.unknown_rows
    estimate, error = values[rows], np.maximum(error[rows], 1e-300)
    reach, confidence = stdtrit(df[rows], CALL_CONFIDENCE) * error, stdtr(df[rows], np.abs(estimate) / error)
    plausible = (values + draws)[:, rows].astype(np.float32)
    found = Uncertainty(
        "the regressions", estimate - reach, estimate + reach, confidence, informed[rows], plausible
    )
    return replace(fit, uncertainty=found)


def _regressions(problem: Problem) -> list[_Regression]:
    """A sample counts for a gene where it and all of its measured regulators have a value."""
    table, genes = problem.table, problem.network.genes
    measured, at = problem.samples
    deleted, unmeasured = problem.cells.deleted[at], np.sum(~np.isnan(measured), axis=0) == 0
    if "log2" not in problem.expression.scale:
        measured = np.where(deleted, 0.0, measured)
    column = {gene: index for index, gene in enumerate(genes)}
    inputs: list[list[int]] = [[] for _ in genes]
    left_out = []
    for row in table.of_kind("weight").tolist():
        if table.regulator[row] == table.gene[row] or unmeasured[column[table.regulator[row]]]:
            left_out.append(table.name(row).removeprefix("weight "))
        else:
            inputs[column[table.gene[row]]].append(row)
    if left_out:
        notices.warning(
            f"A regression cannot weigh self-regulation or an unmeasured regulator: {listing(left_out)}."
        )
    intercept, found, too_few = bool(table.free[table.of_kind("production")].all()), [], []
    for gene in np.flatnonzero(~unmeasured).tolist():
        block = measured[:, [gene, *(column[name] for name in table.regulator[inputs[gene]])]]
        used = ~np.isnan(block).any(axis=1) & ~deleted[:, gene]
        if used.sum() < 3:
            too_few.append(genes[gene])
            continue
        centres = block[used].mean(axis=0) * intercept
        block = block[used] - centres
        # Empty rows give V all of its directions when there are more regulators than samples.
        padded = np.vstack(
            [block[:, 1:], np.zeros((max(len(inputs[gene]) - len(block), 0), len(inputs[gene])))]
        )
        left, singular, right = np.linalg.svd(padded, full_matrices=False)
        rows = np.array(inputs[gene], dtype=np.int64)
        found.append(
            _Regression(
                gene, rows, used, block[:, 0], centres, left[: len(block)], singular, right, intercept
            )
        )
    if too_few:
        raise InputError(
            "A regression needs 3 samples with values for a gene and all its regulators. "
            f"These have fewer: {listing(too_few)}. Add samples, or cut these genes from the network."
        )
    return found
