"""The compiled instructions against NumPy."""

import numba
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from grnfit.numerics.quads import exp, if_below, log, multiply_add, put, quad, quad_of, spread, total


@numba.njit(error_model="numpy")
def every_operation(given, found):
    left, right = quad(given, 0), quad(given, 1, 2)
    put(found, exp(-abs(left)), 0)
    put(found, 2.0 - left * right + left / 3.0, 1)
    put(found, multiply_add(abs(left), 3.0, abs(right)), 6)
    put(found, if_below(left, right, -left, 1.0), 2)
    put(found, log(abs(right) + 1.0) ** 1.5, 3)
    put(found, quad_of(left[3], right[0], 5.0, left[1]), 4)
    put(found, spread(total(abs(left))), 5, 1)


@given(arrays(float, (2, 6), elements=st.floats(-800, 800)))
@example(np.array([[np.nan, np.inf, 0.0, -1e-300, 0, 0], [0, 0, 1, 2, np.nan, 4]]))
def test_a_kernel_does_what_numpy_does(numbers):
    compiled, plain = np.zeros((2, 7, 5))
    every_operation(numbers, compiled)
    with np.errstate(invalid="ignore"):
        every_operation.py_func(numbers, plain)
    assert_allclose(compiled, plain, rtol=2e-13)
