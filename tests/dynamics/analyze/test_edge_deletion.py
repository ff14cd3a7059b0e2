from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks.simulated import Truth

REAL, IDLE = (("A", "B"), ("B", "C")), (("A", "C"), ("C", "A"))
NETWORK = grnfit.Network(tuple("ABC"), REAL + IDLE)
RATES = np.array([0.1, 0.15, 0.1])
TRUTH = Truth(NETWORK, np.array([1.5, -1.5, 0, 0]), np.array([0, 2.0, -1.5]), RATES * [5, 3, 2], RATES)
DATA = TRUTH.measure(np.random.default_rng(0), np.array([5, 10, 20, 40, 60]), 0.1, 3, ["A", "B"])


@pytest.fixture(scope="module")
def result():
    return grnfit.fit(NETWORK, DATA, degradation=TRUTH.rates, starts=8, uncertainty=False, deletion="sudden")


def test_only_edges_with_an_effect_are_needed(result):
    table = grnfit.analyze.edge_deletion(result, starts=2).table
    assert list(table.needed) == [True, True, False, False]
    assert set(zip(table.regulator[:2], table.target[:2], strict=True)) == set(REAL)
    assert table.loss.min() > -1e-4  # the whole network holds each smaller one


def test_a_poor_fit_does_not_make_a_deletion_look_like_a_gain(result):
    poor = replace(result, minima=(replace(result.minima[0], point=-3 * result.minima[0].point),))
    assert grnfit.analyze.edge_deletion(poor, starts=4).table.loss.min() > -1e-4


def test_the_command(result, command, tmp_path):
    result.save(tmp_path / "fit")
    assert command("analyze", "edge-deletion", tmp_path / "fit", "--starts", -1).exit_code == 2
    assert command("analyze", "edge-deletion", tmp_path / "fit", "--starts", 0).exit_code == 0
    assert pd.read_csv(tmp_path / "fit/analyses/edge-deletion/deletions.csv").needed.sum() == 2
