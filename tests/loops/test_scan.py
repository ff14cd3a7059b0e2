import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import grnfit
from benchmarks import simulated_scan as simulated
from grnfit.loops.report import scan_summary
from grnfit.loops.result import KINDS
from grnfit.loops.scanning import default_pairs
from grnfit.writing.records import read_record


def table_of(data):
    course = data.conditions[0]
    return pd.DataFrame(course.values, pd.Index(data.genes, name="gene"), course.times).reset_index()


@pytest.fixture(scope="module")
def study():
    random = np.random.default_rng(0)
    levels = simulated.simulate(simulated.waves(40, random), random)
    data = simulated.measure(levels, 0.03, random, np.linspace(5, 80, 12))
    return simulated.claimed_network(data.genes, 20, random), data


@pytest.fixture(scope="module")
def found(study):
    return grnfit.loops.scan(*study, workers=1)


@pytest.fixture
def files(study, tmp_path):
    pd.DataFrame(study[0].edges, columns=["regulator", "target"]).to_csv(tmp_path / "edges.csv", index=False)
    table_of(study[1]).to_csv(tmp_path / "genes.csv", index=False)
    return "--network", tmp_path / "edges.csv", "--expression", tmp_path / "genes.csv", "--scale", "log2"


def test_true_loops_are_discovered(found):
    table = found.table
    true = table["z"] < "G0060"
    assert table["discovery"][true].sum() >= 10 and table["discovery"][~true].sum() <= 3
    assert table["q"].to_numpy() == pytest.approx(false_discovery_control(table["p_support"]))
    assert found.facts["smallest_q"] == pytest.approx(40 / 1000)


def test_one_loop_ranks_as_it_does_in_a_scan(study, found):
    row = found.table.iloc[25]
    alone = grnfit.loops.test((row.x, row.y, row.z), study[1], null_pairs=999).table.iloc[0]
    columns = ["p_support", "p_xy", "p_xz", "p_yz"]
    assert alone[columns].tolist() == row[columns].tolist()


def test_null_pairs_grow_with_the_loops():
    assert [default_pairs(loops, 0.1) for loops in (1, 500, 2800, 10**6)] == [999, 5000, 28_000, 99_999]


def test_the_command_saves_all_that_the_figure_needs(command, files, found, tmp_path):
    folder = tmp_path / "scan"
    assert command("loops", "scan", *files, "--workers", 2, "-o", folder).exit_code == 0
    record = json.loads((folder / "analysis.json").read_text())
    tables = {name: pd.read_csv(folder / f"{name}.csv") for name in record["tables"]}
    assert record["format_version"] and record["summary"] == found.summary
    assert tables["loops"]["p_support"].to_numpy() == pytest.approx(found.table["p_support"])
    figure = KINDS[record["kind"]]._of(read_record(folder)).plot()
    assert figure.axes[0].get_title() == f"Discoveries: {found.facts['discoveries']} of 40"
    drawn = [[text.get_text() for text in axes.texts[:3]] for axes in figure.axes[1:]]
    assert drawn == found.table[found.table.discovery][["x", "y", "z"]].to_numpy().tolist()[:6]
    assert "--overwrite" in command("loops", "scan", *files, "-o", folder).stderr


def test_all_faults_come_at_once(command, files, tmp_path):
    wrong = (
        "--type",
        "C9",
        "--gate",
        "xor",
        "--fdr",
        10,
        "--null-pairs",
        3,
        "--complete",
        75,
        "--exponent",
        0,
    )
    result = command("loops", "scan", *files, *wrong, "-o", tmp_path / "scan")
    assert (result.exit_code, result.stderr.count("Error:")) == (2, 6)
    assert not (tmp_path / "scan").exists()


