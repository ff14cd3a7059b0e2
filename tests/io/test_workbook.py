import numpy as np
import openpyxl
import pandas as pd
import pytest

from grnfit.io.workbook import read_workbook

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


@pytest.fixture
def workbook(tmp_path):
    def workbook(**changes):
        book = openpyxl.Workbook()
        for name, rows in {**SHEETS, **changes}.items():
            if rows is not None:
                sheet = book.create_sheet(name)
                for row in rows:
                    sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_genes_are_matched_by_name_and_times_by_value(workbook, caplog):
    book = read_workbook(workbook())
    study = book.study
    assert study.network.edges == (("A", "B"), ("B", "B"))
    wild, mutant = study.expression.conditions
    assert (wild.name, wild.deleted, wild.times.tolist()) == ("wt", (), [0.3, 0.3, 2])
    assert (mutant.name, mutant.deleted, mutant.times.tolist()) == ("dA", ("A",), [2, 0.3])
    np.testing.assert_array_equal(wild.values, [[1, 2, 3], [4, np.nan, 6]])
    assert {setting.label: (setting.value, setting.fixed) for setting in study.parameters} == {
        "degradation A": (0.1, True),
        "degradation B": (0.2, True),
        "production A": (0.2, False),
        "production B": (0.4, False),
        "weight A -> B": (-2, False),
        "weight B -> B": (0, False),
        "threshold A": (0, True),
        "threshold B": (1.5, True),
    }
    assert (study.objective, study.alpha, study.simulation_times) == ("grnmap", 0.0123456789, (0, 1, 2))
    assert (book.estimate, book.l_curve, book.limits.iterations, book.stored) == (True, False, 10**8, ())
    assert "stored as text" in caplog.text
    assert "GRNmap would hold them at 0" in caplog.text


def test_what_the_settings_leave_out_is_mentioned(workbook, caplog):
    options = [["Model", "mm"], ["expression_timepoints", 2], ["Strain", "dzap1"], ["aplha", 1]]
    path = workbook(
        optimization_parameters=options, threshold_b=None, dzap1_log2_expression=SHEETS["wt_log2_expression"]
    )
    study = read_workbook(path).study
    (condition,) = study.expression.conditions
    assert (study.kinetics, condition.times.tolist(), condition.deleted) == ("michaelis-menten", [2], ())
    for notice in ("times 0.3 were left out", "does not list wt, da", "as wild type", "Did you mean alpha?"):
        assert notice in caplog.text


def test_every_fault_is_reported_in_one_pass(workbook, faults):
    path = workbook(
        production_rates=[["id", "production_rate"], ["A", 1]],
        degradation_rates=[["id", "degradation_rate"], ["A", None], ["B", 0]],
        wt_log2_expression=[["id", "O.3", 2], ["A", 1, "1.2*"], ["B", 1, 2], ["B", 1, 2]],
        da_log2_expression=None,
        network_weights=[[CORNER, "A", "B"], ["A", 0, 0], ["B", "one", 1]],
        optimization_parameters=[*SHEETS["optimization_parameters"], ["fix_P", 2], ["alpha", 1]],
    )
    message = faults(read_workbook, path)
    for fault in (
        "sheet production_rates has no row for gene B",
        "sheet degradation_rates, cell B2 (under 'degradation_rate'): a number is needed",
        "0 must be above zero",
        "cell B1: the heading 'O.3' is not a time",
        "cell C2 (under '2'): '1.2*' is not a number",
        "cell A4 (under 'id'): gene B already has a row",
        "no sheet named dA_log2_expression",
        "sheet network_weights, cell B3",
        "'2' is neither yes",
        "alpha is set twice",
    ):
        assert fault in message


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        ([[CORNER, "A", "B"], ["A", 0, 2], ["B", 1, 0]], "cell C2 (under 'B'): 2 is neither 0 nor 1"),
        ([["regulators/targets", "A", "B"], ["A", 0, 1], ["B", 0, 0]], "says that rows are regulators"),
        ([[CORNER, "A", "B"], ["A", 0, 1]], "no row for gene B"),
        ([[CORNER, "A"], ["A", 1], ["B", 1]], "gene B has a row but no column"),
    ],
)
def test_faulty_networks(workbook, faults, network, expected):
    assert expected in faults(read_workbook, workbook(network=network))


def test_a_table_is_not_a_workbook(write, faults):
    assert "not an Excel workbook" in faults(read_workbook, write("a,b\n", "book.xlsx"))


def test_every_real_workbook_in_the_current_layout(shared):
    index = pd.read_csv(shared / "grnmap" / "index.tsv", sep="\t")
    valid = index[(index["layout"] == "C") & (index["kind"] != "deliberately faulty")]
    assert len(valid) == 20
    for row in valid.itertuples():
        book = read_workbook(shared / "grnmap" / row.file)
        study = book.study
        assert (len(study.network.genes), len(study.network.edges)) == (row.genes, row.edges)
        assert ",".join(condition.name for condition in study.expression.conditions) == row.strains
        assert study.kinetics == {"Sigmoid": "sigmoid", "MM": "michaelis-menten"}[row.model]
        assert bool(book.stored) == row.kind.startswith("output")
        switches = (book.estimate, book.fix_production, book.fix_thresholds, book.l_curve)
        assert "estimate_params={:d} fix_P={:d} fix_b={:d} L_curve={:d}".format(*switches) == row.options


def test_db5_gives_the_penalty_and_min_lse_that_grnmap_stored(shared):
    book = read_workbook(shared / "grnmap" / "15-genes_28-edges_db5_Dahlquist-data_estimation_output.xlsx")
    replicates = [condition.replicates for condition in book.study.expression.conditions]
    assert sum(one.count.sum() for one in replicates) == 1068
    assert sum(one.scatter.sum() for one in replicates) / 1068 == pytest.approx(0.497289, abs=1e-6)
    assert sum(setting.value**2 for setting in book.stored) / 56 == pytest.approx(2.50652, abs=1e-5)
