import numpy as np
import pytest

import grnfit

HOSTILE = ("<script>", "</script><img src=x onerror=alert(1)>", "NA", "=007")


@pytest.fixture(scope="session")
def awkward():
    """Simulated genes with awkward names. The first rises and activates the second; the last is flat."""
    top, second, third, flat = HOSTILE
    times = np.repeat([10.0, 20, 40, 80], 4)
    rise = np.array(
        [1.5 * (1 - np.exp(-times / 10)), 1 - np.exp(-((times / 30) ** 2)), -times / 80, 0 * times]
    )
    noise = 0.05 * np.tile([-1.5, -0.5, 0.5, 1.5], (4, 4))
    network = grnfit.Network(HOSTILE, ((top, second), (second, third), (flat, third)))
    return network, grnfit.Expression(HOSTILE, (grnfit.Condition("<b>wt</b>", times, rise + noise),))


@pytest.fixture(scope="session")
def fitted(awkward):
    return grnfit.fit(*awkward, starts=4, deletion="sudden", trust_mrna=True)


@pytest.fixture(scope="session")
def unanchored(awkward):
    return grnfit.fit(*awkward, starts=4)
