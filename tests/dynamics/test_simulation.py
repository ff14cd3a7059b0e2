import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from typer.testing import CliRunner

import grnfit
from benchmarks.simulated import random_truth
from grnfit import Condition, Expression, Network, Parameter
from grnfit.cli import app
from grnfit.dynamics.simulation import finding
from grnfit.model.scenario import _runs
from tests.dynamics.saved.test_saved_formats import old_json
from tests.dynamics.test_calls import fit, regulon


def given(network, **values):
    """The model at these values, with nothing fitted."""
    data = Expression(network.genes, (Condition("wt", np.array([10.0]), np.zeros((len(network.genes), 1))),))
    settings = [Parameter(kind, value=value) for kind, value in values.items()]
    return grnfit.fit(network, data, parameters=settings, forward=True)


def test_overexpression_and_deletion_settle_where_the_equation_says():
    result = given(
        Network(("A", "B"), (("A", "B"),)), weight=1.5, threshold=0, production=0.4, degradation=0.2
    )
    table = result.simulate(overexpress={"a": 3}, each_knockout=True, steady_state=True)
    settled = table.query("gene == 'B' and knockout != 'B'")
    assert list(settled.knockout) == ["", "A*3", "A"]
    assert_allclose(2**settled.value, 2 * expit(1.5 * np.array([1, 3, 0])), rtol=1e-6)


def test_an_oscillator_is_reported_as_not_settling(caplog):
    genes = ("A", "B", "C")
    ring = Network(genes, (("A", "B"), ("B", "C"), ("C", "A")))
    data = Expression(genes, (Condition("wt", np.array([10.0]), np.zeros((3, 1))),))
    values = {"weight": -12, "threshold": -10, "production": 0.2, "degradation": 0.1}
    settings = [
        *(Parameter(kind, value=value) for kind, value in values.items()),
        Parameter("initial", "A", value=0.3),
    ]
    table = grnfit.fit(ring, data, parameters=settings, forward=True).simulate("A", steady_state=True)
    assert table.query("knockout == ''").value.isna().all()
    assert table.query("knockout == 'A'").value.notna().all()
    assert "do not settle" in caplog.text


def test_bands_hold_the_true_curves_of_knockouts_that_were_never_measured():
    random, times, held = np.random.default_rng(8), np.array([5.0, 10, 20, 40, 60, 90]), []
    for _ in range(6):
        truth = random_truth(random, 8)
        data = truth.measure(random, times, 0.2, replicates=3, knockouts=["G1", "G2"])
        result = grnfit.fit(
            truth.network, data, degradation=truth.rates, starts=16, trust_mrna=True, deletion="sudden"
        )
        for gene in truth.network.genes[2:5]:
            bands = result.simulate(gene, times=times).query("knockout != ''")
            true, others = truth.levels(times, [gene]).ravel(), bands.gene != gene
            held += list(((2**bands.lower <= true) & (true <= 2**bands.upper))[others])
            assert (bands.upper - bands.lower)[others].quantile(0.25) < 0.5
    assert np.mean(held) >= 0.9


def test_contradictory_changes_are_refused():
    with pytest.raises(grnfit.InputError, match="two different levels"):
        given(Network(("A",), ())).simulate("A", overexpress={"A": 2})


def test_the_unperturbed_strain_is_integrated_once_for_all_knockouts(monkeypatch):
    random = np.random.default_rng(8)
    truth = random_truth(random, 4)
    data = truth.measure(random, np.array([5.0, 10, 20, 40, 60]), 0.1, replicates=3)
    result, unperturbed = grnfit.fit(truth.network, data, degradation=truth.rates, starts=2), []

    def counting(system, draws, scenario, *others, **named):
        unperturbed.extend([not scenario.held] * len(draws))
        return _runs(system, draws, scenario, *others, **named)

    monkeypatch.setattr("grnfit.model.scenario._runs", counting)
    result.simulate(each_knockout=True, times=[10], workers=1)
    assert not result.problem.model.followed and result.uncertainty
    assert sum(unperturbed) == 1 + len(result.plausible_values)


def test_every_fault_is_told_at_once():
    result = given(Network(("A",), ()))
    with pytest.raises(grnfit.InputError, match=r"zero or later.*\n.*Gene Z.*\n.*no condition cold"):
        result.simulate("Z", times=[-1], condition="cold")
    with pytest.raises(grnfit.InputError, match="--deletion says when"):
        result.simulate(deletion="sudden")
    with pytest.raises(grnfit.InputError, match="does not alter a steady state"):
        result.simulate("A", deletion="sudden", steady_state=True)


def test_a_fit_that_did_not_converge_says_so(caplog):
    result = given(Network(("A",), ()))
    result.simulate(times=[1])
    assert "converge" not in caplog.text
    replace(result, minima=(replace(result.minima[0], converged=False),)).simulate(times=[1])
    assert "did not converge" in caplog.text


