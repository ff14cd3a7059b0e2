"""The analyses that check a fit, on problems whose answers are known from mathematics."""

import io
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import simpson, solve_ivp

import grnfit
from grnfit import Condition, Expression, Network, Parameter, analyze
from grnfit.dynamics.analyze.questions import sensitivity
from grnfit.dynamics.analyze.questions.recovery import simulated_problem, usual_steps
from grnfit.dynamics.analyze.refits import forget_starts
from grnfit.dynamics.result import KINDS
from grnfit.errors import InputError
from grnfit.inference.profile_likelihood import LikelihoodProfiler, ProfilePoint
from grnfit.inference.uncertainty import posterior_cost
from grnfit.page.style import save_figure

GENES, EDGES = ("A", "B", "C"), (("A", "B"), ("B", "C"))
DECAY = np.array([0.1, 0.08, 0.12])
TRUTH = {
    "weight A -> B": 1.2,
    "weight B -> C": -0.9,
    "threshold B": 1.5,
    "threshold C": -1.0,
    "production A": 0.5,
    "production B": 0.25,
    "production C": 0.3,
}
STRAINS = {"wt": (), "dA": ("A",), "dB": ("B",)}
TIMES = np.repeat([5.0, 15, 30, 60], 3)


def solve(parameters, deleted, times):
    """The chain A -> B -> C, by SciPy."""
    ab, bc, b, c, *production = parameters
    present = ~np.isin(GENES, deleted)

    def slope(_, x):
        return present * (production / (1 + np.exp([0, b - ab * x[0], c - bc * x[1]])) - DECAY * x)

    return solve_ivp(slope, (0, 60), present * 1.0, "DOP853", dense_output=True, rtol=1e-11, atol=1e-13).sol(
        times
    )


def fit_chain(strains=STRAINS, noise=0.01, **options):
    random, conditions = np.random.default_rng(1), []
    for name, deleted in strains.items():
        levels = solve(list(TRUTH.values()), deleted, TIMES)
        values = np.log2(np.where(levels > 0, levels, np.nan)) + noise * random.normal(size=levels.shape)
        conditions.append(Condition(name, TIMES, values, deleted))
    data, rates = Expression(GENES, tuple(conditions)), dict(zip(GENES, DECAY, strict=True))
    options |= {"degradation": rates, "scale": "log2-ratio", "starts": 4, "uncertainty": False}
    # As simulated: time 0 has no error, and a gene is lost then.
    options["parameters"] = [Parameter("baseline", fixed=True), *options.get("parameters", ())]
    return grnfit.fit(Network(GENES, EDGES), data, deletion="sudden", **options)


@pytest.fixture(scope="module")
def chain():
    return fit_chain()


def slopes(parameters, deleted, times):
    """Central differences, as parameters x genes x times."""
    moves = 1e-5 * np.eye(len(parameters))
    return (
        np.array(
            [solve(parameters + h, deleted, times) - solve(parameters - h, deleted, times) for h in moves]
        )
        / 2e-5
    )


def test_v_is_the_time_integral_of_the_sensitivities_and_its_eigenvectors_rebuild_it(chain):
    tables, times = analyze.sensitivity(chain).tables, np.linspace(0, 60, 601)
    assert list(tables["parameters"].parameter) == list(TRUTH)
    each = np.array([slopes(tables["parameters"].estimate.to_numpy(), d, times) for d in STRAINS.values()])
    expected = simpson(np.einsum("cpgt,cqgt->pqt", each, each), x=times)
    assert_allclose(tables["matrix"].iloc[:, 1:], expected, rtol=1e-4, atol=1e-6)
    vectors, values = tables["eigenvectors"].iloc[:, 1:].to_numpy(), tables["directions"].eigenvalue
    assert values.is_monotonic_decreasing
    assert_allclose(vectors * values.to_numpy() @ vectors.T, expected, rtol=1e-4, atol=1e-6)


def test_the_covariance_is_that_of_linear_least_squares():
    result = fit_chain(objective="paper", alpha=1e-4)
    tables = analyze.sensitivity(result).tables
    estimate, normal = tables["parameters"].estimate.to_numpy(), 1e-4 * np.eye(7)
    for deleted in STRAINS.values():
        jacobian = slopes(estimate, deleted, TIMES) / np.maximum(solve(estimate, deleted, TIMES), 1e-9)
        normal += np.einsum("pgt,qgt->pq", jacobian, jacobian) / np.log(2) ** 2
    expected = result.noise[0] ** 2 * np.linalg.inv(normal)
    assert_allclose(tables["covariance"].iloc[:, 1:], expected, rtol=5e-3, atol=1e-11)


