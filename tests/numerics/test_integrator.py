from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from benchmarks.simulated import Truth, random_truth
from grnfit import Condition, Expression, Network, Parameter
from grnfit.expression.study import Study
from grnfit.inference.posing import pose
from grnfit.model.kinetics import Kinetics
from grnfit.model.model import Model
from grnfit.model.scenario import Scenario, levels, sensitivities
from grnfit.model.system import build_system
from grnfit.numerics.integrator import FINE

TIMES = np.array([1.0, 10.0, 30.0, 120.0])
truths = st.builds(
    lambda seed, size, density: random_truth(np.random.default_rng(seed), size, density),
    st.integers(0, 10**6),
    st.integers(1, 12),
    st.floats(1, 4),
)


def model(truth, *settings, kinetics="sigmoid"):
    genes = truth.network.genes
    expression = Expression(genes, (Condition("wt", TIMES, np.zeros((len(genes), TIMES.size))),))
    problem = pose(Study(truth.network, expression, (*truth.settings(), *settings), kinetics))
    return problem.system, problem.table.value


@pytest.mark.parametrize("decay", [1e-4, 0.05, 30.0, 1e9])
def test_an_unregulated_gene_follows_its_exact_solution(decay):
    truth = Truth(Network(("A",), ()), np.zeros(0), np.zeros(1), np.array([5 * decay]), np.array([decay]))
    assert_allclose(
        levels(*model(truth), Scenario(), TIMES)[0], 2.5 - 1.5 * np.exp(-decay * TIMES), rtol=1e-7
    )


def test_a_stimulus_switches_production_at_its_break_points():
    truth = Truth(Network(("A",), ()), np.zeros(0), np.zeros(1), np.array([0.2]), np.array([0.1]))
    system, values = model(truth)
    rows = type(system.table)
    table = rows.join([system.table, rows.rows("stimulus", ["A"], 2.0)])
    system = build_system(Model.of(Study(truth.network, None)), table, (), True)
    rise = (2 * expit(2.0) - 1) * (1 - np.exp(-0.1 * (np.clip(TIMES, 5, 20) - 5)))
    expected = 1 + rise * np.exp(-0.1 * np.maximum(TIMES - 20, 0))
    assert_allclose(
        levels(system, np.append(values, 2.0), Scenario(stimulus=(5, 20)), TIMES)[0], expected, rtol=1e-7
    )


@given(truths, st.booleans())
def test_levels_agree_with_scipy_at_the_tolerance_of_a_fit(truth, knock_out):
    deleted = truth.network.genes[:knock_out]
    found = levels(*model(truth), Scenario(held=dict.fromkeys(deleted, 0.0)), TIMES, FINE)
    assert_allclose(found, truth.levels(TIMES, deleted), rtol=1e-5, atol=1e-9)


@given(truths, st.booleans(), st.sampled_from(Kinetics.all()))
def test_sensitivities_agree_with_finite_differences(truth, knock_out, kinetics):
    system, values = model(truth, Parameter("initial", fixed=False), kinetics=kinetics)
    scenario = Scenario(held=dict.fromkeys(truth.network.genes[:knock_out], 0.0))
    _, exact = sensitivities(system, values, scenario, TIMES)
    for unknown, row in enumerate(system.unknown_rows):
        nudge = 1e-6 * (np.arange(values.size) == row)
        above, below = (levels(system, values + sign * nudge, scenario, TIMES, 1e-8) for sign in (1, -1))
        assert_allclose(
            exact[:, :, unknown], (above - below) / 2e-6, rtol=1e-4, atol=1e-5 * np.abs(exact).max() + 1e-7
        )


@given(truths, st.sampled_from([1e3, 1e6]), st.integers(1, 12))
def test_very_fast_genes_agree_with_a_stiff_solver(truth, speed, fast_genes):
    faster = np.where(np.arange(truth.degradation.size) < fast_genes, speed, 1.0)
    # Weak weights rule out a limit cycle, of which no solver could follow a million turns.
    fast = replace(truth, weights=truth.weights / 2, threshold=truth.threshold / 2)
    fast = replace(fast, production=truth.production * faster, degradation=truth.degradation * faster)
    assert_allclose(levels(*model(fast), Scenario(), TIMES), fast.levels(TIMES), rtol=1e-5, atol=1e-9)


def test_a_fast_negative_feedback_loop_with_high_gain_settles():
    network = Network(("A", "B"), (("A", "B"), ("B", "A")))
    truth = Truth(network, np.array([8.0, -8.0]), np.array([7.0, -9.0]), np.full(2, 2e6), np.full(2, 1e6))
    assert_allclose(levels(*model(truth), Scenario(), TIMES), truth.levels(TIMES), rtol=1e-6)


@pytest.mark.parametrize("weight", [-5000.0, 5000.0])
def test_a_saturated_sigmoid_is_fully_off_or_on(weight):
    network = Network(("A", "B"), (("A", "B"),))
    truth = Truth(network, np.array([weight]), np.zeros(2), np.array([2.0, 3.0]), np.ones(2))
    found, derivatives = sensitivities(*model(truth), Scenario(), TIMES)
    rest = 3.0 * (weight > 0)
    assert_allclose(found[1], rest + (1 - rest) * np.exp(-TIMES), rtol=1e-5, atol=1e-13)
    assert np.isfinite(derivatives).all()


def test_an_oscillator_has_no_steady_state():
    network = Network(("A", "B", "C"), (("A", "B"), ("B", "C"), ("C", "A")))
    truth = Truth(network, np.full(3, -10.0), np.array([-9.0, -10.0, -11.0]), np.full(3, 2.0), np.ones(3))
    found = levels(*model(truth), Scenario(), np.array([10.0, np.inf]))
    assert np.isfinite(found[:, 0]).all()
    assert np.isnan(found[:, 1]).all()
