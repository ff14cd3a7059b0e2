"""Activities, edges and proposals on simulated genomes, whose truth is known."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks.simulated_genome import TIMES, random_genome

COLUMNS = ["regulator", "target", "sign"]
RESPONDING = [f"TF{number}" for number in range(1, 11)]


@pytest.fixture(scope="module")
def genome():
    return random_genome(np.random.default_rng(1))


@pytest.fixture(scope="module")
def found(genome):
    return grnfit.activity(genome.network[COLUMNS], genome.expression)


@pytest.fixture(scope="module")
def compendium():
    """One time course shows few patterns, and so few single edges."""
    return random_genome(
        np.random.default_rng(1), times=np.arange(40.0), replicates=1, noise=0.5, unrelated=True
    )


def frame(genome):
    (series,) = genome.expression.conditions
    headings = [f"{time:g}min_rep{index % 3 + 1}" for index, time in enumerate(series.times)]
    return pd.DataFrame(series.values, pd.Index(genome.expression.genes, name="gene"), headings)


def significant(result):
    return set(result.regulators.query("q_value < 0.05").regulator)


def test_the_responding_regulators_are_found_with_their_direction(genome, found):
    assert len(significant(found) ^ set(RESPONDING)) <= 2
    regulators = found.regulators.set_index("regulator").loc[RESPONDING]
    true = genome.activities.loc[RESPONDING].sum(axis=1)
    assert list(regulators.direction) == list(np.where(true > 0, "up", "down"))
    assert (regulators.mrna_correlation[::2] > 0.7).all()


def test_bands_cover_the_true_activities():
    covered = []
    for seed in range(4):
        genome = random_genome(np.random.default_rng([2, seed]))
        bands = grnfit.activity(genome.network[COLUMNS], genome.expression).activities.query("time > 0")
        true = genome.activities.stack()[list(zip(bands.regulator, bands.time, strict=True))].to_numpy()
        covered += list((bands.lower <= true) & (true <= bands.upper))
    assert 0.9 <= np.mean(covered) <= 0.98


def test_shuffled_genes_give_no_finding(genome):
    random, anything = np.random.default_rng(0), []
    for _ in range(10):
        data = replace(genome.expression, genes=tuple(random.permutation(genome.expression.genes).tolist()))
        shuffled = grnfit.activity(genome.network[COLUMNS], data)
        anything.append([bool(significant(shuffled)), (shuffled.edges.q_value < 0.05).any()])
        assert not (shuffled.proposals.probability > 0.9).any()
    assert (np.mean(anything, axis=0) <= 0.1).all()


def test_a_regulon_that_only_differs_between_cultures_does_not_respond(genome):
    (series,) = genome.expression.conditions
    mixed = replace(series, times=TIMES[np.arange(series.times.size) % TIMES.size])
    result = grnfit.activity(
        genome.network[COLUMNS], replace(genome.expression, conditions=(mixed,)), scale="log2"
    )
    assert not significant(result)


def test_edges_that_act_are_supported_and_idle_ones_are_not(compendium):
    found = grnfit.activity(compendium.network[COLUMNS], compendium.expression)
    edges = found.edges.assign(true=compendium.network.weight)
    edges = edges[edges.regulator.isin(RESPONDING)]
    supported = edges.q_value < 0.05
    assert (edges.true[supported] == 0).mean() <= 0.05
    assert supported[edges.true != 0].mean() > 0.3
    called = edges[edges.verdict.isin(["activates", "represses"])]
    assert ((called.verdict == "activates") == (called.true > 0)).mean() >= 0.95


def test_a_wrong_sign_in_the_prior_is_flagged(compendium):
    network = compendium.network.copy()
    flipped = network[network.regulator.isin(RESPONDING)].weight.abs().nlargest(10).index
    network.loc[flipped, "sign"] *= -1
    flagged = grnfit.activity(network[COLUMNS], compendium.expression).edges.contradicts_known_sign
    assert flagged[flipped].sum() >= 3
    assert flagged.drop(flipped).sum() <= 2


def test_with_no_signs_the_response_is_found_and_its_direction_is_not(genome):
    result = grnfit.activity(genome.network[COLUMNS[:2]], genome.expression)
    assert len(significant(result) & set(RESPONDING)) >= 7 and len(significant(result) - set(RESPONDING)) <= 1
    assert (result.regulators.direction == "unknown").all()
    assert not result.edges.verdict.isin(["activates", "represses"]).any()
    assert result.proposals.sign.isna().all() and result.core.sign.isna().all()
    shapes = result.activities.pivot(index="regulator", columns="time", values="activity").loc[RESPONDING]
    assert shapes.corrwith(genome.activities.loc[RESPONDING], axis=1).abs().median() > 0.95


def test_missing_edges_are_proposed():
    genome = random_genome(
        np.random.default_rng(3),
        regulators=8,
        edges=600,
        responding=1,
        times=np.arange(0.0, 200, 10),
        noise=0.1,
    )
    hidden = genome.network.target.isin(genome.network.target.unique()[::5])
    proposals = grnfit.activity(genome.network[~hidden][COLUMNS], genome.expression).proposals
    assert proposals.groupby("target").size().max() <= 5
    assert proposals.merge(genome.network[~hidden], on=COLUMNS[:2]).empty
    likely = proposals.query("probability > 0.7").merge(genome.network, how="left", on=COLUMNS[:2])
    assert len(likely) > 20
    assert likely.weight.notna().mean() >= likely.probability.mean() - 0.15
    assert (likely.sign_x == likely.sign_y).dropna().mean() > 0.9


def test_the_answer_does_not_depend_on_the_workers_or_the_order_of_edges(genome, found):
    other = grnfit.activity(genome.network[COLUMNS][::-1], genome.expression, workers=1)
    for name in ("regulators", "activities", "proposals"):
        pd.testing.assert_frame_equal(other.tables[name], found.tables[name], check_exact=True)


@pytest.mark.parametrize("scale", ["counts", "linear", "log2"])
def test_every_scale_with_gaps_gives_the_same_regulators(genome, found, scale):
    random, table = np.random.default_rng(0), frame(genome)
    levels = 2 ** table.add(random.uniform(6, 10, len(table)), axis=0)
    counts = pd.DataFrame(
        random.poisson(levels * random.uniform(0.5, 2, table.shape[1])), table.index, table.columns
    )
    table = {"counts": counts, "linear": levels, "log2": np.log2(levels)}[scale].mask(
        random.random(table.shape) < 0.03
    )
    assert (
        len(significant(grnfit.activity(genome.network[COLUMNS], table, scale=scale)) ^ significant(found))
        <= 1
    )


@pytest.mark.parametrize("role", ["expression", "steady_states"])
def test_a_sample_with_no_time_is_its_own_condition(genome, role):
    table = frame(genome).iloc[:, 3::3].set_axis([f"mutant {name}" for name in "abcdefg"], axis=1)
    result = grnfit.activity(genome.network[COLUMNS], **{role: table})
    assert list(result.activities.condition.unique()) == list(table.columns)
    assert result.activities.time.isna().all()
    assert len(significant(result) & set(RESPONDING)) >= 8


def test_small_regulons_and_unmeasured_targets_are_listed(genome):
    more = pd.DataFrame([("Tiny", "G1", 1), ("Absent", "nowhere", -1)], columns=COLUMNS)
    result = grnfit.activity(pd.concat([genome.network[COLUMNS], more]), genome.expression)
    small = result.regulators.set_index("regulator").loc[["Tiny", "Absent"]]
    assert list(small.targets) == [1, 0] and small.score.isna().all()
    assert result.edges.verdict.iloc[-1] == "not measured"


def test_bad_input_names_its_cause(genome):
    network, table = genome.network[COLUMNS], frame(genome)
    few = network.head(200)
    cases = {
        "one organism": (network, table.set_axis("ENSG" + table.index.str[1:] + "X")),
        "nothing to compare": (network, table.iloc[:, [5]]),
        "all measured genes": (few, table.loc[sorted({*few.regulator, *few.target})]),
        "No regulator has 5 measured targets": (network.groupby("regulator").head(2), table),
    }
    for cause, inputs in cases.items():
        with pytest.raises(grnfit.InputError, match=cause):
            grnfit.activity(*inputs, scale="log2")


def test_a_saved_result_opens_whole(found, tmp_path):
    found.save(tmp_path, report=False)
    again = grnfit.load(tmp_path)
    for name, table in found.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table, check_dtype=False)
    assert str(again) == str(found)


def test_the_printed_command_fits_the_core_network(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = command("activity", "--example", "stress", "-o", "my result", "--no-report").stdout
    assert set(pd.read_csv("my result/core.csv").regulator) == {"TF1", "TF2", "TF3", "TF4"}
    (line,) = (line for line in printed.splitlines() if "grnfit fit" in line)
    assert command(*shlex.split(line)[1:], "--no-report").exit_code == 0
    assert len(pd.read_csv("core-fit/edges.csv")) == len(pd.read_csv("my result/core.csv"))


def test_fit_points_here_when_it_would_take_hours(shared):
    folder = shared / "dexamethasone"
    with pytest.raises(grnfit.InputError, match="grnfit activity"):
        grnfit.fit(
            shared / "priors/collectri_human.tsv.gz",
            folder / "expression.tsv.gz",
            samples=folder / "samples.tsv",
            scale="log2",
            regulators="mrna",
        )


def test_negative_levels_become_missing_with_a_notice(genome, caplog):
    levels = 2 ** frame(genome)
    levels.iloc[:3, 4] = -1.0
    found = grnfit.activity(genome.network[COLUMNS], levels, scale="linear")
    assert "3 values below 0 have no logarithm" in caplog.text
    levels.iloc[:3, 4] = np.nan
    assert found.regulators.equals(
        grnfit.activity(genome.network[COLUMNS], levels, scale="linear").regulators
    )


@pytest.mark.parametrize("column", [["regulator=boss", "gene=thing"], {"regulator": "boss", "gene": "thing"}])
def test_the_next_command_runs_where_columns_were_named(genome, command, tmp_path, monkeypatch, column):
    monkeypatch.chdir(tmp_path)
    frame(genome).rename_axis("thing").to_csv("data.csv")
    network = genome.network[COLUMNS].rename(columns={"regulator": "boss"})
    (found := grnfit.activity(network, "data.csv", column=column)).save("out", report=False)
    words = shlex.split(found.described(tmp_path / "out").splitlines()[-1])
    (tmp_path / "data.csv").unlink()
    assert command("check", *words[2:-2]).exit_code == 0
