"""Published and independently computed optima."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit import Parameter
from grnfit.inference.joint import evaluate
from grnfit.inference.posing import pose
from grnfit.reading.workbook import read_workbook


@pytest.fixture(scope="module")
def reference(shared):
    return pd.read_csv(shared / "cold-shock" / "reference.csv", keep_default_na=False)


def beside(reference, result):
    both = reference.merge(result.parameters.rename(columns={"gene": "target"}))
    assert len(both) == 67
    return both


def test_cold_shock_reaches_the_optimum_of_the_stated_objective(cold_shock, reference):
    result = grnfit.fit(**cold_shock, objective="paper", alpha=0.01, uncertainty=False)
    both = beside(reference, result)
    assert result.converged
    assert result.objective == pytest.approx(8.50861, abs=1e-4)
    assert np.abs(both.estimate - both.stated_objective_optimum).max() < 0.01


def test_one_start_is_enough_for_cold_shock(cold_shock):
    result = grnfit.fit(**cold_shock, objective="paper", alpha=0.01, starts=1, uncertainty=False)
    assert result.objective == pytest.approx(8.50861, abs=1e-4)


def test_cold_shock_returns_the_published_fit_with_production_held(cold_shock, reference):
    published = reference[reference.kind == "production"]
    held = [
        Parameter("production", row.target, value=row.published_fit, fixed=True)
        for row in published.itertuples()
    ]
    both = beside(
        reference, grnfit.fit(**cold_shock, parameters=held, objective="paper", alpha=0.01, uncertainty=False)
    )
    assert np.abs(both.estimate - both.published_fit).max() < 0.02


def test_db5_at_grnmaps_stored_parameters_gives_its_diagnostics(shared):
    workbook = read_workbook(
        shared / "grnmap" / "15-genes_28-edges_db5_Dahlquist-data_estimation_output.xlsx"
    )
    study = workbook.study
    stored = evaluate(pose(replace(study, parameters=study.parameters + workbook.stored)), study.alpha)
    assert (stored.problem.scored.sum(), stored.problem.table.free.sum()) == (1068, 56)
    assert stored.lse == pytest.approx(0.70027, rel=6e-5)
    assert stored.penalty == pytest.approx(2.50652, abs=1e-5)
    assert stored.min_lse == pytest.approx(0.497289, abs=1e-6)
    assert stored.objective == pytest.approx(0.70529, rel=6e-5)


def test_the_default_search_finds_the_best_known_minimum_of_db5(db5):
    result = grnfit.fit(db5, uncertainty=False)
    assert result.objective <= 0.6993
    assert result.objective == pytest.approx(result.lse + 0.002 * result.penalty, rel=1e-6)
    assert any(minimum.objective == pytest.approx(0.70093, abs=1e-5) for minimum in result.minima)
    assert 1 <= result.minima[0].hits < result.starts
