import pickle

import pytest

import grnfit
from grnfit.inference.fit import Fit
from tests.experiments import courses, fit, steady_states


def regress(**options):
    return fit(steady_states(), **{"method": "ridge", "degradation": None, "starts": None} | options)


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"forward": True, "starts": 3}, "fits nothing, so it takes no --starts"),
        ({"forward": True, "alpha": "lcurve"}, "fits nothing, so it takes no --alpha lcurve"),
        ({"delta_se": True}, "--delta-se, which belongs to --method profiling"),
        ({"method": "profiling", "compare": True}, "--compare, which belongs to --method hierarchical"),
    ],
)
def test_an_option_with_no_effect_is_refused(cold_shock, options, fault):
    with pytest.raises(grnfit.InputError, match=fault):
        grnfit.fit(**cold_shock, **options)


@pytest.mark.parametrize("option", [{"starts": 3}, {"objective": "paper"}, {"loss": "absolute"}])
def test_a_regression_refuses_what_only_the_equations_take(option):
    with pytest.raises(grnfit.InputError, match=f"A regression takes no --{next(iter(option))}"):
        regress(**option)


def test_a_regression_is_a_result_and_no_fit(tmp_path):
    result = regress(trust_mrna=True)
    result.save(tmp_path, report=False)
    for found in (result, grnfit.load(tmp_path), pickle.loads(pickle.dumps(result))):
        assert isinstance(found, grnfit.Result) and not isinstance(found, Fit)
        assert repr(found) == repr(result)


def test_a_loaded_profile_is_refitted_with_what_was_given(tmp_path):
    fit(courses(), method="profiling", smoothing=50, knots=7, alpha=2).save(tmp_path, report=False)
    like = grnfit.load(tmp_path)
    again = like.method.refit(like, like.problem, 1, 5)
    assert (again.method, again.alpha, again.uncertainty) == ("profiling", 2, None)
    assert (again.profiled.smoothing, set(again.profiled.knots)) == (50, {7})
