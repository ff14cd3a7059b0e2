"""Above 150 genes, a fit takes another path from start to end."""

import numpy as np
from pandas.testing import assert_frame_equal
from scipy.integrate import solve_ivp
from scipy.special import expit

import grnfit

TIMES, RATE, PEAKS, TARGETS = np.array([0.0, 5, 10, 20, 30, 45, 60]), 0.2, np.array([7.0, 15, 30]), 153


def regulators(time):
    """Pulses, which the equation of a gene with no regulator cannot follow."""
    return 2 ** (1.5 * time / PEAKS * np.exp(1 - time / PEAKS))


def test_a_large_network_is_fitted_tested_saved_and_reported(tmp_path):
    random, source = np.random.default_rng(0), np.arange(TARGETS) % 3
    weights = random.uniform(0.6, 1.2, TARGETS) * random.choice([-1, 1], TARGETS)

    def rate(time, level):
        return RATE * (2 * expit(weights * (regulators(time)[source] - 1)) - level)

    targets = solve_ivp(rate, (0, 60), np.ones(TARGETS), t_eval=TIMES, rtol=1e-8).y
    values = np.log2(np.vstack([regulators(TIMES[:, None]).T, targets])).repeat(2, axis=1)
    genes = ("R0", "R1", "R2", *(f"T{index}" for index in range(TARGETS)))
    network = grnfit.Network(genes, tuple(zip((genes[i] for i in source), genes[3:], strict=True)))
    course = grnfit.Condition("wt", TIMES.repeat(2), values + random.normal(0, 0.1, values.shape))
    data, rates = grnfit.Expression(genes, (course,)), dict.fromkeys(genes, RATE)
    result = grnfit.fit(network, data, degradation=rates, trust_mrna=True, workers=1)

    assert result.converged and result.supported
    assert result.genes.query("follows_data").gene.tolist() == ["R0", "R1", "R2"]
    edges = result.edges
    assert np.mean((edges.lower <= weights) & (weights <= edges.upper)) > 0.8
    assert (np.sign(edges.weight) == np.sign(weights)).all()
    called = edges.verdict != "undetermined"
    assert called.any() and (edges.verdict == np.where(weights > 0, "activates", "represses"))[called].all()

    result.save(tmp_path)
    loaded = grnfit.load(tmp_path)
    assert_frame_equal(loaded.edges, edges)
    assert repr(loaded) == repr(result)
    page = grnfit.write_report(tmp_path).read_text(encoding="utf-8")
    for words in ("the curvature at the minimum", "passes its control", "to rank experiments"):
        assert words in page
