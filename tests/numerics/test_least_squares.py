import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import least_squares

from benchmarks.simulated import random_truth
from grnfit import Parameter
from grnfit.expression.study import Study
from grnfit.inference.cost import Tolerances, build_cost
from grnfit.inference.laplace import LaplaceCovariance
from grnfit.inference.posing import pose
from grnfit.inference.search import local_fit
from grnfit.numerics.arrowhead import cholesky_factor
from grnfit.numerics.integrator import FINE
from grnfit.numerics.least_squares import Stopping

seeds = st.integers(0, 10**6)


def simulated_problem(seed, objective, size=7, settings=()):
    random = np.random.default_rng(seed)
    truth = random_truth(random, size, 1.3)
    data = truth.measure(random, np.array([0.0, 10, 30, 60]), 0.2, replicates=2, knockouts=["G1"])
    for condition in data.conditions:
        condition.values[random.random(condition.values.shape) < 0.2] = np.nan
    return pose(Study(truth.network, data, (*truth.settings(), *settings), objective=objective))


def residuals(problem, cost, point):
    """The terms of the cost, from simulated curves alone."""
    weights = cost.target.data.weight[:, problem.system.position]
    misses = np.sqrt(weights) * (problem.predict(problem.to_values(point)) - problem.cells.mean)
    return np.concatenate(
        [misses.ravel(), np.sqrt(cost.target.penalty.precision) * cost.prior.deviations(point)]
    )


@given(seeds, st.sampled_from(["standard", "paper"]))
def test_gradient_and_covariance_match_a_dense_finite_difference_jacobian(seed, objective):
    problem = simulated_problem(seed, objective, size=2 + seed % 5)
    cost, point = build_cost(problem, 0.5), problem.to_point(problem.table.value)
    jacobian = np.transpose(
        [
            (residuals(problem, cost, point + nudge) - residuals(problem, cost, point - nudge)) / 2e-5
            for nudge in 1e-5 * np.eye(point.size)
        ]
    )
    terms, found = residuals(problem, cost, point), cost.at(point)
    assert found.cost == pytest.approx(terms @ terms, rel=1e-5)
    assert_allclose(found.gradient, jacobian.T @ terms, atol=1e-3 * np.abs(found.gradient).max())
    covariance, curvature = np.linalg.inv(jacobian.T @ jacobian), LaplaceCovariance.at(cost, point)
    root = curvature.colour(np.eye(point.size))
    assert_allclose(root.T @ root, covariance, atol=2e-3)
    assert_allclose(curvature.solve(np.eye(point.size)), covariance, atol=2e-3)
    assert_allclose(
        curvature.variances(sparse.eye_array(point.size, format="csr")), np.diag(covariance), rtol=2e-3
    )


@pytest.mark.parametrize("seed", range(4))
def test_scipy_cannot_improve_a_bounded_minimum(seed):
    bounds = Parameter("weight", lower=-0.4, upper=0.6), Parameter("degradation", fixed=True)
    problem = simulated_problem(seed, "paper", settings=bounds)
    cost = build_cost(problem, 0.01)
    found = local_fit(cost, problem.to_point(problem.table.value))
    box = cost.space.lower, cost.space.upper
    theirs = least_squares(
        lambda point: residuals(problem, cost, point), found.point, bounds=box, max_nfev=10
    )
    assert found.converged
    assert np.isin(found.point, [-0.4, 0.6]).any()
    assert found.objective - cost.constant == pytest.approx(2 * theirs.cost, rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_a_step_with_baselines_solves_the_dense_normal_equations(seed):
    random = np.random.default_rng(seed)
    truth = random_truth(random, 7, 1.3)
    data = truth.measure(random, np.array([10.0, 30, 60]), 0.2, replicates=2, knockouts=["G1", "G2"])
    problem = pose(Study(truth.network, data, tuple(truth.settings())))
    core = problem.system.block_start[0]
    assert (problem.system.unknown_table.kind[:core] == "baseline").any()
    cost = build_cost(problem, 0.5)
    start = local_fit(cost, problem.to_point(problem.table.value)).point
    start = start + 1e-3 * random.normal(size=start.size)
    undamped = Tolerances(FINE, Stopping(0.0, 1, initial_damping=1e-12))
    newton = LaplaceCovariance.at(cost, start).solve(cost.at(start).gradient[None])[0]
    assert_allclose(cost.minimise(start, undamped).point - start, -newton, atol=1e-8)


@given(seeds)
def test_the_cost_is_the_same_without_sensitivities(seed):
    problem = simulated_problem(seed, "standard", size=2 + seed % 5)
    cost, point = build_cost(problem, 0.5), problem.to_point(problem.table.value)
    terms = residuals(problem, cost, point)
    assert cost.rough_value(point) == pytest.approx(terms @ terms, rel=1e-3)


def test_a_large_matrix_that_is_not_positive_has_no_factor():
    matrix = np.eye(300)
    matrix[250, 10] = matrix[10, 250] = 2.0
    assert not cholesky_factor(matrix, np.array([300]), np.zeros(300))[1]
    factor, positive = cholesky_factor(matrix, np.array([300]), np.full(300, 1.5))
    assert positive
    assert_allclose(np.tril(factor) @ np.tril(factor).T, matrix + 1.5 * np.eye(300), atol=1e-12)
