"""Fits with activities, on simulations whose truth is known and on real data with measured answers."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import grnfit
from benchmarks import dynamics
from benchmarks.simulated_activities import TIMES, simulate
from grnfit.errors import InputError
from grnfit.inference.latent import problem
from grnfit.inference.latent.knockouts import Mutants

CALLS = dynamics.CALLS


def test_a_small_seeded_run_of_the_simulator():
    scores = pd.DataFrame([dynamics.simulation(seed) for seed in range(200, 212)]).mean()
    assert scores["activities' r"] > 0.9 and scores["true edges called"] > 0.6
    assert scores["edges called wrongly"] < 0.03
    for inside in ("activities in the bands", "weights in the intervals", "half-lives in the intervals"):
        assert 0.85 <= scores[inside] <= 0.99, inside


def test_neither_the_workers_nor_the_batches_change_the_answer(monkeypatch):
    truth = simulate(12, courses=1, mutant=True)
    fit = partial(grnfit.fit, truth.signed, **truth.inputs)
    whole = fit()
    monkeypatch.setattr(problem, "_BATCH", 2_000)
    alone, shared = fit(workers=1), fit(workers=3)
    for name, table in alone.tables.items():
        pd.testing.assert_frame_equal(shared.tables[name], table, check_exact=True)
        pd.testing.assert_frame_equal(whole.tables[name], table, rtol=1e-4, atol=1e-6)


def test_what_each_regulator_carries_is_what_its_own_mutant_loses():
    truth = simulate(13, courses=1)
    shared_targets = truth.signed.query("regulator == 'R1'").assign(regulator="R2", sign=np.nan)
    network = pd.concat([truth.signed, shared_targets]).drop_duplicates(["regulator", "target"])
    fit = grnfit.fit(network, **truth.inputs)
    mutants = Mutants(fit, 0, TIMES)
    assert_allclose(mutants.carried_by_each(), [mutants.carried([gene]) for gene in fit.acting], atol=1e-9)


def test_the_drive_vanishes_where_the_network_is_complete():
    def drive(size):
        truth = simulate(1, drive=size, idle=0)
        fit = grnfit.fit(truth.signed, **truth.inputs)
        return np.std(fit.rest - fit.rest[:, fit.knots.start])

    assert drive(0) < 0.05 < 0.15 < drive(0.8)


def test_one_course_leaves_the_half_life_open_and_the_bands_carry_that():
    truth = simulate(2, courses=1)
    open_, told = (grnfit.fit(truth.signed, half_life=given, **truth.inputs) for given in (None, 30))
    assert "--half-life" in open_.summary and "--half-life" not in told.summary
    widths = [(fit.activities.upper - fit.activities.lower).mean() for fit in (open_, told)]
    assert widths[0] > 1.2 * widths[1]


def test_measured_half_lives_are_used_and_the_others_estimated():
    truth = simulate(3)
    given = truth.half_lives.iloc[3:40].rename("half_life")
    genes = grnfit.fit(truth.signed, degradation=given, **truth.inputs).genes.set_index("gene")
    assert_allclose(genes.half_life[given.index], given)
    others = genes.dropna(subset="half_life_lower")
    assert len(others) == 38 and others.index.intersection(given.index).empty
    assert np.corrcoef(np.log(others.half_life), np.log(truth.half_lives[others.index]))[0, 1] > 0.5


def test_a_genes_own_known_sign_is_no_evidence_for_its_call():
    truth = simulate(4)
    network = truth.signed.copy()
    network.loc[[truth.network.weight.abs().idxmax()], "sign"] *= -1
    edges = grnfit.fit(network, **truth.inputs).edges.merge(truth.network, on=["regulator", "target"])
    flipped = edges.loc[edges.weight_y.abs().idxmax()]
    assert CALLS[flipped.verdict] == np.sign(flipped.weight_y)
    assert edges.verdict[edges.weight_y == 0].isin(CALLS).mean() < 0.2


def test_a_prior_gives_the_activities_of_an_unsigned_network():
    truth = simulate(5, idle=0)
    hidden = truth.signed.index % 5 == 0
    fit = grnfit.fit(truth.signed[hidden].drop(columns="sign"), prior=truth.signed[~hidden], **truth.inputs)
    right = fit.edges.merge(truth.signed).eval("sign") * fit.edges.verdict.map(CALLS)
    assert len(right) == hidden.sum() and (right > 0).mean() > 0.6 and not (right < 0).any()


@pytest.mark.parametrize("signs", [None, -1])
def test_a_mutant_orients_a_regulon_with_no_signs_or_reversed_ones(signs):
    truth = simulate(6, regulators=1, courses=1, mutant=True, idle=0)
    network = truth.signed.assign(sign=signs and signs * truth.signed.sign)
    fit = grnfit.fit(network if signs else network.drop(columns="sign"), **truth.inputs)
    right = fit.edges.merge(truth.signed).sign * fit.edges.verdict.map(CALLS)
    assert (right > 0).mean() > 0.8 and not (right < 0).any()
    assert fit.regulators.direction.tolist() == ["up"]


def test_with_no_signs_and_no_mutant_the_direction_stays_unknown(caplog):
    truth = simulate(7, regulators=1, courses=1)
    fit = grnfit.fit(truth.signed.drop(columns="sign"), regulators="activity", **truth.inputs)
    assert not fit.edges.verdict.isin(CALLS).any() and fit.regulators.direction.tolist() == ["unknown"]
    table = fit.simulate("R1").query("knockout == 'R1' and gene != 'R1'")
    assert (table.change == 0).all() and table.change_lower.min() < -1 and table.change_upper.max() > 1
    assert "Nothing shows which way" in caplog.text


def test_a_knockout_loses_the_response_and_nothing_at_rest():
    truth = simulate(8, courses=1, mutant=True)
    wild = truth.samples.query("condition == 'course1'")
    fit = grnfit.fit(truth.signed, truth.expression[wild["sample"]], samples=wild, scale="log2")
    table = fit.simulate("R1", times=TIMES.tolist()).query("knockout == 'R1' and gene != 'R1'")
    change = table.pivot(index="gene", columns="time", values="change")
    means = truth.expression.T.groupby([truth.samples.condition.values, truth.samples.time.values]).mean().T
    measured = (means["mutant"] - means["course1"]).loc[change.index]
    assert_allclose(change[0.0], 0, atol=1e-9)
    assert np.mean((change - measured) ** 2) < 0.5 * np.mean(measured**2)
    assert table.value.between(truth.expression.min().min() - 1, truth.expression.max().max() + 1).all()


def test_the_knockout_of_a_falling_activity_claims_no_reversed_change(caplog):
    """An activator's mutant has less of its targets, though it loses their fall."""
    truth = simulate(9, regulators=1, courses=1, idle=0)
    fit = grnfit.fit(truth.signed.assign(sign=-truth.signed.sign), **truth.inputs)
    table = fit.simulate("R1").query("knockout == 'R1' and gene != 'R1'")
    assert table.change.abs().max() > 1 and (table.change_lower * table.change_upper <= 0).all()
    assert "has probably responded before time 0" in caplog.text


