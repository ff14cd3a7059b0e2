import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks.simulated import random_truth
from grnfit.network.rewiring import same_edge_count

TRUTH = random_truth(np.random.default_rng(1), 6, edges_per_gene=1.4)
DATA = TRUTH.measure(np.random.default_rng(1), np.array([5, 15, 30, 60]), 0.15, 2, ["G1", "G2"])


def fit(network, starts=2, **options):
    return grnfit.fit(
        network, DATA, degradation=TRUTH.rates, starts=starts, uncertainty=False, deletion="sudden", **options
    )


@pytest.mark.parametrize("keep", ["edges", "degrees"])
def test_the_true_network_beats_random_ones(keep):
    random = np.random.default_rng(0)
    truth = random_truth(random, 8)
    data = truth.measure(random, np.array([5, 15, 30, 60]), 0.15, 2, ["G1", "G2"])
    result = grnfit.fit(
        truth.network, data, degradation=truth.rates, starts=2, uncertainty=False, deletion="sudden"
    )
    assert grnfit.analyze.random_networks(result, count=19, keep=keep, starts=2).facts["p"] == 1 / 20


def test_draws_of_the_real_network_itself_count_as_ties():
    found = grnfit.analyze.random_networks(fit(TRUTH.network), count=19, keep="degrees", starts=2)
    copies = np.sum(found.table.shared_edges == len(TRUTH.network.edges))
    assert found.facts["p"] == copies / 20 > 0.05
    assert "So few are possible" in found.summary


def test_wrong_networks_do_not():
    wrong = (same_edge_count(TRUTH.network, np.random.default_rng(seed)) for seed in range(3))
    p = [grnfit.analyze.random_networks(fit(network), count=19, starts=1).facts["p"] for network in wrong]
    assert np.median(p) > 0.2


def test_a_network_scores_the_same_as_a_control_as_when_it_is_the_real_one():
    first = grnfit.analyze.random_networks(fit(TRUTH.network), count=1, starts=3)
    edges = first.tables["edges"].query("network == 'random 1'")
    control = grnfit.Network(DATA.genes, tuple(zip(edges.regulator, edges.target, strict=True)))
    second = grnfit.analyze.random_networks(fit(control, 8, objective="paper"), count=1, starts=3, workers=1)
    assert second.table.score[0] == pytest.approx(first.table.score[1], abs=1e-8)


def test_refusals():
    star = fit(grnfit.Network(DATA.genes, tuple(("G1", gene) for gene in DATA.genes)))
    with pytest.raises(grnfit.InputError, match="No other network with the same in- and out-degrees"):
        grnfit.analyze.random_networks(star, keep="degrees")
    with pytest.raises(grnfit.InputError, match="count must be"):
        grnfit.analyze.random_networks(star, count=0)
    with pytest.raises(grnfit.InputError, match=r"count is 10,001.*\nkeep must be"):
        grnfit.analyze.random_networks(star, count=10_001, keep="all")
    with pytest.raises(grnfit.InputError, match="would take hours"):
        grnfit.analyze.random_networks(star, starts=10**7)


def test_the_command(command, tmp_path):
    fit(TRUTH.network).save(tmp_path / "fit")
    assert command("analyze", "random-networks", tmp_path / "fit", "--count", 3, "--starts", 1).exit_code == 0
    assert len(pd.read_csv(tmp_path / "fit/analyses/random-networks/networks.csv")) == 4
