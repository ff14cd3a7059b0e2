"""The analyses of a fit with activities."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import grnfit
from benchmarks.simulated_activities import simulate
from grnfit import InputError, analyze
from grnfit.dynamics.analyze import CATALOGUE, held_out
from grnfit.dynamics.analyze.analysis import fit_identity
from grnfit.dynamics.report.checks import Grade, all_checks
from grnfit.dynamics.result import read_analyses

TRUTH = simulate(0, targets=15, others=0, courses=1, mutant=True)


@pytest.fixture(scope="module")
def fitted():
    return grnfit.fit(TRUTH.signed, **TRUTH.inputs)


def graded(fit, found):
    return [check for check in all_checks(fit, [found]) if check.name == "cross-validation"]


@pytest.mark.parametrize("name", sorted(set(CATALOGUE) - {"cross_validation", "next_experiment"}))
def test_the_other_analyses_are_refused_by_name(fitted, name):
    with pytest.raises(InputError, match=f"{name.replace('_', '-')} does not apply.*--regulators mrna"):
        getattr(analyze, name)(fitted, *[TRUTH.signed] * (name == "candidates"))


def test_random_starts_are_refused(fitted):
    with pytest.raises(InputError, match="--starts has no effect"):
        analyze.cross_validation(fitted, starts=4)


def test_the_true_network_passes_and_shuffled_labels_do_not(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(held_out, "_ENOUGH", 30)
    analyze.cross_validation(fitted, by="strain").save(tmp_path)
    (found,), _ = read_analyses(tmp_path, fit_identity(fitted))
    assert [check.grade for check in graded(fitted, found)] == [Grade.PASSED]
    assert found.table.floor.mean() == pytest.approx(0.2**2 * 2 / 3, rel=0.2)  # three replicates' scatter

    targets = TRUTH.network.target.unique()
    labels = dict(zip(targets, np.random.default_rng(0).permutation(targets), strict=True))
    wrong = grnfit.fit(TRUTH.signed, **TRUTH.inputs | {"expression": TRUTH.expression.rename(index=labels)})
    checks = graded(wrong, analyze.cross_validation(wrong, by="strain"))
    assert checks[0].grade > Grade.PASSED and not any("--alpha" in check.remedy for check in checks)


def test_values_left_out_do_not_reach_the_prediction():
    """Moved by +c and by -c, a value's squared errors about a fixed prediction add up to 2 c^2 more."""
    fit = grnfit.fit(TRUTH.signed, **TRUTH.inputs, trust="R2")
    genes = held_out.scored_genes(fit)
    task = held_out.latent_folds(fit, "time", 12), np.where(genes == genes[0], 1, 99)

    def errors(shift):
        def moved(series):
            return series.values + shift * np.outer(
                np.arange(len(series.values)) == genes[0], series.times == 20
            )

        table = held_out._round(replace(fit, expression=fit.expression.transformed(moved)), 0, task)
        return (table[["error", "error_without_edges", "error_shuffled"]] / table["count"].item()).to_numpy()

    assert_allclose(errors(3) + errors(-3) - 2 * errors(0), 18)


def test_one_regulator_of_one_sign_is_not_shuffled(monkeypatch):
    monkeypatch.setattr(held_out, "_ENOUGH", 1)
    truth = simulate(0, regulators=1, others=0, courses=1)
    linear = {"expression": 2**truth.expression, "scale": "linear"}
    found = analyze.cross_validation(grnfit.fit(truth.signed.query("sign > 0"), **truth.inputs | linear))
    assert "shuffling tests nothing" in found.summary and "error_shuffled" not in found.table


def test_a_measured_or_excluded_mutant_is_not_proposed(fitted):
    found = analyze.next_experiment(fitted, times=[15, 60], samples=1)
    assert set(found.table.knockout) == {"R2", "R3"} and set(found.table.times) <= {"15", "60"}
    assert found.plot().axes
    with pytest.raises(InputError, match="none to propose"):
        analyze.next_experiment(fitted, exclude=["R2", "R3"])


@pytest.mark.parametrize("options", [{}, {"regulators": "mrna", "starts": 2}])
def test_a_few_strong_targets_outrank_many_weak_ones(options):
    truth = simulate(1, regulators=2, targets=9, others=0, courses=1, idle=0, drive=0.1)
    network = truth.signed.drop_duplicates("target").iloc[4:]  # five targets of R1, and nine of R2
    expression = truth.expression.copy()
    expression.loc[network.target[network.regulator == "R2"]] *= 0.2
    network = network.drop(columns=["sign"] * bool(options))
    found = analyze.next_experiment(
        grnfit.fit(network, **truth.inputs | {"expression": expression} | options)
    )
    assert found.table.knockout.tolist()[:2] == ["R1", "R2"]
