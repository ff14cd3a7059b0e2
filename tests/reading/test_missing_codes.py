"""Codes for missing values are asked about, and measurements that look like them are not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grnfit.reading.expression import read_expression
from grnfit.reading.study import read_study
from grnfit.reading.tables.missing_codes import missing_codes


@pytest.mark.parametrize("code", ["-999", "-9999", "9999", "-99", "99", "-999.9", "-9", "-888"])
@pytest.mark.parametrize(
    "text",
    [
        "gene,0,5,10\nA,7.1,{},8\nB,6,7.5,9\n",
        "time,A,B\n0,7.1,6\n5,{},7.5\n10,8,9\n",
        "gene,time,value\nA,0,7.1\nA,5,{}\nB,0,6\nB,5,9\n",
    ],
)
def test_every_layout_names_the_code_and_its_cell(text, code, write, faults):
    found = faults(read_expression, write(text.format(code)), scale="linear")
    assert f"{code} seems to be a code" in found and ", line " in found


def test_steady_states_are_asked_about(faults):
    states = pd.DataFrame({"A": [1, 2, -999, 3], "B": [2, 3, 4, 5]})
    network = pd.DataFrame({"regulator": ["A"], "target": ["B"]})
    assert "row 3, column 1 (under 'A'): -999" in faults(
        read_study, network, steady_states=states, scale="linear"
    )


def test_a_code_within_the_range_of_other_genes_is_found():
    values = np.array([[20, 9999, 25, 22], [30_000, 41_000, 35_000, 28_000.0]])
    assert np.argwhere(missing_codes(values)).tolist() == [[0, 1]]


@settings(max_examples=15)
@given(st.integers(0, 99))
def test_counts_that_happen_to_be_999_are_values(seed):
    random = np.random.default_rng(seed)
    counts = random.negative_binomial(3, 3 / (3 + random.lognormal(5, 2, (5000, 1))), (5000, 12))
    assert not missing_codes(counts.astype(float)).any()
