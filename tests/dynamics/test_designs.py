"""Fits and activities under each design, against the truth of simulations."""

import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks.simulated_stress import TIMES, random_stress
from grnfit.errors import InputError

CALLS = {"activates": 1, "represses": -1}


def experiment(genes, arms, times=TIMES, replicates=3):
    """`arms` has each condition's log2 levels (genes x samples), and its cells of the sheet."""
    places = [(time, replicate) for time in times for replicate in range(replicates)]
    rows = [
        {"sample": f"{name} {at}", "condition": name, "time": time, "replicate": replicate, **cells}
        for name, (_, cells) in arms.items()
        for at, (time, replicate) in enumerate(places)
    ]
    sheet = pd.DataFrame(rows).fillna("")
    values = np.hstack([values for values, _ in arms.values()])
    return pd.DataFrame(values, pd.Index(genes, name="gene"), sheet["sample"].tolist()), sheet


def forced_fit(seed, column, folds, stated=False):
    random = np.random.default_rng([15, seed])
    truth = random_stress(random, "own")

    def measured(*change):
        logs = 8 + np.log2(truth.levels(TIMES, *change)).repeat(3, axis=1)
        return logs + 0.15 * random.normal(size=logs.shape)

    arms = {"wt": (measured(), {})}
    for gene in truth.deleted:
        arms[f"{gene} strain"] = measured((gene,), folds), {column: gene + f"*{folds[1]}" * stated}
    table, sheet = experiment(truth.network.genes, arms)
    options = {"samples": sheet, "scale": "log2", "degradation": truth.rates, "starts": 2}
    return truth, grnfit.fit(truth.network, table, **options)


@pytest.mark.parametrize(
    ("column", "folds", "stated"),
    [("overexpressed", (4, 4), False), ("induced", (1, 4), False), ("knockdown", (0.2, 0.2), True)],
)
def test_forced_genes_anchor_calls_though_activities_are_their_own(column, folds, stated):
    right = wrong = anchored = 0
    for seed in range(5):
        truth, fit = forced_fit(seed, column, folds, stated)
        sign, own = fit.edges.verdict.map(CALLS).fillna(0), fit.edges.regulator.isin(truth.deleted)
        assert not sign[~own].any()
        assert "no effect" not in set(fit.edges.verdict)
        right += np.sum(sign * truth.weights > 0)
        wrong += np.sum((sign != 0) & (sign * truth.weights <= 0))
        anchored += np.sum(own & (truth.weights != 0))
    assert wrong <= 0.1 * (right + wrong)
    assert right >= 0.3 * anchored


def test_a_stated_fold_is_held_saved_and_exported(tmp_path):
    truth, fit = forced_fit(0, "knockdown", (0.2, 0.2), stated=True)
    gene = truth.deleted[0]
    curve = fit.trajectories.query("gene == @gene and condition == @gene + ' strain'", engine="python")
    np.testing.assert_allclose(curve.value, 8 + np.log2(0.2), atol=0.25)
    fit.save(tmp_path / "fit")
    again = grnfit.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(again.trajectories, fit.trajectories, rtol=1e-4)
    assert [one.forced for one in again.problem.expression.conditions] == [
        one.forced for one in fit.expression.conditions
    ]
    grnfit.export(again, tmp_path / "petab", "petab")
    measured = pd.read_csv(next((tmp_path / "petab").glob("measurements*")), sep="\t")
    own = measured.observableId.str.endswith(gene) & measured.simulationConditionId.str.contains(gene)
    assert not own.any()
    with pytest.raises(InputError, match="knockdown"):
        grnfit.export(again, tmp_path / "book.xlsx", "grnmap")


def test_each_treatment_has_its_own_strengths(tmp_path):
    random, rise = np.random.default_rng(1), np.log2(2 - np.exp(-0.05 * TIMES)).repeat(3) * 0.7

    def arm(change, stimulus):
        values = 8 + np.outer(change, rise) + 0.05 * random.normal(size=(3, rise.size))
        return values, {"stimulus": stimulus}

    arms = {"hot": ([1, 0, 0], "heat"), "hot again": ([1, 0, 0], "Heat"), "salty": ([0, 0, -1], "salt")}
    arms = {name: arm(*parts) for name, parts in (arms | {"rest": ([0, 0, 0], "none")}).items()}
    table, sheet = experiment(list("ABC"), arms)
    network = grnfit.Network.from_edges([("A", "B"), ("C", "B")])
    fit = grnfit.fit(network, table, samples=sheet, scale="log2", starts=2, time_unit="min")
    fit.save(tmp_path, report=False)
    for found in (fit, grnfit.load(tmp_path)):
        acting = found.stimulus.query("probability > 0.5")
        assert set(zip(acting.treatment, acting.gene, np.sign(acting.strength), strict=True)) == {
            ("heat", "A", 1),
            ("salt", "C", -1),
        }
        ends = found.trajectories.query("gene == 'A' and time == 120").set_index("condition")
        np.testing.assert_allclose(ends.value[list(arms)], [8.7, 8.7, 8, 8], atol=0.1)
        assert set(ends.time_unit) == {"minutes"}


