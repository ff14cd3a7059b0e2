import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import grnfit
from benchmarks import simulated_gal as gal
from benchmarks.sem_discovery import FACTORS, on_samples, score
from grnfit.cli import app
from grnfit.errors import InputError
from grnfit.network import Network
from grnfit.network.chain import deepest_chain
from grnfit.sem.discovery.candidates import ModelSpace, renamed
from grnfit.sem.discovery.search import folds_of
from grnfit.sem.result import Discovery
from grnfit.terminal.commands import example_files
from grnfit.writing.records import read_record

SMALL = Network.from_edges([("top", "YAL034W-A"), *(("YAL034W-A", gene) for gene in "abcde")])


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def small_profiles(count=600):
    """A regulator with one target, whose protein drives four of its five."""
    random = np.random.default_rng(0)
    top, own, hidden = random.normal(size=(3, count))
    middle = 0.6 * top + own
    targets = np.outer(middle + hidden, [0.9, 0.8, -0.7, 0.6, 0]) + random.normal(size=(count, 5))
    samples = [f"GSE{row // 20}_{row % 20}" for row in range(count)]
    return pd.DataFrame(np.column_stack([top, middle, targets]), samples, SMALL.genes)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discover") / "out"
    ran = run("sem", "discover", "--example", "gal", "-o", folder)
    assert ran.exit_code == 0, ran.output
    return folder


def test_the_example_is_the_papers_model(shared):
    theirs = pd.read_csv(shared / "sem" / "gal" / "population_cov.csv", index_col=0)
    ours = pd.read_csv(example_files("gal")["cov"], index_col=0)
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, atol=1e-6)


def test_a_path_that_most_tied_networks_lack_is_not_solid(example):
    found = Discovery._of(read_record(example))
    deleted, paths = found.tables["alternatives"].deleted, found.paths
    lacking = [
        deleted.str.contains(f"{path}(?:;|$)").mean() > 0.5 for path in paths.source + " -> " + paths.target
    ]
    arrows = [patch for patch in found.plot().axes[0].patches if hasattr(patch, "get_arrowstyle")]
    assert any(lacking) and [arrow.get_linestyle() == ":" for arrow in arrows] == list(
        np.array(lacking) | (paths.weight.abs() < 1.96 * paths.se)
    )
    assert len(str(found).split()) <= 120 and found._opening().headline.startswith("Simulated")


def test_signs_are_worded_as_associations(example):
    discovered = json.loads((example / "analysis.json").read_text())["summary"]
    written = grnfit.sem.fit("F =~ " + " + ".join(SMALL.genes[2:6]), small_profiles()).summary
    assert all("an association, not yet activation" in summary for summary in (discovered, written))


def test_the_population_gives_the_true_paths_and_signs(example):
    paths = pd.read_csv(example / "paths.csv").set_index(["source", "target"])["standardised"]
    assert len(paths) >= 21
    assert set(paths.index) <= renamed(frozenset(gal.PATHS), FACTORS)
    for path, printed in {
        ("GAL80", "GAL4_A"): 0.172,
        ("GAL4_B", "GAL7"): -0.586,
        ("MIG1_A", "HXT2"): 0.432,
    }.items():
        assert paths[path] == pytest.approx(printed, abs=0.01)
    under = pd.read_csv(example / "targets.csv").set_index("gene")["under"]
    assert list(under[["GAL80", "GAL2", "GAL7"]]) == ["one factor", "complex", "both"]
    facts = json.loads((example / "fit.json").read_text())
    assert (facts["complexes"], facts["network_fit"], facts["error_covariances"]) == (
        "GAL4 + GAL80",
        "good",
        0,
    )
    assert not pd.read_csv(example / "alternatives.csv")["has_complex"].all()


def test_the_model_reads_back(example):
    again = grnfit.sem.fit(example / "model.lav", cov=example_files("gal")["cov"], n=gal.PROFILES)
    both = pd.read_csv(example / "parameters.csv").merge(again.parameters, on=["lhs", "op", "rhs"])
    assert len(both) >= 36
    np.testing.assert_allclose(both["est_x"], both["est_y"], atol=1e-4)


def test_samples_give_most_paths_and_invent_no_complex():
    scores = on_samples(range(4)).mean()
    assert scores["precision"] >= 0.9 and scores["recall"] >= 0.8
    assert not on_samples(range(3), gal.NO_COMPLEX)["complex"].any()


def test_a_listed_edge_is_not_turned_round_into_a_complex():
    # With a second target in common, GAL4 may join MIG1's factors, which fits this sample slightly better.
    space = ModelSpace(deepest_chain(Network.from_edges([*gal.NETWORK.edges, ("MIG1", "LAP3")]), 15))
    assert not score(gal.sample(39, gal.NO_COMPLEX).cov(), space=space)["complex"]


