"""Which regulators get an activity, and what a study then holds."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.dynamics.options import FitOptions, fit_inputs
from grnfit.expression import Condition, Expression
from grnfit.inference.posing import pose
from grnfit.options import takes
from grnfit.reading.study import gather

TARGETS = [f"G{number}" for number in range(1, 21)]
GENES = ("TF", "WEAK", "OTHER", *TARGETS)


def data(*deleted, times=(0.0, 1.0, 2.0, 4.0), wild=True):
    random, strains = np.random.default_rng(0), [()] * wild + [(gene,) for gene in deleted]
    conditions = (
        Condition(
            "-".join(gone) or "wt", np.array(times), random.normal(8, 1, (len(GENES), len(times))), gone
        )
        for gone in strains
    )
    return Expression(GENES, tuple(conditions), "log2")


def edges(regulator, targets, sign=1):
    return pd.DataFrame({"regulator": regulator, "target": targets, "sign": sign})


def study(*parts, expression=None, **options):
    return gather(pd.concat(parts), expression or data(), **options)[0]


FIVE, TWO = edges("TF", TARGETS[:5]), edges("WEAK", TARGETS[5:7], -1)


def test_five_signed_measured_targets_give_an_activity():
    assert study(FIVE, TWO).latent == ("TF",)
    assert study(edges("TF", [*TARGETS[:4], "TF", "UNSEEN"]), TWO).latent == ()
    assert study(FIVE.assign(sign=[1, 1, 1, 1, None]), TWO).latent == ()
    assert study(FIVE, TWO, trust="TF").latent == study(FIVE, TWO, regulators="mrna").latent == ()
    assert study(FIVE, TWO, regulators="activity", given="TF").latent == ("WEAK",)


def test_a_mutant_beside_its_wild_type_stands_for_signs():
    unsigned = edges("TF", TARGETS).drop(columns="sign")
    assert study(unsigned, expression=data("TF")).latent == ("TF",)
    assert study(unsigned[1:], expression=data("TF")).latent == ()
    assert study(unsigned, expression=data("TF", wild=False)).latent == study(unsigned).latent == ()


def test_beside_activities_no_regulator_needs_a_row_and_no_mutant_a_node(caplog):
    parts = edges("AP1", TARGETS[:5]), edges("NFKB", ["G6", "AP1"]), edges("X", ["G7", "G-1x"])
    found = study(*parts, expression=data("OTHER"))
    assert found.latent == ("AP1", "NFKB", "X") and len(found.network.edges) == 7
    assert found.genome.genes == GENES and found.genome.conditions[1].deleted == ("OTHER",)
    assert "not modelled: OTHER" in caplog.text and "left out of the data" not in caplog.text


def test_signs_come_from_the_option_then_the_network_then_the_prior():
    network = edges("TF", TARGETS[:3], [1, 1, None])
    prior = pd.concat([edges("tf", ["g1", "g2", "g3", "g4", "alias", "unseen"], -1), edges("OTHER", ["G8"])])
    names = pd.DataFrame({"alias": ["alias"], "gene": ["G5"]})
    found = study(network, prior=prior, signs=edges("TF", ["G1"], -1), names=names)
    assert found.signs == {("TF", "G1"): -1, ("TF", "G2"): 1, ("TF", "G3"): -1}
    assert found.prior == {("TF", "g4"): -1, ("TF", "alias"): -1} and found.latent == ("TF",)
    assert {"g4", "alias"} < set(found.genome.genes) and found.parameters == ()


def test_only_measured_rates_are_kept_beside_activities(caplog):
    rates = {"G1": 0.5, "G8": 0.25, "OTHER": 1.0}
    found = study(FIVE, degradation=rates, prior=edges("TF", ["G8"]), half_life=2)
    assert (found.rates, found.half_life, found.parameters) == ({"G1": 0.5, "G8": 0.25}, 2, ())
    assert "median" not in caplog.text


def test_the_mrna_fit_is_bound_only_by_the_option_and_centred_on_the_half_life():
    assert study(FIVE, regulators="mrna").parameters == ()
    table = pose(study(TWO, signs=TWO, half_life=2, degradation={"G6": 3.0})).table
    assert list(table.upper[table.kind == "weight"]) == [0, 0]
    rates = table.select(table.kind == "degradation")
    assert list(rates.gene[~rates.free]) == ["G6"]
    assert [*rates.value[rates.free], *rates.prior_mean[rates.free]] == [math.log(2) / 2] * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": FIVE, "regulators": "mrna"}, "Leave out: --prior"),
        ({"prior": edges("TF", ["G2"])}, "Even with the prior"),
        ({"prior": TWO}, "no signed target of the network's regulators"),
        ({"prior": FIVE.drop(columns="sign")}, "has no signs"),
        ({"regulators": "activity", "trust": "TF"}, "trusted or given"),
        ({"regulators": "activity", "expression": data(times=[np.inf] * 4)}, "steady states"),
        ({"half_life": 1, "expression": data(times=[np.inf] * 4)}, "Leave out --half-life"),
        ({"half_life": 1, "degradation": {"TF": 1, "G1": 1}}, "leave out --half-life"),
        *(({"half_life": time}, "above zero") for time in (0, -1, np.inf, np.nan)),
    ],
)
def test_an_option_that_can_have_no_effect_is_refused(options, message):
    with pytest.raises(grnfit.InputError, match=message):
        study(FIVE[:1], **options)


@pytest.mark.parametrize(
    "option",
    [
        {"trust_mrna": True},
        {"objective": "paper"},
        {"objective": "grnmap"},
        {"forward": True},
        {"method": "ridge"},
    ],
)
def test_some_options_imply_the_mrna(option):
    inputs = takes(FitOptions)(lambda **options: fit_inputs(options))
    assert (inputs()["regulators"], inputs(**option)["regulators"]) == ("auto", "mrna")
    with pytest.raises(grnfit.InputError, match="Leave out: --regulators activity, --prior"):
        inputs(**option, regulators="activity", prior=FIVE)


def test_check_names_the_regulators_with_an_activity():
    assert "activity: TF. The others" in str(grnfit.check(pd.concat([FIVE, TWO]), data()))
    assert "No regulator would get" in str(grnfit.check(TWO, data()))


def test_a_name_with_commas_is_one_gene_only_if_the_data_have_its_row():
    network = edges("TF", ["Ifi203,Gm16340", *TARGETS[:4]])
    with pytest.raises(grnfit.InputError, match="lists several genes"):
        study(network)
    joint = replace(data(), genes=(*GENES[:-1], "Ifi203,Gm16340"))
    assert study(network, expression=joint).latent == ("TF",)
