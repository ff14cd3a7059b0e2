"""The edges' q-values, on priors that are wrong by whole operons, and the numerics behind them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.cluster.hierarchy import fcluster, linkage

import grnfit
from grnfit import Condition, Expression
from grnfit.activities.constants import BLOCK_CORRELATION
from grnfit.activities.edges.coexpression import blocks_of, unit_rows
from grnfit.numerics.factor_model import FactorHyperparameters, PriorEdges, WeightPosterior, fit_weights
from grnfit.tasks import SERIAL

REGULATORS, OPERONS, LENGTH, GENES = 10, 200, 4, 1_500
OPERON = np.arange(OPERONS).repeat(LENGTH)
OWNER = np.arange(OPERONS) % REGULATORS


def prior(owner, sign=1.0):
    targets = [f"G{gene}" for gene in range(OPERON.size)]
    return pd.DataFrame({"regulator": [f"R{one}" for one in owner[OPERON]], "target": targets, "sign": sign})


def genome(groups=40, replicates=2, response=0.6, scatter=0.0):
    """Each operon follows a regulator and has a course of its own. `scatter` is that of the regulators."""
    random, samples = np.random.default_rng(0), groups * replicates

    def courses(count):
        return random.normal(size=(count, groups)).repeat(replicates, axis=1)

    activity = response * courses(REGULATORS) + scatter * random.normal(size=(REGULATORS, samples))
    values = 0.5 * random.normal(size=(GENES, samples)) + 0.5 * courses(GENES)
    values[: OPERON.size] += (activity[OWNER] + courses(OPERONS))[OPERON]
    series = Condition("stress", np.arange(float(groups)).repeat(replicates), values)
    return Expression(tuple(f"G{gene}" for gene in range(GENES)), (series,))


def acts(network, data):
    return (grnfit.activity(network, data).edges.q_value <= 0.05).to_numpy()


@pytest.mark.parametrize("sign", [1.0, np.nan])
def test_the_genes_of_a_false_operon_do_not_vouch_for_each_other(sign):
    data, false = genome(response=1.0), (OWNER + np.random.default_rng(1).integers(1, 10, OPERONS)) % 10
    assert acts(prior(false, sign), data).mean() <= 0.05
    found = acts(pd.concat([prior(OWNER, sign), prior(false, sign)[:160]]), data)
    assert found[OPERON.size :].sum() <= 0.07 * found.sum()
    assert found[: OPERON.size].mean() >= 0.4


def test_a_large_regulon_of_random_genes_has_no_acting_edge():
    data, network = genome(groups=12, replicates=1), prior(np.where(np.arange(OPERONS) < 100, 0, OWNER))
    orders = (np.random.default_rng(seed).permutation(data.genes).tolist() for seed in range(10))
    assert sum(acts(network, replace(data, genes=tuple(genes))).any() for genes in orders) <= 1


def test_a_regulator_that_only_differs_between_replicates_has_no_acting_edge():
    """Its targets do respond, to something else."""
    assert acts(prior(OWNER), genome(response=0.0, scatter=1.5)).mean() <= 0.1


def test_no_edge_acts_on_the_residuals_alone():
    data = genome(scatter=1.0)
    (series,) = data.conditions
    residuals = series.values - series.replicates.mean.repeat(2, axis=1)
    assert not acts(prior(OWNER), replace(data, conditions=(replace(series, values=residuals),))).any()


def test_unreplicated_data_give_edges_whatever_the_seed():
    data = genome(replicates=1, response=1.0)
    first, second = (grnfit.activity(prior(OWNER), data, seed=seed) for seed in (1, 2))
    assert (first.edges.verdict == "activates").mean() >= 0.4
    pd.testing.assert_frame_equal(first.edges.drop(columns="change"), second.edges.drop(columns="change"))
    pd.testing.assert_frame_equal(first.proposals, second.proposals)


def test_two_groups_show_no_single_edge(tmp_path):
    grnfit.activity(prior(OWNER), genome(groups=2, replicates=3, response=3.0)).save(tmp_path)
    found = grnfit.load(tmp_path)
    assert (found.edges.verdict == "undetermined").all() and found.proposals.empty
    assert (found.edges.q_value == 1).all() and found.edges.support.notna().all()


@pytest.mark.parametrize("rows", [slice(5), slice(0, 200, 40), slice(None)])
def test_a_prior_of_one_regulator_has_no_decoys_and_no_acting_edge(rows):
    assert not acts(prior(0 * OWNER)[rows], genome(groups=8)).any()


@given(st.integers(0, 1_000), st.integers(2, 80), st.integers(2, 12))
def test_blocks_are_those_of_average_linkage(seed, genes, directions):
    profiles = unit_rows(np.random.default_rng(seed).normal(size=(genes, directions)))
    expected = fcluster(linkage(profiles, "average", "cosine"), 1 - BLOCK_CORRELATION, "distance")
    found = blocks_of(profiles, SERIAL)
    np.testing.assert_array_equal(found[:, None] == found, expected[:, None] == expected)


@given(st.floats(-3, 3), st.floats(0.01, 0.49), st.floats(0.01, 0.49), st.floats(0.02, 0.98))
def test_a_weights_quantile_inverts_its_distribution(centre, up, down, level):
    posterior = WeightPosterior(*np.array([[0.0, centre, 1.0, up, down, 0.5, 1.0]]).T)
    (value,) = posterior.quantile(level)
    below, above = stats.truncnorm(-np.inf, -centre, centre), stats.truncnorm(-centre, np.inf, centre)
    cut = down * below.cdf(value) + up * above.cdf(value)
    assert cut + (1 - up - down) * (value > 0) <= level + 1e-9
    assert cut + (1 - up - down) * (value >= 0) >= level - 1e-9


def test_the_fit_recovers_the_weights_and_turns_the_regulator_the_way_of_its_known_signs():
    random, true = np.random.default_rng(0), np.repeat([1.0, -1.0, 0.0], [5, 25, 10])
    profiles = np.outer(true, stats.zscore(random.normal(size=200))) + random.normal(size=(40, 200))
    links = PriorEdges(np.array([0, 40]), np.arange(40), np.where(np.arange(40) < 3, 1.0, 0.0))
    found = fit_weights(profiles, links, FactorHyperparameters(1.0, 1.0, 0.95), 200)
    assert found.upright[0] == pytest.approx(19**3 / (1 + 19**3))  # three signs, each at odds of 19
    np.testing.assert_allclose(found.mean, true, atol=0.3)
    # The mean of a weight is the integral of its quantiles.
    mean = integrate.quad_vec(found.quantile, 0, 1, epsabs=1e-3, limit=50)[0]
    np.testing.assert_allclose(found.mean, mean, atol=5e-3)
