"""What a page says of its data is so."""

from dataclasses import replace

import numpy as np

import grnfit
from grnfit.dynamics.figures import stripes_of
from grnfit.dynamics.report.page import fit_page
from grnfit.page.parts import page_html
from grnfit.reading.study import gather, read_study
from grnfit.terminal.commands import example_files


def test_a_fit_of_a_simulated_examples_activity_says_so(cold_shock):
    files = example_files("stress")
    found = grnfit.fit(grnfit.activity(files["network"], files["expression"]), uncertainty=False)
    assert fit_page(found, {}, [], []).title.startswith("Simulated data")
    assert "Simulated" not in fit_page(grnfit.fit(**cold_shock, forward=True), {}, [], []).title


def test_the_page_of_a_simulated_example_says_so_and_holds_no_path():
    files = example_files("feed-forward")
    network = grnfit.Network(("X", "Y"), (("X", "Y"),))
    page = fit_page(grnfit.fit(network, files["expression"], forward=True), {}, [], [])
    assert page.title == "Simulated data: 2 genes and 1 edge" and page.figure
    assert page.data["courses"][0]["name"] == "all samples"
    assert str(files["expression"].parent) not in page_html(page)


def test_cold_shock_is_in_minutes_and_a_workbook_can_be(cold_shock, command, tmp_path):
    assert read_study(**cold_shock).expression.time_label == "time (minutes)"
    assert command("export", "--example", "cold-shock", "-o", book := tmp_path / "book.xlsx").exit_code == 0
    assert gather(book, time_unit="minutes")[0].expression.time_label == "time (minutes)"


def test_counts_are_said_to_be_normalised_and_one_hour_is_not_plural():
    genes, counts = ("A", "B"), np.array([[100.0, 110, 400, 380], [80, 90, 20, 25]])
    data = grnfit.Expression(genes, (grnfit.Condition("counts", np.repeat([0.0, 1], 2), counts),), "counts")
    result = grnfit.fit(grnfit.Network(genes, (genes,)), replace(data, time_unit="hours"), forward=True)
    page = fit_page(result, {}, [], [])
    assert page.data["scale"]["label"].startswith("normalised counts")
    assert "size factor" in page.sections[-1].text[0]
    assert "from time 0, at 1 (in hours)" in stripes_of(result).caption
