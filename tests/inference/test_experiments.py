import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm

from grnfit import Condition, Parameter
from grnfit.numerics.trajectory_fit import SOFTNESS
from tests.experiments import (
    DECAY,
    STARTS,
    TIMES,
    UNITS,
    WEIGHTS,
    changed,
    courses,
    fit,
    levels,
    series,
    steady_states,
    weights,
)

DESIGNS = {
    "linear": lambda: fit(courses()),
    "log2": lambda: fit(changed(courses(), np.log2), "log2"),
    "counts": lambda: fit(changed(courses(), np.round), "counts"),
    "zeros": lambda: fit([series("a", [3, 0, 0]), series("b", [0, 2, 0])]),
    "late first sample": lambda: fit([series(str(start), start, TIMES[1:]) for start in STARTS]),
    "several grids": lambda: fit([series("a", STARTS[0]), series("b", STARTS[1], [0, 2, 7, 13, 26, 90.0])]),
    "with steady states": lambda: fit([*courses(), *steady_states()]),
    "unknown decay": lambda: fit([*courses(), *steady_states()], degradation=None),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_simulated_weights_are_recovered(design):
    assert_allclose(weights(DESIGNS[design]()), WEIGHTS, rtol=0.15)


@pytest.mark.parametrize("scale", ["linear", "log2"])
def test_the_unit_of_measurement_does_not_matter(scale):
    to_scale = np.log2 if scale == "log2" else np.asarray
    first, second = (fit(changed(courses(), lambda x, k=k: to_scale(k * x)), scale) for k in (1, 1e-4))
    assert_allclose(first.edges.weight, second.edges.weight, rtol=1e-4)


def test_steady_states_are_fitted_with_the_courses():
    found = fit([*courses(), *steady_states()], trust_mrna=True).simulate("A", steady_state=True)
    found = found.query("knockout == 'A'")
    assert_allclose(
        found.value, UNITS * levels(np.ones(3), np.array([np.inf]), ("A",))[:, 0], rtol=0.03, atol=1e-6
    )


def test_a_named_stimulus_is_recovered():
    data = [series(str(start), start, push=(0, 1.2, 0), until=20) for start in STARTS]
    result = fit(data, stimulus=(0, 20), stimulated="B")
    assert result.stimulus.strength.tolist() == pytest.approx([1.2], rel=0.15)
    assert_allclose(weights(result), WEIGHTS, rtol=0.15)


def test_a_searched_stimulus_is_found_in_each_series():
    pushes = [(0, 1.5, 0), (0, 0, -1.5), (0, 0, 0)]
    starts = [*STARTS, STARTS[0]]
    data = [series(str(push), start, push=push, until=20) for start, push in zip(starts, pushes, strict=True)]
    found = fit(data).stimulus
    assert_allclose(found.strength, np.ravel(pushes), atol=0.25)
    assert (found.probability > 0.5).tolist() == (np.ravel(pushes) != 0).tolist()


def test_linear_kinetics_agrees_with_the_matrix_exponential():
    matrix = np.zeros((4, 4))  # the last variable is the constant 1
    matrix[:3, :3], matrix[:3, 3] = np.diag([0.1, -0.3], -1) - np.diag(DECAY), [0.1, 0.02, 0.2]
    exact = [np.transpose([expm(matrix * time) @ [*start, 1] for time in TIMES])[:3] for start in STARTS]
    result = fit(
        [Condition(str(k), TIMES, x) for k, x in enumerate(exact)],
        kinetics="linear",
        objective="paper",
        alpha=0,
    )
    assert_allclose(result.edges.weight, [0.1, -0.3], rtol=1e-4)
    assert_allclose(result.simulate(times=TIMES).value, exact[0].ravel(), atol=1e-4)


def test_the_absolute_loss_resists_an_outlier():
    data = changed(courses(), np.log2)
    data[0].values[2, 6] += 4
    robust, plain = (
        fit(data, "log2", objective="paper", alpha=1e-4, loss=loss) for loss in ("absolute", "squared")
    )
    assert_allclose(weights(robust), WEIGHTS, rtol=0.15)
    assert np.abs(weights(plain) - WEIGHTS).max() > 2 * np.abs(weights(robust) - WEIGHTS).max()
    errors = np.array(
        [
            robust.simulate(times=TIMES, condition=part.name).value.repeat(2) - part.values.ravel()
            for part in data
        ]
    )
    error_term = robust.objective - robust.alpha * robust.penalty
    assert error_term == pytest.approx(np.hypot(errors, SOFTNESS).sum(), rel=1e-4)
    assert error_term == pytest.approx(np.abs(errors).sum(), abs=SOFTNESS * errors.size)


def test_an_unmeasured_regulator_still_drives_its_target():
    data = changed(courses(), lambda values: values * np.array([[np.nan], [1], [1]]))
    result = fit(data, parameters=[Parameter("weight", "B", "A", lower=0.0)])
    assert np.isnan(result.genes.rmse[0])
    assert result.genes.rmse[1] < 0.03 * UNITS[1]  # the noise is 1.4% of the level
    assert weights(result)[1] == pytest.approx(WEIGHTS[1], rel=0.15)
