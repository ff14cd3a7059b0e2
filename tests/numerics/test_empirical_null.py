import numpy as np
from numpy.testing import assert_allclose

from grnfit.numerics.empirical_null import standing_out, upper_tail


def test_a_tail_is_a_rank_among_the_controls():
    assert_allclose(upper_tail(np.array([-1.0, 4.5, 99.0]), np.arange(8.0)), [0.9, 0.4, 0.1])


def test_only_targets_beyond_the_controls_stand_out():
    random = np.random.default_rng(0)
    controls, idle = random.standard_t(3, 5_000), random.standard_t(3, 300)
    assert (standing_out(upper_tail(idle, controls)) < 0.8).mean() > 0.99
    found = standing_out(upper_tail(np.append(idle[:50], random.normal(12, 1, 50)), controls)) >= 0.8
    assert found[50:].all() and found[:50].mean() < 0.1
