import numpy as np
import openpyxl
import pandas as pd
import pytest

import grnfit
from grnfit.dynamics.grnmap.stored import verified
from grnfit.dynamics.grnmap.writer import write_output_workbook
from grnfit.reading.workbook import read_workbook
from tests.reading.workbook.grnsight import assert_grnsight_opens
from tests.reading.workbook.sample import CORNER, SHEETS, cells, content, with_options


@pytest.fixture
def written(tmp_path):
    def written(path, extra_sheets=None, **options):
        result = grnfit.fit(path, starts=1, uncertainty=False, **options)
        return result, write_output_workbook(result, result.workbook, tmp_path, extra_sheets or {})

    return written


def test_untidy_input_gives_clean_sheets_in_grnmaps_order(workbook, written):
    options = with_options(fix_b=0, species="Saccharomyces cerevisiae", taxon_id=559292)
    source = workbook(optimization_parameters=options)
    _, path = written(source, {"notes": pd.DataFrame({"text": ["a", None], "value": [np.nan, np.inf]})})
    assert path.name == "book_output.xlsx"
    assert_grnsight_opens(path)
    sheets = cells(path)
    assert list(sheets)[8:] == [
        *("wt_log2_optimized_expression", "dA_log2_optimized_expression", "wt_sigmas", "dA_sigmas"),
        *("optimized_production_rates", "optimized_threshold_b", "network_optimized_weights"),
        *("optimization_diagnostics", "notes"),
    ]
    assert sheets["notes"] == [["text", "value"], ["a", None], [None, "inf"]]
    assert sheets["wt_sigmas"] == [["id", 0.3, 2], ["A", pytest.approx(0.5**0.5), 0], ["B", 0, 0]]
    assert sheets["dA_sigmas"][1] == ["A", 0, None]
    assert sheets["dA_log2_optimized_expression"][1] == ["A", 0, 0, 0]
    assert [row[:2] for row in sheets["optimization_parameters"][-2:]] == options[-2:]
    assert content(read_workbook(path)) == content(read_workbook(source))


@pytest.mark.parametrize(
    ("options", "estimates"),
    [
        ({"fix_b": 1}, ["optimized_production_rates"]),
        ({"fix_b": 0, "fix_P": 1}, ["optimized_threshold_b"]),
        ({"fix_b": 0, "estimate_params": 0}, ["optimized_threshold_b"]),
        ({"fix_b": 0, "production_function": "MM"}, ["optimized_production_rates"]),
    ],
)
def test_sheets_of_estimates_follow_the_settings(workbook, written, options, estimates):
    _, path = written(workbook(optimization_parameters=with_options(**options)))
    assert [name for name in cells(path) if name.startswith("optimized")] == estimates
    assert_grnsight_opens(path)


@pytest.mark.parametrize("objective", ["grnmap", "paper", "standard"])
def test_diagnostics_are_grnmaps_whatever_the_objective(workbook, written, objective):
    source = workbook(optimization_parameters=with_options(simulation_timepoints=[0.3, 2]))
    result, path = written(source, objective=objective)
    sheets = cells(path)
    errors = []
    for strain in ("wt", "dA"):
        data, curves = (
            pd.DataFrame([row[1:] for row in rows[1:]], columns=rows[0][1:], dtype=float)
            for rows in (sheets[f"{strain}_log2_expression"], sheets[f"{strain}_log2_optimized_expression"])
        )
        errors.append((curves[data.columns].to_numpy() - data.to_numpy()) ** 2)
    theta = [
        *sheets["network_optimized_weights"][2][1:],
        *dict(sheets["optimized_production_rates"][1:]).values(),
    ]
    lse, penalty, least = (row[1] for row in sheets["optimization_diagnostics"][1:4])
    assert lse == pytest.approx(np.nanmean(np.hstack(errors)))
    assert penalty == pytest.approx(np.mean(np.square(theta)))
    assert least == pytest.approx(0.5 / 8)
    by_gene = [row[1:] for row in sheets["optimization_diagnostics"][7:]]
    np.testing.assert_allclose(by_gene, np.transpose([np.nanmean(one, axis=1) for one in errors]))
    if objective == "paper":
        assert 8 * (lse + read_workbook(path).study.alpha * penalty) == pytest.approx(result.objective)


@pytest.mark.parametrize("objective", ["grnmap", "standard"])
def test_a_notice_says_what_the_workbook_cannot_hold(workbook, written, caplog, objective):
    written(workbook(), objective=objective)
    assert ("book_output.xlsx cannot hold these parts" in caplog.text) == (objective == "standard")


def test_a_threshold_that_cannot_be_fitted_is_used_and_written_as_given(workbook, written, caplog):
    thresholds = [["id", "threshold_b"], ["A", 2], ["B", 0]]
    _, path = written(workbook(threshold_b=thresholds, optimization_parameters=with_options(fix_b=0)))
    sheets = cells(path)
    steady = sheets["optimized_production_rates"][1][1] / (1 + np.exp(2)) / 0.1
    exact = np.log2(steady + (1 - steady) * np.exp(-0.1 * np.arange(3)))
    np.testing.assert_allclose(sheets["wt_log2_optimized_expression"][1][1:], exact, atol=1e-6)
    assert sheets["optimized_threshold_b"][1] == ["A", 2]
    verified(read_workbook(path))
    assert "stored curves" not in caplog.text


def renamed(names):
    return {
        sheet: [[names.get(cell, cell) for cell in row] for row in rows] for sheet, rows in SHEETS.items()
    }


def test_text_stays_text(workbook, written, caplog):
    _, path = written(workbook(**renamed({"B": "=1+1"})), {"notes": pd.DataFrame({"=A1": ["{=1+1}"]})})
    book = openpyxl.load_workbook(path)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"n", "s"}
    assert read_workbook(path).study.network.genes == ("A", "=1+1")
    assert "GRNsight will not open book_output.xlsx" in caplog.text and "Rename =1+1" in caplog.text


def test_a_long_strain_name_still_gives_a_valid_workbook(workbook, written, caplog):
    sheets = renamed({"A": "NR3C1", " a ": "NR3C1", "dA": "dNR3C1"})
    _, path = written(workbook(**sheets, dnr3c1_log2_expression=sheets["da_log2_expression"]))
    assert_grnsight_opens(path)
    assert cells(path)["dNR3C1_log2_optimized"][1] == ["NR3C1", 0, 0, 0]
    assert "shortened name" in caplog.text


@pytest.mark.parametrize(("size", "refused"), [(12, False), (13, True)])
def test_a_network_too_large_for_grnsight_gets_a_notice(workbook, written, caplog, size, refused):
    genes = [f"G{index}" for index in range(size)]
    column = [["id", 2], *([gene, 1] for gene in genes)]
    matrix = [[CORNER, *genes], *([gene, *[1] * size] for gene in genes)]
    sheets = dict.fromkeys(
        ["production_rates", "degradation_rates", "threshold_b", "wt_log2_expression"], column
    )
    options = with_options(Strain="wt", estimate_params=0)
    written(workbook(**sheets, network=matrix, network_weights=matrix, optimization_parameters=options))
    assert ("GRNsight may not open" in caplog.text) == refused
