import numpy as np
from numpy.testing import assert_allclose

from grnfit.inference.hyperparameters import FixedPointAccelerator


def test_updates_that_creep_or_swing_reach_their_fixed_point():
    """Each is x -> 2 + slope (x - 2). Plain updates leave the first 0.8 off, and the last diverges."""
    slopes, point, stride = np.array([0.97, 0.5, -0.9, -2.0]), np.zeros(4), FixedPointAccelerator()
    for _ in range(30):
        point = stride.taken(point, 2 + slopes * (point - 2))
    assert_allclose(point, 2, atol=0.01)
