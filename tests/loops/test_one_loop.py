from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grnfit
from benchmarks.loop_fit import coverage, p_values
from benchmarks.simulated_loop import TIMES, as_loop, measure, random_course, random_loop, solve
from grnfit.expression import Condition
from grnfit.loops.bootstrap import replicate_noise
from grnfit.loops.model import loop_model
from grnfit.loops.types import TYPES, Gate
from grnfit.terminal.commands import example_files

DENSE = np.linspace(5, 80, 31)
TRUTH = {"alpha_y": 0.1, "alpha_z": 0.3, "beta_y": 0.2, "beta_z": 1.2, "K_xy": 1.2, "K_xz": 1.0, "K_yz": 0.8}
STARTS = {"Y0": 0.3, "Z0": 0.4}


@pytest.fixture(scope="module")
def example():
    return grnfit.read_expression(example_files("feed-forward")["expression"])


@pytest.fixture(scope="module")
def fitted(example):
    return grnfit.loops.fit("x y z", example, delta_se=True, contour="kxz, K_yz")


@settings(max_examples=20)
@given(st.sampled_from(TYPES), st.sampled_from(Gate.all()), st.floats(1, 4), st.integers(0, 99))
def test_the_papers_terms_give_the_curves_of_an_independent_solver(kind, gate, exponent, seed):
    random = np.random.default_rng(seed)
    curves, truth = random_loop(random, kind)
    curves = solve(curves[0], truth, kind, gate, exponent)
    model = loop_model(as_loop(measure(curves, random, 0, np.linspace(5, 80, 76))), kind, gate, exponent)
    terms = model.parameters(model.paper_start)
    terms[[model.rows[name] for name in truth]] = list(truth.values())
    assert model.sse(model.values(terms)) < 1e-3


def test_the_example_gives_back_its_type_and_parameters(fitted):
    assert fitted.tables["types"].query("plausible").type.tolist() == ["I1"]
    np.testing.assert_allclose(fitted.table.estimate, list((TRUTH | STARTS).values()), rtol=0.25)
    contour = fitted.tables["contour"]
    best = contour.loc[contour.sse.idxmin(), ["K_xz", "K_yz"]]
    np.testing.assert_allclose(best, fitted.table.set_index("parameter").estimate[best.index])


def test_units_of_time_and_level_only_rescale_the_answer(example, fitted):
    [course] = example.for_genes("XYZ").conditions
    levels = Condition("hours", 3 + course.times / 60, 2**course.values * [[10], [100], [1000]])
    other = grnfit.loops.fit("X Y Z", as_loop(levels, scale="linear"), types="I1", delta_se=True)
    factors = np.array([60, 60, 6000, 60_000, 10, 10, 100, 100, 1000])[:, None]
    columns = ["estimate", "lower", "upper", "delta_se"]
    np.testing.assert_allclose(other.table[columns], fitted.table[columns] * factors, rtol=0.02)


def test_courses_with_gaps_and_a_deletion_share_the_kinetics():
    random, kind = np.random.default_rng(3), TYPES[0]
    courses = [
        measure(solve(random_course(random), truth, kind, "or"), random, 0.005, DENSE, name)
        for name, truth in (("a", TRUTH | STARTS), ("b", TRUTH | {"Y0": 2, "Z0": 1}))
    ]
    courses[0].values[[0, 1, 2], [4, 7, 9]] = np.nan
    without_y = solve(random_course(random), TRUTH | STARTS | {"K_yz": 1e9}, kind, "or")
    courses.append(replace(measure(without_y, random, 0.005, DENSE, "c"), deleted=("Y",)))
    found = grnfit.loops.fit("X Y Z", as_loop(*courses), types="C1", gate="or", starts=8)
    np.testing.assert_allclose(found.table.estimate, [*TRUTH.values(), 0.3, 0.4, 2, 1, 0.4], rtol=0.05)
    assert found.table.parameter.iloc[-1] == "Z0 in c"
    assert len(found.plot().axes[2].lines) == 6  # a curve and its data for each course


def test_types_are_tied_where_y_has_no_effect():
    random = np.random.default_rng(4)
    curves = solve(random_course(random), TRUTH | STARTS | {"K_yz": 1e-9}, TYPES[0])
    found = grnfit.loops.fit("X Y Z", as_loop(measure(curves, random, 0.1)), types="C1,I1")
    assert found.tables["types"].plausible.all() and "cannot tell it from" in found.summary
    assert "associations, not yet activation" in found.summary and "activates" not in found.summary


def test_default_intervals_hold_at_8_points_where_delta_errors_do_not():
    shares = coverage(runs=16).mean()
    assert shares.default >= 0.9 > shares.delta


def test_lack_of_fit_passes_true_loops_and_rejects_wrong_signs():
    assert np.sum(p_values(24, "replicates", refits=19) <= 0.05) <= 4  # 99% of binomial draws
    assert np.sum(p_values(12, "wrong signs", refits=19) <= 0.05) >= 4


def test_ratios_that_are_zero_by_definition_do_not_count_as_replicates():
    values = np.tile([0, 0, 1.0, 1.2, 2.0, 2.2], (3, 1))
    noise = replicate_noise(as_loop(Condition("a", np.repeat([0.0, 5, 10], 2), values)))
    np.testing.assert_allclose(noise.levels, np.sqrt(0.02))


def test_workers_change_no_p_value(example):
    one, two = (
        grnfit.loops.test("X Y Z", example, types="I1", refits=119, null_pairs=99, workers=n) for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.tables["lack_of_fit"], two.tables["lack_of_fit"])
    assert one.facts["p_support"] <= 0.05 < one.facts["p_lack_of_fit"]


@pytest.mark.parametrize(
    ("values", "times", "cause"),
    [(np.eye(3, 4), TIMES[:4], "more values than parameters"), (np.eye(3, 8, 6), TIMES, "Z never changes")],
)
def test_data_that_cannot_be_fitted_are_refused(values, times, cause):
    with pytest.raises(grnfit.InputError, match=cause):
        grnfit.loops.fit("X Y Z", as_loop(Condition("a", times, values - 0.5)))


def test_a_test_with_nothing_to_give_names_both_causes():
    with pytest.raises(grnfit.InputError, match=r"(?s)30 genes.*--noise"):
        grnfit.loops.test("X Y Z", as_loop(Condition("a", TIMES, np.eye(3, 8) - 0.5)))


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        (["fit", "--type", "I1"], "parameters"),
        (["test", "--type", "I1", "--refits", 19, "--null-pairs", 99], "tests"),
        (["scan", "--type", "I1", "--null-pairs", 99], "loops"),
    ],
)
def test_each_command_runs_on_the_example(command, tmp_path, arguments, table):
    assert command("loops", *arguments, "--example", "feed-forward", "-o", tmp_path / "out").exit_code == 0
    assert {f"{table}.csv", "analysis.json", "figure.png"} <= {
        path.name for path in (tmp_path / "out").iterdir()
    }


def test_all_faults_come_at_once(command, tmp_path):
    options = ["--type", "C9", "--contour", "K_xy", "--example", "feed-forward", "-o", tmp_path / "out"]
    result = command("loops", "fit", "X", "Y", "Z100", *options)
    assert result.exit_code == 2 and not (tmp_path / "out").exists()
    assert all(fault in result.stderr for fault in ("C9", "--contour", "Z100 is not in"))


@pytest.mark.parametrize("noise", [1e-300, 1e300])
def test_a_noise_that_cannot_be_squared_is_refused(example, noise):
    with pytest.raises(grnfit.InputError, match="--noise takes"):
        grnfit.loops.test("X Y Z", example, noise=noise)
