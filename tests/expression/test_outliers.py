import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from grnfit import Condition, Expression
from grnfit.expression.outliers import grubbs, grubbs_p, remove_outliers
from grnfit.expression.profiles import z_scores


def one_at_a_time(row):
    """The textbook form, with a critical value in place of p."""
    row = row.copy()
    while (n := np.isfinite(row).sum()) >= 3:
        z, t = abs(stats.zscore(row, ddof=1, nan_policy="omit")), stats.t.isf(0.025 / n, n - 2)
        if np.nanmax(z) <= (n - 1) * t / np.sqrt(n * (n - 2 + t**2)):
            break
        row[np.nanargmax(z)] = np.nan
    return row


def test_the_tabulated_critical_value():
    assert grubbs_p(np.array(2.290), np.array(10)) == pytest.approx(0.05, abs=2e-4)


@given(st.integers(0, 2**32), st.integers(1, 25))
def test_rows_are_cleaned_as_they_would_be_one_at_a_time(seed, size):
    random = np.random.default_rng(seed)
    values = np.where(random.random((3, size)) < 0.1, np.nan, random.standard_cauchy((3, size)))
    found = grubbs(values)
    assert_array_equal(found.cleaned, [one_at_a_time(row) for row in values])
    found.cleaned[found.rows, found.columns] = values[found.rows, found.columns]
    assert_array_equal(found.cleaned, values)


def test_one_simulated_null_gene_in_twenty_loses_a_value():
    found = grubbs(np.random.default_rng(0).normal(size=(20_000, 12)))
    assert len(set(found.rows)) / 20_000 == pytest.approx(0.05, abs=0.005)


@pytest.mark.filterwarnings("error")
def test_z_scores_skip_gaps_and_constant_rows():
    values = np.array([[1, np.nan, 4, 9], [0.1, 0.1, 0.1, np.nan], [np.nan] * 4])
    assert_allclose(z_scores(values)[0], stats.zscore(values[0], ddof=1, nan_policy="omit"))
    assert np.isnan(z_scores(values)[1:]).all()
    assert not len(grubbs(values[1:]).rows)


def test_what_a_value_is_compared_with_is_chosen():
    values = np.array([[0, 0.1, -0.1, 0.05, 8, 8.1, 0, 7.9]])
    data = Expression(("A",), (Condition("wt", np.repeat([0.0, 5], 4), values),))
    assert remove_outliers(data, "condition")[1].empty
    cleaned, removed = remove_outliers(data, "replicates")
    assert removed.iloc[:, :5].to_numpy().tolist() == [["A", "wt", 5, 3, 0]]
    assert np.flatnonzero(np.isnan(cleaned.conditions[0].values)).tolist() == [6]
    assert not np.isnan(values).any()
