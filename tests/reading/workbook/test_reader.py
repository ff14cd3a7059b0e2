import numpy as np
import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from grnfit.errors import InputError
from grnfit.reading.workbook import read_workbook
from tests.reading.workbook.sample import CORNER, SHEETS, content, save, with_options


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
    settings = book.settings
    assert (settings.name, settings.estimate, settings.l_curve) == ("book", True, False)
    assert (settings.limits.iterations, book.stored) == (10**8, ())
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
        degradation_rates=[["id", "degradation_rate"], ["A", "slow"], ["B", 0]],
        wt_log2_expression=[["id", "O.3", 2], ["A", 1, "1.2*"], ["B", 1, 2], ["B", 1, 2]],
        da_log2_expression=None,
        network_weights=[[CORNER, "A", "B"], ["A", 0, 0], ["B", "one", 1]],
        optimization_parameters=[*SHEETS["optimization_parameters"], ["fix_P", 2], ["alpha", 1]],
    )
    message = faults(read_workbook, path)
    for fault in (
        "sheet production_rates has no row for gene B",
        "sheet degradation_rates, cell B2 (under 'degradation_rate'): 'slow' is not a number",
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


def test_a_faulty_network_and_missing_settings_hide_no_other_fault(workbook, faults):
    path = workbook(
        network=[[CORNER, "A", "B"], ["A", 0, "x"], ["B", 1, 1], ["B", 1, 1]],
        network_weights=[[CORNER, "A", "B"], ["B", "?!", 1]],
        degradation_rates=[["id", "degradation_rate"], ["A", None], ["B", None]],
        optimization_parameters=None,
    )
    message = faults(read_workbook, path)
    for fault in (
        "'x' is not a number",
        "gene B already has a row",
        "network_weights has no row for gene A",
        "needs a number as its weight",
        "a number is needed",
        "no sheet named optimization_parameters",
    ):
        assert fault in message


def test_an_omitted_time_is_reported_beside_the_faults_of_its_sheet(workbook, faults, caplog):
    path = workbook(wt_log2_expression=[["id", 0.3, 1, 2], ["A", 1, 2, "3x"], ["B", 1, 2, 3]])
    assert "'3x' is not a number" in faults(read_workbook, path)
    assert "times 1 were left out, because expression_timepoints omits them" in caplog.text


def test_xls_reads_as_xlsx_does(workbook, tmp_path):
    book = xlwt.Workbook()
    for name, rows in SHEETS.items():
        sheet = book.add_sheet(name)
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                sheet.write(row, column, value)
    book.save(tmp_path / "book.xls")
    assert content(read_workbook(tmp_path / "book.xls")) == content(read_workbook(workbook()))


def test_formatted_empty_rows_change_nothing(workbook, tmp_path):
    book = openpyxl.load_workbook(workbook())
    for sheet in book:
        sheet.insert_rows(2)
        sheet.cell(40, 9).font = sheet.cell(2, 1).font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "formatted.xlsx")
    assert content(read_workbook(tmp_path / "formatted.xlsx")) == content(read_workbook(workbook()))


def two_ids(name):
    header, *rows = SHEETS[name]
    return [["SystematicName", "StandardName", *header[1:]], *([f"Y{row[0]}", *row] for row in rows)]


OLDER_RATES = {name: two_ids(name) for name in ("production_rates", "degradation_rates")}


@pytest.mark.parametrize("thresholds", [SHEETS["threshold_b"], two_ids("threshold_b")])
def test_layout_b_reads_as_the_current_one(workbook, thresholds):
    current = content(read_workbook(workbook()))
    older = workbook(
        **OLDER_RATES,
        **dict.fromkeys(["wt_log2_expression", "da_log2_expression", "threshold_b"]),
        wt=two_ids("wt_log2_expression"),
        da=two_ids("da_log2_expression"),
        network_b=thresholds,
        optimization_parameters=[
            *[["fix_b", 1], ["alpha", 0.0123456789], ["Sigmoid", 1], ["iestimate", 0], ["igraph", 0]],
            *[["time", 0.3, 2], ["Strain", "wt", "dA"], ["Deletion", 0, 2], ["simtime", 0, 1, 2]],
        ],
    )
    book = read_workbook(older)
    assert content(book) == current
    assert (book.settings.estimate, book.settings.make_graphs) == (False, False)


def test_layout_a_reads_as_the_current_one(workbook, faults):
    current = content(read_workbook(workbook(optimization_parameters=with_options(Strain="wt", fix_b=0))))
    oldest = OLDER_RATES | dict.fromkeys(["wt_log2_expression", "da_log2_expression", "threshold_b"])
    oldest |= {
        "log2_concentrations": two_ids("wt_log2_expression"),
        "network_b": two_ids("threshold_b"),
        "simulation_times": [["time", 0, 1, 2]],
    }
    path = workbook(**oldest, optimization_parameters=[["b_or_tau", 1], ["alpha", 0.0123456789]])
    assert content(read_workbook(path)) == current
    path = workbook(**oldest, optimization_parameters=[["b_or_tau", 0]])
    assert "one threshold per gene" in faults(read_workbook, path)


def test_a_setting_is_never_run_as_a_program(workbook, faults):
    path = workbook(optimization_parameters=with_options(alpha="1+1"))
    assert "'1+1' is not a number" in faults(read_workbook, path)


ANY_CELL = st.sampled_from([None, "A", "b", "id", "wt", "StandardName", "alpha", "#", "x", 0, 1, -1, 0.3])


@given(name=st.sampled_from(list(SHEETS)), rows=st.lists(st.lists(ANY_CELL, max_size=4), max_size=4))
def test_any_sheet_is_read_or_refused_by_name(tmp_path_factory, name, rows):
    path = save(SHEETS | {name: rows}, tmp_path_factory.getbasetemp() / "any.xlsx")
    try:
        study = read_workbook(path).study
    except InputError as error:
        assert all("any.xlsx" in fault for fault in error.faults)
    else:
        assert all(len(one.values) == len(study.network.genes) for one in study.expression.conditions)


def test_a_workbook_needs_only_what_the_fit_needs(workbook, caplog):
    book = workbook(
        network_weights=None,
        degradation_rates=[["id", "degradation_rate"], ["A", None], ["B", 0.2]],
        production_rates=[["id", "production_rate"], ["A", None], ["B", 0.4]],
        optimization_parameters=with_options(Strain=["wt_log2_expression", "wt_sigmas", "dA"]),
        da_log2_expression=[["id", 2, 0.3], ["A", None, 7], ["B", None, 9]],
    )
    study = read_workbook(book).study
    assert [series.name for series in study.expression.conditions] == ["wt", "dA"]
    values = {one.label: one.value for one in study.parameters if one.kind != "threshold"}
    assert values == {"degradation A": 0.2, "degradation B": 0.2, "production B": 0.4}
    assert "strain dA has no value for B at 2." in caplog.text


def test_what_a_simulation_needs_is_asked_for_by_name(workbook, faults):
    book = workbook(
        network_weights=None,
        production_rates=[["id", "production_rate"], ["A", None], ["B", 0.4]],
        optimization_parameters=with_options(estimate_params=0),
    )
    said = faults(read_workbook, book)
    assert "no sheet named network_weights" in said
    assert "for gene A" in said
