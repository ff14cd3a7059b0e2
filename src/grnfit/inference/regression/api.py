"""Ridge regression on steady states: the penalty, the estimates and their intervals."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from grnfit.errors import InputError, listing
from grnfit.experiment.parameters import PRODUCTION, WEIGHT, Parameter
from grnfit.experiment.study import Study
from grnfit.inference.constants import CALL_CONFIDENCE, DRAWS_IF_LARGE
from grnfit.inference.estimate import Uncertainty
from grnfit.inference.regression.genes import GeneRegression, gene_regressions, without_shifts
from grnfit.inference.regression.result import Regression
from grnfit.model.parameters import ParameterTable
from grnfit.tasks import stream

_PENALTIES = np.geomspace(1e-5, 100, 36)  # to try, relative to a typical regulator's sum of squares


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
