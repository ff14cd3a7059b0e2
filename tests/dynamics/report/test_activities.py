"""The report and the figures of a fit with activities."""

import html
from dataclasses import replace

import pytest

import grnfit
from benchmarks.simulated_activities import simulate
from grnfit.dynamics.report.page import fit_page
from grnfit.errors import InputError

SIMULATED = simulate(0, targets=8, mutant=True)


@pytest.fixture(scope="module")
def mixed():
    """R1 has a mutant, R2 was not measured, and R3 acts through its mRNA."""
    inputs = SIMULATED.inputs | {"expression": SIMULATED.expression.drop("R2")}
    return grnfit.fit(SIMULATED.signed, **inputs, trust=["R3"])


def words(fit):
    page = fit_page(fit, {}, [], [])
    notes = [line for part in page.sections for line in [*part.text, *(one.note for one in part.tables)]]
    return " ".join([*(line for card in page.cards.values() for line in card), *notes])


def test_the_figure_draws_the_activities_table_above_the_targets_data(mixed):
    top, _, target, *_ = mixed.plot_activities("r1").axes
    assert top.get_title() == "R1\ncourse1"
    lines = {line.get_label(): line for line in top.lines}
    for condition in ("course1", "mutant"):
        rows = mixed.activities.query("regulator == 'R1' and condition == @condition")
        assert lines[condition].get_xydata() == pytest.approx(rows[["time", "activity"]].to_numpy())
    verdict, gene = target.get_title().split()
    assert mixed.edges.set_index(["regulator", "target"]).verdict["R1", gene] == verdict
    measured = SIMULATED.expression.loc[gene].filter(like="course1")
    assert sorted(target.lines[0].get_ydata()) == pytest.approx(sorted(measured))


def test_the_figure_is_refused_where_there_is_no_activity(mixed, fitted):
    with pytest.raises(InputError, match="has no activities"):
        fitted.plot_activities()
    with pytest.raises(InputError, match="g1 regulates no gene"):
        mixed.plot_activities(["g1"])


def test_conditions_with_no_time_stand_side_by_side():
    samples = SIMULATED.samples.query("time in (0, 40)")
    samples = samples.assign(condition=samples.condition + samples.time.map("_{:g}".format)).drop(
        columns="time"
    )
    inputs = {"expression": SIMULATED.expression[samples["sample"]], "samples": samples}
    result = grnfit.fit(SIMULATED.signed, **SIMULATED.inputs | inputs)
    labels = result.plot_activities("R1").axes[-1].get_xticklabels()
    assert {label.get_text() for label in labels} == set(samples.condition)
    assert "dotted line" not in words(result)


def test_no_sentence_is_of_the_other_model(mixed):
    text = words(mixed)
    for wrong in ("0.975", "alpha", "--starts", "regulator's mRNA,", "follows its data", "was given.", "nan"):
        assert f" {wrong}" not in text
    assert "with a probability of at least 0.8" in text
    assert "The others (R3) acted through their smoothed log2 mRNA" in text


def test_a_fit_that_did_not_converge_has_no_findings(mixed):
    text = words(replace(mixed, converged=False, uncertainty=None))
    assert "It carries" not in text
    assert "--alpha" not in text


def test_known_signs_are_no_anchor_for_an_mrna(unanchored):
    assert "known signs" not in words(unanchored)


def test_a_notebook_shows_the_findings(mixed):
    assert mixed.summary.splitlines()[0] in html.unescape(mixed._repr_html_())


def test_the_page_in_a_browser(visit, mixed, tmp_path):
    mixed.save(tmp_path, figures="svg")
    assert (tmp_path / "activities.svg").exists()
    page = visit(tmp_path)
    assert mixed.summary.splitlines()[0] in page.locator(".card").first.inner_text()
    assert page.locator(".figure").first.locator("img").get_attribute("alt") == "Activities"
    assert page.get_by_role("button", name="half life upper").count() == 1
    for gene, note, charts in (("R2", "was not measured", 0), ("R3", "smoothed measurements", 1)):
        page.fill("#gene-search", gene)
        assert note in page.text_content("#gene-note")
        assert page.locator("#gene-panel .chart").count() == charts
