import gzip
import zipfile

import pytest
import xlsxwriter

from grnfit.reading.expression import read_expression
from grnfit.reading.networks import read_network
from grnfit.reading.tables import files


def workbook(path, row, column, value):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("data")
        sheet.write_row(0, 0, ["gene", 15])
        sheet.write_row(1, 0, ["A", 1])
        sheet.write(row, column, value, book.add_format({"bold": True}))
    return path


def test_a_distant_cell_is_refused_before_the_sheet_is_allocated(tmp_path, faults):
    message = faults(read_expression, workbook(tmp_path / "far.xlsx", 1_048_575, 16_383, "x"))
    assert "sheet data: 5 cells are spread as far as row 1,048,576 and column XFD" in message


def test_a_distant_format_is_nothing(tmp_path):
    assert read_expression(workbook(tmp_path / "far.xlsx", 1_048_575, 16_383, None)).genes == ("A",)


def test_a_distant_cell_in_opendocument(tmp_path, faults):
    with zipfile.ZipFile(tmp_path / "far.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table name="data"><table-row number-rows-repeated="999999"/><table-row>'
            '<table-cell number-columns-repeated="701"/><table-cell value-type="float"/></table-row></table>',
        )
    assert "row 1,000,000 and column ZZ" in faults(read_expression, tmp_path / "far.ods")


def test_a_small_file_of_very_many_lines(write, faults):
    assert "20,000,001 lines" in faults(read_network, write(gzip.compress(b"\n" * 20_000_001, 1)))


@pytest.mark.parametrize(
    ("what", "reader", "text"),
    [
        ("genes", read_expression, "gene,0\nA,0\nB,0\n"),
        ("samples", read_expression, "gene,0,5\nA,0,1\n"),
        ("edges", read_network, "A,B\nB,C\n"),
        ("edges", read_network, "A pd B C\n"),
    ],
)
def test_counts(write, faults, monkeypatch, what, reader, text):
    monkeypatch.setitem(files.MAX_COUNTS, what, 1)
    assert f"has 2 {what}, and the limit is 1" in faults(reader, write(text))
