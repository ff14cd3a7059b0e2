"""Log-sigmoid kinetics and the delay of proteins, against SciPy's solutions of the same equations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grnfit
from benchmarks.simulated import log_sigmoid, random_truth
from grnfit.dynamics.simulation import check_on_mutants
from grnfit.expression.study import Study
from grnfit.inference import control
from grnfit.inference.joint import fit_jointly
from grnfit.inference.posing import known_rates, pose
from grnfit.model.scenario import Scenario, levels, sensitivities

TIMES = np.arange(5.0, 101, 5)
QUICKLY = {"deletion": "sudden", "starts": 4, "uncertainty": False, "workers": 1}


def experiment(seed, delay, size=8, noise=0.1):
    random = np.random.default_rng(seed)
    truth = log_sigmoid(random_truth(random, size), delay)
    deleted = sorted({regulator for regulator, _ in truth.network.edges})[:3]
    return truth, truth.measure(random, TIMES, noise, replicates=2, knockouts=deleted)


def as_given(truth, data, **options):
    options = {"kinetics": "log-sigmoid", "delay": truth.delay, "deletion": "sudden"} | options
    return grnfit.fit(truth.network, data, parameters=truth.settings(), forward=True, **options)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([0.0, 0.5, 12.0]))
def test_levels_agree_with_scipy(seed, delay):
    truth, data = experiment(seed, delay, size=5)
    result = as_given(truth, data)
    for series in data.conditions:
        found = levels(result.problem.system, result.values, Scenario.of(series), TIMES)
        np.testing.assert_allclose(found, truth.levels(TIMES, series.deleted), rtol=1e-5, atol=1e-7)


def test_sensitivities_reach_through_the_proteins_and_their_starting_levels():
    truth, data = experiment(1, 9.0, size=5)
    result = as_given(truth, replace(data, scale="log2"))
    system, scenario = result.problem.system, Scenario.of(data.conditions[1])
    exact = sensitivities(system, result.values, scenario, TIMES, 1e-9)[1]
    for unknown, row in enumerate(system.unknown_rows):
        step = 1e-6 * np.eye(result.values.size)[row]
        up, down = (levels(system, result.values + side * step, scenario, TIMES, 1e-9) for side in (1, -1))
        np.testing.assert_allclose(exact[:, :, unknown], (up - down) / 2e-6, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("method", ["joint", "hierarchical"])
@pytest.mark.parametrize("delay", [0.0, 8.0])
def test_the_delay_is_learnt_and_saved(method, delay, tmp_path):
    truth, data = experiment(2, delay)
    result = grnfit.fit(truth.network, data, kinetics="log-sigmoid", delay="auto", method=method, **QUICKLY)
    assert result.problem.model.delay == pytest.approx(delay, rel=0.25)
    assert (result.edges.weight * truth.weights > 0)[np.abs(truth.weights) > 1].all()
    result.save(tmp_path, report=False)
    np.testing.assert_allclose(grnfit.load(tmp_path).trajectories.value, result.trajectories.value)


def test_a_settled_knockout_starts_where_it_would_without_a_delay():
    truth, data = experiment(3, 8.0)
    gene = data.conditions[1].deleted[0]
    starts = [
        as_given(truth, data, delay=delay).simulate(gene, times=[0], deletion="settled").value
        for delay in (0, 8)
    ]
    np.testing.assert_allclose(*starts, atol=1e-2)


def test_the_comparison_finds_the_kinetics_and_delay_that_made_the_data():
    truth, data = experiment(2, 8.0)
    found = grnfit.analyze.kinetics(grnfit.fit(truth.network, data, **QUICKLY), starts=2, workers=1)
    assert found.table.loc[0, ["kinetics", "delay"]].tolist() == ["log-sigmoid", "auto"]
    assert "--kinetics log-sigmoid --delay auto predicts best" in str(found)


def test_knockouts_are_scored_beside_no_change(caplog):
    truth, data = experiment(2, 8.0)
    result = as_given(truth, data)
    check, wild_type, misses = check_on_mutants(result), np.log2(truth.levels(TIMES)), []
    for series in data.conditions[1:]:
        below = truth.network.with_descendants(series.deleted) - set(series.deleted)
        misses.append((wild_type - series.replicates.mean)[np.isin(truth.network.genes, list(below))])
    assert check.error == pytest.approx(0.1 / np.sqrt(2), rel=0.15)  # the noise of two replicates' mean
    assert check.error_of_no_change == pytest.approx(np.sqrt(np.mean(np.vstack(misses) ** 2)), rel=1e-3)
    result.simulate("G1")
    assert "do better than a guess of no change" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delay": "soon"}, "auto or a number"),
        ({"delay": -1}, "auto or a number"),
        ({"delay": "auto", "forward": True}, "must be a number"),
        ({"delay": 5, "method": "profiling"}, "--method profiling takes no --delay"),
    ],
)
def test_refusals(options, message):
    truth, data = experiment(2, 0.0, size=3)
    with pytest.raises(grnfit.InputError, match=message):
        grnfit.fit(truth.network, data, **options)


def test_a_large_hill_fit_is_pointed_to_log_sigmoid():
    truth, data = experiment(0, 0.0, size=160)
    with pytest.raises(grnfit.InputError, match="--kinetics log-sigmoid"):
        grnfit.fit(truth.network, data, kinetics="hill")


def test_the_control_copies_the_delay():
    """The targets lag far behind their regulators' curves, so without the delay they are missed by more."""
    truth, data = experiment(2, 25.0)
    rates = known_rates(dict(zip(truth.network.genes, truth.degradation, strict=True)))
    problem = pose(Study(truth.network, data, rates, "log-sigmoid", deletion="sudden"))
    trades = [(gene, frozenset(names) - {gene}) for gene, names in truth.network.regulators.items() if names]
    with_delay, without = (
        fit_jointly(control._apart(one, trades), 1.0, 1).lse for one in (problem.with_delay(25.0), problem)
    )
    assert with_delay < without
