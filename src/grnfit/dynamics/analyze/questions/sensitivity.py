"""Which combinations of parameters move the curves, and which hardly do."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from grnfit.arrays import Floats
from grnfit.dynamics.analyze.checks import free_parameters, last_time
from grnfit.dynamics.analyze.limits import first_faults
from grnfit.dynamics.estimation.curvature import Curvature
from grnfit.dynamics.estimation.fit import Fit
from grnfit.dynamics.estimation.weighting import likelihood_unit
from grnfit.dynamics.model.scenario import Scenario, sensitivities
from grnfit.errors import FitError, listing
from grnfit.expression import Condition
from grnfit.old.findings import Findings
from grnfit.tasks import Runner

_MOST_UNKNOWNS = 2_000
_PANELS, _HALVINGS, _NODES = 16, 8, 6
_RESOLVED = 1e-12  # an eigenvalue below this share of the largest is rounding error
_NAMED_SHARE, _MOST_NAMED = 0.05, 4


def sensitivity(fit: Fit, *, runner: Runner) -> Findings:
    """The sensitivity matrix V of Dahlquist et al. (2015), its eigenvectors, and the estimates' covariance.

    V sums, over genes and conditions, the time integral of (dx/dp)(dx/dp)', for levels x and free parameters
    p in their own units. It is often singular, so the covariance is not its inverse but the Gaussian
    approximation at the fit, from the real samples and the penalty.
    Tables: `directions` (eigenvalues), `parameters`, `eigenvectors`, `matrix` (V) and `covariance`.
    """
    faults = first_faults(fit, _MOST_UNKNOWNS)
    courses = [series for series in fit.problem.expression.conditions if last_time(series.times)]
    if not courses:
        faults.add("These data have no time course to integrate over.")
    faults.raise_if_any()
    parameters = free_parameters(fit).reset_index(drop=True)
    names, order = parameters.parameter.to_numpy(), np.argsort(fit.problem.system.unknown_rows)
    in_order = np.ix_(order, order)
    matrix = np.sum(runner.map("Integrating", partial(_integral, fit), courses), axis=0)[in_order]
    if not np.isfinite(matrix).all():
        raise FitError("The model's sensitivities cannot be integrated at this fit.")
    covariance = _covariance(fit)[in_order]

    eigenvalues, vectors = (part[..., ::-1] for part in np.linalg.eigh(matrix))
    eigenvalues = np.where(eigenvalues > _RESOLVED * eigenvalues[0], eigenvalues, 0.0)
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(names.size)])
    ranks = np.arange(1, names.size + 1)
    leading = [_leading(names, vector) for vector in vectors.T]

    def by_parameter(numbers: Floats, columns: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(numbers, pd.Index(names, name="parameter"), columns).reset_index()

    parameters = parameters.assign(sensitivity=np.diag(matrix), sd=np.sqrt(np.diag(covariance)))
    tables = {
        "directions": pd.DataFrame({"direction": ranks, "eigenvalue": eigenvalues, "parameters": leading}),
        "parameters": parameters,
        "eigenvectors": by_parameter(vectors, ranks.astype(str)),
        "matrix": by_parameter(matrix, names),
        "covariance": by_parameter(covariance, names),
    }
    summary = _summary(parameters, eigenvalues)
    return Findings("sensitivity", "Sensitivity", summary, tables, {"rank": int(np.sum(eigenvalues > 0))})


def _integral(fit: Fit, series: Condition) -> Floats:
    """Gauss-Legendre panels, which shrink towards each switch, where a short-lived gene moves fast."""
    system, end = fit.problem.system, last_time(series.times)
    switches = np.array([0.0, *(series.stimulus or ())])
    near = switches[:, None] + end / _PANELS * 0.5 ** np.arange(1, _HALVINGS + 1)
    bounds = np.unique(np.clip([*np.linspace(0, end, _PANELS + 1), *switches, *near.flat], 0, end))
    nodes, shares = np.polynomial.legendre.leggauss(_NODES)
    total = np.zeros((system.unknown_rows.size,) * 2)
    for start, stop in pairwise(bounds):
        half = (stop - start) / 2
        _, slopes = sensitivities(system, fit.values, Scenario.of(series), start + half * (nodes + 1))
        weighted = (slopes * np.sqrt(half * shares)[:, None]).reshape(-1, len(total))
        total += weighted.T @ weighted
    return total


def _covariance(fit: Fit) -> Floats:
    problem, point = fit.problem.with_squared_loss, fit.minima[0].point
    root = Curvature.at(fit.weighting.cost(problem), point).colour(np.eye(point.size))
    root = root * np.where(problem.logged, fit.values[problem.system.unknown_rows], 1.0)
    return likelihood_unit(problem, fit.weighting.noise) * root.T @ root


def _leading(names: np.ndarray, vector: Floats) -> str:
    largest = np.argsort(-np.abs(vector))[:_MOST_NAMED]
    named = [index for index in largest if index == largest[0] or vector[index] ** 2 >= _NAMED_SHARE]
    return "; ".join(f"{names[index]} ({vector[index]:+.2f})" for index in named)


def _summary(parameters: pd.DataFrame, eigenvalues: Floats) -> str:
    ranked, resolved = parameters.sort_values("sensitivity", ascending=False), eigenvalues[eigenvalues > 0]
    weights = ranked.parameter[ranked.kind == "weight"].str.removeprefix("weight ").tolist()
    sentences = [f"Per unit of change, the curves respond most to {listing(ranked.parameter[:3])}."]
    if len(weights) > 1:
        sentences.append(f"Among weights, they respond most to {weights[0]} and least to {weights[-1]}.")
    if resolved.size:
        sentences.append(f"The eigenvalues span {np.log10(resolved[0] / resolved[-1]):.0f} powers of ten.")
    if flat := eigenvalues.size - resolved.size:
        sentences.append(f"{flat} of the {eigenvalues.size} directions have no measurable effect at all.")
    sentences.append("Parameters that share a direction with a small eigenvalue can stand in for each other.")
    return " ".join(sentences)