def test_a_nearly_linear_profile_gives_the_gaussian_interval():
    result = fit_chain(noise=0.002)
    found = analyze.profile(result, parameters=["weight", "Production  a"]).table
    assert list(found.parameter) == ["weight A -> B", "weight B -> C", "production A"]
    cost, best = posterior_cost(result), result.minima[0].point
    moves = 1e-4 * np.eye(7)

    def height(move):
        return cost.at(best + move).cost

    hessian = [[height(h + k) - height(h - k) - height(k - h) + height(-h - k) for h in moves] for k in moves]
    sd = np.sqrt(np.diag(2 * np.linalg.inv(np.array(hessian) / 4e-8)))
    rows = result.problem.system.unknown_rows
    sd *= np.where(result.problem.logged, result.values[rows], 1)
    sd = pd.Series(sd, [result.table.name(row) for row in rows])[found.parameter].to_numpy()
    assert_allclose(found.upper - found.estimate, 1.96 * sd, rtol=0.05)
    assert_allclose(found.estimate - found.lower, 1.96 * sd, rtol=0.05)
    assert (found[["lower_end", "upper_end"]] == "data").all(axis=None)


def test_a_profile_says_what_ends_it(chain, monkeypatch):
    """With its regulator deleted and the threshold held, a weight has nothing but its prior."""
    settings = [Parameter("weight", "B", "A", lower=-0.5), Parameter("threshold", fixed=True)]
    unseen = fit_chain({"dA": ("A",)}, parameters=settings)
    row = analyze.profile(unseen, parameters="A->B").table.iloc[0]
    assert (row.lower, row.lower_end, row.upper_end) == (-0.5, "bound", "prior")
    assert row.upper == pytest.approx(1.96 / np.sqrt(unseen.alpha), rel=0.01)
    monkeypatch.setattr("grnfit.inference.profile_likelihood._MOST_STEPS", 1)
    found = analyze.profile(chain, parameters="A -> B")
    assert (found.table.lower[0], found.table.upper[0]) == (-np.inf, np.inf)
    assert "Open-ended" in found.summary
    assert found.plot().axes


def test_a_profile_goes_on_beyond_a_ridge_to_another_good_minimum(monkeypatch):
    def wells(x):
        return min(x**2, 1 + (x - 10) ** 2)

    monkeypatch.setattr(
        LikelihoodProfiler, "_hold", lambda _, __, x, *___: (ProfilePoint(x, wells(x), wells(x)), [x])
    )
    cost = SimpleNamespace(
        space=SimpleNamespace(upper=[np.inf]), at=lambda point: SimpleNamespace(cost=wells(point[0]))
    )
    walker = LikelihoodProfiler(cost, [[0.0], [10.0]])
    rungs = sorted(walker.walk((0, 1.0)), key=lambda rung: rung.value)
    assert walker.end(rungs, rungs[0], np.inf, 1)[0] == pytest.approx(10 + np.sqrt(1.96**2 - 1), abs=0.01)


def test_at_the_published_fit_21_directions_are_production_rates_and_the_next_is_nrg1(cold_shock, shared):
    rows = pd.read_csv(shared / "cold-shock" / "reference.csv", keep_default_na=False).itertuples()
    given = [Parameter(row.kind, row.target, row.regulator or None, value=row.published_fit) for row in rows]
    tables = analyze.sensitivity(
        grnfit.fit(**cold_shock, objective="paper", parameters=given, forward=True)
    ).tables
    assert all("NRG1" in name for name in tables["directions"].parameters[21].split(";"))
    shares = (tables["eigenvectors"].iloc[:, 1:] ** 2)[tables["parameters"].kind == "production"].sum()
    assert list(shares > 0.5) == [True] * 21 + [False] * 46


def test_starts_agree_on_an_easy_problem_whatever_the_workers(chain):
    found = analyze.starts(chain, starts=8, workers=1)
    assert found.facts["reached_fit"] >= 6
    assert "not that the weights are known" in found.summary
    pd.testing.assert_frame_equal(found.table, analyze.starts(chain, starts=8, workers=2).table)


def test_starts_say_when_they_beat_the_fit(chain):
    worse = replace(chain, minima=(replace(chain.minima[0], objective=chain.objective + 5),))
    assert "ended lower than this fit" in analyze.starts(worse, starts=4).summary


def test_recovery_is_near_exact_without_noise_and_worse_with_it(chain):
    scores = analyze.recovery(chain, starts=2).table
    assert list(scores.step) == [5, 10, 20] * 2
    clean, noisy = scores[~scores.noise], scores[scores.noise]
    assert clean.weight_rmse.max() < min(0.01, noisy.weight_rmse.mean())
    assert (scores.signs_right == 1).all()