def test_shuffled_labels_give_no_calls_and_fail_the_control():
    supported, called = [], []
    for seed in range(4):
        truth = simulate(seed, courses=1, mutant=True)
        labels = pd.Index(np.random.default_rng(seed).permutation(truth.expression.index), name="gene")
        fit = grnfit.fit(truth.signed, **truth.inputs | {"expression": truth.expression.set_axis(labels)})
        supported.append(fit.supported), called.append(fit.edges.verdict.isin(CALLS).mean())
    assert sum(supported) <= 1 and np.mean(called) < 0.02


def test_it_is_saved_and_opened_whole(tmp_path):
    truth = simulate(10, courses=1, mutant=True, targets=8)
    network = pd.concat(
        [truth.signed.replace("R3", "AP1"), pd.DataFrame({"regulator": "g1", "target": ["g30"]})]
    )
    fit = grnfit.fit(network, **truth.inputs)
    fit.save(tmp_path, report=False)
    again = grnfit.load(tmp_path)
    assert again.summary == fit.summary and "AP1" not in set(fit.trajectories.gene)
    for name, table in fit.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table)
    pd.testing.assert_frame_equal(again.simulate(["R1", "AP1"]), fit.simulate(["R1", "AP1"]))
    assert set(fit.activities.time) == set(fit.trajectories.time)


