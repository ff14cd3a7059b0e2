import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import grnfit
from grnfit.errors import InputError
from grnfit.network import Network

EDGES = [("A", "C"), ("B", "C")]
# The sum of the genes' mean squared errors at penalty 0.01, from an independent ridge regression.
DREAM4 = {
    "--no-intercept": [5.931, 5.337, 6.391, 5.248, 4.790],
    "--intercept": [1.123, 1.400, 1.382, 1.344, 1.471],
}


def simulated(samples=20, noise=0.3):
    a, b, errors = np.random.default_rng(0).normal(size=(3, samples))
    return pd.DataFrame({"A": a, "B": b + a, "C": 1 + 0.8 * a - 0.5 * (b + a) + noise * errors})


def ridge(states, edges=EDGES, table="steady_states", **options):
    return grnfit.fit(Network.from_edges(edges), **{table: states}, scale="linear", method="ridge", **options)


def solve(data, alpha, intercept=True):
    """The weights of A and B and any intercept, by the normal equations."""
    design = data[["A", "B"]].assign(one=1.0).to_numpy()[:, : 2 + intercept]
    return np.linalg.solve(design.T @ design + np.diag([alpha, alpha, 0][: 2 + intercept]), design.T @ data.C)


@pytest.mark.parametrize("number", range(1, 6))
@pytest.mark.parametrize("option", DREAM4)
def test_dream4_multifactorial(shared, command, tmp_path, number, option):
    folder = shared / "dream4" / "multifactorial"
    network, states = (next(folder.glob(name)) for name in (f"DREAM4*_{number}.tsv", f"ins*_{number}_*"))
    settings = f"--method ridge --alpha 0.01 --scale linear {option} --no-report --no-intervals".split()
    run = command("fit", "--network", network, "--steady-states", states, *settings, "-o", tmp_path / "out")
    assert run.exit_code == 0
    total = (pd.read_csv(tmp_path / "out" / "genes.csv").rmse ** 2).sum()
    assert total == pytest.approx(DREAM4[option][number - 1], abs=5e-4)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("alpha", [0, 0.01, 30])
def test_weights_solve_the_normal_equations(alpha, intercept):
    result, expected = (
        ridge(simulated(), alpha=alpha, intercept=intercept),
        solve(simulated(), alpha, intercept),
    )
    assert result.edges.weight.to_numpy() == pytest.approx(expected[:2])
    assert pytest.approx(expected[2] if intercept else 0) == result.genes.set_index("gene").production.C


def test_the_penalty_predicts_left_out_samples_best():
    data = simulated(12, noise=1.0)

    def error(alpha):
        rows = data.iterrows()
        return sum((solve(data.drop(k), alpha) @ [row.A, row.B, 1] - row.C) ** 2 for k, row in rows)

    trials = np.geomspace(0.01, 1000, 31)
    best = min(trials, key=error)
    assert trials[0] < best < trials[-1]
    assert 1 / 1.6 < ridge(data).alpha / best < 1.6  # the step between the penalties tried


def test_intervals_without_a_penalty_are_those_of_least_squares():
    data = simulated()
    line, [edge] = stats.linregress(data.A, data.C), ridge(data, EDGES[:1], alpha=0).edges.itertuples()
    reach = stats.t.ppf(0.975, len(data) - 2) * line.stderr
    assert (edge.lower, edge.upper) == pytest.approx((line.slope - reach, line.slope + reach))


def test_default_intervals_cover_simulated_weights():
    random, regulators, targets = np.random.default_rng(1), list("ABC"), [f"T{k}" for k in range(400)]
    inputs, weights = random.normal(size=(15, 3)), random.normal(0, 0.5, size=(3, 400))
    data = pd.DataFrame(
        np.hstack([inputs, inputs @ weights + random.normal(size=(15, 400))]), columns=regulators + targets
    )
    edges = ridge(data, [(a, b) for a in regulators for b in targets]).edges
    truth = (
        pd.DataFrame(weights, regulators, targets)
        .stack()[list(zip(edges.regulator, edges.target, strict=True))]
        .to_numpy()
    )
    assert 0.93 < np.mean((edges.lower <= truth) & (truth <= edges.upper)) < 0.97


def test_missing_values_leave_out_their_samples():
    data = simulated()
    data.loc[:5, "A"] = data.loc[9, "C"] = np.nan
    result, whole = ridge(data, alpha=0.1), data.dropna()
    expected = solve(whole, 0.1)
    misses = whole[["A", "B"]] @ expected[:2] + expected[2] - whole.C
    assert result.edges.weight.to_numpy() == pytest.approx(expected[:2])
    assert pytest.approx(np.sqrt(np.mean(misses**2))) == result.genes.set_index("gene").rmse.C


def test_a_deleted_gene_is_zero_as_a_regulator_and_left_out_as_a_target():
    data = simulated().assign(deleted=["A", "A", "C", "B", *["wt"] * 16])
    result = ridge(data, table="knockouts", alpha=0.1)
    data.loc[:1, "A"] = data.loc[3, "B"] = 0
    assert result.edges.weight.to_numpy() == pytest.approx(solve(data.drop(2), 0.1)[:2])


def test_what_the_samples_cannot_settle_is_refused():
    with pytest.raises(InputError, match="cannot tell apart the regulators of C"):
        ridge(simulated().assign(B=lambda data: 2 * data.A), alpha=0)
    with pytest.raises(InputError, match="needs 3 samples"):
        ridge(simulated(2))


def test_edges_without_a_weight_get_no_call_and_survive_saving(tmp_path, caplog):
    result = ridge(simulated(), [*EDGES, ("C", "C"), ("H", "C")], alpha=0.1)
    edges = result.edges.set_index("regulator")
    assert edges.weight[["A", "B", "C", "H"]].to_numpy() == pytest.approx(
        [*solve(simulated(), 0.1)[:2], 0, 0]
    )
    assert (edges.sign_confidence[["C", "H"]] == 0.5).all()
    assert "C -> C" in caplog.text
    result.save(tmp_path / "out")
    loaded = grnfit.load(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.edges, result.edges)
    pd.testing.assert_frame_equal(loaded.genes, result.genes)


def test_known_signs_give_the_bounded_least_squares_solution():
    data, signs = simulated(), pd.DataFrame(EDGES, columns=["regulator", "target"]).assign(sign="+")
    centred = data - data.mean()
    expected, distance = optimize.nnls(np.vstack([centred[["A", "B"]], np.eye(2)]), [*centred.C, 0, 0])
    result = ridge(data, signs=signs, alpha=1)
    assert expected[0] > expected[1] == 0
    assert result.edges.weight.to_numpy() == pytest.approx(expected)
    assert result.objective == pytest.approx(distance**2 + np.sum(centred[["A", "B"]].to_numpy() ** 2))
    assert (result.edges.lower >= 0).all()
    assert (result.edges.verdict == "sign given").all()
