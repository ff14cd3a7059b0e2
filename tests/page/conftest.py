import numpy as np
import pandas as pd
import pytest

import grnfit

MARKUP, FORMULA = "</text><script>alert(1)</script>", "=1+1"


@pytest.fixture(scope="session")
def strains(tmp_path_factory):
    """A fit to counts in six strains. atf1 rises and drives pyp2, whose first count is always 0."""
    genes = ("atf1", "pyp2", "pyp20", FORMULA, MARKUP)
    times, random = np.repeat([0.0, 15, 30, 60, 120], 3), np.random.default_rng(0)
    rise = 1 - np.exp(-times / 30)

    def strain(name, *deleted):
        driven = rise * ("atf1" not in deleted)
        means = np.array(
            [100 + 900 * rise, 8 + 5000 * driven**2, 300 + 0 * rise, 200 + 400 * driven, 50 + 0 * rise]
        )
        counts = random.poisson(means * ~np.isin(genes, deleted)[:, None]).astype(float)
        counts[1, 0] = 0
        return grnfit.Condition(name, times, np.vstack([counts, np.full((30, times.size), 900.0)]), deleted)

    conditions = (
        *(strain("wt"), strain("datf1", "atf1"), strain("dpyp2", "pyp2"), strain("dpyp20", "pyp20")),
        *(strain("<b>x</b>", MARKUP), strain("last", FORMULA)),
    )
    steady = tuple(f"steady{number}" for number in range(30))  # these set the samples' depths
    edges = (
        ("atf1", "pyp2"),
        ("atf1", FORMULA),
        ("pyp20", "pyp2"),
        (MARKUP, "pyp20"),
        ("pyp2", MARKUP),
        (FORMULA, MARKUP),
    )
    names = pd.DataFrame({"systematic": ["SPAC19D5.01"], "standard": ["pyp2"], "aliases": ["ptp2"]})
    data = grnfit.Expression(genes + steady, conditions, "counts")
    result = grnfit.fit(grnfit.Network(genes, edges), data, names=names, time_unit="min", starts=2)
    result.save(folder := tmp_path_factory.mktemp("strains"), report=False)
    grnfit.write_report(folder)  # from the saved files
    return folder


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """A regression with 120 edges: G0 regulates G2 to G99, and G1 the rest."""
    genes = tuple(f"G{number}" for number in range(122))
    values = np.random.default_rng(0).normal(size=(122, 12))
    values[2:] = 0.1 * values[2:] + np.where(np.arange(2, 122)[:, None] < 100, values[0], -values[1])
    network = grnfit.Network(genes, tuple((genes[at >= 100], genes[at]) for at in range(2, 122)))
    data = grnfit.Expression(genes, (grnfit.Condition("steady", np.full(12, np.inf), values),), "log2")
    grnfit.fit(network, data, method="ridge").save(folder := tmp_path_factory.mktemp("many"))
    return folder