def test_simulated_data_follow_the_model_and_the_noise_level(chain):
    estimate = chain.values[chain.problem.table.free]
    clean, noisy = (
        simulated_problem(chain, 0.5, noise, 0).expression.conditions[0] for noise in (False, True)
    )
    assert_allclose(clean.times, np.repeat(np.arange(0.5, 60.1, 0.5), 3))
    assert_allclose(2**clean.values, solve(estimate, (), clean.times), rtol=1e-5)
    assert_allclose((noisy.values - clean.values).std(axis=1), chain.noise, rtol=0.15)


def test_refits_do_not_start_from_an_estimate_given_as_the_start(chain):
    table = chain.problem.table
    start = forget_starts(replace(chain.problem, table=replace(table, value=chain.values))).table.value
    assert_allclose(start[table.free], [0, 0, 0, 0, *2 * DECAY])
    assert_allclose(start[~table.free], table.value[~table.free])


def test_usual_steps_honour_the_time_unit():
    assert_allclose(usual_steps(Expression((), (), time_unit="hours"), 1.0), np.array([5, 10, 20]) / 60)
    assert_allclose(usual_steps(Expression((), (), time_unit="hours"), 48.0), [2, 4, 8])


@given(st.floats(1e-3, 1e6), st.sampled_from([None, "seconds", "minutes", "hours", "days"]))
def test_usual_steps_suit_any_span(span, unit):
    samples = span / usual_steps(Expression((), (), time_unit=unit), span)
    assert 1.99 < samples.min() < samples.max() < 72.1


def test_a_true_network_predicts_left_out_data_far_better_than_no_edges(chain):
    found = analyze.cross_validation(chain, starts=2)
    assert list(found.table.left_out) == ["5", "15", "30", "60", *STRAINS]
    assert list(found.table["count"]) == [21] * 4 + [36, 24, 24]
    overall = found.tables["overall"].set_index("by")
    assert overall.error["time"] < 3 * 0.01**2
    assert (overall.error < overall.error_without_edges / 2).all()


def test_left_out_values_do_not_reach_the_refit(chain):
    """If they move by c, a prediction that ignores them has an error whose second difference is 2 c^2."""

    def error(shift):
        data = chain.problem.expression
        moved = tuple(replace(c, values=c.values + shift * (c.times == 15)) for c in data.conditions)
        problem = replace(chain.problem, expression=replace(data, conditions=moved))
        return analyze.cross_validation(replace(chain, problem=problem), by="time", starts=2).table.error[1]

    assert error(1) + error(-1) - 2 * error(0) == pytest.approx(2, abs=1e-9)


def test_one_strain_is_said_to_be_too_few():
    result = fit_chain({"wt": ()})
    assert "one strain only" in analyze.cross_validation(result, starts=2).summary
    with pytest.raises(InputError, match="one strain only"):
        analyze.cross_validation(result, by="strain")


def test_the_l_curve_shrinks_the_weights_as_the_penalty_grows():
    tables = analyze.lcurve(fit_chain(objective="paper")).tables
    assert tables["lcurve"].lse.is_monotonic_decreasing
    squares = (tables["estimates"].estimate ** 2).groupby(tables["estimates"].alpha, sort=False).sum()
    assert_allclose(squares, tables["lcurve"].penalty)


def test_bad_options_and_large_problems_are_refused_with_every_cause(chain, monkeypatch):
    with pytest.raises(InputError, match=r"(?s)starts must.*seed must"):
        analyze.recovery(chain, starts=0, seed=-1)
    with pytest.raises(InputError, match=r"(?s)starts must.*not 0\..*not 90\."):
        analyze.recovery(chain, steps=[0, 90], starts=2001)
    with pytest.raises(InputError, match="Did you mean production A"):
        analyze.profile(chain, parameters="prodction A")
    with pytest.raises(InputError, match="time, strain or both"):
        analyze.cross_validation(chain, by="gene")
    monkeypatch.setattr(sensitivity, "_MOST_UNKNOWNS", 6)
    with pytest.raises(InputError, match="7 free parameters"):
        analyze.sensitivity(chain)


@pytest.mark.parametrize(
    "line",
    [
        "lcurve",
        "starts --starts 4",
        "recovery --step 20 --starts 2",
        "sensitivity",
        "profile",
        "cross-validation --by time --starts 2",
    ],
)
def test_a_command_saves_tables_from_which_its_figure_can_be_redrawn(chain, command, tmp_path, line):
    kind, *options = line.split()
    chain.save(tmp_path / "fit", report=False)
    assert command("analyze", kind, tmp_path / "fit", *options).exit_code == 0
    folder = tmp_path / "fit" / "analyses" / kind
    record = json.loads((folder / "analysis.json").read_text())
    tables = {
        name: pd.read_csv(folder / f"{name}.csv", float_precision="round_trip") for name in record["tables"]
    }
    redrawn = io.BytesIO()
    save_figure(KINDS[kind]("", "", tables, record["facts"]).plot(), redrawn)
    assert redrawn.getvalue() == (folder / "figure.png").read_bytes()
