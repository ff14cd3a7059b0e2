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


def simulated_counts(seed, genes, samples, log_mean=5.5, log_sd=2.0):
    random = np.random.default_rng(seed)
    means = random.lognormal(log_mean, log_sd, (genes, 1))
    return random.negative_binomial(10, 10 / (10 + means), (genes, samples)).astype(float)


def quantile_normalised(values):
    return np.sort(values, axis=0).mean(axis=1)[values.argsort(axis=0).argsort(axis=0)]


UNEVENLY_SPREAD = {
    "levels near 1000": lambda seed: simulated_counts(seed, 2000, 100, log_mean=6.9, log_sd=0.2),
    "quantile normalised": lambda seed: quantile_normalised(simulated_counts(seed, 2000, 60)).round(),
    "multiples of nine": lambda seed: 9 * simulated_counts(seed, 5000, 24, log_mean=3.5),
    "differences": lambda seed: np.diff(simulated_counts(seed, 20_000, 24)),
}


@pytest.mark.parametrize("make", UNEVENLY_SPREAD.values(), ids=UNEVENLY_SPREAD)
def test_values_that_crowd_or_repeat_are_not_codes(make):
    tables = [make(seed) for seed in range(8)]
    assert any((table == 999).any() for table in tables)
    assert not any(missing_codes(table).any() for table in tables)


@pytest.mark.parametrize("make", UNEVENLY_SPREAD.values(), ids=UNEVENLY_SPREAD)
@pytest.mark.parametrize("code", [999, -999, 9999])
def test_a_code_among_values_that_crowd_or_repeat_is_found(make, code):
    values = make(0)
    values.flat[::101] = code
    np.testing.assert_array_equal(missing_codes(values), values == code)


def test_a_large_table_of_counts_is_read():
    counts = simulated_counts(0, 20_000, 1000)
    frame = pd.DataFrame(counts, [f"g{at}" for at in range(20_000)], np.arange(1000) // 100)
    assert (counts == 999).sum() > 3000
    assert len(read_expression(frame.rename_axis("gene"), scale="counts").genes) == 20_000


def test_one_code_in_a_genome_is_found_if_its_gene_is_far_lower():
    counts = simulated_counts(0, 20_000, 24)
    gene = np.flatnonzero(counts.max(axis=1) < 50)[0]
    counts[gene, 5] = 9999
    assert np.argwhere(missing_codes(counts)).tolist() == [[gene, 5]]


def test_one_sample_may_stand_out_where_that_is_usual():
    counts = np.ones((1500, 6))
    counts[np.arange(1500), np.arange(1500) % 6] = np.arange(500, 2000)
    assert not missing_codes(counts).any()


def test_minus_nine_among_log_ratios_is_a_code_only_if_it_recurs():
    ratios = np.random.default_rng(0).normal(0, [[0.1], [2]] * 500, (1000, 4))
    ratios[0, 0] = -9
    assert not missing_codes(ratios).any()
    ratios[::40, 1] = -9
    np.testing.assert_array_equal(missing_codes(ratios), ratios == -9)
