from math import factorial

import numpy as np
from grnfit.model.cubics import basis_cubics, monotone_cubics
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline, PchipInterpolator

steps_and_values = st.lists(st.tuples(st.floats(0.1, 30), st.integers(-4, 4)), min_size=2, max_size=9)


@given(steps_and_values)
def test_the_basis_is_scipys(points):
    breaks = np.cumsum([step for step, _ in points])
    basis = BSpline(np.pad(breaks, 3, mode="edge"), np.eye(breaks.size + 2), 3)
    expected = np.stack([basis(breaks, power) / factorial(power) for power in (3, 2, 1, 0)], axis=1)
    assert_allclose(basis_cubics(breaks), expected, atol=1e-9)


@given(steps_and_values)
def test_the_monotone_curve_is_scipys(points):
    steps, values = np.array(points).T
    breaks = np.cumsum(steps)
    assert_allclose(monotone_cubics(breaks, values)[:-1], PchipInterpolator(breaks, values).c.T, atol=1e-9)
