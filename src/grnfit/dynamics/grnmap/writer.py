"""A fit as GRNmap's output workbook, which GRNsight opens."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd

from grnfit.dynamics.grnmap.sheets import (
    Rows,
    gene_sheet,
    input_sheets,
    labelled,
    matrix_sheet,
    measured,
    note_refusals,
    note_uncalled_signs,
    note_what_is_lost,
    time_sheet,
    write_sheets,
)
from grnfit.dynamics.grnmap.stored import grnmap_curves
from grnfit.dynamics.tables import curve_times
from grnfit.errors import notices
from grnfit.expression import Condition
from grnfit.expression.parameters import PRODUCTION, THRESHOLD, WEIGHT
from grnfit.inference.fit import Fit
from grnfit.numerics import Floats
from grnfit.reading.workbook.options import WorkbookSettings
from grnfit.reading.workbook.sheets import CURVES_SUFFIX, curves_sheet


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
        name = curves_sheet(condition.name)
        sheets[name] = time_sheet(genes, times, grnmap_curves(problem, fit.values, condition, times))
        if not name.endswith(CURVES_SUFFIX):
            notices.warning(f"{path.name}: the sheet {name} has a shortened name, as Excel requires.")
    for condition in conditions:
        sheets[f"{condition.name}_sigmas"] = time_sheet(genes, *_sigmas(condition))
    if ran.estimate and not ran.fix_production:
        sheets["optimized_production_rates"] = gene_sheet(problem, PRODUCTION, fit.values)
    if problem.kinetics.has_threshold and not ran.fix_thresholds:
        sheets["optimized_threshold_b"] = gene_sheet(problem, THRESHOLD, fit.values)
    sheets["network_optimized_weights"] = matrix_sheet(problem, fit.values)
    sheets["optimization_diagnostics"] = _diagnostics(fit)
    for name, table in extra_sheets.items():
        sheets[name] = [list(table.columns), *table.itertuples(index=False)]
    write_sheets(sheets, path)
    note_what_is_lost(problem, path.name, "Its curves and errors are those of trajectories.csv.")
    if fit.uncertainty:
        note_uncalled_signs(fit, path.name)
    note_refusals(problem, path.name)
    return path


def _theta(fit: Fit) -> Floats:
    """The parameters in GRNmap's penalty."""
    table = fit.table
    return fit.values[table.free & np.isin(table.kind, (WEIGHT, THRESHOLD, PRODUCTION))]


def grnmap_alpha(fit: Fit, otherwise: float | None) -> float | None:
    """The fit's alpha on GRNmap's scale, where the objective is mean(error^2) + alpha mean(theta^2).

    That of `standard` has no counterpart, so `otherwise` stands.
    """
    objective, values, unknowns = fit.problem.objective, int(fit.problem.cells.count.sum()), _theta(fit).size
    if objective.likelihood:
        return otherwise
    return fit.alpha * (unknowns * objective.share(unknowns)) / (values * objective.share(values))


def _sigmas(condition: Condition) -> tuple[Floats, Floats]:
    """The replicates' standard deviation at each measured time: 0 for one value, and missing for none."""
    times, values = measured(condition)
    summary = replace(condition, times=times, values=values).replicates
    spread = np.sqrt(summary.scatter / np.maximum(summary.count - 1, 1))
    return summary.times, np.where(summary.count > 0, spread, np.nan)


def _diagnostics(fit: Fit) -> Rows:
    """By GRNmap's definitions, whatever the objective was: the misses of the curves that the workbook shows.

    Every value counts, a deleted gene's too, unless its gene was given.
    """
    problem, sums = fit.problem, []
    for condition, data in zip(problem.expression.conditions, problem.measured, strict=True):
        curves = problem.observation.fitting_values(grnmap_curves(problem, fit.values, condition, data.times))
        counted = (data.count > 0) & ~problem.is_input[:, None]
        parts = data.count, data.scatter, data.count * (curves - data.mean) ** 2 + data.scatter
        sums.append([np.sum(part, axis=1, where=counted) for part in parts])
    counts, scatter, errors = np.transpose(sums, (1, 2, 0))  # each is genes x strains
    strains = [condition.name for condition in problem.expression.conditions]
    mse = errors / np.where(counts > 0, counts, np.nan)
    return [
        ["Parameter", "Value"],
        ["LSE", errors.sum() / counts.sum()],
        ["Penalty", np.mean(_theta(fit) ** 2)],
        ["min LSE", scatter.sum() / counts.sum()],
        ["iteration count", fit.minima[0].iterations],
        [" "],
        *labelled(["Gene", *(f"{strain} MSE" for strain in strains)], problem.network.genes, mse),
    ]
