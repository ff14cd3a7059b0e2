"""A gene's chart: its axes, its conditions and its points."""

import json
import re

import numpy as np
import pytest


@pytest.fixture
def panel(visit, strains):
    page = visit(strains)
    page.click("#node-1")
    return page.locator("#gene")


def heights(panel):
    """Of the ticks, by their value."""
    ticks = panel.locator(".y-tick").all()
    return {float(tick.text_content()): float(tick.get_attribute("y")) for tick in ticks}


def legend(panel):
    return [name.strip() for name in panel.locator(".legend span").all_text_contents()]


def test_counts_are_on_a_log_axis_with_a_place_for_zero(panel):
    ticks = heights(panel)
    assert ticks.pop(0) > max(ticks.values()) and len(ticks) >= 3
    assert np.corrcoef(np.log(list(ticks)), list(ticks.values()))[0, 1] == pytest.approx(-1)
    assert panel.locator(".x-tick").count() >= 5 and "time (min" in panel.locator(".chart").text_content()


def test_a_wide_band_does_not_flatten_the_points(visit, strains, tmp_path):
    text = (strains / "report.html").read_text(encoding="utf-8")
    held = re.search(r'type="application/json">(.*?)</script>', text)[1]
    data = json.loads(held)
    data["courses"][0]["upper"][0] = [1e30] * len(data["courses"][0]["times"])
    (tmp_path / "report.html").write_text(
        text.replace(held, json.dumps(data).replace("<", "\\u003c")), "utf-8"
    )
    panel = visit(tmp_path).locator("#gene")
    tops = panel.locator(".point").evaluate_all("points => points.map(point => point.getBBox().y)")
    assert np.ptp(tops) > 120 and "A band runs past the axis." in panel.inner_text()


def test_conditions_differ_in_colour_and_shape_and_stand_side_by_side(panel):
    looks = panel.locator(".legend path").evaluate_all(
        "all => all.map(one => [one.getAttribute('fill'), one.getAttribute('d')])"
    )
    assert [len(set(part)) for part in zip(*looks, strict=True)] == [5, 5]
    paths = panel.locator(".point").evaluate_all("all => all.map(one => one.getAttribute('d'))")
    assert len({path.split()[0] for path in paths}) == 5 * 5  # strains, at each of five times


def test_the_legend_lists_what_is_drawn_and_coinciding_curves_are_named(panel):
    assert legend(panel) == ["wt", "datf1", "dpyp20", "<b>x</b>", "last"]
    assert "Deleted in dpyp2," in panel.inner_text()
    panel.get_by_label("Compare with").select_option("datf1")
    assert "coincide" not in panel.inner_text()
    panel.get_by_label("Compare with").select_option("last")
    panel.page.click("#node-0")  # nothing regulates atf1, so no deletion can move it
    assert legend(panel) == ["wt", "last"]
    assert "The curves of wt and last mostly coincide." in panel.inner_text()
    assert legend(panel.page.locator("#curves")) == ["wt", "last"]


def test_a_point_shows_its_value_to_the_pointer_and_the_keyboard(panel):
    panel.get_by_label("Condition").select_option("wt")
    panel.locator(".point").first.hover()
    assert re.fullmatch(r"wt\ntime \(min\w*\): 0\nnormalised counts: 0", panel.page.text_content("#tip"))
    panel.page.mouse.move(0, 0)
    assert panel.page.is_hidden("#tip")
    panel.get_by_label("Means of replicates").check()
    for _ in range(5):
        panel.locator(".chart").press("ArrowRight")
    mean = re.search(r": 120\nnormalised counts: (\d+) \(mean of 3\)", panel.page.text_content("#tip"))[1]
    assert int(mean) == pytest.approx(8 + 5000 * (1 - np.exp(-4)) ** 2, rel=0.05)
