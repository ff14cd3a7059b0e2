import pytest

import grnfit


@pytest.fixture(scope="session")
def fitted(cold_shock):
    return grnfit.fit(**cold_shock, objective="paper", starts=1, uncertainty=False, workers=1)
