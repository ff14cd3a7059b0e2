from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import grnfit
from benchmarks.simulated import random_truth
from grnfit import Network, Parameter

TIMES = np.array([5.0, 10, 20, 40, 60, 90])


@pytest.fixture(scope="module")
def truth():
    return random_truth(np.random.default_rng(1), 8)


@pytest.fixture(scope="module")
def data(truth):
    return truth.measure(np.random.default_rng(2), TIMES, 0.1, replicates=3, knockouts=["G1", "G2", "G3"])


def fit(network, data, rates, **options):
    usual = {"starts": 24, "uncertainty": False, "deletion": "sudden"}  # as the data were simulated
    return grnfit.fit(network, data, degradation=rates, **usual | options)


def weights(result):
    return result.edges.set_index(["regulator", "target"]).weight.sort_index()


@pytest.mark.parametrize("rates_known", [True, False])
def test_minutes_and_hours_give_the_same_edges(truth, data, rates_known):
    hours = replace(
        data, conditions=tuple(replace(series, times=series.times / 60) for series in data.conditions)
    )
    rates = pd.Series(truth.rates)
    by_minute = fit(truth.network, data, rates if rates_known else None)
    by_hour = fit(truth.network, hours, rates * 60 if rates_known else None)
    assert_allclose(weights(by_hour), weights(by_minute), atol=1e-4)
    assert_allclose(by_hour.genes.production, 60 * by_minute.genes.production, rtol=1e-4)


def test_the_order_of_genes_edges_and_samples_does_not_matter(truth, data):
    backwards = Network(truth.network.genes[::-1], truth.network.edges[::-1])
    mirrored = tuple(replace(c, times=c.times[::-1], values=c.values[:, ::-1]) for c in data.conditions[::-1])
    other = fit(backwards, replace(data, conditions=mirrored).for_genes(backwards.genes), truth.rates)
    assert_allclose(weights(other), weights(fit(truth.network, data, truth.rates)), atol=1e-6)


def test_one_seed_gives_one_result_on_any_number_of_workers(truth, data):
    one, two = (fit(truth.network, data, truth.rates, workers=count, uncertainty=True) for count in (1, 2))
    pd.testing.assert_frame_equal(one.edges, two.edges, check_exact=True)
    assert [minimum.hits for minimum in one.minima] == [minimum.hits for minimum in two.minima]


def test_true_weights_and_noise_are_recovered(truth, data):
    result = fit(truth.network, data, truth.rates)
    assert np.corrcoef(result.edges.weight, truth.weights)[0, 1] > 0.9
    assert np.median(result.genes.noise) == pytest.approx(0.1, rel=0.2)


def test_the_penalty_is_stronger_when_edges_do_nothing(truth, data):
    idle = random_truth(np.random.default_rng(1), 8, effect=0.0)
    flat = idle.measure(np.random.default_rng(2), TIMES, 0.1, replicates=3, knockouts=["G1", "G2", "G3"])
    assert fit(idle.network, flat, idle.rates).alpha > 3 * fit(truth.network, data, truth.rates).alpha


def test_a_deleted_genes_own_values_are_left_out(truth, data):
    wild_type, mutant, *others = data.conditions
    values = mutant.values.copy()
    values[0] = np.linspace(-6, 2, values.shape[1])
    spoilt = replace(data, conditions=(wild_type, replace(mutant, values=values), *others))
    assert_allclose(
        weights(fit(truth.network, spoilt, truth.rates)), weights(fit(truth.network, data, truth.rates))
    )


def test_parameters_can_be_held_bounded_and_given_a_prior_mean(truth, data):
    (a, b), (c, d), (e, f) = truth.network.edges[:3]
    settings = [
        Parameter("weight", b, a, value=0.25, fixed=True),
        Parameter("weight", d, c, lower=3.0, upper=4.0),
        Parameter("weight", f, e, prior_mean=-2.0),
    ]
    result = fit(truth.network, data, truth.rates, parameters=settings, alpha=1e7)
    assert_allclose(result.edges.weight[:3], [0.25, 3.0, -2.0], atol=0.01)


@pytest.mark.parametrize("objective", ["standard", "paper"])
def test_extreme_rates_and_levels_give_finite_results(cold_shock, objective):
    rates = pd.read_csv(cold_shock["degradation"], index_col=0).degradation
    rates[["RAP1", "YAP6", "CIN5", "GTS1"]] = 1e6
    expression = pd.read_csv(cold_shock["expression"], index_col=0)
    expression.loc["ABF1"] = [0, -5, -14, -19]
    result = fit(cold_shock["network"], expression, rates, objective=objective, starts=4)
    assert np.isfinite(result.objective)
    assert np.isfinite(result.trajectories.value).all()


def test_a_mutant_measured_against_the_wild_types_start_gets_its_own_starting_levels():
    network = Network(("A", "B"), (("A", "B"),))
    times = np.array([0.0, 10, 20, 40, 80])
    wild_type = grnfit.Condition("wt", times, np.zeros((2, 5)))
    # Without A, B has long been resting at a quarter of its level in the wild type.
    mutant = grnfit.Condition("dA", times, np.array([[np.nan] * 5, [-2.0] * 5]), ("A",), baseline="wild-type")
    rates = {"A": 0.05, "B": 0.05}
    result = fit(network, grnfit.Expression(network.genes, (wild_type, mutant)), rates)
    assert_allclose(result.trajectories.query("condition == 'dA' and gene == 'B'").value, -2, atol=0.01)
    assert result.edges.weight[0] > 1
    own = fit(network, grnfit.Expression(network.genes, (wild_type, replace(mutant, baseline="own"))), rates)
    assert own.trajectories.query("condition == 'dA' and gene == 'B' and time == 0").value.item() == 0
