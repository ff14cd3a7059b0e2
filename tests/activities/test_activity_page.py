"""The heat map, and the page as a reader meets it in headless Chromium."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import grnfit
from benchmarks.simulated_genome import random_genome
from grnfit.activities.figures import heat_map
from grnfit.cli import app

HOSTILE = "</script><img src=x onerror=alert(1)>"
NAMES = {"TF1": HOSTILE, "TF2": "=007", "TF3": "$a^$"}


@pytest.fixture(scope="module")
def found():
    """Two time courses and three untimed samples. TF4 has no signs, and Tiny has one target."""
    genome = random_genome(np.random.default_rng(1), genes=800, regulators=16, edges=600)
    network = genome.network[["regulator", "target", "sign"]].replace(NAMES)
    network["sign"] = network.sign.where(network.regulator != "TF4")
    network.loc[len(network)] = ["Tiny", network.target.iloc[0], 1]
    (series,) = genome.expression.conditions
    conditions = (
        replace(series, name="<b>wt</b>"),
        replace(series, name="weak", values=series.values / 2),
        grnfit.Condition("rest", np.full(3, np.inf), series.values[:, [0, 9, -1]], samples=("x", "y", "z")),
    )
    genes = tuple(NAMES.get(gene, gene) for gene in genome.expression.genes)
    data = replace(genome.expression, genes=genes, conditions=conditions)
    return grnfit.activity(network, data, names=pd.DataFrame({"alias": ["Fifth"], "gene": ["TF5"]}))


@pytest.fixture(scope="module")
def saved(found, tmp_path_factory):
    return found.save(tmp_path_factory.mktemp("activity"), figures="svg")


def column(table, number):
    return table.locator(f"tbody td:nth-child({number})").all_text_contents()


def drawn(activity, conditions, times, q_value=0.01, direction="up"):
    names = [f"R{row}" for row in range(len(activity))]
    regulators = pd.DataFrame(
        {"regulator": names, "score": 3.0, "q_value": q_value, "confused_with": "", "direction": direction}
    ).assign(condition="", time=np.nan)
    course = pd.DataFrame({"condition": conditions, "time": times, "q_value": 0.01})
    rows = [course.assign(regulator=name, activity=row) for name, row in zip(names, activity, strict=True)]
    return heat_map(regulators, pd.concat(rows, ignore_index=True), "hours")


def test_an_unknown_direction_is_marked_and_has_no_colour():
    axes = drawn([[0, 1, -1]] * 2, "wt", [0, 1, 2], direction=["up", "unknown"]).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["R0", "R1 (?)"]
    known, unknown = axes.images[0].get_array()
    assert known[1, 0] > known[1, 2] and known[2, 0] < known[2, 2]  # red, then blue
    assert np.array_equal(unknown[1], unknown[2]) and np.ptp(unknown[1, :3]) < 0.01


def test_the_heat_map_says_when_none_responds():
    assert "No regulator responds" in drawn([[0, 0]], "wt", [0, 1], q_value=0.9).get_suptitle()


def test_of_many_samples_those_that_change_most_are_drawn():
    figure = drawn([np.arange(130)], [f"S{at}" for at in range(130)], np.nan)
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == [
        f"S{at}" for at in range(30, 130)
    ]
    assert "100 of 130 conditions" in figure.get_suptitle()


def test_names_stay_text(visit, saved, found):
    page = visit(saved)
    page.fill("#gene-search", "onerror")
    assert page.text_content("#gene-name") == HOSTILE
    assert page.locator("#gene-panel figcaption").all_text_contents() == ["<b>wt</b>", "weak"]
    assert (page.locator("script").count(), page.locator("img[src=x], b").count()) == (2, 0)
    assert "<img src=x" not in found._repr_html_() and "Which edges are at work?" in found._repr_html_()


def test_a_click_on_the_heat_map_shows_a_regulators_curves_and_targets(visit, saved, found):
    page, name = visit(saved), found.regulators.regulator[1]
    page.click("#regulator-1 text")
    assert page.text_content("#gene-name") == name
    assert (page.locator("#gene-panel .band").count(), page.locator("#gene-panel .chart").count()) == (2, 4)
    own = found.activities[found.activities.regulator == name]
    for chart, values in enumerate(own[own.condition == "<b>wt</b>"][["activity", "mrna"]].to_numpy().T):
        points = page.locator("#gene-panel .chart polyline").nth(chart).get_attribute("points").split()
        assert np.corrcoef([float(point.split(",")[1]) for point in points], values)[0, 1] < -0.999
    states = page.locator("#states")
    shown = dict(zip(column(states, 1), map(float, column(states, 2)), strict=True))
    expected = own[own.time.isna()].set_index("condition").activity.to_dict()
    assert shown == pytest.approx(expected, rel=0.006, abs=0.001)
    edges = found.edges[found.edges.regulator == name].sort_values("support", ascending=False, kind="stable")
    assert column(page.locator("#own-prior"), 1) == list(edges.target[:10])
    proposed = found.proposals.query("regulator == @name and probability >= 0.1").target
    assert column(page.locator("#own-proposals"), 1) == list(proposed[:10])


def test_a_regulator_is_found_by_search_or_in_a_table(visit, saved):
    page = visit(saved)
    page.fill("#gene-search", "tf4")
    assert "direction is unknown" in page.text_content("#gene-note")
    page.fill("#gene-search", "absent")
    assert page.text_content("#gene-message") == "No regulator has this name."
    edges = page.locator("details", has_text="The network's edges")
    edges.get_by_label("Search").fill("tiny")
    edges.get_by_role("button", name="Tiny").click()
    assert page.text_content("#gene-note").startswith("Not scored")


def test_a_regulator_is_found_by_its_other_name_and_compared_in_two_conditions(visit, saved):
    page = visit(saved)
    page.get_by_label("Compare with").select_option("weak")
    page.fill("#gene-search", "fifth")
    page.reload()
    assert page.locator("#gene-panel figcaption").first.text_content() == "TF5 (Fifth): activity"
    assert page.locator("#gene-panel .chart").first.locator(".band").count() == 2
    page.press("#regulator-1", "Enter")
    assert page.locator("#gene-name:focus").text_content() in page.text_content("#regulator-1")


def test_the_page_is_redrawn_from_the_saved_files(found, saved, tmp_path):
    folder = found.save(tmp_path / "bare", report=False)
    assert CliRunner().invoke(app, ["report", str(folder)]).exit_code == 0
    assert (folder / "report.html").read_bytes() == (saved / "report.html").read_bytes()
    assert (saved / "figure.svg").is_file()


@pytest.mark.parametrize(
    ("change", "facts", "marks"),
    [
        ({}, {}, [True, True]),
        ({"confused_with": "Silent"}, {}, [True, None]),
        ({"targets": 6}, {"replicated": False}, [False, None]),
    ],
)
def test_the_opening_names_the_finding_and_marks_each_check(found, change, facts, marks):
    top = found.regulators.head(1).assign(**{"q_value": 0.01, "targets": 40, "confused_with": ""} | change)
    inputs = "prior; 2.csv (SHA-256 ab12); heat (1).csv (SHA-256 cd34)"
    facts = found.facts | {"inputs": inputs, "replicated": True} | facts
    page = replace(found, tables={**found.tables, "regulators": top}, facts=facts)._opening()
    assert page.headline.startswith(top.regulator[0]) and [one.passed for one in page.checks] == marks
    assert ("Silent" in page.headline) == ("confused_with" in change)
    assert "prior; 2.csv, heat (1).csv." in page.cards["How sure is this?"][-1]


def test_long_names_do_not_lengthen_what_is_printed(found):
    doubtful = found.regulators.assign(condition="a b " * 30, targets=6, confused_with="A; B", expressed="no")
    assert len(str(replace(found, tables={**found.tables, "regulators": doubtful})).split()) <= 120


def test_filters_give_those_that_respond_there_and_each_direction_is_its_curves(visit, saved, found):
    page = visit(saved)
    table, responders = page.locator("#table-responses"), found.regulators.query("q_value <= 0.05")
    signed = responders.regulator[responders.direction != "unknown"]
    clear = found.activities[found.activities.regulator.isin(signed)].query("q_value <= 0.05")
    assert set(clear.query("condition == 'weak'").regulator) - set(
        responders.query("condition == 'weak'").regulator
    )
    table.get_by_label("Condition").select_option("weak")
    for direction, side in (("up", "> 0"), ("down", "< 0")):
        table.get_by_label("Direction").select_option(direction)
        assert set(column(table, 1)) == set(clear.query(f"condition == 'weak' and activity {side}").regulator)
    for row in responders[responders.regulator.isin(signed)].dropna(subset="time").itertuples():
        page.get_by_label("Condition").first.select_option(row.condition)
        page.fill("#gene-search", row.regulator)
        points = page.locator("#gene-panel .chart polyline").first.get_attribute("points").split()
        times = found.activities.query("condition == @row.condition").time.unique()
        heights = dict(zip(times, (-float(point.split(",")[1]) for point in points), strict=True))
        drawn = "up" if heights[row.time] > heights[0] else "down"
        assert f"is {drawn} " in page.text_content("#gene-note") and drawn == row.direction


def test_the_heat_map_has_every_responder():
    assert len(drawn([[0, 1]] * 61, "wt", [0, 1]).axes[0].get_yticklabels()) == 61


def test_plot_chooses_regulators_and_conditions(found):
    axes = found.plot(["TF5", "TF10"], "weak").axes[0]
    assert [label.get_text().split()[0] for label in axes.get_yticklabels()] == ["TF5", "TF10"]
    assert axes.images[0].get_array().shape[1] == found.activities.query("condition == 'weak'").time.nunique()
    with pytest.raises(grnfit.InputError, match="No condition is named week"):
        found.plot(conditions="week")