@pytest.mark.parametrize("table", ["gasch", "m3d"])
def test_real_data_fit_poorly(shared, table):
    yeast = shared / "yeast"
    data, names = yeast / f"{table}_gal_genes.tsv", yeast / "orf_names.tsv"
    found = grnfit.sem.discover(gal.NETWORK, data, names=names)
    assert "poor fit" in found.summary and found.facts["network_rmsea"] > found.facts["rmsea"]
    assert grnfit.sem.fit(found.syntax, data, names=names).facts["chisq"] == pytest.approx(
        found.facts["chisq"]
    )
    assert not found.facts["complexes"]
    if table == "gasch":
        strong = found.paths[found.paths["standardised"].abs() > 0.8]
        assert {"GAL1", "GAL2", "GAL7"} in list(strong.groupby("source")["target"].agg(set))


def test_another_network_with_both_checks(tmp_path):
    small_profiles().to_csv(tmp_path / "data.csv")
    found = grnfit.sem.discover(SMALL, tmp_path / "data.csv", bootstrap=6, held_out=True, workers=2)
    factor = "YAL034W-A_A"
    truth = {("top", "YAL034W-A"), ("YAL034W-A", factor), *((factor, gene) for gene in "abcd")}
    assert set(zip(found.paths["source"], found.paths["target"], strict=True)) == truth
    assert list(found.paths.query("weight < 0")["target"]) == ["c"]
    assert found.tables["bootstrap"].query("in_model")["frequency"].min() > 0.8
    deviance = found.tables["held_out"].groupby("model")["deviance"].mean()
    # Twice the entropy of the true model: all seven errors have variance 1, and the factor adds a term.
    assert deviance["network"] == pytest.approx(7 * np.log(2 * np.pi * np.e) + np.log(3.3), abs=0.4)
    assert deviance["network"] < deviance["no paths"] - 2


def test_a_true_error_covariance_is_added_after_the_verdict(tmp_path):
    data = small_profiles()
    data["e"] += 0.8 * data["top"] - 0.8 * 0.6 / 1.36 * data["YAL034W-A"]
    data.to_csv(tmp_path / "data.csv")
    found = grnfit.sem.discover(SMALL, tmp_path / "data.csv")
    assert found.facts["network_fit"] == "poor"
    assert "top ~~ e" in list(found.tables["steps"]["detail"])


def test_the_papers_procedure_by_name(tmp_path):
    data = small_profiles()
    data.loc["GSE3_4", "b"] = 40
    data.to_csv(tmp_path / "data.csv")
    found = grnfit.sem.discover(SMALL, tmp_path / "data.csv", procedure="paper", outliers="grubbs")
    assert ("b", "GSE3_4") in found.tables["outliers"].set_index(["gene", "sample"]).index
    assert "meets the paper's four thresholds" in found.summary


def test_unrelated_genes_give_no_path(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(2).normal(size=(500, 7)), columns=SMALL.genes)
    found = grnfit.sem.discover(SMALL, noise)
    found.save(tmp_path / "out")
    assert found.paths.empty and set(found.tables["targets"]["under"]) == {"no factor"}


def test_folds_keep_experiments_whole():
    experiments = np.random.default_rng(0).integers(0, 12, 200)
    folds = pd.Series(folds_of(experiments))
    assert folds.nunique() == 5 and (folds.groupby(experiments).nunique() == 1).all()


def test_bad_input(shared, tmp_path):
    with pytest.raises(InputError) as raised:
        grnfit.sem.discover(SMALL, cov="cov.csv", procedure="aic", held_out=True)
    assert len(raised.value.faults) == 3
    with pytest.raises(InputError, match="Give --experiments"):
        grnfit.sem.discover(SMALL, small_profiles().reset_index(drop=True), held_out=True)
    yeast = shared / "yeast"
    with pytest.raises(InputError, match="--regulator"):
        grnfit.sem.discover(yeast / "balaji2006_network.tsv", yeast / "gasch_hs1.tsv")
    with pytest.raises(InputError, match="profiles are few for the chain"):
        grnfit.sem.discover(
            yeast / "balaji2006_network.tsv",
            yeast / "gasch_hs1.tsv",
            regulator="GAL4",
            stages=1,
            names=yeast / "orf_names.tsv",
        )
    ran = run("fit", "--example", "gal", "-o", tmp_path / "out")
    assert ran.exit_code == 2 and "for another command" in ran.output
