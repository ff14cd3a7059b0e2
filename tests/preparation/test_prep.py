from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import grnfit
from grnfit.expression.scales import COUNTS
from grnfit.options import declared
from grnfit.preparation.options import PrepOptions

GENES = ["A", "B", "=1+1", *(f"g{number}" for number in range(200))]
BOTH = "--expression wt.csv --expression ko.csv --deleted ko.csv=A"


@pytest.fixture
def prep(command, tmp_path, monkeypatch):
    """Run the command beside simulated counts, in which B rises eightfold."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    times = np.repeat([0, 15, 30], 3)
    for name in ("wt", "ko"):
        means = np.full((len(GENES), 9), 1000.0) * random.uniform(0.5, 2, 9)
        means[1, times > 0] *= 8
        headings = [f"{time} min" for time in times]
        pd.DataFrame(random.poisson(means), GENES, headings).to_csv(f"{name}.csv", index_label="gene")
    Path("edges.csv").write_text("regulator,target\nA,B\nB,=1+1\ng1,g2\n")
    return lambda options: command("prep", *options.split(), "-o", "out")


def test_counts_go_through_to_a_fit(prep, command):
    done = prep(f"{BOTH} --scale counts --baseline wild-type --network edges.csv --largest-part")
    assert done.exit_code == 0, done.stderr
    assert "Network of 3 genes and 2 edges" in done.stdout
    table = pd.read_csv("out/statistics.csv").query("gene == 'B' and time > 0")
    assert_allclose(table["mean"], 3, atol=0.15)
    assert (table["q_moderated"] < 1e-6).all()
    assert len(pd.read_csv("out/size_factors.csv")) == 18
    assert not Path("out/outliers.csv").exists()
    assert not any(line.startswith("=") for line in Path("out/expression.csv").read_text().splitlines())

    written = grnfit.read_expression("out/expression.csv")
    made = grnfit.prep(["wt.csv", "ko.csv"], deleted={"ko": "A"}, scale="counts", baseline="wild-type")
    assert (written.genes, written.scale, written.time_unit) == (tuple(GENES), "log2-ratio", "minutes")
    labels = [(condition.name, condition.deleted, condition.baseline) for condition in written.conditions]
    assert labels == [("wt", (), "own"), ("ko", ("A",), "wild-type")]
    for read, condition in zip(written.conditions, made.expression.conditions, strict=True):
        assert_array_equal(read.times, condition.times)
        assert_array_equal(read.values, condition.values)
    fit = "fit --network out/network.csv --expression out/expression.csv --starts 2 --no-report -o fit"
    assert command(*fit.split()).exit_code == 0


def test_fold_changes_need_no_time_0(prep):
    Path("fold.csv").write_text("gene,5,5\nA,2,8\nB,0.5,1\n")
    assert prep("--expression fold.csv --scale ratio").exit_code == 0
    assert pd.read_csv("out/expression.csv")["value"].tolist() == [1, 3, -1, 0]


def test_outliers_are_listed_and_z_scores_kept_apart(prep):
    Path("ratios.csv").write_text("gene,0,1,2,3,4,5\nA,0,0.1,-0.1,4,0.2,-0.2\nB,0,1,2,1,0,-1\n")
    assert prep("--expression ratios.csv --outliers condition --z-scores").exit_code == 0
    assert pd.read_csv("out/outliers.csv")[["gene", "time", "value"]].to_numpy().tolist() == [["A", 3, 4]]
    left = np.array([0, 0.1, -0.1, np.nan, 0.2, -0.2])
    assert_allclose(pd.read_csv("out/expression.csv")["value"][:6], left)
    assert_allclose(pd.read_csv("out/z_scores.csv")["z"][:6], left / np.sqrt(0.1 / 4), atol=1e-12)


def test_a_network_is_cut_without_data(prep):
    assert prep("--network edges.csv --genes a,g1 --neighbours 1").exit_code == 0
    assert grnfit.read_network("out/network.csv").edges == (("A", "B"), ("g1", "g2"))


@pytest.mark.parametrize(
    ("options", "messages"),
    [
        ("", ["Give --expression"]),
        ("--expression wt.csv", ["--scale"]),
        (f"{BOTH} --scale counts --network edges.csv --genes ZZ", ["--baseline own", "Gene ZZ"]),
        ("--expression wt.csv --scale counts --baseline wild-type", ["--deleted"]),
        ("--expression wt.csv --scale tpm --genes A", ["Unknown scale", "need --network: --genes"]),
        ("--expression wt.csv --scale counts --outliers all", ["condition or replicates"]),
        ("--network edges.csv --normalise --genes A,g1", ["need --expression", "No edge joins"]),
    ],
)
def test_faults_are_reported_together_and_nothing_is_written(prep, options, messages):
    done = prep(options)
    assert done.exit_code == 2
    assert all(message in done.stderr for message in messages), done.stderr
    assert not Path("out").exists()


def test_an_input_is_not_replaced(prep):
    assert prep("--network edges.csv").exit_code == 0
    assert "replace the input" in prep("--network out/network.csv --largest-part --overwrite").stderr


def test_a_sample_sheet_and_names_lead_to_the_networks_spelling(prep):
    Path("levels.csv").write_text("probe,s1,s2,s3,s4\np1,4,5,1,2\np2,6,9,3,2\np3,7,6,8,8\n")
    Path("sheet.csv").write_text(
        "sample,time,condition,deleted,baseline\ns1,0,wt,,\ns2,5,wt,,\ns3,0,ko,a,own\ns4,5,ko,a,own\n"
    )
    Path("names.csv").write_text("probe,gene\np1,a\np2,a\np3,b\n")
    done = prep(
        "--expression levels.csv --scale log2 --samples sheet.csv --names names.csv --network edges.csv"
    )
    assert done.exit_code == 0, done.stderr
    written = grnfit.read_expression("out/expression.csv")
    assert (written.genes, written.conditions[1].deleted) == (("A", "B"), ("A",))
    assert written.conditions[0].values.tolist() == [[0, 2], [0, -1]]


def test_signs_are_not_dropped_silently(prep, command):
    assert "signs" not in prep("--network edges.csv").stderr
    Path("signed.csv").write_text("regulator,target,sign\nA,B,-\ng1,g2,+\n")
    assert "leaves out the signs of signed.csv" in prep("--network signed.csv --genes A,B --overwrite").stderr
    advised = "check --network out/network.csv --expression wt.csv --scale counts --signs signed.csv"
    assert command(*advised.split()).exit_code == 0


def test_the_help_gives_the_pseudocount_that_is_used():
    assert declared(PrepOptions)["pseudocount"][1].shown == f"{COUNTS.pseudocount:g} for counts"
