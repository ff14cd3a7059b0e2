import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grnfit.reading.expression import read_expression
from grnfit.reading.headings import TIME, requesting
from grnfit.reading.tables import files, read_table
from grnfit.reading.tables.delimited import read_delimited
from grnfit.writing.csv_files import protect, unprotect

CLEAN = "gene,0,7.5,30\nABF1,1.621,-0.25,\nSÉC2,0.5,2,-1e-3\n"
VALUES = [[1.621, -0.25, np.nan], [0.5, 2, -0.001]]
SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",\n", ",NA\n").replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Cold shock, 13 degrees\n\n# log2 ratios\n" + CLEAN,
    "empty rows and columns": "," + CLEAN.replace("\n", ",,\n,,,,\n,"),
    "Unicode minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "padding": CLEAN.replace(",", " , "),
    "NA": CLEAN.replace(",\n", ",#N/A\n"),
    "R's header": CLEAN.removeprefix("gene,"),
    "repeated header": CLEAN.replace("SÉC2", "gene,0,7.5,30\nSÉC2"),
}


def assert_clean(expression):
    assert expression.genes == ("ABF1", "SÉC2")
    assert expression.conditions[0].times.tolist() == [0, 7.5, 30]
    np.testing.assert_array_equal(expression.conditions[0].values, VALUES)


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_ordinary_variants_give_the_clean_result(write, content):
    assert_clean(read_expression(write(content)))


def test_a_spreadsheet_is_known_by_its_content_and_its_cells_by_their_address(tmp_path, faults):
    book = openpyxl.Workbook()
    for row in [["A title"], [], ["gene", 0, 7.5, 30], ["ABF1", 1.621, "-0.25"], ["SÉC2", 0.5, 2, -0.001]]:
        book.active.append([None, *row])
    book.save(path := tmp_path / "misnamed.csv")
    assert_clean(read_expression(path))

    book.active["D5"] = "#DIV/0!"
    book.save(path)
    assert "cell D5 (under '7.5'): '#DIV/0!' is not a number" in faults(read_expression, path)

    book.copy_worksheet(book.active)
    book.save(path)
    assert "several sheets" in faults(read_expression, path)


def test_every_bad_cell_is_named_with_its_line(write, faults):
    message = faults(read_expression, write("gene,0,10\n\nA,1.2x,1_0\nB,inf,2\n"))
    assert "table.csv, line 3, column 2 (under '0'): '1.2x' is not a number" in message
    assert "line 3, column 3 (under '10'): '1_0'" in message
    assert "line 4, column 2 (under '0'): 'inf' is not finite" in message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("gene,0,10\n", "no rows"),
        ('gene,0,10\nA,"1,2\nB,1,2\n', "line 2: check the quotation marks"),
        ("gene,0,10\nA,1,5,2\nB,1,2\n", "line 2, column 4: '2' has no heading"),
        ("gene\t0\t10\nA\t1,234\t12\n", "'1,234' the mark may be decimal or group thousands"),
        ("gene;0;10\nA;1.234;0,5\n", "'1.234' the mark may be decimal or group thousands"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither text nor a spreadsheet"),
        (b"PK\x03\x04 cut short", "not a readable spreadsheet"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be read"),
    ],
)
def test_unreadable_files_say_why(write, faults, content, expected):
    assert expected in faults(read_expression, write(content))


def test_a_missing_file_is_named(write, faults):
    missing = write(CLEAN, "wild.csv").with_name("wilt.csv")
    assert "wilt.csv: there is no such file. Did you mean wild.csv?" in faults(read_expression, missing)


def test_a_short_row_is_mentioned(write, caplog):
    read_expression(write("gene,0,10,20\nA,1,2\nB,1,2,3\n"))
    assert "fewer cells than the usual 4 on line 2" in caplog.text


def test_limits_apply_to_what_a_file_unpacks_to(write, faults, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert "over 1,000 bytes" in faults(read_expression, write(gzip.compress(b"A,1\n" * 1000)))
    monkeypatch.setattr(files, "MAX_CELLS", 10)
    assert "over 10 cells" in faults(read_expression, write(CLEAN))


def test_a_frame_is_left_as_it_was():
    frame = pd.DataFrame(VALUES, index=["ABF1", "SÉC2"], columns=[0, 7.5, 30])
    before = frame.copy()
    assert_clean(read_expression(frame))
    pd.testing.assert_frame_equal(frame, before)


@given(st.text("'=+-@a1", max_size=5))
def test_protection_is_undone_exactly(text):
    assert not protect(text).startswith(tuple("=+-@"))
    assert unprotect(protect(text)) == text


@given(
    st.lists(
        st.tuples(st.text("'=+-@,;\"aé", min_size=1), st.floats(allow_nan=False, allow_infinity=False)),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_written_cells_come_back_exactly(rows, separator):
    file = io.StringIO()
    cells = [(protect(name), number) for name, number in rows]
    csv.writer(file, delimiter=separator).writerows([("gene", "value"), *cells])
    table = read_delimited("file", file.getvalue().encode()).headed()
    assert list(zip(table.column(0), table.numbers[:, 1], strict=True)) == rows


@pytest.mark.parametrize("mark", ["\f", "\x85", "\N{LINE SEPARATOR}"])
def test_only_a_line_end_ends_a_row(write, mark):
    assert read_expression(write(f"gene,0,10\rA{mark}B,1,2\r")).genes == (f"A{mark}B",)


def test_a_choice_of_columns_holds_only_for_the_tables_opened_with_it(write):
    path = write("gene,time,age\nA,1,2\n")
    with requesting({"time": "age"}) as request:
        tables = read_table(path, "expression", request), read_table(path, "expression")
        assert [TIME.column(table.headed()) for table in tables] == [2, 1]
