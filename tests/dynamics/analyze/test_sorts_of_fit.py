"""Every question, asked of every sort of fit."""

import inspect
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from grnfit import InputError, Network, analyze
from grnfit.dynamics.analyze.analysis import fit_identity
from grnfit.dynamics.analyze.questions.recovery import simulated_problem
from grnfit.dynamics.analyze.refits import forget_starts, refit
from grnfit.dynamics.result import KINDS, read_analyses
from tests.experiments import DECAY, STARTS, changed, courses, fit, series, steady_states

SORTS = {
    "linear": lambda: fit(courses()),
    "stimulus": lambda: fit([series(str(start), start, push=(0, 1, 0), until=20) for start in STARTS]),
    "counts": lambda: fit(changed(courses(), np.round), "counts"),
    "hierarchical": lambda: fit(courses(), method="hierarchical"),
    "given": lambda: fit(courses(), given="A", method="hierarchical"),
    "linear kinetics": lambda: fit(courses(), kinetics="linear"),
    "mixed": lambda: fit([*courses(), *steady_states()]),
    "steady": lambda: fit(steady_states(), degradation=None),
    "ridge": lambda: fit(steady_states(), degradation=None, starts=None, method="ridge"),
}
QUESTIONS = {
    "candidates": {"networks": Network.from_edges([("A", "C"), ("C", "B")]), "starts": 1},
    "cross_validation": {"starts": 2},
    "edge_deletion": {"starts": 0},
    "kinetics": {"starts": 2},
    "lcurve": {},
    "next_experiment": {},
    "profile": {"parameters": "A -> B"},
    "random_networks": {"count": 2, "starts": 1},
    "recovery": {"starts": 2, "steps": [6]},
    "sensitivity": {},
    "starts": {"starts": 3},
}


@cache
def fitted(sort):
    return SORTS[sort]()


@cache
def asked(sort, question):
    return getattr(analyze, question)(fitted(sort), workers=1, **QUESTIONS[question])


def test_the_questions_can_be_discovered():
    assert set(analyze.__all__) == {"Analysis", *QUESTIONS} <= set(dir(analyze))
    options = inspect.signature(analyze.recovery).parameters
    assert {"steps", "workers"} <= set(options)
    assert "runner" not in options


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("sort", SORTS)
def test_each_question_is_answered_or_refused(sort, question):
    if sort == "ridge" or (sort == "steady" and question in ("kinetics", "recovery", "sensitivity")):
        with pytest.raises(InputError, match=r"regression on steady states|no time course"):
            asked(sort, question)
    else:
        found = asked(sort, question)
        assert len(found.table)
        assert "nan" not in found.summary


def test_saved_analyses_are_read_back_for_their_own_fit_alone(tmp_path):
    answers = [asked("linear", question) for question in QUESTIONS]
    for answer in answers:
        answer.save(tmp_path, report=False)
    found, left_out = read_analyses(tmp_path, fit_identity(fitted("linear")))
    assert ([type(one) for one in found], left_out) == ([type(answer) for answer in answers], [])
    assert [one._section().figure is not None for one in found] == [True] * len(KINDS)
    found, left_out = read_analyses(tmp_path, fit_identity(fitted("counts")))
    assert not found
    assert ["It is of an earlier fit." in sentence for sentence in left_out] == [True] * len(QUESTIONS)


@pytest.mark.parametrize(
    ("question", "options"), [("recovery", {"steps": [10]}), ("cross_validation", {"by": "strain"})]
)
def test_a_profiled_fit_is_refitted_by_profiling(question, options, monkeypatch):
    refits = []

    def recorded(*arguments):
        refits.append(refit(*arguments))
        return refits[-1]

    monkeypatch.setattr(f"grnfit.dynamics.analyze.questions.{question}.refit", recorded)
    getattr(analyze, question)(fit(courses(), method="profiling"), starts=2, workers=1, **options)
    assert refits
    assert all(found.profiled is not None for found in refits)


