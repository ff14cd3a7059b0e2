"""The sheets of a GRNmap workbook, in the current layout and with GRNsight's headings, and their file."""

import io
import math
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from grnfit.experiment import Condition
from grnfit.experiment.parameters import DEGRADATION, PRODUCTION, THRESHOLD, WEIGHT, Kind
from grnfit.inference.problem import Problem
from grnfit.numerics import Floats
from grnfit.reading.workbook.book import DATA_SUFFIX
from grnfit.reading.workbook.options import KINETICS_NAMES
from grnfit.reading.workbook.settings import WorkbookSettings

Rows = Sequence[Sequence[object]]
_CORNER = "cols regulators/rows targets"
_HEADINGS = {PRODUCTION: "production_rate", DEGRADATION: "degradation_rate", THRESHOLD: "threshold_b"}


def input_sheets(
    problem: Problem, settings: WorkbookSettings, simulation_times: Sequence[float]
) -> dict[str, Rows]:
    """The starting values are the table's. Each condition must be named as its strain: wt, dcin5."""
    starts, genes = problem.table.value, problem.network.genes
    conditions = problem.expression.conditions
    return {
        "production_rates": gene_sheet(problem, PRODUCTION, starts),
        "degradation_rates": gene_sheet(problem, DEGRADATION, starts),
        **{one.name + DATA_SUFFIX: time_sheet(genes, *measured(one)) for one in conditions},
        "network": matrix_sheet(problem, np.ones(starts.size)),
        "network_weights": matrix_sheet(problem, starts),
        "optimization_parameters": _settings_sheet(problem, settings, simulation_times),
        "threshold_b": gene_sheet(problem, THRESHOLD, starts),
    }


def gene_sheet(problem: Problem, kind: Kind, values: Floats) -> Rows:
    rows = problem.table.of_kind(kind)
    return [["id", _HEADINGS[kind]], *zip(problem.table.gene[rows], values[rows], strict=True)]


def matrix_sheet(problem: Problem, values: Floats) -> Rows:
    table, genes = problem.table, problem.network.genes
    position = {gene: index for index, gene in enumerate(genes)}
    matrix = np.zeros((len(genes), len(genes)))
    for row in table.of_kind(WEIGHT):
        matrix[position[table.gene[row]], position[table.regulator[row]]] = values[row]
    return labelled([_CORNER, *genes], genes, matrix)


def time_sheet(genes: Sequence[str], times: Floats, values: Floats) -> Rows:
    return labelled(["id", *times], genes, values)


def labelled(header: Sequence[object], genes: Sequence[str], values: Floats) -> Rows:
    return [header, *([gene, *row] for gene, row in zip(genes, values.tolist(), strict=True))]


def measured(condition: Condition) -> tuple[Floats, Floats]:
    """The times and values of the samples that hold any, in order of time."""
    order = np.argsort(condition.times, kind="stable")
    order = order[~np.isnan(condition.values[:, order]).all(axis=0)]
    return condition.times[order], condition.values[:, order]


def _settings_sheet(problem: Problem, settings: WorkbookSettings, simulation_times: Sequence[float]) -> Rows:
    """GRNmap needs every limit, so those that are not set get their usual values."""
    limits, conditions, taxon = settings.limits, problem.expression.conditions, settings.taxon_id
    rows: list[list[object]] = [
        ["optimization_parameter", "value"],
        ["alpha", settings.alpha or 0.0],
        ["kk_max", limits.runs or 1],
        ["MaxIter", limits.iterations or 1e8],
        ["TolFun", limits.objective_tolerance or 1e-6],
        ["MaxFunEval", limits.evaluations or 1e8],
        ["TolX", limits.step_tolerance or 1e-6],
        ["production_function", KINETICS_NAMES.get(problem.kinetics, problem.kinetics)],
        ["L_curve", int(settings.l_curve)],
        ["estimate_params", int(settings.estimate)],
        ["make_graphs", int(settings.make_graphs)],
        ["fix_P", int(settings.fix_production)],
        ["fix_b", int(settings.fix_thresholds)],
        ["expression_timepoints", *np.unique(np.concatenate([measured(one)[0] for one in conditions]))],
        ["Strain", *(one.name for one in conditions)],
        ["simulation_timepoints", *simulation_times],
        ["species", settings.species],
        ["taxon_id", int(taxon) if taxon and taxon.isdecimal() else taxon],
    ]
    return [row for row in rows if row[-1] is not None]


def write_sheets(sheets: Mapping[str, Rows], path: Path) -> None:
    """Text is never written as a formula or a link, and a missing value leaves no cell behind."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(0, 0, max(len(str(cells[0])) for cells in rows if cells) + 2)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if pd.isna(cell):
                        continue
                    if isinstance(cell, bool | np.bool_):
                        sheet.write_boolean(row, column, bool(cell))
                    elif isinstance(cell, Real) and math.isfinite(cell):
                        sheet.write_number(row, column, cell)
                    else:
                        sheet.write_string(row, column, str(cell))
    path.write_bytes(content.getvalue())
