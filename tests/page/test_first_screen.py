"""The first screen, and what stays legible where there is little room."""

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from matplotlib.figure import Figure

from grnfit.page.parts import CheckLine, Page, PageTable, Section, notebook_html, page_html

PHONE = {"width": 390, "height": 844}


def picture(width):
    figure = Figure(figsize=(width, 3))
    axes = figure.subplots()
    axes.set_yticks([0, 1], ["ccpA", "codY"])
    for row, label in enumerate(axes.get_yticklabels()):
        label.set_gid(f"regulator-{row}")
    return figure


@pytest.fixture(scope="module")
def filled():
    matrix = pd.DataFrame(np.full((3, 174), 0.123)).add_prefix("weight ").rename_axis("row").reset_index()
    return Page(
        "A title",
        "ccpA rises.",
        {"Why?": ["A reason."]},
        [Section("More", figure=picture(10), tables=[PageTable("Matrix", matrix)])],
        figure=picture(6.5),
        caption="A caption.",
        leading=pd.DataFrame({"regulator": ["<b>ccpA</b>", "codY"], "share": ["41%", None]}),
        checks=[CheckLine(np.True_, "One."), CheckLine(False, "Two."), CheckLine(None, "Three.")],
        next_step="Next: grnfit simulate DIR",
    )


@pytest.fixture(scope="module")
def folder(filled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    (folder / "report.html").write_text(page_html(filled), encoding="utf-8")
    return folder


def test_the_finding_and_its_evidence_fit_one_screen_and_the_cards_are_folded(visit, folder):
    page = visit(folder)
    for screen in ({"width": 1280, "height": 720}, PHONE):
        page.set_viewport_size(screen)
        for part in (".headline", ".lead img", ".leading table", ".checks", ".next"):
            box = page.locator(part).bounding_box()
            assert box["x"] + box["width"] <= screen["width"] and box["y"] + box["height"] <= screen["height"]
    assert page.locator(".leading td").all_text_contents() == ["<b>ccpA</b>", "41%", "codY", ""]
    assert page.locator(".sign").all_text_contents() == ["✓", "✕", "?"]
    assert page.text_content(".next") == "Next: grnfit simulate DIR" and page.is_visible(".next code")
    assert page.is_hidden(".card p")
    page.click(".card summary")
    assert page.is_visible(".card p")


def test_a_notebook_shows_one_picture_and_keeps_its_own_style(visit, filled, tmp_path):
    shown = notebook_html(filled, picture(3), pd.DataFrame({"gene": ["a"]}))
    (tmp_path / "report.html").write_text(f'<meta charset="utf-8">{shown}<p class="next">x</p>', "utf-8")
    page = visit(tmp_path)
    borders = page.locator(".next").evaluate_all("all => all.map(one => one.clientLeft)")
    assert borders == [3, 0] and page.locator("img").count() == 1


def test_the_names_of_a_heat_map_stay_when_it_scrolls(visit, folder):
    page = visit(folder)
    page.set_viewport_size(PHONE)
    page.locator("section .figure .scroll").evaluate("box => { box.scrollLeft = 400; }")
    name = page.locator(".row-names").get_by_text("codY").bounding_box()
    assert 0 <= name["x"] < 150 and name["height"] >= 10


def test_a_very_wide_table_prints_its_first_columns_legibly(visit, folder):
    page = visit(folder)
    text = " ".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf()))
    assert "of 175 columns" in text and "A reason." in text
    table = page.get_by_label("Matrix")
    assert table.locator("th").count() == 175
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert table.evaluate("one => parseFloat(getComputedStyle(one).fontSize) * one.currentCSSZoom") >= 8
