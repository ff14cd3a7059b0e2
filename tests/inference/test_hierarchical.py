from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import grnfit
from benchmarks.simulated import random_truth
from grnfit.errors import InputError
from grnfit.inference.effort import memory_needed
from grnfit.inference.uncertainty import from_curvature, posterior_cost
from grnfit.tasks import SERIAL


def fit(seed, **options):
    random = np.random.default_rng(seed)
    truth = random_truth(random, 7, 1.3)
    data = truth.measure(random, np.array([0.0, 5, 10, 20, 40, 80]), 0.1, replicates=2, knockouts=["G1"])
    options = {"method": "hierarchical", "starts": 3, "uncertainty": False} | options
    return grnfit.fit(truth.network, data, degradation=truth.rates, **options)


@pytest.mark.parametrize(("seed", "objective"), [(0, "standard"), (1, "paper"), (2, "grnmap")])
def test_the_stages_add_up_to_the_whole_objective_and_cannot_beat_the_joint_fit(seed, objective):
    staged = fit(seed, objective=objective)
    cost, point = staged.hyperparameters.cost(staged.problem), staged.minima[0].point
    assert len(staged.staged.levels) > 1
    assert staged.objective == pytest.approx(cost.at(point).cost + cost.constant, rel=1e-5)
    assert cost.minimise(point).cost + cost.constant < staged.objective


def test_the_paper_objective_is_the_sum_of_squares_and_the_penalty():
    staged = fit(1, objective="paper", alpha=0.05)
    squares = staged.lse * staged.problem.scored.sum()
    size = np.sum(staged.values[staged.problem.table.free] ** 2)
    assert staged.objective == pytest.approx(squares + 0.05 * size, rel=1e-5)


def test_the_number_of_workers_does_not_matter():
    pd.testing.assert_frame_equal(
        fit(0, workers=1).parameters, fit(0, workers=2).parameters, check_exact=True
    )


def test_a_fit_too_large_for_memory_is_refused_and_the_advice_works(monkeypatch):
    needed = memory_needed(fit(0).problem)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=needed - 1))
    with pytest.raises(InputError, match=r"GB of memory.*--method hierarchical with --no-intervals"):
        fit(0, method="joint")
    assert fit(0).converged


def test_intervals_from_the_curvature_agree_with_a_dense_inverse():
    result = fit(0, method="joint")
    problem, cost, point = result.problem, posterior_cost(result), result.minima[0].point
    weight = np.sqrt(cost.target.data.weight[:, problem.system.position])

    def terms(at):
        prior = np.sqrt(cost.target.penalty.precision) * cost.prior.deviations(at)
        return np.append(weight * problem.predict(problem.to_values(at)), prior)

    jacobian = np.transpose([(terms(point + h) - terms(point - h)) / 2e-4 for h in 1e-4 * np.eye(point.size)])
    error = np.sqrt(np.diag(np.linalg.inv(jacobian.T @ jacobian)))
    found, plain = from_curvature(result, cost, np.sign(point), SERIAL), ~problem.logged
    # The manual's rule: the data's precision counts for a quarter on a weight's side away from zero.
    prior, is_weight = cost.target.penalty.precision, problem.prior.scaled
    outward = 1.25 * np.where(is_weight & (point > 0), (0.75 * prior + 0.25 / error**2) ** -0.5, error)
    error *= 1.25
    assert_allclose((found.upper - point)[plain], norm.ppf(0.975) * outward[plain], rtol=0.01)
    assert_allclose(np.log(found.lower[~plain]) - point[~plain], norm.ppf(0.025) * error[~plain], rtol=0.01)
    assert_allclose(found.sign_confidence[plain], norm.cdf(np.abs(point) / error)[plain], atol=0.005)


@pytest.mark.parametrize("method", ["joint", "hierarchical"])
def test_a_dense_network_is_not_sent_to_a_method_that_cannot_divide_it(monkeypatch, method):
    edges = pd.DataFrame([(a, b) for a in "ABCD" for b in "ABCD"], columns=["regulator", "target"])
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 3)), list("ABCD"), [5, 10, 20])
    rates = dict.fromkeys("ABCD", 0.1)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1))
    with pytest.raises(InputError, match=r"GB of memory.*Keep fewer genes") as refusal:
        grnfit.fit(edges, data, degradation=rates, method=method, uncertainty=False)
    assert "--method" not in str(refusal.value)
