"""A Series or a data frame is accepted wherever its file is."""

import pandas as pd
import pytest

import grnfit
from grnfit.reading.parameters import read_settings
from grnfit.reading.study import read_study
from grnfit.sem.reading.data import read_experiments

EDGES = pd.DataFrame({"regulator": ["A", "A"], "target": ["B", "C"]})
DATA = pd.DataFrame([[0, 0.5, 1], [0, -1, -2], [0, 0.2, 0.1]], list("ABC"), [0, 10, 20])


def test_a_network():
    assert grnfit.read_network(EDGES.set_index("regulator").target).edges == (("A", "B"), ("A", "C"))


@pytest.mark.parametrize("name", [None, "sign"])
def test_signs(name):
    signs = pd.Series({("A", "B"): -1, ("A", "C"): 1}, name=name)
    bounds = {one.gene: (one.lower, one.upper) for one in read_study(EDGES, DATA, signs=signs).parameters}
    assert bounds == {"B": (None, 0), "C": (0, None)}


@pytest.mark.parametrize("name", [None, "symbol"])
def test_names(name):
    names = pd.Series({"p1": "A", "p2": "B", "p3": "C"}, name=name)
    study = read_study(EDGES, DATA.set_axis(names.index), names=names)
    assert study.expression.conditions[0].values.tolist() == DATA.to_numpy().tolist()


def test_a_sample_sheet():
    times = pd.Series({"x": 0, "y": 30, "z": 45}, name="time")
    study = read_study(EDGES, DATA.set_axis(times.index, axis=1), samples=times)
    assert study.expression.conditions[0].times.tolist() == [0, 30, 45]


def test_parameters():
    table = pd.DataFrame({"kind": ["production"], "gene": ["A"], "value": [2.0]})
    (found,) = read_settings(table.set_index(["kind", "gene"]).value)
    assert (found.gene, found.value) == ("A", 2.0)


def test_experiments():
    experiments = pd.Series({f"s{number}": f"e{number // 2}" for number in range(20)})
    assert read_experiments(experiments, list(experiments.index)).tolist() == [n // 2 for n in range(20)]
