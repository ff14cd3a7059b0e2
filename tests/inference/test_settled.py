"""Mutants that settled before time 0, and ratios that share its error."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

import grnfit
from benchmarks.simulated_stress import TIMES, random_stress
from grnfit import Condition, Expression, Network, Parameter
from grnfit.expression.study import Study
from grnfit.inference.hyperparameters import initial_hyperparameters
from grnfit.inference.posing import pose


def at_the_truth(truth, data):
    """The model with nothing fitted. Its thresholds are those under the stress."""
    genes, edges = truth.network.genes, truth.network.edges
    at_rest = np.bincount([genes.index(target) for _, target in edges], truth.weights, len(genes))
    values = {
        "threshold": truth.threshold + truth.shift,
        "production": truth.degradation / expit(at_rest - truth.threshold),
        "degradation": truth.degradation,
    }
    known = [
        Parameter(kind, gene, value=value)
        for kind in values
        for gene, value in zip(genes, values[kind], strict=True)
    ]
    known += [
        Parameter("weight", b, a, value=weight) for (a, b), weight in zip(edges, truth.weights, strict=True)
    ]
    return grnfit.fit(truth.network, data, scale="log2-ratio", parameters=known, forward=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_predicted_knockout_starts_where_scipy_finds_it_at_rest(seed):
    random = np.random.default_rng(seed)
    truth = random_stress(random)
    result = at_the_truth(truth, truth.measure(random, "own"))
    for gene in truth.deleted:
        true = truth.levels(TIMES, [gene])
        predicted = result.simulate(gene, times=TIMES).query("knockout != ''")
        assert_allclose(2**predicted.value, true.ravel(), atol=2e-3)
        # Its measured ratios are against that start.
        fitted = result.trajectories.query(f"condition == 'd{gene}' and gene != '{gene}' and time in @TIMES")
        true = true[np.array(truth.network.genes) != gene]
        assert_allclose(fitted.value, np.log2(true / true[:, :1]).ravel(), atol=5e-3)


@pytest.mark.parametrize("kinetics", ["sigmoid", "hill", "michaelis-menten", "linear"])
def test_a_settled_knockout_does_not_move_where_the_wild_type_does_not(kinetics):
    network = Network(("A", "C", "B"), (("A", "B"), ("C", "B")))
    data = Expression(network.genes, (Condition("wt", TIMES, np.zeros((3, TIMES.size))),))
    held = [
        Parameter("weight", "B", by, value=value, fixed=True) for by, value in {"A": -0.02, "C": 0.5}.items()
    ]
    options = {"objective": "paper", "alpha": 0, "uncertainty": False, "starts": 2, "kinetics": kinetics}
    result = grnfit.fit(
        network, data, parameters=held, degradation=dict.fromkeys(network.genes, 0.1), **options
    )
    settled, sudden = (
        result.simulate("A", times=[0, 20, 1e4], deletion=how)
        .query("knockout != '' and gene == 'B'")
        .value.to_numpy()
        for how in (None, "sudden")
    )
    assert sudden[0] == 0 and sudden[-1] > 0.005
    assert_allclose(settled, sudden[-1], rtol=0.02)


@settings(max_examples=10)
@given(st.integers(0, 100), st.sampled_from(["own", "wild-type"]), st.sampled_from(["sigmoid", "linear"]))
def test_the_gradient_agrees_with_finite_differences(seed, baseline, kinetics):
    random = np.random.default_rng(seed)
    truth = random_stress(random)
    problem = pose(Study(truth.network, truth.measure(random, baseline), kinetics=kinetics)).following(
        ["G1", "G3"]
    )
    cost = initial_hyperparameters(problem, None).cost(problem)
    point = problem.to_point(problem.table.value) + 0.02 * problem.units * random.normal(
        size=problem.units.size
    )
    direction = 1e-6 * problem.units * random.normal(size=point.size)
    slope = (cost.at(point + direction).cost - cost.at(point - direction).cost) / 4
    assert cost.at(point).gradient @ direction == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("column", ["absent", "zeros"])
def test_the_doubt_about_a_level_is_that_of_the_time_0_that_it_is_against(column):
    """Fast genes stay at log2 (P / 2d). However many ratios there are, their one time 0 has noise 0.3."""
    random, times = np.random.default_rng(0), np.repeat(np.arange(1.0, 11), 3)
    network = Network(tuple(f"G{index}" for index in range(8)), ())
    conditions = []
    for name in "abcd":
        values = 0.3 * (random.normal(size=(8, 30)) - random.normal(size=(8, 1)))
        series = Condition(name, times, values)
        zeros = replace(series, times=np.append(0.0, times), values=np.pad(values, ((0, 0), (1, 0))))
        conditions.append(series if column == "absent" else zeros)
    data, rates = Expression(network.genes, tuple(conditions)), dict.fromkeys(network.genes, 100.0)
    genes = grnfit.fit(network, data, degradation=rates, scale="log2-ratio", starts=1).genes
    widths = np.log2(genes.production_upper / genes.production_lower)
    assert widths.mean() == pytest.approx(2 * 1.96 * 0.3 / np.sqrt(4), rel=0.35)
    assert ((genes.production_lower < 200) & (genes.production_upper > 200)).mean() >= 7 / 8


def test_a_band_holds_both_directions_unless_the_regulator_is_anchored():
    random = np.random.default_rng(1)
    truth = replace(random_stress(random), deleted=())
    data = truth.measure(random, "own", noise=0.03)
    doubted, trusted = (
        grnfit.fit(
            truth.network, data, scale="log2-ratio", degradation=truth.rates, starts=8, trust_mrna=word
        )
        .simulate(each_knockout=True, times=[120.0])
        .set_index(["knockout", "gene"])
        for word in (False, True)
    )
    mutants = [pair for pair in doubted.index if pair[0] and pair[0] != pair[1]]
    doubted, trusted = doubted.loc[mutants], trusted.loc[mutants]
    assert (doubted.change == 0).all()
    for effect in (trusted.change, -trusted.change):
        assert effect.between(doubted.change_lower - 0.05, doubted.change_upper + 0.05).mean() > 0.9
    assert not (-trusted.change).between(trusted.change_lower - 0.05, trusted.change_upper + 0.05).all()
