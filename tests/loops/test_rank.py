from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.optimize import lsq_linear

import grnfit
from benchmarks import simulated_scan as simulated
from benchmarks.loop_calibration import one_scan
from grnfit.loops import rank
from grnfit.loops.grid import START_PENALTY, THRESHOLDS, GridScore
from grnfit.loops.pool import build_pool, smoothed
from grnfit.loops.types import TYPES, LoopFamily
from grnfit.tasks import SERIAL, running

TIMES = simulated.TIMES
LOOP = ("G0000", "G0001", "G0002")


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    return simulated.measure(simulated.simulate(simulated.waves(12, random), random), 0.1, random)


def of_z(pool, family):
    return GridScore(pool, family, family.signs_at_z)


def support(pool, loops, family, *settings):
    return rank.p_support(pool, loops, [family] * len(loops), *settings)


def describe(pool, loops, family, *settings):
    return rank.describe(pool, loops, [family] * len(loops), *settings)


def changed(data, **fields):
    return replace(data, conditions=(replace(data.conditions[0], **fields),))


def test_smoothing_is_scipys_spline_with_gaps_and_replicates():
    values, count = np.random.default_rng(0).normal(size=8), np.array([1, 3, 0, 1, 2, 1, 1, 0])
    seen = count > 0
    expected = make_smoothing_spline(TIMES[seen], values[seen], count[seen], lam=10)(np.minimum(TIMES, 60))
    assert smoothed(TIMES, values[None], count[None])[0] == pytest.approx(expected)


@pytest.mark.parametrize("start_penalty", [0, START_PENALTY])
@pytest.mark.parametrize(("kind", "gate", "exponent"), [("C1", "and", 2), ("I1", "or", 1), ("C3", "and", 3)])
def test_errors_are_those_of_a_general_solver(data, kind, gate, exponent, start_penalty):
    values = data.conditions[0].values.copy()
    values[2, [0, 4]] = np.nan
    pool, model = build_pool(changed(data, values=values)), LoopFamily.parse(kind, gate, exponent)
    grid, seen = replace(of_z(pool, model), start_penalty=start_penalty), ~np.isnan(values[2])
    curves = CubicSpline(TIMES, pool.courses[0].smooth[:2].T, bc_type="natural")
    kx, ky, rates = np.array(list(product(THRESHOLDS, THRESHOLDS, grid.rates))).T

    def slope(time, level):
        x, y = np.exp(curves(time))
        f = 1 / (1 + (kx / x) ** (exponent * model.types[0].xz))
        g = 1 / (1 + (ky / y) ** (exponent * model.types[0].yz))
        return (f * g if gate == "and" else 1 - (1 - f) * (1 - g)) - rates * level

    expected = []
    responses = solve_ivp(
        slope, (5, 80), slope(5, 0) / rates * bool(start_penalty), t_eval=TIMES, rtol=1e-7, atol=1e-14
    ).y
    for rate, response in zip(rates, responses, strict=True):
        design = (np.array([np.exp(-rate * (TIMES - 10)), response / response.max()]) / 2 ** values[2]).T
        charge = [np.sqrt(start_penalty) * np.linalg.norm(design[seen, 0]), 0]
        expected.append(
            2
            * lsq_linear(
                np.vstack([design[seen], charge]), [1] * 6 + [0], ([-np.inf, 0], np.inf), "bvls"
            ).cost
        )
    (found,) = grid.errors(np.array([[0, 1]]), np.array([2]))
    assert found.ravel() == pytest.approx(expected, rel=0.03, abs=2e-3)


@given(st.integers(0, 99), st.sampled_from([0.01, 1, 20]), st.sampled_from([0.5, 2, 50]), st.booleans())
def test_shared_scores_equal_single_ones_on_any_data(seed, spread, exponent, is_or):
    random = np.random.default_rng(seed)
    conditions = []
    for name, count in (("a", 7), ("b", 4)):
        values = np.where(random.random((60, count)) < 0.3, np.nan, random.normal(0, spread, (60, count)))
        conditions.append(grnfit.Condition(name, np.cumsum(random.lognormal(size=count)), values))
    pool = build_pool(grnfit.Expression(tuple(map(str, range(60))), tuple(conditions)), 0.3)
    grid = of_z(pool, LoopFamily.parse(None, "or" if is_or else "and", exponent))
    pairs, targets = random.integers(30, size=(6, 2)), np.arange(6)
    shared = grid.all_scores(pairs, targets)
    assert (shared > 0).all() and np.isfinite(shared).all()
    assert shared.diagonal() == pytest.approx(grid.scores(pairs, targets), rel=0.02)


def test_the_noise_is_that_of_one_value_despite_trends_gaps_and_replicates():
    random = np.random.default_rng(0)
    times = np.repeat(np.cumsum(random.uniform(1, 5, 60)), random.integers(1, 4, 60))
    values = random.normal(size=(200, 1)) * times / 10 + random.normal(0, 0.3, (200, len(times)))
    values[random.random(values.shape) < 0.1] = np.nan
    data = grnfit.Expression(tuple(map(str, range(200))), (grnfit.Condition("a", times, values),), "log2")
    assert build_pool(data).noise == pytest.approx((0.3 * np.log(2)) ** 2, rel=0.1)