def test_changes_and_times_may_come_in_any_container():
    result = given(Network(("A", "B"), (("A", "B"),)), weight=1.5, degradation=0.2)
    found = result.simulate(None, overexpress=pd.Series({"A": 2}), times=(time for time in (1, 2)))
    pd.testing.assert_frame_equal(found, result.simulate(overexpress={"A": 2}, times=[1, 2]))
    for wrong in ({"knockout": 3}, {"overexpress": pd.Series([2, 3], ["A", "A"])}, {"times": iter("ab")}):
        with pytest.raises(grnfit.InputError, match=f"{next(iter(wrong))} must be"):
            result.simulate(**wrong)


def test_only_a_held_gene_has_a_band_of_no_width(shared):
    files = shared / "sos" / "network.csv", shared / "sos" / "expression.csv"
    result = grnfit.fit(*files, scale="linear", regulators="mrna", delay=5, starts=2, workers=1)
    assert result.genes.set_index("gene").follows_data["lexA"]
    table = result.simulate("lexA").query("gene == 'lexA'")
    assert list(table.upper > table.lower) == list(table.knockout == "")


def test_the_change_is_the_log2_ratio_to_the_unperturbed_strain():
    result = given(
        Network(("A", "B"), (("A", "B"),)), weight=1.5, threshold=0, production=0.4, degradation=0.2
    )
    table = result.simulate("A", steady_state=True)
    assert_allclose(table.change, [0, 0, -np.inf, np.log2(expit(0) / expit(1.5))], atol=1e-6)
    assert (table.query("knockout == ''")[["change_lower", "change_upper"]] == 0).all(axis=None)
    assert finding(table, "AB").startswith("Without A, 1 of 1 other gene changes (with no bands")


@pytest.mark.parametrize("scale", ["linear", "counts"])
def test_a_change_of_levels_is_in_log2_units_too(scale):
    truth = replace(regulon(), deleted=("R",))
    data = truth.measure(np.random.default_rng(0), "wild-type", 0.03).transformed(
        lambda one: 900 * 2**one.values
    )
    result = grnfit.fit(truth.network, replace(data, scale=scale), degradation=truth.rates, starts=8)
    found = result.simulate("R", times=[120.0]).query("knockout == 'R'")
    true = np.log2(truth.levels([120.0], ["R"])[1:] / truth.levels([120.0])[1:])[:, 0]
    assert_allclose(found.change[1:], true, atol=0.25)
    assert np.isnan(found.change.iloc[0]) and (found.change_lower < found.change_upper)[1:].all()


def test_an_mrna_that_runs_against_the_activity_gives_no_reversed_knockout(caplog):
    table = fit(regulon(swing=-3.0)).simulate("R", times=[0, 120]).query("knockout == 'R' and gene != 'R'")
    assert (table.change == 0).all() and (table.change_lower < 0).all() and (table.change_upper > 0).all()
    assert "no direction is given for 7 genes" in caplog.text and "--trust" in caplog.text


def test_a_result_of_format_1_gives_no_direction_that_nothing_fixed(tmp_path, caplog):
    (tmp_path / "fit.json").write_text(json.dumps(old_json("hierarchical-compare")))
    table = grnfit.load(tmp_path).simulate(each_knockout=True, times=[0, 20], workers=1)
    assert (table.change[table.knockout != table.gene] == 0).all()
    assert "no direction is given" in caplog.text


def test_a_resting_effect_needs_a_mutant_that_showed_it_or_trust():
    truth = regulon(weights=(2, -2, 2, -2))
    signs = pd.DataFrame(truth.network.edges, columns=["regulator", "target"]).assign(
        sign=np.sign(truth.weights)
    )
    signed, trusted, shown = (
        result.simulate("R", times=[0]).query("knockout == 'R' and gene != 'R'").change
        for result in (fit(truth, signs=signs), fit(truth, trust="R"), fit(replace(truth, deleted=("R",))))
    )
    assert_allclose(signed, 0, atol=1e-9)
    assert list(np.sign(trusted)) == list(np.sign(shown)) == [-1, 1, -1, 1]


def test_no_prediction_lies_far_outside_the_data(caplog):
    steep = [Parameter("weight", "T0", "R", value=30.0, fixed=True)]
    result = fit(regulon(), trust="R", parameters=steep)
    table = result.simulate("R", times=[0, 120]).query("gene != 'R'")
    measured = result.expression.conditions[0].values
    assert table.value.min() == table.lower.min() == pytest.approx(measured.min() - 2)
    assert table.upper.max() <= measured.max() + 2 and "cut short" in caplog.text


def test_the_command_gives_its_finding_first_and_repeats_a_failed_verdict(tmp_path):
    result = fit(regulon(), trust="R")
    replace(result, adequacy=replace(result.adequacy, p_wiring=0.5)).save(tmp_path / "fit", report=False)
    asked = ["simulate", str(tmp_path / "fit"), "--knockout", "R"]
    piped, written = (CliRunner().invoke(app, asked + more) for more in ([], ["-o", str(tmp_path / "r.csv")]))
    assert piped.stdout.startswith("knockout,gene,time,value,lower,upper,change,change_lower,change_upper")
    assert written.stdout.startswith("Without R, 6 of 7 other genes change clearly.")
    assert piped.stderr.index("Without R") < piped.stderr.index("Do not rely on this network")
