from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import grnfit
from benchmarks.coverage import REGIMES, trial
from benchmarks.simulated import random_truth
from benchmarks.stability import thinned_weights
from grnfit import Condition, Expression, Network, Parameter

TIMES = np.array([5.0, 10, 20, 40, 60, 90])


def trials(regime, objective, networks=4):
    return pd.concat(trial(REGIMES[regime], objective, seed, size=10, starts=16) for seed in range(networks))


@pytest.mark.parametrize("objective", ["standard", "grnmap"])
def test_good_data_give_intervals_that_cover_and_calls_that_are_right(objective):
    edges = trials("dense, noise 0.1, knockouts", objective).mean()
    assert edges.covered >= 0.9
    assert edges.right >= 0.95
    assert edges.called > 0.5


def test_poor_data_give_intervals_that_cover():
    assert trials("sparse, noise 0.5, knockouts", "standard").covered.mean() >= 0.9


def test_edges_that_do_nothing_are_hardly_ever_called():
    assert trials("no edge has an effect", "standard").called.mean() <= 0.05


def test_cold_shock_determines_next_to_nothing(cold_shock):
    result = grnfit.fit(**cold_shock, starts=16)
    assert (result.edges.association == "undetermined").sum() >= 29
    assert (result.edges.verdict == "undetermined").all()
    assert result.supported is False
    assert "fails its control" in result.diagnostics
    assert "Not informed by the data" in result.diagnostics


def test_the_clearest_weights_of_db5_keep_their_sign_when_values_are_left_out(db5):
    edges = grnfit.fit(db5, deletion="sudden").edges
    called = edges.association_confidence >= 0.9  # none reaches 0.975
    assert called.any()
    assert (thinned_weights(db5, 0) * edges.weight > 0)[called].all()


@pytest.mark.parametrize("shared_noise", [0.0, 0.4])
def test_an_interval_is_that_of_a_mean_where_the_model_is_one(shared_noise):
    """A gene that settles at once stays at log2 (P / 2d). Noise that replicates share stays."""
    random, times = np.random.default_rng(0), np.repeat(np.arange(1.0, 201), 4)
    values = 1 + 0.2 * random.normal(size=800) + shared_noise * np.repeat(random.normal(size=200), 4)
    data = Expression(("A",), (Condition("wt", times, values[None]),))
    known = {"degradation": {"A": 100.0}, "parameters": [Parameter("baseline", fixed=True)]}
    result = grnfit.fit(Network(("A",), ()), data, scale="log2-ratio", starts=1, **known)
    (gene,) = result.genes.itertuples()
    error = np.sqrt(0.2**2 / 800 + shared_noise**2 / 200)
    assert np.log2(gene.production_upper / gene.production_lower) == pytest.approx(2 * 1.96 * error, rel=0.3)
    assert gene.production_lower < 200 * 2 ** values.mean() < gene.production_upper
    assert ("the model lacks something" in result.diagnostics) == (shared_noise > 0)


@pytest.fixture(scope="module")
def truth():
    return random_truth(np.random.default_rng(5), 6)


@pytest.fixture(scope="module")
def data(truth):
    return truth.measure(np.random.default_rng(6), TIMES, 0.1, replicates=3, knockouts=["G1", "G2"])


@pytest.fixture(scope="module")
def result(truth, data):
    return grnfit.fit(
        truth.network, data, degradation=truth.rates, starts=16, trust_mrna=True, deletion="sudden"
    )


def test_an_edge_is_called_exactly_when_its_interval_excludes_zero(result):
    edges = result.edges
    called = edges.verdict.isin(["activates", "represses"])
    assert called.equals(edges.association != "undetermined")
    assert 0 < called.sum() < len(edges)
    assert called.equals(edges.lower * edges.upper > 0)
    assert called.equals(edges.sign_confidence >= 0.975)
    assert "which is within chance" in result.diagnostics
    assert (
        "cannot be tested against shuffled wiring" in result.diagnostics
    )  # six genes allow too few shuffles


@pytest.mark.parametrize("objective", ["paper", "grnmap"])
def test_a_deleted_genes_values_are_not_noise(truth, data, objective):
    wild_type, mutant, other = data.conditions
    values = mutant.values.copy()
    values[0] = 3 * np.random.default_rng(0).normal(size=values.shape[1])
    spoilt = replace(data, conditions=(wild_type, replace(mutant, values=values), other))
    fits = [
        grnfit.fit(
            truth.network, given, degradation=truth.rates, objective=objective, starts=1, uncertainty=False
        )
        for given in (data, spoilt)
    ]
    assert_allclose(fits[0].genes.noise, fits[1].genes.noise, rtol=1e-3)


def test_a_parameter_at_its_bound_is_named(truth, data):
    regulator, target = truth.network.edges[0]
    bound = [Parameter("weight", target, regulator, lower=5.0)]
    found = grnfit.fit(
        truth.network, data, degradation=truth.rates, parameters=bound, starts=4, uncertainty=False
    )
    assert f"At a bound: weight {regulator} -> {target}" in found.diagnostics
