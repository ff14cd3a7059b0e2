"""The report and the figures of a fit with activities."""

import html
import re
from dataclasses import replace
from functools import cache

import numpy as np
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


@cache
def page_of(fit):
    return fit_page(fit, {}, [], [])


def words(fit):
    page = page_of(fit)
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
    assert "The others (R3) were read from their smoothed log2 mRNA" in text


def test_a_fit_that_did_not_converge_has_no_findings(mixed):
    text = words(replace(mixed, converged=False, uncertainty=None))
    assert "account for" not in text
    assert "--alpha" not in text


def test_known_signs_are_no_anchor_for_an_mrna(unanchored):
    assert "--prior" not in words(unanchored)


def test_a_notebook_shows_the_findings(mixed):
    assert mixed.summary.splitlines()[0] in html.unescape(mixed._repr_html_())


def test_each_stated_direction_is_that_of_its_curve(mixed):
    page = page_of(mixed)
    first = page.leading.iloc[0]
    assert f"{first.regulator} {'rises' if first.activity == 'up' else 'falls'}" in page.headline
    for row in mixed.regulators.query("direction in ('up', 'down')").itertuples():
        time, level = mixed.plot(row.regulator, row.condition).axes[0].lines[0].get_data()
        assert (np.interp(row.peak_time, time, level) > level[0]) == (row.direction == "up")
        assert row.direction in page.leading.activity[page.leading.regulator == row.regulator].tolist()
    for top, *targets in np.reshape(page.figure.axes, (3, -1)).T:
        activity = top.lines[0].get_ydata()
        for panel in filter(lambda one: one.get_title().startswith(("activates", "represses")), targets):
            together = (
                np.mean(activity - activity[0])
                * np.mean(panel.lines[1].get_ydata() - panel.lines[1].get_ydata()[0])
                > 0
            )
            assert together == panel.get_title().startswith("activates")


def test_a_knockout_is_drawn_as_it_is_simulated(mixed):
    table, panel = mixed.simulate("R1", condition="course2"), mixed.plot_knockout("r1", "course2").axes[0]
    for line, strain in zip(panel.lines, ("", "R1"), strict=True):
        rows = table[(table.knockout == strain) & (table.gene == panel.get_title())]
        assert line.get_xydata() == pytest.approx(rows[["time", "value"]].to_numpy())
    (section,) = (one for one in page_of(mixed).sections if one.title == "Knockout")
    assert section.text[0].startswith("Without R") and section.figure
    with pytest.raises(InputError, match="g1 regulates no other gene"):
        mixed.plot_knockout("g1")


def test_plot_chooses_regulators_and_conditions(mixed, fitted):
    assert mixed.plot(["R2"], ["course2"]).axes[0].get_title() == "R2\ncourse2"
    assert [one.get_text() for one in fitted.plot("=007").axes[0].get_yticklabels()] == ["=007 → NA"]
    for fit in (mixed, fitted):
        with pytest.raises(InputError, match="no condition cold"):
            fit.plot(conditions="cold")


def test_the_sentences_need_no_private_word(mixed, fitted):
    for fit in (mixed, fitted):
        page = page_of(fit)
        text = " ".join([words(fit), page.caption, page.next_step, *(one.text for one in page.checks)])
        for reason in set(fit.edges.reason):  # a column's values are quoted as they are
            text = text.replace(reason, "")
        assert not re.findall(
            r"\b(?:anchor\w*|call(?:s|ed)?|verdicts?|associations?|act(?:s|ed)|support)\b", text
        )


def test_the_page_in_a_browser(visit, mixed, tmp_path):
    mixed.save(tmp_path, figures="svg")
    assert (tmp_path / "activities.svg").exists()
    page = visit(tmp_path)
    assert mixed.summary.splitlines()[0] in page.inner_text("#finding")
    assert page.locator("#finding img").count() == 1 and str(tmp_path) not in page.content()
    assert page.get_by_role("button", name="half life upper").count() == 1
    for gene, note, charts in (("R2", "was not measured", 0), ("R3", "smoothed measurements", 1)):
        page.fill("#gene-search", gene)
        assert note in page.text_content("#gene-note")
        assert page.locator("#gene-panel .chart").count() == charts
