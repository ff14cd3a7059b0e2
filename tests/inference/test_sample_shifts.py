import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks.sample_shifts import Shape, fit, fits, shares, simulate
from grnfit.inference.sample_shifts import GeneLeastSquares, ShiftFit, ShiftModel
from grnfit.network import Network

NOTICE = "shifts were removed"


@pytest.mark.parametrize(
    ("shape", "sets"),
    [
        (Shape(), 15),
        (Shape(scale="linear"), 15),
        (Shape(edges=7, hub=True, positive=True), 25),
        (Shape(60, 120, missing=0.15), 2),
        (Shape(60, 120, scale="counts"), 2),
    ],
)
def test_shifts_are_not_taken_for_regulation(shape, sets):
    seeds = range(2000, 2000 + sets)
    idle, power = shares(fits(shape, 0.5, seeds))
    assert shares(fits(shape, 0.5, seeds, plain=True))[0] > 0.3
    assert idle < 0.12  # 5%, and 2.5 standard errors for 60 idle edges
    assert power > 0.4


@pytest.mark.parametrize(
    "shape", [Shape(), Shape(60, 59, hub=True, positive=True), Shape(60, 120, hidden=0.6, samples=100)]
)
def test_data_without_shifts_keep_the_plain_weights(shape, caplog):
    truth, data = simulate(shape, 0, 2000)
    assert fit(truth, data, "log2").weight.equals(fit(truth, data, "log2", plain=True).weight)
    assert NOTICE not in caplog.text


@pytest.mark.parametrize("scale", ["log2", "linear"])
def test_many_samples_give_the_true_weights(scale, caplog):
    edges = fit(*simulate(Shape(samples=3000, scale=scale), 0.3, 2001), scale)
    assert edges.weight.to_numpy() == pytest.approx(edges.truth.to_numpy(), abs=0.1)
    assert caplog.text.count(NOTICE) == 1


def test_a_saved_fit_predicts_with_the_shifts(tmp_path):
    truth, data = simulate(Shape(30, 40, samples=200), 1.0, 2000)
    result = grnfit.fit(Network.from_edges(list(truth.index)), steady_states=data, scale="log2")
    result.save(tmp_path / "out")
    loaded = grnfit.load(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.edges, result.edges)
    measured, fitted, _ = loaded.steady_states()
    assert np.median(np.std(fitted - measured, axis=1)) == pytest.approx(
        0.3, abs=0.03
    )  # each gene's own noise


def test_constant_and_duplicated_genes_do_no_harm():
    truth, data = simulate(Shape(20, 30), 0.5, 2000)
    edges = fit(truth, data.assign(G0=4.0, G2=data.G1), "log2")
    assert np.isfinite(edges[["weight", "lower", "upper"]].to_numpy()).all()


def test_the_slopes_are_those_of_the_cost():
    random = np.random.default_rng(0)
    used = random.random((6, 20)) > 0.2
    model = ShiftModel(
        [GeneLeastSquares.of(own, random.normal(3, 1, (own.sum(), 3)), logarithmic=False) for own in used]
    )
    point = random.normal(size=model.design_shift.size + 7 + 12)
    steps = 1e-6 * np.eye(point.size)
    costs = np.array([[ShiftFit(model, point + way * step, True).cost for step in steps] for way in (1, -1)])
    assert ShiftFit(model, point, True).gradient() == pytest.approx((costs[0] - costs[1]) / 2e-6, abs=1e-5)