def test_errors_are_in_the_units_of_the_fit():
    lse = fitted("linear").lse
    assert asked("linear", "edge_deletion").facts["lse"] == pytest.approx(lse, rel=0.05)
    assert asked("linear", "candidates").table.lse[0] == pytest.approx(lse, rel=0.05)
    curves = [fitted("linear").simulate(times=[10], condition=part.name).value for part in courses()]
    misses = [
        part.values[:, part.times == 10].T - at.to_numpy() for part, at in zip(courses(), curves, strict=True)
    ]
    fold = asked("linear", "cross_validation").table.set_index("left_out").loc["10"]
    assert fold.error_when_fitted == pytest.approx(np.mean(np.square(misses)))


def test_a_series_is_predicted_from_its_own_start_but_not_under_an_unknown_stimulus():
    by_strain = asked("mixed", "cross_validation").table.set_index("left_out").loc["course 0"]
    assert by_strain["count"] == courses()[0].values[:, 2:].size
    assert by_strain.error < by_strain.error_without_edges / 10
    assert set(asked("stimulus", "cross_validation").table.by) == {"time"}


def test_a_given_gene_drives_the_series_that_is_left_out():
    by_strain = asked("given", "cross_validation").table.set_index("left_out").loc["course 0"]
    assert by_strain["count"] == courses()[0].values[1:, 2:].size
    assert by_strain.error < by_strain.error_without_edges


@pytest.mark.filterwarnings("error")
def test_a_level_of_given_genes_has_no_error():
    assert fitted("given").levels.mae.isna().tolist() == [True, False, False, False]


@pytest.mark.filterwarnings("error")
def test_a_small_weight_is_not_printed_as_zero():
    result = fit(changed(courses(), lambda values: values * [[1], [100], [1]]), kinetics="linear")
    printed = result.diagnostics.split("B -> C")[-1].split()[0]
    assert float(printed) == pytest.approx(result.edges.weight[1], rel=0.05)


@pytest.mark.parametrize("sort", ["linear", "counts"])
def test_simulated_noise_is_as_large_as_the_fit_says(sort):
    clean, noisy = (simulated_problem(fitted(sort), 0.2, noisy, 0).samples[0] for noisy in (False, True))
    assert_allclose(np.std(noisy - clean, axis=0), fitted(sort).noise, rtol=0.1)


def test_a_neutral_start_rests_at_the_mean_level():
    table = forget_starts(fitted("linear kinetics").problem).table
    means = np.hstack([part.values for part in courses()]).mean(axis=1)
    assert_allclose(table.value[table.of_kind("production")], DECAY * means)


@pytest.mark.parametrize("sort", SORTS)
def test_overexpression_is_a_multiple_of_the_mean_level(sort):
    result = fitted(sort)
    kept = [part.values[0] for part in result.expression.conditions if "A" not in part.deleted]
    trusted = replace(result, trusted=result.network.genes)
    found = trusted.simulate(overexpress={"A": 2}, steady_state=True).set_index(["knockout", "gene"]).value
    assert found["A*2", "A"] == pytest.approx(2 * np.concatenate(kept).mean())
    assert found["A*2", "B"] > found["", "B"]


@pytest.mark.parametrize("sort", ["steady", "ridge"])
def test_steady_states_alone_give_no_time_course(sort):
    with pytest.raises(InputError, match="how fast"):
        fitted(sort).simulate(times=[10])


@pytest.mark.parametrize("sort", ["steady", "ridge", "mixed"])
def test_steady_states_are_drawn(sort):
    panels = fitted(sort).plot_curves().axes
    assert len(panels) == (6 if sort == "mixed" else 3)
    drawn = np.concatenate([line.get_ydata() for line in panels[-1].lines[:-1]])
    assert_allclose(drawn, np.concatenate([part.values[2] for part in steady_states()]))


def test_a_given_sign_is_no_finding():
    signs = pd.DataFrame({"regulator": ["A", "B"], "target": ["B", "C"], "sign": ["+", "+"]})
    result = fit(courses(), signs=signs, uncertainty=True)
    assert "At a bound: weight B -> C." in result.diagnostics  # the true weight is negative
    assert result.edges.verdict.tolist() == ["sign given"] * 2
    assert result.edges.sign_confidence.isna().all()
    assert "0 activate, 0 repress, 0 undetermined, 2 with a given sign" in result.diagnostics
    assert "with the signs that were given" in str(result)
    assert analyze.recovery(result, starts=2, steps=[10]).table.signs_right.isna().all()
    assert analyze.starts(result, starts=2).table.query("kind == 'weight'").same_sign.isna().all()
