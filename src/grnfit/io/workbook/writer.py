"""A fit as GRNmap's output workbook, which GRNsight opens."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd

from grnfit.analysis.tables import curve_times
from grnfit.arrays import Floats
from grnfit.errors import notices
from grnfit.estimation.fit import Fit
from grnfit.expression import Condition
from grnfit.io.workbook.book import CURVES_SUFFIX, curves_sheet
from grnfit.io.workbook.grnsight import note_refusals
from grnfit.io.workbook.input_sheets import (
    gene_sheet,
    input_sheets,
    labelled,
    matrix_sheet,
    measured,
    time_sheet,
)
from grnfit.io.workbook.settings import WorkbookSettings
from grnfit.io.workbook.xlsx import Rows, write_sheets
from grnfit.model.kinetics import find_kinetics
from grnfit.model.scenario import Scenario


def write_output_workbook(
    fit: Fit,
    settings: WorkbookSettings,
    folder: Path,
    extra_sheets: Mapping[str, pd.DataFrame] = MappingProxyType({}),
) -> Path:
    """Write `<name>_output.xlsx`, and return its path. Its settings are those of this fit.

    GRNsight ignores an extra sheet unless its name contains `_expression` or `_sigmas`.
    """
    problem, path = fit.problem, folder / f"{settings.name}_output.xlsx"
    genes, conditions, times = problem.network.genes, problem.expression.conditions, curve_times(fit)
    ran = replace(settings, estimate=fit.starts > 0, l_curve=False, alpha=grnmap_alpha(fit, settings.alpha))
    sheets = input_sheets(problem, ran, times.tolist())
    for condition in conditions:
        curves = problem.observe(fit.values, Scenario.of(condition), times)
        curves[np.isneginf(curves)] = 0.0  # GRNmap draws a deleted gene as unchanged
        name = curves_sheet(condition.name)
        sheets[name] = time_sheet(genes, times, curves)
        if not name.endswith(CURVES_SUFFIX):
            notices.warning(f"{path.name}: the sheet {name} has a shortened name, as Excel requires.")
    for condition in conditions:
        sheets[f"{condition.name}_sigmas"] = time_sheet(genes, *_sigmas(condition))
    if ran.estimate and not ran.fix_production:
        sheets["optimized_production_rates"] = gene_sheet(problem, "production", fit.values)
    if find_kinetics(problem.kinetics).has_threshold and not ran.fix_thresholds:
        sheets["optimized_threshold_b"] = gene_sheet(problem, "threshold", fit.values)
    sheets["network_optimized_weights"] = matrix_sheet(problem, fit.values)
    sheets["optimization_diagnostics"] = _diagnostics(fit)
    for name, table in extra_sheets.items():
        sheets[name] = [list(table.columns), *table.itertuples(index=False)]
    write_sheets(sheets, path)
    note_refusals(problem, path.name)
    return path


def _theta(fit: Fit) -> Floats:
    """The parameters in GRNmap's penalty."""
    table = fit.problem.table
    return fit.values[table.free & np.isin(table.kind, ("weight", "threshold", "production"))]


def grnmap_alpha(fit: Fit, otherwise: float | None) -> float | None:
    """The fit's alpha on GRNmap's scale. That of `standard` has no counterpart, so `otherwise` stands."""
    if fit.problem.objective == "paper":
        return float(fit.alpha * _theta(fit).size / fit.problem.cells.count.sum())
    return fit.alpha if fit.problem.objective == "grnmap" else otherwise


def _sigmas(condition: Condition) -> tuple[Floats, Floats]:
    """The replicates' standard deviation at each measured time: 0 for one value, and missing for none."""
    times, values = measured(condition)
    summary = replace(condition, times=times, values=values).replicates
    spread = np.sqrt(summary.scatter / np.maximum(summary.count - 1, 1))
    return summary.times, np.where(summary.count > 0, spread, np.nan)


def _diagnostics(fit: Fit) -> Rows:
    """By GRNmap's definitions, whatever the objective was: every value counts, a deleted gene's too."""
    problem, cells = fit.problem, fit.problem.cells
    misses = cells.count * (problem.predict(fit.values) - cells.mean) ** 2
    errors = np.where(cells.count > 0, misses + cells.scatter, 0.0)
    strains = [condition.name for condition in problem.expression.conditions]
    in_strain = (cells.condition[:, None] == np.arange(len(strains))).astype(float)
    counts = cells.count.T @ in_strain
    mse = errors.T @ in_strain / np.where(counts > 0, counts, np.nan)
    return [
        ["Parameter", "Value"],
        ["LSE", errors.sum() / counts.sum()],
        ["Penalty", np.mean(_theta(fit) ** 2)],
        ["min LSE", cells.scatter.sum() / counts.sum()],
        ["iteration count", fit.minima[0].iterations],
        [" "],
        *labelled(["Gene", *(f"{strain} MSE" for strain in strains)], problem.network.genes, mse),
    ]
