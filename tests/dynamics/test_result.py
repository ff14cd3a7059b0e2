import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import grnfit
from benchmarks.simulated import Truth, random_truth


@pytest.fixture(scope="module")
def result():
    random = np.random.default_rng(3)
    truth = random_truth(random, 6)
    data = truth.measure(random, np.array([10.0, 30, 60]), 0.3, replicates=2, knockouts=["G2"])
    data.conditions[0].values[0, 0] = np.nan
    return grnfit.fit(truth.network, data, degradation=truth.rates, objective="grnmap", starts=32)


def test_a_saved_result_loads_whole(result, tmp_path):
    result.save(tmp_path / "first", report=False)
    loaded = grnfit.load(tmp_path / "first")
    for table in ("edges", "genes", "parameters", "trajectories"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(result, table), check_exact=True)
    assert_allclose(
        [minimum.point for minimum in loaded.minima], [minimum.point for minimum in result.minima]
    )
    assert_allclose(loaded.expression.conditions[0].values, result.expression.conditions[0].values)
    loaded.save(tmp_path / "second", report=False)
    assert (tmp_path / "second" / "fit.json").read_text() == (tmp_path / "first" / "fit.json").read_text()


def test_fit_json_is_strict_json(result, tmp_path):
    result.save(tmp_path, report=False)
    saved = json.loads((tmp_path / "fit.json").read_text(), parse_constant=pytest.fail)
    assert (saved["objective"], saved["converged"], saved["alpha"]) == (result.objective, True, 0.002)


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"format_version": 99}', "newer grnfit")])
def test_an_unreadable_result_is_named(tmp_path, text, cause):
    (tmp_path / "fit.json").write_text(text)
    with pytest.raises(grnfit.InputError, match=cause):
        grnfit.load(tmp_path)


def test_a_double_knockout_agrees_with_scipy(result):
    genes = result.genes
    columns = (genes[name].to_numpy() for name in ("threshold", "production", "degradation"))
    fitted = Truth(result.network, result.edges.weight.to_numpy(), *columns)
    trusted = replace(result, trusted=result.network.genes, calls=None)
    curves = trusted.simulate(knockout=["g1", "G3"], times=[20.0, 50.0], deletion="sudden")
    assert list(curves.knockout.unique()) == ["", "G1+G3"]
    for (_, part), deleted in zip(curves.groupby("knockout"), [(), ("G1", "G3")], strict=True):
        assert_allclose(2**part.value, fitted.levels([20.0, 50.0], deleted).ravel(), atol=1e-6)


def test_overwriting_touches_only_grnfits_own_files(result, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result.save(tmp_path)
    with pytest.raises(grnfit.InputError, match="--overwrite"):
        result.save(tmp_path)
    result.save(tmp_path, overwrite=True, report=False)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "report.html").exists()


def test_a_users_file_of_the_same_name_is_never_replaced(result, tmp_path):
    (tmp_path / "edges.csv").write_text("mine")
    with pytest.raises(grnfit.InputError, match=r"edges\.csv"):
        result.save(tmp_path, overwrite=True, report=False)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("edges.csv", "mine")]


def test_a_failed_save_leaves_nothing(result, tmp_path, monkeypatch):
    monkeypatch.setattr(grnfit.Result, "trajectories", property(lambda _: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        result.save(tmp_path / "new" / "out")
    assert not list(tmp_path.iterdir())
