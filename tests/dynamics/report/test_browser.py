"""The pages as a reader meets them, in headless Chromium."""

import re
from dataclasses import replace

import numpy as np
import pytest

import grnfit


@pytest.fixture(scope="module")
def saved(fitted, tmp_path_factory):
    fitted.save(folder := tmp_path_factory.mktemp("fit"))
    return folder


def column(table, number):
    return table.locator(f"tbody td:nth-child({number})").all_text_contents()


def test_names_stay_text(visit, saved, fitted):
    page, genes = visit(saved), list(fitted.problem.network.genes)
    assert page.locator("#curves figcaption").all_text_contents() == genes
    assert page.locator("#network #node-0 text").text_content() == "<script>"
    assert f"{genes[0]} activates {genes[1]}" in page.locator("#finding").text_content()
    assert page.locator("#curves .legend").text_content().strip() == "all samples"
    assert (page.locator("script").count(), page.locator("img, b").count()) == (
        2,
        page.locator(".figure img").count(),
    )


def test_choosing_a_gene_shows_its_data_and_edges(visit, saved, fitted):
    page, genes = visit(saved), fitted.problem.network.genes
    page.click("#node-2")
    panel = page.locator("#gene-panel")
    assert page.text_content("#gene-name") == "NA"
    assert (panel.locator(".chart .point").count(), panel.locator(".band").count()) == (16, 1)
    assert set(column(panel, 1)) == {genes[1], genes[3]}
    assert [edge.get_attribute("id") for edge in page.locator(".faded").all()] == ["edge-0"]
    page.fill("#gene-search", "=00")
    assert page.text_content("#gene-name") == "=007"
    page.fill("#gene-search", "absent")
    assert page.text_content("#gene-message") == "No gene has this name."


def test_a_panel_says_when_its_gene_follows_its_data_or_is_badly_fitted(visit, awkward, tmp_path):
    genes = awkward[0].genes
    result = grnfit.fit(*awkward, starts=2, given=[genes[0]])
    replace(result, calls=replace(result.calls, badly_fitted=np.arange(4) == 2)).save(tmp_path)
    page = visit(tmp_path)
    for gene, mark in ((0, "follows its data"), (2, "badly fitted")):
        page.click(f"#node-{gene}")
        assert mark in page.text_content("#gene-note")
        assert page.locator("#curves figure").nth(gene).locator(".mark").text_content() == mark


def test_tables_sort(visit, saved, fitted):
    table = visit(saved).locator("details", has_text="Click a heading")
    for expected in (sorted(fitted.edges.weight), sorted(fitted.edges.weight, reverse=True)):
        table.get_by_role("button", name="weight").click()
        assert list(map(float, column(table, 4))) == pytest.approx(expected, rel=0.006)


def test_a_large_regression_is_summarised_by_regulator(visit, tmp_path):
    genes = tuple(f"G{number}" for number in range(200))
    values = np.random.default_rng(0).normal(size=(200, 12))
    values[2:] = 0.1 * values[2:] + np.where(np.arange(2, 200)[:, None] < 150, values[0], -values[1])
    network = grnfit.Network(genes, tuple((genes[at >= 150], genes[at]) for at in range(2, 200)))
    states = grnfit.Condition("steady", np.full(12, np.inf), values)
    grnfit.fit(network, grnfit.Expression(genes, (states,), "log2"), method="ridge").save(tmp_path)
    page = visit(tmp_path)
    regulators = page.locator("details", has_text="Each regulator's targets")
    assert [column(regulators, number) for number in (1, 2, 3)] == [["G0", "G1"], ["148", "50"], ["148", "0"]]
    assert regulators.locator("th").all_text_contents()[2:4] == [
        "positive association",
        "negative association",
    ]
    edges = page.locator("details", has_text="Click a heading")
    edges.get_by_label("Search").fill("g1 neg")
    assert set(column(edges, 1)) == {"G1"} and "of 50" in edges.inner_text()
    page.fill("#gene-search", "g199")
    assert column(page.locator("#gene-panel"), 1) == ["G1"]
    assert page.locator("#gene-panel .chart .point").count() == 12
    page.locator("#curves").get_by_role("button", name="Next").click()
    assert page.locator("#curves figcaption").first.text_content() == "G25"
    text = page.inner_text("main")
    assert (
        "ridge regression" in text and "Zhang" in text and "differential" not in text and "floor" not in text
    )
    assert "only which genes move together" in text and not re.search(r"G\d+ (activates|represses)", text)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            "loops fit --example feed-forward --type C1 --starts 2",
            ("Y moves with X's mRNA, and Z with X's and with Y's.", "Cao and Zhao (2008). Estimating"),
        ),
        ("sem discover --example gal", ("chain MIG1 > GAL4 > GAL80 well.", "Aburatani (2011). Application")),
    ],
)
def test_other_commands_write_a_page_that_can_be_rebuilt(visit, command, tmp_path, arguments, words):
    assert command(*arguments.split(), "-o", tmp_path).exit_code == 0
    first = visit(tmp_path).inner_text("main")
    (tmp_path / "report.html").unlink()
    assert command("report", tmp_path).exit_code == 0
    page = visit(tmp_path)
    assert all(phrase in first for phrase in words) and page.inner_text("main") == first
    assert page.locator("img").evaluate("image => image.naturalWidth") > 100
    assert page.locator("details[open] tbody tr").count() > 0
