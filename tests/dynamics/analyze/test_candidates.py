from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import trapezoid

import grnfit
from benchmarks.simulated import random_truth
from grnfit.dynamics.analyze.refits import network_evidence

TRUTH = random_truth(np.random.default_rng(1), 5, edges_per_gene=1.4)
DATA = TRUTH.measure(np.random.default_rng(1), np.array([5, 15, 30, 60]), 0.15, 2, ["G1", "G2"])


def frame(edges):
    return pd.DataFrame(list(edges), columns=["regulator", "target"])


@pytest.fixture(scope="module")
def result():
    few = grnfit.Network(DATA.genes, TRUTH.network.edges[:3])
    return grnfit.fit(few, DATA, degradation=TRUTH.rates, starts=4, uncertainty=False, deletion="sudden")


def test_the_true_network_beats_one_with_fewer_edges_and_one_that_fits_closer_with_more(result):
    networks = {"all": frame(product(DATA.genes, repeat=2)), "true": TRUTH.network}
    table = grnfit.analyze.candidates(result, networks, starts=8).table.set_index("network")
    assert table.index[0] == "true"
    assert table.lse["all"] < table.lse["true"] < table.lse["fitted network"]
    assert table.probability["true"] > 0.95


def test_the_score_is_the_integral_of_the_likelihood_over_the_prior():
    held = [*TRUTH.settings(), *(grnfit.Parameter(kind, fixed=True) for kind in ("weight", "degradation"))]
    held += [grnfit.Parameter("threshold", fixed=True), grnfit.Parameter("production", fixed=True)]
    held += [grnfit.Parameter("baseline", fixed=True)]
    regulator, target = TRUTH.network.edges[0]
    held += [grnfit.Parameter("weight", target, regulator, fixed=False)]
    fit = grnfit.fit(TRUTH.network, DATA, parameters=held, starts=1, uncertainty=False, deletion="sudden")
    cost = fit.hyperparameters.cost(fit.problem)
    grid = fit.minima[0].point + np.linspace(-1, 1, 401)
    heights = np.array([cost.at(np.array([weight])).cost + cost.constant for weight in grid])
    mass = trapezoid(np.exp((fit.objective - heights) / 2), grid) * np.sqrt(fit.alpha / (2 * np.pi))
    expected = fit.objective - 2 * np.log(mass)
    assert network_evidence(fit.problem, cost, fit.minima).score == pytest.approx(expected, abs=0.1)


def test_all_genes_without_data_are_named(result):
    with pytest.raises(grnfit.InputError, match=r"network 1 .* no data: X\..*\nnetwork 2 .* no data: Y\."):
        grnfit.analyze.candidates(result, [frame([("X", "G1")]), frame([("G1", "Y")])])
    with pytest.raises(grnfit.InputError, match="Give one that differs"):
        grnfit.analyze.candidates(result, result.network)


def test_the_command_matches_names_whatever_their_case(result, command, tmp_path):
    result.save(tmp_path / "fit")
    frame((a.lower(), b.lower()) for a, b in TRUTH.network.edges).to_csv(tmp_path / "true.csv", index=False)
    assert (
        command("analyze", "candidates", tmp_path / "fit", tmp_path / "true.csv", "--starts", 4).exit_code
        == 0
    )
    assert pd.read_csv(tmp_path / "fit/analyses/candidates/ranking.csv").network[0].endswith("true.csv")
