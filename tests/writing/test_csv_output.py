import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from grnfit.writing.csv_files import protect, write_csv
from grnfit.writing.encoding import significant


def written(table, **options):
    write_csv(table, text := io.StringIO(), **options)
    return text.getvalue()


def by_pandas(table):
    return table.to_csv(index=False, lineterminator="\n")


@given(st.lists(st.tuples(st.text("=+-@',;\"\n aé"), st.floats(), st.integers(-9, 10**6), st.booleans())))
def test_the_file_is_what_pandas_writes_of_the_protected_text(rows):
    safe = pd.DataFrame([(protect(text), *rest) for text, *rest in rows], columns=["'=a", "x", "n", "flag"])
    assert written(pd.DataFrame(rows, columns=["=a", "x", "n", "flag"])) == by_pandas(safe)


def test_columns_of_other_types():
    table = pd.DataFrame(
        {
            "mixed": [1, True, None, -1.0],
            "zeros": [0.0, -0.0, np.nan, np.inf],
            "count": pd.array([1, None, -3, 1], dtype="Int64"),
            "flag": pd.array([True, None, False, True], dtype="boolean"),
            7: pd.Categorical(["a", None, "b", "a"]),
        }
    )
    assert written(table) == by_pandas(table)
    assert written(table[["zeros"]]) == by_pandas(table[["zeros"]])


def test_only_the_named_columns_are_rounded():
    table = pd.DataFrame({"value": [1 / 3], "p": [1 / 3]})
    assert written(table, rounded=["p"]) == "value,p\n0.3333333333333333,0.3333333333\n"


def test_no_row_is_lost_between_blocks():
    table = pd.DataFrame({"gene": "A", "n": np.arange(100_001)})
    assert written(table) == by_pandas(table)


@given(st.lists(st.floats(-1e300, 1e300)), st.integers(1, 10))
def test_rounding_keeps_so_many_digits_and_moves_by_at_most_half_of_the_last(numbers, digits):
    for number, found in zip(numbers, significant(np.array(numbers), digits).tolist(), strict=True):
        assert found == float(f"{found:.{digits}g}")
        assert abs(found - number) <= 0.5001 * 10.0 ** (1 - digits) * abs(number) + 5e-324
