"""The rules of GRNsight 7.4.1's importer for .xlsx files, warnings included, checked with openpyxl."""

import re

import openpyxl

from tests.reading.workbook.sample import CORNER, cells

TWO_COLUMNS = {
    "production_rates": "production_rate",
    "degradation_rates": "degradation_rate",
    "threshold_b": "threshold_b",
    "optimized_production_rates": "production_rate",
    "optimized_threshold_b": "threshold_b",
}
KEYS = {
    *("alpha", "kk_max", "MaxIter", "MaxFunEval", "TolFun", "TolX", "production_function", "L_curve"),
    *("estimate_params", "make_graphs", "fix_P", "fix_b", "expression_timepoints", "Strain"),
    *("simulation_timepoints", "species", "taxon_id", "workbookType", "b_or_tau"),
}


def numeric(values):
    return all(type(value) in (int, float) for value in values)


def assert_grnsight_opens(path):
    book = openpyxl.load_workbook(path)
    assert all(
        cell.data_type in "ns" or "grnfit" in sheet.title for sheet in book for row in sheet for cell in row
    )
    sheets = cells(path)
    genes = sheets["network"][0][1:]
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,12}", gene) for gene in genes)
    assert len({gene.upper() for gene in genes}) == len(genes) < 75

    for name in ("network", "network_weights", "network_optimized_weights"):
        header, *rows = sheets[name]
        assert header == [CORNER, *genes]
        assert [row[0] for row in rows] == genes
        assert all(numeric(row[1:]) for row in rows)
    flags = [flag for row in sheets["network"][1:] for flag in row[1:]]
    assert set(flags) <= {0, 1} and sum(flags) < 150

    for name in TWO_COLUMNS.keys() & sheets.keys():
        header, *rows = sheets[name]
        assert header == ["id", TWO_COLUMNS[name]]
        assert [gene for gene, _ in rows] == genes
        assert numeric(value for _, value in rows)

    for name in (name for name in sheets if "_expression" in name or "_sigmas" in name):
        (corner, *times), *rows = sheets[name]
        assert (corner, [row[0] for row in rows]) == ("id", genes)
        assert numeric(times) and times == sorted(times) and times[0] >= 0
        columns = list(zip(*rows, strict=True))[1:]
        assert all(set(column) != {None} and numeric(set(column) - {None}) for column in columns)
    assert all(any(row[1:]) for row in sheets["wt_log2_expression"][1:])

    header, *rows = sheets["optimization_parameters"]
    assert [cell for cell in header if cell] == ["optimization_parameter", "value"]
    assert all(row[0] in KEYS and row[1] is not None for row in rows)

    rows = sheets["optimization_diagnostics"]
    assert rows[0][:2] == ["Parameter", "Value"]
    assert [row[0] for row in rows[1:]] == [
        "LSE",
        "Penalty",
        "min LSE",
        "iteration count",
        " ",
        "Gene",
        *genes,
    ]
    assert numeric(row[1] for row in rows[1:5])
    assert all(heading.endswith(" MSE") for heading in rows[6][1:])
