"""Regulators that their equation cannot follow."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.special import expit

import grnfit
from benchmarks import real_calls
from grnfit import Condition, Expression, Network
from grnfit.model.splines import SmoothingSpline

TIMES = np.array([0.0, 5, 10, 15, 20, 30, 45, 60, 90])
CHAIN = Network(("A", "B", "C"), (("A", "B"), ("B", "C")))
RATES = {"A": 0.2, "B": 0.2, "C": 0.2}


def pulse(time, height):
    return 2 ** (height * time / 15 * np.exp(1 - time / 15))


def chain(height, own_pulse=0.0, without_a=False):
    """Log2 levels. A is a pulse, and B may have one of its own on top of what A makes of it."""

    def rate(time, level):
        seen = np.array([pulse(time, height) * (not without_a), level[0] * pulse(time, own_pulse)])
        return 0.2 * (2 * expit(np.array([1.0, -1.5]) * (seen - 1)) - level)

    b, c = solve_ivp(rate, (0, 90), [1.0, 1.0], t_eval=TIMES, rtol=1e-8).y
    return np.log2([pulse(TIMES, height), b * pulse(TIMES, own_pulse), c])


def fit(*courses, **options):
    random = np.random.default_rng(0)
    conditions = tuple(
        Condition(
            f"stress {index}", TIMES.repeat(3), course.repeat(3, axis=1) + random.normal(0, 0.03, (3, 27))
        )
        for index, course in enumerate(courses)
    )
    options = {"scale": "log2-ratio", "degradation": RATES, "starts": 8} | options
    return grnfit.fit(CHAIN, Expression(CHAIN.genes, conditions), **options)


def curves(result, condition="stress 0"):
    table = result.trajectories.query("condition == @condition")
    return table[table.time.isin(TIMES)].value.to_numpy().reshape(3, -1)


@pytest.mark.parametrize("method", ["joint", "hierarchical", "profiling"])
def test_a_regulator_that_rises_and_falls_follows_its_data(method):
    result = fit(chain(1.5), method=method, uncertainty=False)
    assert list(result.genes.follows_data) == [True, False, False]
    assert_allclose(curves(result), chain(1.5), atol=0.1)
    assert_allclose(result.edges.weight, [1.0, -1.5], rtol=0.3)


def test_two_stresses_get_their_own_curves():
    result = fit(chain(1.5), chain(-1.0), uncertainty=False)
    assert_allclose(curves(result, "stress 0"), chain(1.5), atol=0.1)
    assert_allclose(curves(result, "stress 1"), chain(-1.0), atol=0.1)


def test_the_papers_objective_follows_nothing():
    assert not fit(chain(1.5), objective="paper", uncertainty=False).genes.follows_data.any()


def test_a_followed_regulator_keeps_its_own_edges_and_passes_a_knockout_on():
    courses = chain(1.5, own_pulse=-0.7), chain(-1.5, own_pulse=0.1), chain(0.0)
    result = fit(*courses, trust_mrna=True, deletion="sudden")
    assert list(result.genes.follows_data) == [True, True, False]
    assert_allclose(curves(result), courses[0], atol=0.1)
    assert list(result.edges.association) == ["positive", "negative"]
    predicted = result.simulate("A", times=[90.0], condition="stress 2").query("knockout == 'A'").value
    assert_allclose(predicted[1:], chain(0.0, without_a=True)[1:, -1], atol=0.5)


@given(st.lists(st.floats(-5, 5), min_size=2, max_size=8), st.floats(1.0, 4.0))
def test_a_followed_curve_never_overshoots(means, spacing):
    times = np.cumsum(spacing ** np.arange(len(means))) - 1
    curve = SmoothingSpline("A", "wt", times, np.ones(len(means)), np.array(means), 1.0, 0.0, monotone=True)
    for cubic, step, end in zip(curve.cubics, np.diff(times), curve.cubics[1:, -1], strict=False):
        between = np.polyval(cubic, np.linspace(0, step, 20))
        assert min(cubic[-1], end) - 1e-9 <= between.min() <= between.max() <= max(cubic[-1], end) + 1e-9


@pytest.mark.parametrize("name", ["fission", "mouse-brain"])
def test_real_regulators_stay_among_their_counts(shared, name):
    result, edges = real_calls.fit(name, starts=4, uncertainty=False)
    fitted = result.trajectories.groupby(["condition", "gene"]).value.agg(["min", "max"])
    for series in result.expression.conditions:
        for gene, counts in zip(result.network.genes, series.values, strict=True):
            if gene in set(edges.regulator) - set(series.deleted) and not np.isnan(counts).all():
                lowest, highest = fitted.loc[series.name, gene]
                assert (counts.min() + 5) / 1.5 <= lowest + 5 and highest + 5 <= 1.5 * (counts.max() + 5)
