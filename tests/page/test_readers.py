"""The page on a phone, by keyboard and on paper."""

import re

import pypdfium2


def focused(page):
    return page.evaluate(
        "document.activeElement.id || document.activeElement.ariaLabel || document.activeElement.textContent"
    )


def test_a_phone_shows_every_verdict_and_readable_labels(visit, strains):
    page = visit(strains)
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    ends = page.locator("td.verdict").evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")
    assert len(ends) >= 6 and max(ends) <= 390
    page.locator("#table-edges").get_by_text("Scroll sideways").wait_for()
    size = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
    assert page.locator("#node-0 text").evaluate(size) >= 10
    assert page.locator("#gene .y-tick").first.evaluate(size) >= 10


def test_the_keyboard_reaches_a_node_and_comes_back_to_it(visit, strains):
    page = visit(strains)
    page.focus("#node-0")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert (focused(page), page.inner_text("#gene-name")) == ("gene-name", "pyp2")
    page.locator("#gene").get_by_role("button", name="atf1").press("Enter")
    assert (focused(page), page.inner_text("#gene-name")) == ("gene-name", "atf1")
    page.keyboard.press("Escape")
    assert focused(page) == "node-1"


def test_the_keyboard_keeps_its_place_in_a_menu(visit, strains):
    page = visit(strains)
    page.locator("#gene").get_by_label("Condition").focus()
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    assert (focused(page), page.inner_text("#gene .legend").strip()) == ("Condition", "dpyp2")


def test_the_keyboard_keeps_its_place_in_a_table(visit, many):
    page = visit(many)
    table = page.locator("#table-edges")
    table.get_by_role("button", name="weight").press("Enter")
    page.keyboard.press("Enter")
    assert table.locator("[aria-sort=descending] :focus").text_content() == "weight"
    table.get_by_role("button", name="Next").focus()
    for _ in range(3):
        page.keyboard.press("Enter")
    assert focused(page) == "Next" and "81 to 120 of 120" in table.inner_text()


def printed(page):
    return [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))]


def test_paper_has_every_row_under_its_headings_and_the_folded_tables(visit, many):
    page = visit(many)
    folded = page.locator("details:not([open])").count()
    sheets = ["".join(text.split()) for text in printed(page)]
    with_edges = [text for text in sheets if len(re.findall(r"G[01]G\d+undetermined", text)) > 10]
    assert len(with_edges) >= 2 and all("regulatortargetverdict" in text for text in with_edges)
    assert "1to120of120" in "".join(sheets) and "productionG" in "".join(sheets)
    assert page.locator("details:not([open])").count() == folded > 0
    assert page.locator("#table-edges tbody tr").count() == 40


def test_paper_has_room_for_the_intervals_and_keeps_titles_with_charts(visit, strains):
    page = visit(strains)
    for text in printed(page):
        assert ("Curves" in text.splitlines()) <= ("counts (log axis)" in text)
        assert ("Network" in text.splitlines()) <= ("Level 1" in text)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4, less its margins
    ends = page.locator("table").evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")
    assert max(ends) <= 703.5 and page.locator("#table-edges td.interval circle:visible").count() == 6


def test_names_stay_and_cut_no_word_when_a_table_scrolls_on_a_phone(visit, strains):
    page = visit(strains)
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    box = page.locator("#table-edges .scroll")
    box.locator(".frozen").first.wait_for()
    spans = """(box, left) => {
        box.scrollTo({ left });
        return [...box.querySelectorAll("th:not(.interval)")]
            .map((cell) => cell.getBoundingClientRect()).map(({ left, right }) => [left, right]);
    }"""
    names = box.evaluate(spans, 0)[:2]
    for left in (30, 70, 150, 500, 5000):
        cells = box.evaluate(spans, left)
        assert cells[:2] == names
        assert not any(start + 3 < names[1][1] < end - 3 for start, end in cells[2:])
    assert cells[2][1] < 0
