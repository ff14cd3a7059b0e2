import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import PPoly, make_smoothing_spline

from grnfit.model.splines import SmoothingSpline

points = st.lists(
    st.tuples(st.floats(0.5, 30), st.integers(-4, 4), st.integers(1, 4)), min_size=5, max_size=9
)


@given(points, st.floats(0.01, 100))
def test_the_smoothing_spline_is_scipys(points, penalty):
    steps, values, counts = np.array(points).T
    times = np.cumsum(steps)
    curve, between = (
        SmoothingSpline("A", "wt", times, counts, values, 1.0, 0.0, penalty),
        np.linspace(times[0], times[-1], 50),
    )
    expected = make_smoothing_spline(times, values, counts, penalty)(between)
    assert_allclose(PPoly(curve.cubics[:-1].T, times)(between), expected, atol=1e-6)
