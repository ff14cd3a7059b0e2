"""The sensitivity matrix's eigenvalues and eigenvectors, and the covariance of the estimates."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from grnfit.dynamics.analyze.figures.rows import short
from grnfit.old.findings import Findings
from grnfit.page.style import GREY

_MOST_NAMED = 80


def draw(findings: Findings) -> Figure:
    parameters, directions = findings.tables["parameters"], findings.table
    size = len(parameters)
    height = max(3.5, 0.105 * size) if size <= _MOST_NAMED else 5.5
    figure = Figure(figsize=(12, height + 3), layout="constrained")
    axes = figure.subplot_mosaic([["values", "sd"], ["vectors", "covariance"]], height_ratios=[1.6, height])

    resolved = directions[directions.eigenvalue > 0]
    axes["values"].plot(resolved.direction, np.log10(resolved.eigenvalue), "o", markersize=3)
    axes["values"].set(ylabel="log10 eigenvalue", title="Eigenvalues of V")
    axes["sd"].bar(np.arange(1, size + 1), parameters.sd, width=0.8 if size <= _MOST_NAMED else 1.0)
    axes["sd"].set(ylabel="sd", title="Standard deviation of each estimate")

    vectors, covariance = (
        findings.tables[name].iloc[:, 1:].to_numpy(float) for name in ("eigenvectors", "covariance")
    )
    _heat_map(axes["vectors"], vectors, parameters, named=size <= _MOST_NAMED)
    axes["vectors"].set(xlabel="direction, most sensitive first", title="Eigenvectors of V")
    _heat_map(axes["covariance"], covariance, parameters, named=False)
    axes["covariance"].set(xlabel="parameter, in the order of the rows", title="Covariance of the estimates")
    for panel in axes.values():
        panel.set_xlim(0.5, size + 0.5)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _heat_map(axes: Axes, numbers: np.ndarray, parameters: pd.DataFrame, named: bool) -> None:
    """Rows carry each parameter's name, or else that of each run of one kind."""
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
        axes.set_yticks(np.arange(1, size + 1), parameters.parameter.map(short), fontsize=6.5)
    else:
        bounds = np.array([0, *changes, size])
        axes.set_yticks((bounds[1:] + bounds[:-1] + 1) / 2, kinds[bounds[:-1]])