@pytest.mark.parametrize(
    "option", [{"kinetics": "hill"}, {"method": "profiling"}, {"starts": 4}, {"delay": 1}]
)
def test_options_of_the_mrna_equations_are_refused_by_name(option):
    truth = simulate(0, others=0)
    with pytest.raises(InputError, match=f"--{next(iter(option))}.*--regulators mrna"):
        grnfit.fit(truth.signed, **truth.inputs, **option)


def test_nfkb_against_its_measured_binding_and_half_lives(shared):
    binding, ranks, ratio = dynamics.nfkb().values()
    assert binding >= 0.75 and ranks >= 0.8 and 1 / 1.5 <= ratio <= 1.5


def test_pho4_activates_and_does_not_repress(shared):
    for name, count in dynamics.calls().items():
        assert count >= 30 if name.endswith("activates") else count <= 2, name


def test_real_mutants_are_predicted_better_than_by_no_change(shared):
    found = dynamics.mutants([False])
    errors = [error for name, error in found.items() if "band" not in name]
    assert errors[0] <= 0.75 and found["own edges: mean"] <= 0.92 and max(errors) <= 1.2
    assert 0.85 <= found["own edges: in the bands"] <= 0.98
    doubles = dynamics.doubles()
    assert doubles["MZsoxnanog"] + doubles["MZsoxspg"] <= 2 * 0.8
    assert max(dynamics.hormone().values()) <= 0.5


def test_without_replicates_a_mutant_that_does_nothing_changes_few_genes():
    truth = simulate(11, courses=1, mutant=True)
    samples = truth.samples[truth.samples["sample"].str.endswith("a")]
    values, mutant = truth.expression[samples["sample"]].copy(), (samples.deleted != "").to_numpy()
    values.loc[:, mutant] = truth.expression[[name[:-1] + "b" for name in values.columns[~mutant]]].to_numpy()
    fit = grnfit.fit(truth.signed, values, samples=samples, scale="log2")
    table = fit.simulate("R1", times=TIMES.tolist()).query("knockout == 'R1' and gene != 'R1'")
    assert 0.15 < fit.genes.noise.median() < 0.25  # it is 0.2
    assert (table.change_lower * table.change_upper <= 0).mean() > 0.9
    assert "no replicates" in fit.summary


def test_an_unmeasured_regulator_can_be_deleted(command, tmp_path):
    truth = simulate(0, courses=1)
    grnfit.fit(truth.signed.replace("R1", "AP1"), **truth.inputs).save(tmp_path / "fit", report=False)
    done = command("simulate", tmp_path / "fit", "--knockout", "AP1", "-o", tmp_path / "ap1.csv")
    assert done.exit_code == 0 and done.stdout.startswith("Without AP1, ")


def test_half_lives_in_another_unit_fail_a_check():
    truth = simulate(0, courses=1)
    assert "too slow to respond" in grnfit.fit(truth.signed, half_life=60 * 30, **truth.inputs).summary


def test_a_mutant_with_no_time_is_compared_with_its_own_control(shared):
    """Fur represses the uptake of iron."""
    folder = shared / "ecoli-deletions"
    tables = {name: folder / f"{name}.tsv" for name in ("samples", "names")}
    network = pd.read_csv(folder / "network.tsv", sep="\t").query("regulator in ('b0683', 'b3357', 'b4043')")
    edges = grnfit.fit(network, folder / "expression.tsv.gz", scale="log2", **tables).edges
    calls = edges.verdict[edges.regulator == "b0683"].value_counts()
    assert calls["represses"] >= 25 > 5 * calls.get("activates", 0) / 2
