"""Hill kinetics and given regulators, on a feed-forward loop that SciPy integrates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.interpolate import make_smoothing_spline

import grnfit
from benchmarks.coverage import REGIMES, trial
from grnfit import Condition, Expression, Network, Parameter

LOOP = Network(("X", "Y", "Z"), (("X", "Y"), ("X", "Z"), ("Y", "Z")))
TIMES = np.linspace(0.0, 50.0, 11)
X_VALUES = 1.2 * np.sin(TIMES / 7)
X_CURVE = make_smoothing_spline(TIMES, X_VALUES, lam=0.01 * 5.0**3)
HALF = np.array([0.8, 1.3, 0.7])  # K of each edge
RATES = {"X": 1.0, "Y": 0.3, "Z": 0.2}


def solved(signs, either=False, exponent=2.0):
    def rate(time, level):
        bound = (np.array([2 ** X_CURVE(time)] * 2 + [level[0]]) / HALF) ** exponent
        f = np.where(np.array(signs) > 0, bound, 1.0) / (1 + bound)
        gate = f[1] + f[2] - f[1] * f[2] if either else f[1] * f[2]
        return [0.6 * f[0] - 0.3 * level[0], 0.6 * gate - 0.2 * level[1]]

    return np.log2(solve_ivp(rate, (0, 50), [1.0, 1.0], t_eval=TIMES, rtol=1e-10, atol=1e-12).y)


def weights(signs, either=False, exponent=2.0):
    return signs * HALF ** (exponent * np.array(signs) * [1, *[-1 if either else 1] * 2])


def measured(values):
    return Expression(LOOP.genes, (Condition("wt", TIMES, np.vstack([X_VALUES, values])),))


@given(st.tuples(*[st.sampled_from([1, -1])] * 3), st.booleans(), st.sampled_from([1.0, 2.0, 3.5]))
def test_curves_agree_with_scipy(signs, either, exponent):
    expected, values = solved(signs, either, exponent), weights(signs, either, exponent)
    settings = [Parameter("weight", b, a, value=w) for (a, b), w in zip(LOOP.edges, values, strict=True)]
    fit = grnfit.fit(
        LOOP,
        measured(expected),
        given="X",
        kinetics="hill-or" if either else "hill",
        exponent=exponent,
        degradation=RATES,
        parameters=[*settings, Parameter("production", value=0.6)],
        forward=True,
    )
    found = fit.simulate(times=TIMES, workers=1).value.to_numpy().reshape(3, -1)
    assert_allclose(found, np.vstack([X_CURVE(TIMES), expected]), atol=1e-5)


@pytest.mark.parametrize("method", ["joint", "hierarchical", "profiling"])
def test_every_method_recovers_an_incoherent_loop(method):
    signs, options = (1, 1, -1), {"objective": "paper", "alpha": 1e-8, "uncertainty": False, "starts": 32}
    fit = grnfit.fit(
        LOOP, measured(solved(signs)), given="X", kinetics="hill", degradation=RATES, method=method, **options
    )
    assert_allclose(fit.edges.weight, weights(signs), rtol=0.01)


def test_profiling_approaches_the_joint_fit_on_a_noisy_loop():
    data = measured(solved((1, 1, 1)) + np.random.default_rng(0).normal(0, 0.15, (2, TIMES.size)))
    options = {"given": "X", "kinetics": "hill", "starts": 16, "uncertainty": False}
    joint = grnfit.fit(LOOP, data, **options)
    fits = [
        grnfit.fit(LOOP, data, method="profiling", smoothing=smoothing, knots=knots, **options)
        for smoothing, knots in ((10, 21), (1e3, 41), (1e6, 201))
    ]
    loose, middling, strict = (np.abs(fit.values - joint.values).max() for fit in fits)
    assert strict < 0.002 and strict < middling < loose


def test_a_given_gene_can_be_deleted():
    fit = grnfit.fit(
        LOOP, measured(solved((1, 1, 1))), given="X", kinetics="hill", degradation=RATES, starts=4, trust="X"
    )
    curves = fit.simulate(knockout="X", times=[5.0], deletion="sudden").set_index(["knockout", "gene"]).value
    assert curves["X", "Y"] == pytest.approx(-0.3 * 5 / np.log(2), abs=1e-4)  # pure decay


def test_edges_without_effect_are_not_called_and_real_ones_are():
    regime = REGIMES["no edge has an effect"]
    null = pd.concat(trial(regime, "standard", seed, size=5, kinetics="hill", starts=8) for seed in range(3))
    assert null.called.mean() <= 0.05
    data = measured(solved((1, 1, -1)) + np.random.default_rng(0).normal(0, 0.02, (2, TIMES.size)))
    fit = grnfit.fit(LOOP, data, given="X", kinetics="hill", degradation=RATES, starts=16, trust_mrna=True)
    assert list(fit.edges.verdict[:2]) == ["activates", "activates"]
