"""Finding a gene or an edge, and keeping the view in the address."""

import pandas as pd
import pytest

from grnfit.page.parts import Page, PageTable, Section, page_html

EDGES = [
    ("MSN2", "A", "activates", "positive"),
    ("MSN2", "B", "undetermined", "undetermined"),
    ("MSN20", "C", "represses", "undetermined"),
    ("D", "MSN2", "no effect", "undetermined"),
    ("D", "E", "undetermined", "negative"),
    ("D", "F", "sign given", "positive"),
]


@pytest.fixture
def edges(visit, tmp_path):
    """On a page with no script of its own, as those of loops and SEM."""
    frame = pd.DataFrame(EDGES, columns=["regulator", "target", "verdict", "association"])
    page = Page("A title", "", {}, [Section("Tables", tables=[PageTable("Edges", frame, folded=True)])])
    (tmp_path / "report.html").write_text(page_html(page), encoding="utf-8")
    opened = visit(tmp_path)
    opened.click("summary")
    return opened


def targets(holder):
    return holder.locator("tbody td:nth-child(2):visible").all_text_contents()


@pytest.mark.parametrize(
    ("label", "text", "expected"),
    [
        ("Search", "determined", "A C MSN2"),
        ("Search", "undetermined", "B E"),
        ("Search", "no effect", "MSN2"),
        ("Search", "msn2", "A B MSN2"),
        ("Search", "msn determined", "A C MSN2"),
        ("Search", "(", ""),
        ("Regulator", "msn2", "A B"),
        ("Regulator", "ms", "A B C"),
        ("Target", "MSN2", "MSN2"),
    ],
)
def test_names_and_verdicts_match_whole(edges, label, text, expected):
    edges.get_by_label(label, exact=True).fill(text)
    assert targets(edges) == expected.split()


def test_filters_combine_and_are_in_the_address(edges):
    edges.get_by_label("Regulator", exact=True).fill("D")
    edges.get_by_label("Verdict", exact=True).select_option("determined")
    edges.click("nav a:last-child")
    edges.reload()
    assert targets(edges) == ["MSN2"] and edges.get_by_label("Regulator", exact=True).input_value() == "D"


@pytest.mark.parametrize("name", ["spac19d5.01", "ptp2", "PYP2"])
def test_a_gene_is_found_by_any_of_its_names(visit, strains, name):
    page = visit(strains)
    page.fill("#gene-search", name)
    assert page.inner_text("#gene-name") == "pyp2" and not page.text_content("#gene-message")
    assert page.inner_text("#gene-other-names") == "Also named SPAC19D5.01 and ptp2."
    page.get_by_label("Target", exact=True).fill(name)
    assert targets(page.locator("#table-edges")) == ["pyp2", "pyp2"]


def test_no_other_genes_panel_stands_under_a_name(visit, strains):
    page = visit(strains)
    page.fill("#gene-search", "pyp1")
    assert page.is_hidden("#gene-panel") and page.inner_text("#gene-message") == "No gene has this name."
    page.fill("#gene-search", "pyp")
    assert page.is_hidden("#gene-panel")
    page.locator("#gene-message").get_by_role("button", name="pyp20").click()
    assert page.inner_text("#gene-name") == "pyp20" and page.is_visible("#gene-panel")


def test_the_view_survives_sending_and_going_back(visit, strains):
    page = visit(strains)
    page.click("#node-3")
    page.locator("#gene").get_by_label("Condition").select_option("<b>x</b>")
    page.fill("#gene-search", "")
    page.locator("#gene-search").press_sequentially("ptp2")
    sent, seen = page.url, page.inner_text("#gene-panel")
    page.go_back()
    assert page.inner_text("#gene-name") == "=1+1"
    page.goto("about:blank")
    page.goto(sent)
    assert page.inner_text("#gene-panel") == seen and page.inner_text("#gene .legend").strip() == "<b>x</b>"
    assert 0 <= page.locator("#gene").bounding_box()["y"] < 200


def test_an_address_for_another_result_does_no_harm(visit, strains):
    page = visit(strains)
    page.goto(page.url + "#gene=<img src=x>&condition=none&edges.page=99&edges.sort=none&at=none")
    page.reload()
    assert page.is_hidden("#gene-panel") and len(targets(page.locator("#table-edges"))) == 6
