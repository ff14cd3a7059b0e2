"""Verdicts, on simulations that keep and break the model, and on real data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks import real_calls
from benchmarks.calls import DESIGNS, REPORTED_SEEDS, scores, trial
from benchmarks.simulated_stress import Stress, random_stress, with_shuffled_labels
from grnfit import Condition, Expression, Network, Parameter
from grnfit.expression.study import Study
from grnfit.inference.control import wiring_p
from grnfit.inference.posing import pose

CALLS = ["activates", "represses"]


def scored(design, networks):
    seeds = range(REPORTED_SEEDS, REPORTED_SEEDS + networks)
    return scores(pd.concat(trial(DESIGNS[design], seed, starts=8) for seed in seeds))


@pytest.mark.parametrize(
    ("design", "networks", "most_wrong", "least_right"),
    [
        ("against the wild type, true model", 30, 0.05, 0.45),
        ("against the wild type, own activities", 6, 0.1, 0.3),
        ("against the wild type, lagging activities", 6, 0.1, 0.3),
    ],
)
def test_mutants_against_the_wild_type_give_right_calls(design, networks, most_wrong, least_right):
    found = scored(design, networks)
    assert found["wrong or idle, of the calls"] <= most_wrong
    assert found["called rightly, of the edges"] >= least_right
    assert found["no effect"] == found["of those, idle"] > 0


def test_trusted_mutants_against_their_own_time_0_add_to_the_wild_type():
    found, alone = scored("own time 0, trusted", 4), scored("wild type alone, trusted", 4)
    assert found["wrong or idle, of the calls"] <= 0.05
    assert found["called rightly, of the edges"] > alone["called rightly, of the edges"]


@pytest.mark.parametrize("design", ["own time 0, own activities", "own time 0, shuffled labels"])
def test_a_settled_mutant_against_its_own_time_0_is_no_anchor(design):
    assert scored(design, 2)["calls"] == 0


@pytest.mark.parametrize("design", ["pure noise, trusted", "pure noise, trusted, no column for time 0"])
def test_the_error_of_a_shared_time_0_is_not_taken_for_regulation(design):
    found = scored(design, 4)
    assert found["calls"] < 0.03 * found["edges"]


@pytest.mark.parametrize("baseline", ["own", "wild-type"])
def test_the_control_passes_the_true_wiring_and_fails_shuffled_labels(baseline):
    passed = []
    for seed in range(REPORTED_SEEDS, REPORTED_SEEDS + 200):
        random = np.random.default_rng([2026, seed])
        truth = random_stress(random)
        data = truth.measure(random, baseline)
        rates = tuple(
            Parameter("degradation", gene, value=rate, fixed=True) for gene, rate in truth.rates.items()
        )
        studies = (Study(truth.network, given, rates) for given in (data, with_shuffled_labels(random, data)))
        passed.append([wiring_p(pose(study), 0) <= 0.05 for study in studies])
    true, shuffled = np.mean(passed, axis=0)
    assert true >= 0.8
    assert shuffled <= 0.1


def regulon(swing=0.0, weights=(2, -2, 2, -2, 2, -2, 0)):
    """The mRNA of R rises. With a `swing` far below zero, its activity falls all the same."""
    genes = ("R", *(f"T{index}" for index in range(len(weights))))
    weights, only_r = np.array(weights, dtype=float), np.eye(len(genes))[0]
    network = Network(genes, tuple(("R", gene) for gene in genes[1:]))
    threshold = np.append(2.0, weights)
    return Stress(network, weights, threshold, -1.2 * only_r, 0.3 - 0.26 * only_r, swing * only_r, ())


def fit(truth, baseline="wild-type", noise=0.05, **options):
    data = truth.measure(np.random.default_rng(0), baseline, noise)
    return grnfit.fit(truth.network, data, scale="log2-ratio", degradation=truth.rates, starts=8, **options)


def test_an_association_alone_is_no_call_and_its_sign_is_an_even_bet():
    edges = fit(regulon()).edges
    assert list(edges.association[:2]) == ["positive", "negative"]
    assert (edges.verdict == "undetermined").all()
    assert np.allclose(edges.sign_confidence, 0.5)
    assert (edges.reason == "nothing shows which way the regulator's activity moves").all()


@pytest.mark.parametrize("word", [{"trust_mrna": True}, {"trust": "r"}])
def test_the_users_word_turns_associations_into_calls(word):
    edges = fit(regulon(), noise=0.02, **word).edges
    assert list(edges.verdict[:6]) == CALLS * 3
    assert edges.verdict[6] not in CALLS
    assert edges.sign_confidence.equals(edges.association_confidence)


def test_known_signs_do_not_anchor_a_regulators_other_edges():
    truth = regulon()
    signs = pd.DataFrame(truth.network.edges, columns=["regulator", "target"]).assign(
        sign=np.sign(truth.weights)
    )
    assert list(fit(truth, signs=signs[:4]).edges.verdict) == ["sign given"] * 4 + ["undetermined"] * 3


@pytest.mark.parametrize("seed", [11, 14, 30])
def test_shuffled_labels_that_pass_the_control_by_chance_give_no_calls(seed):
    edges = trial(DESIGNS["against the wild type, shuffled labels"], seed, starts=8)
    assert not edges.called.any()
    assert edges.reason.str.contains("labels are in doubt").any()


def test_a_mutants_effect_counts_only_in_a_direction_in_which_it_stands_out_from_the_genome():
    """A third of all genes rise in the mutant, by more than the repressed targets do. None falls."""
    truth, random = replace(regulon(weights=(2,) * 6 + (-1,) * 3), deleted=("R",)), np.random.default_rng(0)
    data, others = truth.measure(random, "wild-type", 0.05), tuple(f"X{index}" for index in range(900))
    rise = np.where(np.arange(900) < 300, 3.0, 0.0)[:, None]
    genome = data.transformed(
        lambda one: np.vstack(
            [one.values, random.normal(rise * bool(one.deleted), 0.05, (900, one.times.size))]
        )
    )
    alone, controlled = (
        grnfit.fit(truth.network, given, scale="log2-ratio", degradation=truth.rates, starts=8)
        for given in (data, replace(genome, genes=data.genes + others))
    )
    assert list(alone.edges.verdict) == ["activates"] * 6 + ["represses"] * 3
    assert list(controlled.edges.verdict) == ["activates"] * 6 + ["undetermined"] * 3
    assert "whole genome's table" in str(alone) and "whole genome's table" not in str(controlled)


@pytest.mark.parametrize("swing", [0.0, -3.0])
def test_a_mutant_gives_the_true_sign_or_none_whichever_way_the_activity_runs(swing):
    edges = fit(replace(regulon(swing), deleted=("R",))).edges
    called = edges.verdict.isin(CALLS)
    assert list(edges.verdict[called]) == list(np.array(CALLS * 3 + ["idle"])[called])
    assert called.sum() == 6 or swing
    assert edges.verdict[6] == "no effect"


def test_an_effect_through_another_regulator_is_not_called_direct():
    """R acts on T only through Q, and both have a mutant."""
    network = Network(("R", "Q", "T"), (("R", "Q"), ("Q", "T"), ("R", "T")))
    flat = np.zeros(3)
    truth = Stress(
        network, np.array([2.0, 2, 0]), np.array([0.0, 2, 2]), flat - 0.5, flat + 0.1, flat, ("R", "Q")
    )
    assert [verdict in CALLS for verdict in fit(truth).edges.verdict] == [True, True, False]


def test_knockouts_at_steady_state_are_an_anchor():
    truth, random = regulon(), np.random.default_rng(0)
    conditions = tuple(
        Condition(
            name, np.full(4, np.inf), truth.levels([2000.0], gone) * 2 ** random.normal(0, 0.05, (8, 4)), gone
        )
        for name, gone in {"wt": (), "dR": ("R",)}.items()
    )
    edges = grnfit.fit(truth.network, Expression(truth.network.genes, conditions, "linear"), starts=8).edges
    assert list(edges.verdict[:6]) == CALLS * 3


def test_nothing_is_called_for_a_badly_fitted_target_or_an_unmeasured_regulator():
    truth = regulon()
    (series,) = truth.measure(np.random.default_rng(0), "own", 0.05).conditions
    options = {"scale": "log2-ratio", "degradation": truth.rates, "starts": 8, "trust_mrna": True}

    def edges_with(row, values):
        changed = series.values.copy()
        changed[row] += values
        return grnfit.fit(
            truth.network, Expression(truth.network.genes, (replace(series, values=changed),)), **options
        ).edges

    zigzag = edges_with(1, np.repeat([0, 2, -2, 2, -2, 2], 3))
    assert (zigzag.verdict[0], zigzag.reason[0]) == ("undetermined", "the target is badly fitted")
    assert zigzag.verdict[1] == "represses"
    assert (edges_with(0, np.nan).verdict == "undetermined").all()


def test_trust_that_could_do_nothing_is_refused():
    with pytest.raises(grnfit.InputError, match="these are not: T1"):
        fit(regulon(), trust="T1")
    with pytest.raises(grnfit.InputError, match="leave out --trust"):
        fit(regulon(), trust="R", trust_mrna=True)
    with pytest.raises(grnfit.InputError, match="Choose from: settled, sudden"):
        fit(regulon(), deletion="slow")


def test_the_next_experiment_is_the_one_that_anchors():
    found = grnfit.analyze.next_experiment(fit(replace(regulon(), deleted=("R",)), "own"))
    assert tuple(found.table.loc[0, ["experiment", "anchors"]]) == ("delete R", 7)
    assert "against the wild type" in found.summary
    assert not grnfit.analyze.next_experiment(fit(regulon(), trust_mrna=True)).table.anchors.any()


@pytest.mark.parametrize("objective", ["standard", "paper"])
def test_verdicts_are_saved(tmp_path, objective):
    result = fit(replace(regulon(), deleted=("R",)), "own", objective=objective, trust="R")
    result.save(tmp_path, report=False)
    again = grnfit.load(tmp_path)
    pd.testing.assert_frame_equal(again.edges, result.edges)
    pd.testing.assert_frame_equal(again.simulate("R", times=[0, 30]), result.simulate("R", times=[0, 30]))
    assert str(again) == str(result)
    assert again.hyperparameters.baseline_share == result.hyperparameters.baseline_share


def test_lexa_is_not_called_an_activator(shared):
    """Its mRNA rises as the protein is cleaved, so each association is the opposite of the truth."""
    _, edges = real_calls.fit("sos", starts=8)
    assert (edges.association == "positive").any()
    assert not edges.verdict.isin(CALLS).any()


def test_db5_fails_its_control_as_it_fails_cross_validation(db5):
    assert grnfit.fit(db5, starts=16).supported is False
