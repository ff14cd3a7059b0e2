import pytest

from tests.reading.workbook.sample import SHEETS, save


@pytest.fixture
def workbook(tmp_path):
    """Saves the sample with some sheets replaced, added or, for None, removed."""
    return lambda **changes: save(SHEETS | changes, tmp_path / "book.xlsx")
