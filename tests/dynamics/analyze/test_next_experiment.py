from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnfit
from benchmarks.next_experiment import TIMES, trial
from benchmarks.simulated import random_truth
from grnfit.dynamics.analyze.questions import next_experiment as question
from grnfit.dynamics.analyze.questions.next_experiment import choose_times

TRUTH = random_truth(np.random.default_rng(3), 5)
DATA = TRUTH.measure(np.random.default_rng(3), TIMES, 0.2, 2, ["G1"])


@pytest.fixture(scope="module")
def result():
    return grnfit.fit(
        TRUTH.network, DATA, degradation=TRUTH.rates, starts=8, trust_mrna=True, deletion="sudden"
    )


@given(st.integers(0, 999), st.integers(1, 6))
def test_each_time_is_the_best_by_the_gaussian_posterior(seed, samples):
    random = np.random.default_rng(seed)
    readings, wanted = random.normal(size=(2, 5, 3, 7)), random.normal(size=(2, 4, 7))

    def removed(times):
        rows = readings[:, times].reshape(2, -1, 7)
        fall = np.eye(7) - np.linalg.inv(np.eye(7) + rows.swapaxes(1, 2) @ rows)
        return np.einsum("dwi,dij,dwj->w", wanted, fall, wanted) / 2

    plan, expected = choose_times(readings, wanted, samples), []
    while len(expected) < min(samples, 5):
        expected.append(max({*range(5)} - {*expected}, key=lambda time: removed([*expected, time]).sum()))
    assert plan.chosen == expected
    np.testing.assert_allclose(plan.removed, removed(expected))


def test_the_readings_of_an_unstable_model_settle_what_they_measure():
    readings = np.zeros((1, 3, 4, 2))
    readings[..., 0] = np.array([1e9, 1e12, 1e200])[:, None]
    np.testing.assert_allclose(choose_times(readings, np.eye(2)[None], 3).removed, [1, 0], atol=1e-4)


def test_the_best_experiment_reduces_the_error_more_than_a_random_one():
    first, best, any_other = np.mean([trial(seed, 6, starts=4) for seed in range(12)], axis=0)
    assert best < any_other < first


def test_excluded_and_existing_knockouts_are_not_proposed(result):
    table = grnfit.analyze.next_experiment(result).table
    gene = table.knockout[table.knockout != ""].iloc[0]
    fewer = grnfit.analyze.next_experiment(result, exclude=gene.lower()).table
    assert set(table.experiment) - set(fewer.experiment) == {f"delete {gene}"}
    assert "resample dG1" in set(table.experiment)
    assert "delete G1" not in set(table.experiment)


def test_a_shortlist_is_stated(result, monkeypatch):
    monkeypatch.setattr(question, "_BUDGET", 1)
    monkeypatch.setattr(question, "_LEAST_KNOCKOUTS", 1)
    found = grnfit.analyze.next_experiment(result)
    assert len(found.table) == 3
    assert "the 1 that matter most were tried" in found.summary


def test_all_faults_at_once(result):
    with pytest.raises(grnfit.InputError, match="samples must"):
        grnfit.analyze.next_experiment(result, samples=0)
    with pytest.raises(grnfit.InputError, match=r"Gene X is not.*\nGive from 1"):
        grnfit.analyze.next_experiment(result, exclude=["X"], times=[-1])


def test_the_command_and_its_figure_from_the_saved_tables(result, command, tmp_path):
    result.save(tmp_path / "fit")
    options = "--samples", 1, "--time", 20, "--time", "inf"
    assert command("analyze", "next-experiment", tmp_path / "fit", *options).exit_code == 0
    found = grnfit.analyze.next_experiment(result, samples=1, times=[20, np.inf])
    saved = {
        name: pd.read_csv(tmp_path / f"fit/analyses/next-experiment/{name}.csv") for name in found.tables
    }
    dots = replace(found, tables=saved).plot().axes[1].lines
    assert [len(line.get_xdata()) for line in dots] == [1] * len(found.table)
