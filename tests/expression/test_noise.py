import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from grnfit.expression.noise import relative_variances


@settings(max_examples=20, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([0.0, 0.5, 0.9]))
def test_the_growth_of_noise_with_the_level_is_recovered(seed, share):
    random = np.random.default_rng(seed)
    level, df = random.uniform(0.1, 2.5, (200, 30)), np.full((200, 30), 2.0)
    true = 1 - share + share * level**2
    scatter = random.uniform(0.01, 1, 30) * true * random.chisquare(df)
    assert_allclose(relative_variances(level, scatter, df), true / true.mean(axis=0))
