from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

import grnfit
from benchmarks.simulated import random_truth
from grnfit import Condition, Expression, InputError, Parameter
from grnfit.expression.study import Study
from grnfit.inference.cost import build_cost
from grnfit.inference.posing import pose
from grnfit.inference.profiling.cost import delta_response, profiled_cost
from grnfit.model.splines import Basis

TIMES = np.array([5.0, 10, 20, 30, 45, 60, 90])


def simulated(seed, size=4, noise=0.1):
    """With replicates, gaps, a deletion and a gene that was never measured."""
    random = np.random.default_rng(seed)
    truth = random_truth(random, size, effect=0.6)
    data = truth.measure(random, TIMES, noise, replicates=2, knockouts=truth.network.genes[:1])
    hidden = truth.network.genes.index(next(a for a, b in truth.network.edges[::-1] if a != b))
    for series in data.conditions:
        series.values[random.random(series.values.shape) < 0.1] = np.nan
        series.values[hidden] = np.nan
    return truth, data


def profiled(problem, smoothing, knots=25):
    cost = build_cost(problem, 1.0, np.full(len(problem.network.genes), 0.1))
    bases = [Basis.even(series, knots) for series in problem.expression.conditions]
    return profiled_cost(problem, cost, bases, smoothing)


@given(st.integers(2, 12), st.sampled_from([None, (0, 20), (7, 33)]), st.integers(0, 1))
def test_the_basis_is_scipys(count, stimulus, derivative):
    basis = Basis.even(Condition("wt", TIMES, np.zeros((1, TIMES.size)), stimulus=stimulus), count)
    times = np.linspace(0, 90, 31)
    first, values = basis.at(times, derivative)
    dense = np.zeros((times.size, basis.size))
    np.put_along_axis(dense, first[:, None] + np.arange(4), values, axis=1)
    assert_allclose(dense, BSpline(basis.knots, np.eye(basis.size), 3)(times, derivative), atol=1e-12)


@settings(max_examples=12)
@given(st.integers(0, 100), st.sampled_from(["sigmoid", "hill", "hill-or", "linear"]), st.booleans())
def test_the_implicit_gradient_agrees_with_finite_differences(seed, kinetics, own_starts):
    truth, data = simulated(seed)
    conditions = tuple(replace(series, stimulus=(10.0, 50.0)) for series in data.conditions)
    data = replace(data, conditions=conditions, scale="log2" if own_starts else "log2-ratio")
    problem = pose(
        Study(truth.network, data, kinetics=kinetics, deletion="sudden", stimulated=truth.network.genes[1:2])
    )
    cost, point = profiled(problem, 3000.0), problem.to_point(problem.table.value)
    exact, outer = (
        cost.at(point).gradient,
        ~np.isin(problem.table.kind[problem.system.unknown_rows], ["initial", "baseline"]),
    )
    nudges = np.diag(1e-4 * problem.units)[outer]
    found = [
        (cost.at(point + nudge).cost - cost.at(point - nudge).cost) / (4 * nudge.sum()) for nudge in nudges
    ]
    assert_allclose(exact[outer], found, atol=2e-4 * np.abs(exact).max())


def test_profiling_approaches_the_joint_fit_on_cold_shock(cold_shock):
    options = cold_shock | {"objective": "paper", "alpha": 0.01, "starts": 1, "uncertainty": False}
    joint = grnfit.fit(**options)
    fits = [
        grnfit.fit(**options, method="profiling", smoothing=s, knots=k) for s, k in ((30, 25), (1e6, 161))
    ]
    loose, strict = (np.abs(fit.values - joint.values).max() for fit in fits)
    assert strict < 0.01 < loose
    assert fits[1].objective == pytest.approx(8.50861, abs=1e-3)


@pytest.fixture(scope="module")
def default_fit():
    truth, data = simulated(3)
    return truth, data, grnfit.fit(truth.network, data, method="profiling", starts=8, delta_se=True)