def test_refusals(study):
    network, data = study
    for given, cause in [
        ((network, data.for_genes(data.genes[:12])), "needs 30 genes or more. There are 12"),
        ((grnfit.Network.from_edges(network.edges[:2]), data), "no feed-forward loop"),
        ((network, replace(data, genes=tuple(f"p{gene}" for gene in data.genes))), "--names"),
        ((network, table_of(data).iloc[:, :4]), "a course of 4 time points"),
    ]:
        with pytest.raises(grnfit.InputError, match=cause):
            grnfit.loops.scan(*given, scale="log2")


def test_loops_without_data_are_listed(study):
    table = table_of(study[1])
    table.iloc[0, 1:4] = table.iloc[3, 1:5] = np.nan  # 9 and 8 of 12 values
    table.iloc[7, 1:] = 1.0
    scan = grnfit.loops.scan(study[0], table.drop(11), scale="log2", types="C1", null_pairs=19)
    assert scan.tables["untested"]["reason"].tolist() == [
        "G0003 has values at only 8 of 12 time points",
        "G0007 never changes",
        "G0011 is not in the expression data",
    ]
    assert (scan.facts["tested"], scan.facts["pool_genes"]) == (37, 117)


@pytest.mark.parametrize(("shared_response", "verdict"), [(0, "sound"), (3, "liberal")])
def test_shuffling_shows_regulators_that_differ_from_random_genes(shared_response, verdict):
    random = np.random.default_rng(0)
    values = random.normal(0, 0.2, (6000, 8))
    values[:120] += shared_response * np.exp(-(((simulated.TIMES - 25) / 15) ** 2))
    genes = tuple(f"G{row:04}" for row in range(6000))
    data = grnfit.Expression(genes, (grnfit.Condition("noise", simulated.TIMES, values),), "log2")
    network = simulated.claimed_network(genes[:120], 0, random)
    scan = grnfit.loops.scan(network, data, types="C1")
    assert scan.facts["null_check"] == verdict
    assert ("too small" in scan.summary) == (verdict == "liberal")
    assert verdict == "liberal" or "No loop is a discovery" in scan.summary
    shuffled = scan.tables["shuffled"]
    assert set(network.edges).isdisjoint([*zip(shuffled.x, shuffled.z), *zip(shuffled.y, shuffled.z)])  # noqa: B905


def test_a_lone_loop_says_that_its_null_is_unchecked(study, tmp_path):
    scan = grnfit.loops.scan(grnfit.Network.from_edges(study[0].edges[:3]), study[1], types="C1")
    assert "could not be checked" in scan.summary
    assert "associations, not yet activation" in scan.summary
    scan.save(tmp_path / "scan")
    assert (tmp_path / "scan" / "figure.png").exists()


def test_an_interrupted_scan_resumes(study, found, caplog, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)

    def interrupt(work, done, total):
        if work == "Fitting random pairs" and done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        grnfit.loops.scan(*study, workers=1, progress=interrupt)
    assert grnfit.loops.scan(*study, workers=1).table.equals(found.table)
    assert "Resuming" in caplog.text


def test_counts_take_the_pseudocount_of_a_fit(study):
    course = study[1].conditions[0]
    counts = replace(course, values=np.random.default_rng(0).poisson(20 * 2**course.values) + 1.0)
    data = replace(study[1], conditions=(counts,), scale="counts")
    default, five, half = (
        grnfit.loops.scan(study[0], data, types="C1", null_pairs=19, pseudocount=added).table
        for added in (None, 5, 0.5)
    )
    assert default.equals(five) and not default.equals(half)


def test_the_summary_names_near_ties_and_explains_the_types(study):
    scan = grnfit.loops.scan(grnfit.Network.from_edges(study[0].edges[:3]), study[1], types="I1")
    loops = pd.concat([scan.table] * 3, ignore_index=True).assign(
        z=["a", "b", "c"], p_support=[0.01, 0.012, 0.2]
    )
    text = scan_summary(loops, {**scan.facts, "null_pairs": 999})
    assert f"nearly tied with {loops.x[0]}/{loops.y[0]}/b, so" in text and "nearly tied" not in scan.summary
    assert "In I1, Y moves with X's mRNA, and Z with X's and against Y's." in text
