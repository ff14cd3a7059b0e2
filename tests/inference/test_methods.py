import json
import pickle

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.inference.fit import Fit
from grnfit.inference.methods import method_of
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


@pytest.mark.parametrize(
    "option",
    [
        {"starts": 3},
        {"objective": "paper"},
        {"loss": "absolute"},
        {"deletion": "settled"},
        {"workers": 2},
        {"seed": 4, "uncertainty": False},
    ],
)
def test_a_regression_refuses_what_only_the_equations_take(option):
    with pytest.raises(grnfit.InputError, match=f"A regression takes no --{next(iter(option))}"):
        regress(**option)


@pytest.mark.parametrize("name", ["r.xlsx", "r.xlsx --alpha 1", "r.xml", "r --format petab"])
def test_a_regression_is_not_exported_as_equations(command, tmp_path, name):
    regress().save(tmp_path / "fit", report=False)
    file, *more = name.split()
    run = command("export", tmp_path / "fit", "-o", tmp_path / file, *more)
    assert run.exit_code == 2 and "cannot express a ridge regression" in run.output
    assert not (tmp_path / file).exists()


@pytest.mark.parametrize("flag", ["overwrite", "report"])
def test_saving_refuses_a_flag_that_is_text(tmp_path, flag):
    with pytest.raises(grnfit.InputError, match=f"{flag} must be True or False, not 'no'"):
        regress().save(tmp_path, **{flag: "no"})
    assert not list(tmp_path.iterdir())


def test_a_number_may_be_held_in_an_array():
    hill = [fit(courses(), kinetics="hill", exponent=two).objective for two in (2, np.array(2.0))]
    assert hill[0] == hill[1]


def test_a_regression_is_a_result_and_no_fit(tmp_path):
    result = regress()
    result.save(tmp_path, report=False)
    for found in (result, grnfit.load(tmp_path), pickle.loads(pickle.dumps(result))):
        assert isinstance(found, grnfit.Result) and not isinstance(found, Fit)
        assert repr(found) == repr(result)
        assert set(found.parameters.kind) == {"weight", "production"} and found.genes.degradation.isna().all()


def test_a_loaded_profile_is_refitted_with_what_was_given(tmp_path):
    fit(courses(), method="profiling", smoothing=50, knots=7, alpha=2).save(tmp_path, report=False)
    like = grnfit.load(tmp_path)
    again = method_of(like).refit(like, like.problem, 1, 5)
    assert (again.method, again.alpha, again.uncertainty) == ("profiling", 2, None)
    assert (again.profiled.smoothing, set(again.profiled.knots)) == (50, {7})


@pytest.mark.parametrize(
    ("option", "fault"),
    [
        ({"trust_mrna": "no"}, "trust_mrna must be True or False, not 'no'"),
        ({"exponent": "2"}, "exponent must be a number, not '2'"),
        ({"alpha": True}, "alpha must be a number or text"),
        ({"starts": True}, "starts must be a whole number"),
        ({"stimulus": ("0", "30")}, "stimulus must be text or a list of numbers"),
        ({"progress": True}, "progress must be a function, not True"),
        ({"executor": "x"}, "executor must be a concurrent.futures executor"),
        ({"trust": 3}, "trust must be text or a list of names"),
    ],
)
def test_an_option_of_the_wrong_type_is_refused(cold_shock, option, fault):
    with pytest.raises(grnfit.InputError, match=fault):
        grnfit.fit(**cold_shock, **option)


def test_a_regressions_knockout_solves_its_equations():
    """B = 1 + 2 A and C = 5 - B exactly, so without A they are 1 and 4."""
    a = np.linspace(0.5, 1.5, 9)
    states = pd.DataFrame([a, 1 + 2 * a, 4 - 2 * a], index=list("ABC")).add_prefix("state ")
    edges = grnfit.Network.from_edges([("A", "B"), ("B", "C")])
    result = grnfit.fit(edges, steady_states=states, scale="linear", alpha=0, trust_mrna=True)
    assert result.simulate("A").query("knockout == 'A'").value.tolist() == pytest.approx([0, 1, 4], abs=1e-9)


def test_the_constants_that_shape_the_search_are_saved(cold_shock, tmp_path):
    grnfit.fit(**cold_shock, starts=1, uncertainty=False).save(tmp_path, report=False)
    saved = json.loads((tmp_path / "fit.json").read_bytes())["fit"]["constants"]
    assert {"small_work", "most_starts", "following_rounds", "genome_size", "shrinkage_df"} <= saved.keys()
