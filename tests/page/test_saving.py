"""What a reader takes away: CSV, SVG and PNG."""

import csv
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from grnfit.page.parts import Page, PageTable, Section, page_html
from grnfit.writing.csv_files import protect


def saved(holder, label):
    with holder.page.expect_download() as waiting:
        holder.get_by_role("button", name=label).first.click()
    return waiting.value.path()


def texts(path):
    tree = ElementTree.parse(path)
    assert not tree.findall(".//{*}script")
    return [node.text.strip() for node in tree.iterfind(".//{*}text") if node.text]


def test_csv_has_every_matching_row_in_the_order_shown(visit, many):
    table = visit(many).locator("#table-edges")
    table.get_by_label("Regulator", exact=True).fill("G0")
    table.get_by_role("button", name="weight").click()
    found = pd.read_csv(saved(table, "Save CSV"))
    expected = pd.read_csv(many / "edges.csv").query("regulator == 'G0'").sort_values("weight")
    assert len(found) == 98 and list(found.target) == list(expected.target)
    assert list(found.weight) == pytest.approx(list(expected.weight), rel=1e-5)
    table.page.evaluate(
        "() => { navigator.clipboard.writeText = async (text) => { window.copied = text; }; }"
    )
    table.get_by_role("button", name="Copy").click()
    assert [line.split("\t")[1] for line in table.page.evaluate("copied").splitlines()] == [
        "target",
        *found.target,
    ]


def test_csv_holds_no_formula(visit, tmp_path):
    names = ["=1+1", "+a", "-a", "@a", "'=a", 'a,"b"', "a\n=b", "a;=b", "Δµ"]
    frame = pd.DataFrame({"=heading": [*names, "\t=a"], "value": -1.5})
    page = Page("A title", "", {}, [Section("Tables", tables=[PageTable("Names", frame)])])
    (tmp_path / "report.html").write_text(page_html(page), encoding="utf-8")
    with saved(visit(tmp_path).locator("details"), "Save CSV").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=heading", "value"], *([protect(name), "-1.5"] for name in names), ["'\t=a", "-1.5"]]


def test_a_chart_is_saved_with_its_title_and_legend(visit, strains):
    page = visit(strains)
    page.click("#node-4")
    page.locator("#gene").get_by_label("Compare with").select_option("datf1")
    path = saved(page.locator("#gene"), "Save SVG")
    words = texts(path)
    assert {"wt", "datf1", "normalised counts (log axis)"} <= set(words) and "dpyp2" not in words
    assert "</text><script>alert(1)</script>overtime" in "".join(words).replace(" ", "")
    with saved(page.locator("#gene"), "Save PNG").open("rb") as file:
        image = imread(file)
    assert image.shape[1] == pytest.approx(
        int(ElementTree.parse(path).getroot().get("width")) * 300 / 96, abs=1
    )
    for colour in ((0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)):
        assert (abs(image[..., :3] - np.array(colour) / 255).max(axis=2) < 0.01).sum() > 500


@pytest.mark.parametrize(
    ("holder", "label", "words"),
    [
        ("#network", "Save SVG", {"Network", "=1+1", "undetermined"}),
        ("#curves", "Save SVG", {"Genes over time", "=1+1", "<b>x</b>"}),
        ("#table-edges", "Save plot as SVG", {"Weights of 6 of 6 edges", "atf1 → =1+1", "undetermined"}),
    ],
)
def test_every_figure_can_be_saved(visit, strains, holder, label, words):
    assert words <= set(texts(saved(visit(strains).locator(holder), label)))


def test_the_figure_of_another_command_can_be_saved(visit, command, tmp_path):
    assert command("sem", "discover", "--example", "gal", "-o", tmp_path).exit_code == 0
    page = visit(tmp_path)
    assert {"GAL80", page.title()} <= set(texts(saved(page.locator(".figure"), "Save SVG")))
    with saved(page.locator(".figure"), "Save PNG").open("rb") as file:
        assert imread(file)[200:, :, :3].min() < 0.3


def test_the_saved_weights_are_all_that_match_or_say_how_many_are_not(visit, many):
    table = visit(many).locator("#table-edges")
    table.get_by_label("Regulator", exact=True).fill("G0")
    assert sum(text.startswith("G0 → ") for text in texts(saved(table, "Save plot as SVG"))) == 98
    table.page.evaluate("""() => {
        const table = { ...EDGES, columns: EDGES.columns.map((values) => [...values, ...values, ...values]) };
        document.body.append(html("div", { id: "longer" }, tableView("Edges", table, upTo(360))));
    }""")
    assert "60 more are left out" in " ".join(texts(saved(table.page.locator("#longer"), "Save plot as SVG")))


def test_the_saved_network_keeps_the_chosen_gene_and_has_its_key(visit, strains, browser):
    page = visit(strains)
    page.click("#node-0")
    path = saved(page.locator("#network"), "Save SVG")
    words = " ".join(texts(path))
    assert "atf1 is outlined" in words and "Regulators stand above" in words and "Choose" not in words
    with browser.new_page() as alone:
        alone.set_content(path.read_text(encoding="utf-8"))
        opacities = "all => all.map(one => getComputedStyle(one).opacity)"
        assert sorted(alone.locator("[id^=edge-]").evaluate_all(opacities)) == ["0.1"] * 4 + ["1"] * 2


def test_a_gene_that_follows_its_data_is_not_saved_as_the_model(visit, strains):
    page = visit(strains)
    page.evaluate("DATA.marks[1].push('follows its data')")
    page.click("#node-1")
    words = " ".join(texts(saved(page.locator("#gene"), "Save SVG")))
    assert "smoothed measurements, and not the model" in words and "95%" not in words
    assert not page.locator("#gene .band").count()
    page.locator("#gene").get_by_label("Condition").select_option("wt")
    assert "where a gene follows its data" in " ".join(texts(saved(page.locator("#curves"), "Save SVG")))
