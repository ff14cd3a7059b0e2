"""GRNmap's and GRNsight's own workbooks, and the answers that they store."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.dynamics.grnmap.stored import verified
from grnfit.dynamics.grnmap.writer import write_output_workbook
from grnfit.reading.workbook import read_workbook
from tests.reading.workbook.grnsight import assert_grnsight_opens
from tests.reading.workbook.sample import cells, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")

DB5 = "15-genes_28-edges_db5_Dahlquist-data_estimation_output.xlsx"
WITH_TEXT = "15-genes_28-edges_db5_Sigmoid_estimation_all-timepoints_no-dHAP4-data"
MM = "4-genes_6-edges_artificial-data_MM_estimation_fixP-0_graph"
SIGMOID = "4-genes_6-edges_artificial-data_Sigmoidal_estimation_fixb-0_fixP-0_graph"
OLDEST_OUTPUT = "21-genes_31-edges_Schade-data_estimation_output_deprecated-format.xlsx"
INTEGRATION_ERROR = 6e-5  # of GRNmap's LSE, relative
SAME_MINIMUM = 1e-8  # where both programs find one minimum, they stop at slightly different points in it


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "grnmap"


@pytest.fixture(scope="module")
def index(folder):
    return pd.read_csv(folder / "index.tsv", sep="\t", keep_default_na=False).set_index("file", drop=False)


def body(rows, like):
    """The numbers in a sheet, over the range that another one fills."""
    return np.array([row[1 : len(like[0])] for row in rows[1 : len(like)]], dtype=float)


def test_every_valid_workbook_runs_and_its_output_reads_back(folder, index, tmp_path, caplog):
    valid = index[index["kind"] != "deliberately faulty"]
    assert len(valid) == 23
    for row in valid.itertuples():
        result = grnfit.fit(folder / row.file, starts=1, uncertainty=False)
        problem, settings = result.problem, result.workbook
        assert (len(problem.network.genes), len(problem.network.edges)) == (row.genes, row.edges)
        assert ",".join(condition.name for condition in problem.expression.conditions) == row.strains
        assert problem.kinetics == {"Sigmoid": "sigmoid", "MM": "michaelis-menten"}[row.model]
        switches = (settings.estimate, settings.fix_production, settings.fix_thresholds, settings.l_curve)
        assert "estimate_params={:d} fix_P={:d} fix_b={:d} L_curve={:d}".format(*switches).startswith(
            row.options
        )

        result.save(tmp_path / settings.name, report=False)
        output = tmp_path / settings.name / f"{settings.name}_output.xlsx"
        assert_grnsight_opens(output)
        caplog.clear()
        again = grnfit.fit(output, forward=True, uncertainty=False)
        assert again.objective == pytest.approx(result.objective, rel=1e-6), row.file
        assert "stored curves" not in caplog.text


def test_stored_parameters_give_the_stored_sheets(folder, index, tmp_path):
    outputs = index[index["kind"] == "output with known answers"]
    assert len(outputs) == 7
    for row in outputs.itertuples():
        result = grnfit.fit(folder / row.file, forward=True, uncertainty=False)
        ours, theirs = (
            cells(write_output_workbook(result, result.workbook, tmp_path)),
            cells(folder / row.file),
        )
        tolerances = {f"{strain}_log2_optimized_expression": 0.011 for strain in row.strains.split(",")}
        tolerances["network_optimized_weights"] = 1e-12
        for name, tolerance in tolerances.items():
            like = ours[name]
            np.testing.assert_allclose(body(like, like), body(theirs[name], like), atol=tolerance)


def test_db5_gives_grnmaps_diagnostics_and_sigmas(folder, tmp_path):
    result = grnfit.fit(folder / DB5, forward=True, uncertainty=False)
    ours, theirs = cells(write_output_workbook(result, result.workbook, tmp_path)), cells(folder / DB5)
    for name in (name for name in theirs if name.endswith("_sigmas")):
        np.testing.assert_allclose(body(ours[name], ours[name]), body(theirs[name], ours[name]), atol=1e-9)
    found, stored = ours["optimization_diagnostics"], theirs["optimization_diagnostics"]
    assert [row[1] for row in found[1:4]] == pytest.approx(
        [row[1] for row in stored[1:4]], rel=INTEGRATION_ERROR
    )
    assert found[6] == stored[6]
    np.testing.assert_allclose(body(found[6:], found[6:]), body(stored[6:], found[6:]), rtol=5e-3)


@pytest.mark.parametrize(
    ("name", "unknowns", "lse", "penalty"), [(MM, 10, 0.0069386, 2.12483), (SIGMOID, 14, 2.4696e-5, 0.592068)]
)
def test_check_values_of_the_four_gene_outputs(folder, name, unknowns, lse, penalty):
    stored = grnfit.fit(folder / f"{name}_output.xlsx", forward=True, uncertainty=False)
    assert (stored.problem.scored.sum(), stored.problem.table.free.sum()) == (96, unknowns)
    assert (stored.lse, stored.penalty) == pytest.approx((lse, penalty), rel=1e-4)


@pytest.mark.parametrize(
    "name",
    [
        MM,
        SIGMOID,
        WITH_TEXT,
        "14-gene_25-edges_db2_Sigmoid_estimation_one-replicates-average",
        "14-gene_25-edges_db2_Sigmoid_estimation_Estimate-w_Fix-P-b",
    ],
)
def test_our_objective_is_no_higher_than_at_grnmaps_estimates(folder, name):
    theirs = grnfit.fit(folder / f"{name}_output.xlsx", forward=True, uncertainty=False)
    ours = grnfit.fit(folder / f"{name}.xlsx", uncertainty=False)
    assert ours.objective <= theirs.objective * (1 + SAME_MINIMUM)
    assert ours.converged


def test_without_the_cells_that_grnmap_dropped_we_match_and_beat_its_objective(folder, index, tmp_path):
    def as_grnmap_reads(name):
        sheets = cells(folder / name)
        for rows in (rows for sheet, rows in sheets.items() if sheet.endswith("_log2_expression")):
            rows[1:] = [[row[0], *(None if isinstance(x, str) else x for x in row[1:])] for row in rows[1:]]
        return save(sheets, tmp_path / name)

    reported = float(index["grnmap_objective"][f"{WITH_TEXT}_output.xlsx"])
    stored = grnfit.fit(as_grnmap_reads(f"{WITH_TEXT}_output.xlsx"), forward=True, uncertainty=False)
    whole = grnfit.fit(folder / f"{WITH_TEXT}_output.xlsx", forward=True, uncertainty=False)
    assert whole.problem.scored.sum() - stored.problem.scored.sum() == 73
    assert stored.objective == pytest.approx(reported, rel=INTEGRATION_ERROR)
    assert grnfit.fit(as_grnmap_reads(f"{WITH_TEXT}.xlsx"), uncertainty=False).objective <= reported


def test_the_oldest_outputs_weights_go_back_to_their_edges(folder, caplog):
    result = grnfit.fit(folder / OLDEST_OUTPUT, forward=True, uncertainty=False)
    assert "moved 29 weights" in caplog.text
    assert result.lse == pytest.approx(0.0971, abs=1e-4)
    stored = [row[2:] for row in cells(folder / OLDEST_OUTPUT)["log2_optimized_concentrations"][1:]]
    np.testing.assert_allclose(result.trajectories.value, np.ravel(stored), atol=1e-3)


def stored_values(path):
    return verified(read_workbook(path))


def test_weights_that_were_put_right_by_hand_stay(folder, tmp_path, caplog):
    repaired = stored_values(folder / OLDEST_OUTPUT)
    sheets = cells(folder / OLDEST_OUTPUT)
    matrix = sheets["network_optimized_weights"]
    for weight in (one for one in repaired if one.kind == "weight"):
        matrix[matrix[0].index(weight.gene)][matrix[0].index(weight.regulator)] = weight.value
    found = stored_values(save(sheets, tmp_path / "right.xlsx"))
    assert [replace(one, value=pytest.approx(one.value)) for one in found] == list(repaired)
    assert "were not reordered" in caplog.text


def test_weights_out_of_order_are_repaired_in_the_current_layout_too(folder, tmp_path):
    right = grnfit.fit(folder / OLDEST_OUTPUT, forward=True, uncertainty=False)
    sheets = cells(write_output_workbook(right, right.workbook, tmp_path))
    sheets["network_optimized_weights"] = cells(folder / OLDEST_OUTPUT)["network_optimized_weights"]
    converted = grnfit.fit(save(sheets, tmp_path / "converted.xlsx"), forward=True, uncertainty=False)
    np.testing.assert_allclose(converted.edges.weight, right.edges.weight)


@pytest.mark.parametrize("sheet", ["log2_optimized_concentrations", "network_optimized_b"])
def test_an_order_that_cannot_be_verified_is_refused(folder, tmp_path, faults, sheet):
    path = save(cells(folder / OLDEST_OUTPUT) | {sheet: None}, tmp_path / "cut.xlsx")
    assert "weights on the wrong edges" in faults(stored_values, path)


def test_an_output_that_lacks_its_fitted_rates_gets_a_notice(folder, tmp_path, caplog):
    stored_values(save(cells(folder / DB5) | {"optimized_production_rates": None}, tmp_path / "cut.xlsx"))
    assert "miss the stored curves" in caplog.text


def test_the_faulty_workbooks(folder, faults, caplog):
    message = faults(read_workbook, folder / "expression_sheet_non_numerical_time_points.xlsx")
    assert "cell F1: the heading 'Hello!' is not a time" in message
    assert "no sheet named dgln3_log2_expression" in message
    message = faults(read_workbook, folder / "expression_sheet_incorrectly_ordered_time_points.xlsx")
    assert "no sheet named dgln3_log2_expression" in message
    assert "the times are out of order" in caplog.text