def test_p_is_the_share_of_all_pairs_without_the_target(data):
    pool, model = build_pool(data), LoopFamily.parse("C1")
    loops = np.array([[0, 1, 2], [7, 20, 2], [3, 30, 14]])
    found = support(pool, loops, model, 20_000, 0, SERIAL)
    for (x, y, z), p in zip(loops, found, strict=True):
        pairs = list(permutations(set(range(36)) - {z}, 2))
        scores = of_z(pool, model).scores(np.array(pairs), np.full(len(pairs), z))
        exact = np.mean(scores <= scores[pairs.index((x, y))] + 2e-5)
        assert p == pytest.approx(exact, abs=4 * np.sqrt(exact * (1 - exact) / 20_000) + 1e-4)


def test_units_scales_baselines_and_order_change_nothing(data):
    values = data.conditions[0].values
    variants = [
        changed(data, times=TIMES / 60 + 3),
        changed(data, values=values - values[:, :1]),
        changed(data, times=TIMES[::-1], values=values[:, ::-1]),
        replace(changed(data, values=1000 * 2**values), scale="linear"),
        data.for_genes(data.genes[::-1]),
    ]
    expected, *others = (grnfit.loops.test(LOOP, own, null_pairs=199).facts for own in (data, *variants))
    same = ("p_support", "p_xy", "p_xz", "p_yz", "type", "null_pairs", "pool_genes")
    for found in others:
        assert found["error"] == pytest.approx(expected["error"], rel=1e-3)
        assert [found[name] for name in same] == [expected[name] for name in same]


def test_courses_together_find_the_types_and_have_more_power():
    courses = []
    for course in range(4):
        random = np.random.default_rng(course)
        levels = simulated.simulate(simulated.waves(48, random), np.random.default_rng(9), TYPES)
        courses.append(simulated.measure(levels, 0.1, random, name=str(course)))
    together = build_pool(replace(courses[0], conditions=tuple(course.conditions[0] for course in courses)))
    loops = np.arange(144).reshape(-1, 3)
    one, four = (
        support(pool, loops, LoopFamily(), 199, 0, SERIAL) for pool in (build_pool(courses[0]), together)
    )
    assert np.mean(four <= 0.01) > np.mean(one <= 0.01) + 0.3
    types = describe(together, loops, LoopFamily(), 0, SERIAL)["type"]
    assert np.mean(types == [kind.name for kind in TYPES] * 6) > 0.5  # chance is 1 in 8


def test_the_edge_that_is_absent_has_no_support():
    random = np.random.default_rng(0)
    levels = simulated.simulate(simulated.waves(60, random), random)
    pool = build_pool(simulated.measure(levels, 0.05, random, np.linspace(5, 80, 16)))
    x, y = np.arange(0, 180, 3), np.arange(1, 180, 3)
    stranger = np.roll(x, 1)
    for loops, real, absent in (([x, stranger, y], "p_xz", "p_yz"), ([stranger, x, y], "p_yz", "p_xz")):
        ranks = describe(pool, np.transpose(loops), LoopFamily.parse("C1"), 0, SERIAL).median(
            numeric_only=True
        )
        assert ranks[real] < 0.1 and ranks[absent] > 0.3 and ranks["p_xy"] > 0.3


def test_the_loops_of_cao_and_zhao(shared):
    """An independent program, ranking by the least error, gave 0.10, 0.21, 0.025 and 0.79."""
    pool, model = (
        build_pool(grnfit.read_expression(shared / "yeast" / "gasch_hs1.tsv")),
        LoopFamily.parse("C1"),
    )
    named = ["YEL009C YLR451W YLR355C", "YEL009C YLR451W YER086W", "YGL013C YBL005W YOR153W"]
    loops = np.array([pool.rows_of(loop.split()) for loop in [*named, "YLL044W YER096W YDR279W"]])
    pairs = np.random.default_rng(0).integers(len(pool.genes), size=(3000, 2))
    for loop, expected in zip(loops, [0.10, 0.21, 0.025, 0.79], strict=True):
        blocks = replace(of_z(pool, model), start_penalty=0).errors(
            np.vstack([loop[:2], pairs]), np.full(3001, loop[2])
        )
        least = np.concatenate([block.min(axis=(0, 1)) for block in blocks])
        assert np.mean(least <= least[0]) == pytest.approx(expected, rel=0.25)
    p = support(pool, loops, model, 2999, 0, SERIAL)
    assert p[2] < 0.05 and p[:3].max() < 0.25 < p[3]  # the paper's three known loops, and its random triple


def test_size_power_and_false_discoveries(shared):
    with running(1) as runner:
        scans = [
            one_scan(8, 0.25, "C1", seed, runner, 250, 100, shared / "yeast" / "gasch_hs1.tsv")
            for seed in range(8)
        ]
    size, power, fdr = (np.mean([scan[name] for scan in scans]) for name in ("size", "power", "fdr"))
    assert 0.03 <= size <= 0.07 and power >= 0.5 and fdr <= 0.13
