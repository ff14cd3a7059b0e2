"""A small, untidy workbook, and an independent reader."""

import openpyxl

CORNER = "cols regulators/rows targets"
SHEETS = {
    "production_rates": [["id", "production_rate"], ["B", 0.4], ["A", 0.2]],
    "degradation_rates": [["id", "degradation_rate"], [" a ", 0.1], ["B", "0.2"]],
    "wt_log2_expression": [["id", 0.1 + 0.2, 0.3, 2], ["B", 4, " ", 6], ["A", 1, "2", 3]],
    "da_log2_expression": [["id", 2, 0.3], ["A", None, 7], ["B", 8, 9]],
    "network": [[CORNER, "A", "B"], ["A", 0, 0], ["B", 1, 1], [], [None, 1, 1]],
    "network_weights": [[CORNER, "B", "A"], ["B", 0, -2], ["A", 5, 5]],
    "threshold_b": [["targets/regulators"], ["A", 0], ["B", 1.5]],
    "optimization_parameters": [
        ["optimization_parameter", "value"],
        ["fix_b", 1],
        ["alpha", 0.0123456789],
        ["MaxIter", 1e8],
        ["expression_timepoints", 0.3, None, 2],
        ["Strain", "wt ", "dA"],
        ["simulation_timepoints", 0, 1, 2],
    ],
}


def save(sheets, path):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        if rows is not None:
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
                cell.data_type = "s"
    book.save(path)
    return path


def cells(path):
    """Each sheet's whole used range, as lists of values."""
    return {
        sheet.title: list(map(list, sheet.values)) for sheet in openpyxl.load_workbook(path, data_only=True)
    }


def with_options(**changes):
    """The rows of the settings sheet, with these keys set."""
    kept = [row for row in SHEETS["optimization_parameters"] if row[0] not in changes]
    return kept + [[key, *(value if isinstance(value, list) else [value])] for key, value in changes.items()]


def content(book):
    """What a workbook says about the problem, in a form that can be compared."""
    study = book.study
    data = [
        (one.name, one.deleted, one.replicates.times.tolist(), one.replicates.mean.tolist())
        for one in study.expression.conditions
    ]
    return study.network, data, study.parameters, study.kinetics, study.alpha, study.simulation_times
