"""The sheets of a GRNmap workbook, with notices of what they cannot hold and what GRNsight will refuse."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from grnfit.dynamics.verdicts import CALLS, edge_verdicts
from grnfit.errors import listing, notices
from grnfit.expression import Condition
from grnfit.expression.parameters import BASELINE, DEGRADATION, PRODUCTION, THRESHOLD, WEIGHT, Kind
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.network import Network
from grnfit.numerics import Floats
from grnfit.reading.workbook.options import KINETICS_NAMES, WorkbookSettings
from grnfit.reading.workbook.sheets import DATA_SUFFIX

Rows = Sequence[Sequence[object]]
_CORNER = "cols regulators/rows targets"
_HEADINGS = {PRODUCTION: "production_rate", DEGRADATION: "degradation_rate", THRESHOLD: "threshold_b"}
_ID = re.compile(r"[A-Za-z0-9_-]{1,12}")
_TOO_MANY_GENES, _TOO_MANY_EDGES = 75, 150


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


def note_network_refusals(network: Network, file_name: str) -> None:
    genes, edges = network.genes, network.edges
    if odd := [gene for gene in genes if not _ID.fullmatch(gene)]:
        notices.warning(
            f"GRNsight will not open {file_name}: its gene names may have only up to 12 letters, digits, "
            f"_ and -. Rename {listing(odd)}."
        )
    if len(genes) >= _TOO_MANY_GENES or len(edges) >= _TOO_MANY_EDGES:
        notices.warning(
            f"GRNsight may not open {file_name}: it takes under {_TOO_MANY_GENES} genes and "
            f"{_TOO_MANY_EDGES} edges, and this network has {len(genes):,} and {len(edges):,}."
        )


def note_refusals(problem: Problem, file_name: str) -> None:
    genes = problem.network.genes
    note_network_refusals(problem.network, file_name)
    for wild in (condition for condition in problem.expression.conditions if condition.name == "wt"):
        if blank := [
            gene for gene, row in zip(genes, wild.values, strict=True) if not np.nan_to_num(row).any()
        ]:
            notices.warning(
                f"GRNsight may not open {file_name}: wt has no value other than 0 for {listing(blank)}."
            )


def note_what_is_lost(problem: Problem, name: str, consequence: str) -> None:
    """Name the parts of the model for which a workbook has no sheet."""
    table, followed = problem.table, problem.model.followed
    mutants = dict.fromkeys(table.condition[problem.own_starts].tolist())
    parts = {
        "the error of the time 0 that ratios share": table.of_kind(BASELINE).size,
        f"the levels at which {listing(mutants)} had settled before time 0": mutants,
        f"the smoothed measurements that the targets of {listing(followed)} see": followed,
    }
    if lost := [part for part, present in parts.items() if present]:
        notices.warning(f"{name} cannot hold these parts of the model: {'; '.join(lost)}. {consequence}")


def note_uncalled_signs(fit: Fit, name: str) -> None:
    """GRNsight picks an arrow or a bar by the weight's sign alone."""
    verdicts = edge_verdicts(fit)
    if uncalled := np.count_nonzero(~np.isin(verdicts, [*CALLS, "fixed", "sign given"])):
        notices.warning(
            f"{name}: GRNsight draws every weight as activation or repression, but the fit calls neither for "
            f"{uncalled:,} of {verdicts.size:,} edges. Those signs show only how the mRNAs move together."
        )
