"""The shortcuts for large inputs give what the plain computation gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import grnfit
from benchmarks.simulated_genome import random_genome
from grnfit import Condition, Expression
from grnfit.activities.edges import coexpression
from grnfit.activities.edges.support import independent_changes
from grnfit.expression import profiles
from grnfit.expression.design import Experiment
from grnfit.expression.statistics import benjamini_hochberg
from grnfit.numerics import factor_model


@given(st.integers(0, 3), st.integers(1, 3_000), st.integers(1, 30), st.integers(2, 10_000))
def test_folding_finds_the_largest_values(rows, width, count, distinct):
    values = np.random.default_rng(width).integers(distinct, size=(rows, width)).astype(np.float32)
    found = coexpression.largest(values, count)
    np.testing.assert_array_equal(np.take_along_axis(values, found, 1), -np.sort(-values)[:, :count])
    assert all(len(set(row)) == len(row) for row in found)


def test_the_leading_subspace_keeps_the_correlations_of_the_exact_one(monkeypatch):
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 200)) @ random.normal(size=(200, 500)) + random.normal(size=(600, 500))
    exact = coexpression.whitened(values)
    monkeypatch.setattr(coexpression, "_MOST_EXACT", 100)
    found = coexpression.whitened(values)
    np.testing.assert_allclose(found @ found.T, exact @ exact.T, atol=1e-3)


@pytest.mark.parametrize("times", [[0, 0, 0, 1, 2, 2, 3, 4, 4, 5], [np.inf] * 10])
def test_independent_changes_are_the_deviations_of_an_analysis_of_variance(times):
    values, times = np.random.default_rng(0).normal(5, 1, (6, 10)), np.array(times, float)
    names = tuple("abcdefghij") if np.isinf(times[0]) else ()
    experiment = Experiment(
        Expression(tuple("ABCDEF"), (Condition("x", times, values, samples=names),), "log2")
    )
    changes, directions = independent_changes(experiment)
    between = experiment.means[:, experiment.group] - values.mean(axis=1, keepdims=True)
    assert directions == experiment.sizes.size - 1
    np.testing.assert_allclose(changes @ changes.T, between @ between.T, atol=1e-5)


@pytest.mark.parametrize("signed", [True, False])
def test_no_table_depends_on_the_blocks_the_threads_or_the_compiler(monkeypatch, signed):
    genome = random_genome(np.random.default_rng(0), genes=600, regulators=12, edges=420)
    genome.expression.conditions[0].values[50:90, 4:9] = np.nan
    network = genome.network[["regulator", "target"] + ["sign"] * signed]
    whole = grnfit.activity(network, genome.expression, workers=1)
    monkeypatch.setattr(profiles, "_BLOCK", 1_300)
    monkeypatch.setattr(coexpression, "_FEWEST_SEARCHES", 3)
    monkeypatch.setattr(factor_model, "_MOST_INTERPRETED", 0)
    for name, table in grnfit.activity(network, genome.expression, workers=2).tables.items():
        pd.testing.assert_frame_equal(table, whole.tables[name], rtol=1e-4, atol=1e-6)


@given(st.lists(st.lists(st.floats(0, 1) | st.just(np.nan), min_size=3, max_size=3), min_size=1))
def test_all_columns_are_adjusted_as_scipy_adjusts_each(rows):
    for p, q in zip(np.transpose(rows), benjamini_hochberg(np.array(rows)).T, strict=True):
        assert np.isnan(q).tolist() == np.isnan(p).tolist()
        np.testing.assert_allclose(
            q[~np.isnan(p)], stats.false_discovery_control(p[~np.isnan(p)]), atol=1e-300
        )
