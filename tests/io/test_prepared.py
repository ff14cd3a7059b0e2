import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from grnfit.io.output import write_csv
from grnfit.io.prepared import write_large_csv


def both_ways(table, folder):
    write_csv(table, folder / "pandas.csv")
    write_large_csv(table, folder / "ours.csv")
    return (folder / "ours.csv").read_bytes(), (folder / "pandas.csv").read_bytes()


@given(st.lists(st.tuples(st.text("=+-@',;\"\n aé"), st.floats().filter(bool), st.integers(0, 10**6))))
def test_the_file_is_the_one_that_pandas_writes(tmp_path_factory, rows):
    ours, expected = both_ways(
        pd.DataFrame(rows, columns=["=a", "value", "n"]), tmp_path_factory.mktemp("csv")
    )
    assert ours == expected


def test_no_row_is_lost_between_blocks(tmp_path):
    ours, expected = both_ways(pd.DataFrame({"gene": "A", "n": np.arange(100_001)}), tmp_path)
    assert ours == expected
