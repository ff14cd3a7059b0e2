"""A wide file keeps no text for its inner numbers, and reads as it would with all of its text."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grnfit.errors import Faults
from grnfit.reading.tables import delimited
from grnfit.reading.tables.table import PartialText

ROWS, WIDTH = 70, 50
ODD = ["", "NA", " n/a ", "1,5", "1,234", "1.063", "oops", "'=1", "inf", " 2.5", "\N{MINUS SIGN}3", "-999"]


def read(text, edge):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CELLS", 200)
        patch.setattr(delimited, "_EDGE", edge)
        table = delimited.read_delimited("file", text.encode())
    body, faults = table.compact().untitled().headed(), Faults()
    values = body.columns(slice(1, None)).measurements(faults)
    return table, (body.headings, body.column(0), np.nan_to_num(values, nan=-1).tolist(), faults.found)


@given(
    st.sampled_from(["{:.2f}", "{:.0f}"]),
    st.sampled_from(["gene\t", "# A title\ngene\t", ""]),
    st.lists(st.tuples(st.integers(0, ROWS - 1), st.integers(1, WIDTH), st.sampled_from(ODD)), max_size=3),
)
def test_any_cell_is_read_as_with_all_text(spelling, corner, odd):
    numbers = np.random.default_rng(0).uniform(1, 900, (ROWS, WIDTH))
    rows = [[f"{at:03}", *map(spelling.format, row)] for at, row in enumerate(numbers)]
    for row, column, cell in odd:
        rows[row][column] = cell
    text = corner + "\t".join(f"s{at}" for at in range(WIDTH)) + "\n" + "\n".join(map("\t".join, rows))
    table, found = read(text, 3)
    assert isinstance(table.text, PartialText)
    assert found == read(text, WIDTH)[1]


@pytest.mark.parametrize("label", ["none", "ND", "-", "?"])
def test_an_inner_label_that_could_stand_for_a_missing_value_is_kept(label):
    rows = [[f"s{at}", *["2.5"] * 24, label, *["2.5"] * 24] for at in range(ROWS)]
    header = ["sample", *(f"a{at}" for at in range(24)), "treatment", *(f"b{at}" for at in range(24))]
    table = read("\n".join(map(",".join, [header, *rows])), 3)[0]
    assert table.headed().column(25) == [label] * ROWS


def test_labels_that_are_numbers_keep_their_spelling_beside_other_labels():
    rows = [[f"s{at}", *["2.5"] * 22, "liver", "01", "0.50", *["2.5"] * 24] for at in range(ROWS)]
    table = read("\n".join(map(",".join, [[f"c{at}" for at in range(WIDTH)], *rows])), 3)[0].headed()
    assert (table.column(24), table.column(25)) == (["01"] * ROWS, ["0.50"] * ROWS)
