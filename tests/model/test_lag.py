"""The exact solution of dx/dt = d (2^p - x), against SciPy's integrator and finite differences."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from grnfit.model.lag import Lag

seeds = st.integers(0, 10**6)


def course(seed):
    random = np.random.default_rng(seed)
    times = np.append(0.0, np.cumsum(random.uniform(0.1, 3, 5)))
    return random.normal(0, 3, (1, 6)), np.exp(random.uniform(-4, 3, 1)), times


def steps(times):
    return np.diff(times, prepend=-np.inf)


@given(seeds)
def test_it_solves_the_equation(seed):
    production, rate, times = course(seed)

    def slope(time, level):
        return rate * (2 ** np.interp(time, times, production[0]) - level)

    level = [2 ** production[:, 0]]
    for span in pairwise(times):
        level.append(solve_ivp(slope, span, level[-1], "LSODA", rtol=1e-9, atol=1e-12).y[:, -1])
    assert_allclose(Lag.of(production, rate, steps(times)).levels, np.log2(level).T, atol=1e-5)


@given(seeds)
def test_its_derivatives_are_the_finite_differences(seed):
    production, rate, times = course(seed)
    gaps = np.where(np.arange(6) == 3, np.inf, steps(times))  # a second course begins
    lag, nudges = Lag.of(production, rate, gaps), 1e-5 * np.eye(6)
    up, down = (Lag.of(production + way * nudges, rate.repeat(6), gaps).levels for way in (1, -1))
    assert_allclose(lag.by_production()[0], (up - down).T / 2e-5, atol=1e-5)
    up, down = (Lag.of(production, rate * np.exp(way * 1e-5), gaps).levels for way in (1, -1))
    assert_allclose(lag.by_log_rate()[..., 0], (up - down) / 2e-5, atol=1e-5)
    assert_allclose(lag.adjoint(production), production @ lag.by_production()[0], atol=1e-9)


def test_production_that_falls_as_fast_as_the_mrna_decays():
    """Then x = (1 + d t) exp(-d t), where the general formula is 0 / 0."""
    found = Lag.of(np.array([[0.0, -2 / np.log(2)]]), np.ones(1), np.array([np.inf, 2.0]))
    assert_allclose(2 ** found.levels[0, 1], 3 * np.exp(-2), rtol=1e-5)