def test_the_defaults_do_not_depend_on_the_time_unit(default_fit):
    truth, data, minutes = default_fit
    data = replace(data, conditions=tuple(replace(c, times=c.times / 60) for c in data.conditions))
    hours = grnfit.fit(truth.network, data, method="profiling", starts=8, uncertainty=False)
    assert hours.profiled.smoothing * 60 == pytest.approx(minutes.profiled.smoothing)
    assert "delta_se" not in {*hours.parameters, *hours.splines}
    assert hours.profiled.knots == minutes.profiled.knots
    assert_allclose(hours.edges.weight, minutes.edges.weight, atol=0.01)


def test_a_profiled_fit_has_intervals_and_loads_whole(default_fit, tmp_path):
    truth, _, fit = default_fit
    assert fit.converged
    assert np.mean((fit.edges.lower <= truth.weights) & (truth.weights <= fit.edges.upper)) > 0.8
    fit.save(tmp_path, report=False)
    loaded = grnfit.load(tmp_path)
    assert loaded.splines.equals(fit.splines) and loaded.parameters.equals(fit.parameters)
    assert (fit.splines.query("time > 0").delta_se > 0).all()


def test_noisy_dynamics_get_a_smaller_lambda_than_exact_ones():
    def chosen(kicks):
        random, times, level = np.random.default_rng(1), np.arange(60.0), [3.0]
        for _ in times[1:]:
            level.append(2 + (level[-1] - 2) * np.exp(-0.1) + kicks * random.normal())
        values = np.array([level]) + 0.02 * random.normal(size=(1, times.size))
        data = Expression(("A",), (Condition("wt", times, values),), "linear")
        network, options = grnfit.Network(("A",), (("A", "A"),)), {"starts": 2, "uncertainty": False}
        held = [Parameter("weight", value=0.0, fixed=True)]
        return grnfit.fit(network, data, method="profiling", parameters=held, **options).profiled.smoothing

    assert chosen(0.0) >= 100 and chosen(0.2) <= 10


def test_the_delta_method_agrees_with_refits():
    truth, data = simulated(5, size=3)
    problem = pose(Study(truth.network, replace(data, scale="log2")))
    cost = profiled(problem, 300.0)
    point, mean = cost.minimise(problem.to_point(problem.table.value)).point, cost.target.data.mean
    response = delta_response(cost, point, np.ones(mean.shape))
    cells = np.transpose(np.nonzero(cost.target.data.weight))
    for column in range(0, len(cells), 5):
        nudge = np.zeros(mean.shape)
        nudge[tuple(cells[column])] = 0.01
        costs = [cost.with_means(mean + sign * nudge, cost.target.penalty.mean) for sign in (1, -1)]
        ends = [moved.minimise(point).point for moved in costs]
        above, below = (moved.splines_at(end)[1].coefficients for moved, end in zip(costs, ends, strict=True))
        assert_allclose(response.unknowns[:, column], (ends[0] - ends[1]) / 0.02, rtol=0.03, atol=0.03)
        assert_allclose(response.coefficients[:, column], (above - below) / 0.02, rtol=0.03, atol=0.03)


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"method": "profiling", "smoothing": -1}, "above zero"),
        ({"method": "profiling", "knots": 1}, "2 or more"),
        ({"method": "profiling", "knots": 10**8}, "too large"),
        ({"method": "profiling", "loss": "absolute"}, "squared loss"),
        ({"knots": 40}, "belongs to --method profiling"),
        ({"exponent": 3}, "belongs to Hill"),
        ({"method": "profiling", "forward": True}, "fits nothing"),
        ({"kinetics": "hill", "exponent": 0}, "from 1 to 20"),
        ({"given": "RAP2"}, "Did you mean RAP1"),
    ],
)
def test_bad_options_are_named(cold_shock, options, fault):
    with pytest.raises(InputError, match=fault):
        grnfit.fit(**cold_shock, **options)