@pytest.mark.parametrize("named", [{"control": "mock"}, {}])
def test_a_fit_sees_the_first_effect_of_a_course_with_no_time_0(named):
    random, times = np.random.default_rng(2), np.array([30.0, 60, 90, 120])
    effect = np.outer([1.5, 1.0], 1 - np.exp(-0.08 * times))
    drift = 8 + 0.01 * times

    def arm(logs):
        return logs.repeat(3, axis=1) + 0.03 * random.normal(size=(2, 12)), {}

    table, sheet = experiment(
        list("AB"), {"drug": arm(drift + effect), "mock": arm(drift + 0 * effect)}, times
    )
    network = grnfit.Network.from_edges([("A", "B")])
    options = {"scale": "log2", "stimulus": "0:", "starts": 2, "uncertainty": False}
    curve = grnfit.fit(network, table, samples=sheet, **options, **named).trajectories.query("gene == 'A'")
    found = np.interp(times, curve.time, curve.value) - curve.value.iloc[0]
    np.testing.assert_allclose(found, effect[0], atol=0.1)


def null_experiment(design, genes, random, draw):
    """Two arms in which nothing responds. `draw` gives noise for so many samples."""
    times, size = [0, 10, 30, 60], 12
    drift = np.repeat(draw(4), 3, axis=1) * 3 * (design == "control")
    cells = {"control": "mock"} if design == "control" else {}
    arms = {name: (8 + draw(size) + drift, cells) for name in ("a", "b", *cells.values())}
    table, sheet = experiment(genes, arms, times)
    if design in ("pairs", "batches"):
        sheet["batch"] = sheet.replicate if design == "pairs" else np.tile(list("001011122220"), 2)
        table += 5 * draw(3)[:, sheet.batch.astype(int)]
    if design == "shared start":
        sheet.loc[(sheet.time == 0) & (sheet.condition == "b"), "sample"] = ["a 0", "a 1", "a 2"]
    return table, sheet


DESIGNS = ["pairs", "batches", "control", "shared start"]


@pytest.mark.parametrize("design", DESIGNS)
def test_no_design_makes_regulators_respond_to_noise(design):
    genes = [f"g{index}" for index in range(600)]
    edges = pd.DataFrame({"regulator": [f"R{n // 15}" for n in range(300)], "target": genes[:300], "sign": 1})
    found = []
    for seed in range(10):
        random = np.random.default_rng([16, seed])

        def draw(samples, random=random):
            """Each regulon also varies as one, so that only the replicates can dismiss it."""
            return 0.2 * (
                random.normal(size=(600, samples))
                + np.pad(random.normal(size=(20, samples)).repeat(15, axis=0), ((0, 300), (0, 0)))
            )

        table, sheet = null_experiment(design, genes, random, draw)
        found.append(grnfit.activity(edges, table, samples=sheet, scale="log2").regulators.q_value.min())
    assert np.sum(np.array(found) < 0.05) <= 2  # 99% of the time at a true rate of 5%


@pytest.mark.parametrize("design", DESIGNS)
def test_no_design_makes_calls_of_noise(design):
    calls = []
    for seed in range(4):
        random = np.random.default_rng([17, seed])
        truth = random_stress(random)
        table, sheet = null_experiment(
            design,
            truth.network.genes,
            random,
            lambda samples, random=random: 0.15 * random.normal(size=(8, samples)),
        )
        options = {"samples": sheet, "scale": "log2", "degradation": truth.rates, "starts": 2}
        calls += (
            grnfit.fit(truth.network, table, trust_mrna=True, **options).edges.verdict.isin(CALLS).tolist()
        )
    assert np.mean(calls) <= 0.05
