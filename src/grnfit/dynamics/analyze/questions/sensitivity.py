"""Sensitivity analysis: which combinations of parameters move the curves, and which hardly do.

The matrix of Dahlquist et al. (2015) is V = sum over genes and conditions of the integral of
(dx/dp)(dx/dp)' dt, for levels x and free parameters p.
"""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import first_faults, free_parameters, last_time
from grnfit.errors import FitError, listing
from grnfit.expression import Condition
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import likelihood_unit
from grnfit.inference.laplace import LaplaceCovariance
from grnfit.model.scenario import Scenario, sensitivities
from grnfit.numerics import Floats
from grnfit.tasks import Runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_UNKNOWNS = 2_000
_PANELS, _HALVINGS, _NODES = 16, 8, 6
_RESOLVED = 1e-12  # an eigenvalue below this share of the largest is rounding error
_NAMED_SHARE, _MOST_NAMED = 0.05, 4
_MOST_LABELLED = 80


class Sensitivity(Analysis):
    """The eigenvalues and eigenvectors of the sensitivity matrix, and the estimates' covariance."""

    kind, heading = "sensitivity", "Sensitivity"

    def _fill(self, figure: Drawing) -> None:
        """The sensitivity matrix's eigenvalues and eigenvectors, and the covariance of the estimates."""
        from matplotlib.ticker import MaxNLocator

        parameters, directions = self.tables["parameters"], self.table
        size = len(parameters)
        height = max(3.5, 0.105 * size) if size <= _MOST_LABELLED else 5.5
        figure.set_size_inches(12, height + 3)
        axes = figure.subplot_mosaic(
            [["values", "sd"], ["vectors", "covariance"]], height_ratios=[1.6, height]
        )

        resolved = directions[directions.eigenvalue > 0]
        axes["values"].plot(resolved.direction, np.log10(resolved.eigenvalue), "o", markersize=3)
        axes["values"].set(ylabel="log10 eigenvalue", title="Eigenvalues of V")
        axes["sd"].bar(np.arange(1, size + 1), parameters.sd, width=0.8 if size <= _MOST_LABELLED else 1.0)
        axes["sd"].set(ylabel="sd", title="Standard deviation of each estimate")

        vectors, covariance = (
            self.tables[name].iloc[:, 1:].to_numpy(float) for name in ("eigenvectors", "covariance")
        )
        _heat_map(axes["vectors"], vectors, parameters, named=size <= _MOST_LABELLED)
        axes["vectors"].set(xlabel="direction, most sensitive first", title="Eigenvectors of V")
        _heat_map(axes["covariance"], covariance, parameters, named=False)
        axes["covariance"].set(
            xlabel="parameter, in the order of the rows", title="Covariance of the estimates"
        )
        for panel in axes.values():
            panel.set_xlim(0.5, size + 0.5)
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))


def sensitivity(fit: Fit, *, runner: Runner) -> Sensitivity:
    faults = first_faults(fit, most_unknowns=_MOST_UNKNOWNS)
    courses = [series for series in fit.expression.conditions if last_time(series.times)]
    if not courses:
        faults.add("These data have no time course to integrate over.")
    faults.raise_if_any()
    parameters = free_parameters(fit).reset_index(drop=True)
    names, order = parameters.parameter.to_numpy(), np.argsort(fit.unknown_rows)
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
    return Sensitivity._about(fit, summary, tables, {"rank": int(np.sum(eigenvalues > 0))})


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
    root = LaplaceCovariance.at(fit.hyperparameters.cost(problem), point).colour(np.eye(point.size))
    root = root * np.where(problem.logged, fit.values[problem.system.unknown_rows], 1.0)
    return likelihood_unit(problem, fit.noise) * root.T @ root


def _leading(names: np.ndarray, vector: Floats) -> str:
    largest = np.argsort(-np.abs(vector))[:_MOST_NAMED]
    named = [index for index in largest if index == largest[0] or vector[index] ** 2 >= _NAMED_SHARE]
    return "; ".join(f"{names[index]} ({vector[index]:+.2f})" for index in named)


def _summary(parameters: pd.DataFrame, eigenvalues: Floats) -> str:
    ranked, resolved = parameters.sort_values("sensitivity", ascending=False), eigenvalues[eigenvalues > 0]
    weights = ranked.parameter[ranked.kind == WEIGHT].str.removeprefix("weight ").tolist()
    sentences = [f"Per unit of change, the curves respond most to {listing(ranked.parameter[:3])}."]
    if len(weights) > 1:
        sentences.append(f"Among weights, they respond most to {weights[0]} and least to {weights[-1]}.")
    if resolved.size:
        sentences.append(f"The eigenvalues span {np.log10(resolved[0] / resolved[-1]):.0f} powers of ten.")
    if flat := eigenvalues.size - resolved.size:
        sentences.append(f"{flat} of the {eigenvalues.size} directions have no measurable effect at all.")
    sentences.append("Parameters that share a direction with a small eigenvalue can stand in for each other.")
    return " ".join(sentences)


def _heat_map(axes: "Axes", numbers: np.ndarray, parameters: pd.DataFrame, named: bool) -> None:
    """Rows carry each parameter's name, or else that of each run of one kind."""
    from matplotlib.ticker import MaxNLocator

    from grnfit.dynamics.analyze.panels import parameter_label
    from grnfit.page.style import GREY

    size, most = len(numbers), np.abs(numbers).max()
    extent = (0.5, size + 0.5, size + 0.5, 0.5)
    image = axes.imshow(numbers, cmap="RdBu_r", vmin=-most, vmax=most, aspect="auto", extent=extent)
    axes.figure.colorbar(
        image, location="bottom", shrink=0.6, aspect=35, pad=0.02, ticks=MaxNLocator(4, symmetric=True)
    )
    kinds = parameters.kind.to_numpy()
    changes = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1
    axes.hlines(changes + 0.5, 0.5, size + 0.5, color=GREY, linewidth=0.6)
    if named:
        axes.set_yticks(np.arange(1, size + 1), parameters.parameter.map(parameter_label), fontsize=6.5)
    else:
        bounds = np.array([0, *changes, size])
        axes.set_yticks((bounds[1:] + bounds[:-1] + 1) / 2, kinds[bounds[:-1]])
