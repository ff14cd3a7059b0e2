"""Steady states, knockouts, stimuli and known signs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnfit
from grnfit.network import Network
from grnfit.reading.networks import read_network
from grnfit.reading.study import read_study

NETWORK = Network.from_edges([("A", "B"), ("B", "C")])
COURSE = pd.DataFrame({"time": [0, 10, 30], "A": [1, 2, 3], "B": [1, 3, 4], "C": [4, 2, 1]})
STATES = COURSE.drop(columns="time")


def study(*course, **inputs):
    return read_study(NETWORK, *course, scale="linear", **inputs)


def by_deletion(found):
    return {series.deleted: series.values.T.tolist() for series in found.expression.conditions}


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C\n1,2,3\n4,5,6\n",
        "sample,c,b,a\n1,3,2,1\n2,6,5,4\n",
        "sample,A,B,C\nunits,,,\nx,1,2,3\ny,4,5,6\n",
        "A,B,C\nx,1,2,3\ny,4,5,6\n",
        "gene,x,y\nA,1,4\nB,2,5\nC,3,6\n",
    ],
)
def test_steady_states(write, text):
    found = study(steady_states=write(text))
    assert by_deletion(found) == {(): [[1, 2, 3], [4, 5, 6]]}
    assert np.isinf(found.expression.conditions[0].times).all()
    assert len(found.checksums) == 1


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C,Knockout\n1,2,3,\n0,5,6,A\n0,7,8,a\n9,0,0,C;B\n",
        ",A,B,C\nWT,1,2,3\nA,0,5,6\nA,0,7,8\nB+C,9,0,0\n",
        "gene,wt,A,A,B;C\nA,1,0,0,9\nB,2,5,7,0\nC,3,6,8,0\n",
        "deleted,A,B,C,D\nwt,1,2,3,1\nA,0,5,6,1\nA,0,7,8,1\nB;C,9,0,0,1\nD,1,1,1,0\n",
    ],
)
def test_knockouts(write, text):
    expected = {(): [[1, 2, 3]], ("A",): [[0, 5, 6], [0, 7, 8]], ("B", "C"): [[9, 0, 0]]}
    assert by_deletion(study(knockouts=write(text))) == expected


@given(st.permutations(range(3)))
def test_unnamed_knockouts_must_lie_along_the_diagonal(order):
    table = pd.DataFrame((1 - np.eye(3))[order], columns=list("ABC"))
    if order == [0, 1, 2]:
        assert list(by_deletion(study(knockouts=table))) == [("A",), ("B",), ("C",)]
    else:
        with pytest.raises(grnfit.InputError, match="headed 'deleted'"):
            study(knockouts=table)


def test_aliases_hold_in_every_table(write):
    names, knockouts = write("alias,gene\nZ,A\n", "names.csv"), write("deleted,Z,B,C\nz,0,1,2\n")
    found = study(COURSE, knockouts=knockouts, names=names, stimulus="0:5", stimulated=["z"])
    assert by_deletion(found)[("A",)] == [[0, 1, 2]]
    assert found.stimulated == ("A",)


@pytest.mark.parametrize(
    ("option", "text", "expected"),
    [
        ("steady_states", "time,A,B\n0,1,2\n", "--expression"),
        ("steady_states", "deleted,A,B\nA,0,2\n", "--knockouts"),
        ("steady_states", "X,Y\n1,2\n", "no gene of the network"),
        ("steady_states", "A,B,C\n1,2,3\n1,2x,3\n", "line 3, column 2"),
        ("steady_states", "sample,A,B\nx,1,2\nTotal,1,2\n", "sum up"),
        ("steady_states", "gene,x,Mean\nA,1,1\nB,2,2\n", "sum up"),
        ("knockouts", "A,B,C\n0,2,3\n", "headed 'deleted'"),
        ("knockouts", "deleted,A,B,C\nQ,0,2,3\n", "Gene Q, deleted"),
        ("knockouts", "gene,A,B\nA,0,1\nB,1,0\n", "genes both"),
        ("expression", "A,B,C\n1,2,3\n", "--steady-states"),
        ("signs", "A,B,+\nA,B,-\n", "the other sign"),
        ("signs", "A,B,0.4\n", "not a sign"),
        ("signs", "A,B,1\nB,C,0\n", "only 0 and 1"),
        ("signs", "B,A,+\n", "no edge of the network"),
        ("signs", "regulator,target\nA,B\n", "three columns"),
    ],
)
def test_faulty_tables(write, faults, option, text, expected):
    assert expected in faults(study, **{"expression": COURSE, option: write(text)})


def test_the_scale_of_knockouts_is_judged_on_the_whole_table(faults):
    table = pd.DataFrame(1 - np.eye(4), columns=list("ABCD")).assign(deleted=list("ABCD"))
    assert "--scale" in faults(read_study, NETWORK, knockouts=table)


@pytest.mark.parametrize(
    ("given", "end"), [("5:20", 20), ((5, 20), 20), ("5:", np.inf), ("5:inf", np.inf), ((5, None), np.inf)]
)
def test_a_stimulus_acts_on_time_courses_alone(given, end):
    conditions = study(COURSE, steady_states=STATES, stimulus=given).expression.conditions
    assert [series.stimulus for series in conditions] == [(5, end), None]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({"stimulus": "5"}, "START:END"),
        ({"stimulus": "9:5"}, "a later end"),
        ({"stimulus": "nan:5"}, "a later end"),
        ({"stimulus": "30:40"}, "No sample can show"),
        ({"expression": COURSE.assign(A=np.nan), "given": "A"}, "A follow its measurements, but it has none"),
        ({"stimulated": "A"}, "needs --stimulus"),
        ({"stimulus": "0:5", "stimulated": "A", "given": "A"}, "both name A"),
        ({"stimulus": "0:5", "stimulated": "Q"}, "Q, which is not in the network"),
        ({"expression": None, "steady_states": STATES, "stimulus": "0:5"}, "there is none"),
        ({"expression": None, "steady_states": STATES, "deleted": {"x": "A"}}, "--deleted"),
    ],
)
def test_faulty_options(faults, inputs, expected):
    assert expected in faults(study, **{"expression": COURSE, **inputs})


@pytest.mark.parametrize(
    "text",
    [
        "A\tB\t+\nB\tC\t-\n",
        "a,b,1\nb,c,-1E+00\nA,C,\n",
        "A,1,B\nB,\u22121,C\n",
        "A activates B\nB inhibits C\n",
        "target,source,note,effect\nB,A,x,Activates\nC,B,y,represses\nC,A,z,?\nA,C,w,+\n",
    ],
)
def test_signs(write, text):
    bounds = [(p.regulator, p.gene, p.lower, p.upper) for p in study(COURSE, signs=write(text)).parameters]
    assert bounds == [("A", "B", 0, None), ("B", "C", None, 0)]


@pytest.mark.parametrize("objective", ["standard", "paper"])
def test_signs_bind_only_when_asked_for(write, objective):
    network = write("regulator,target,sign\nA,B,-\nB,C,+\n")
    options = {"scale": "linear", "objective": objective, "starts": 1, "uncertainty": False}
    assert not read_study(network, COURSE, scale="linear").parameters
    assert (grnfit.fit(network, COURSE, signs=network, **options).edges.weight * [-1, 1] >= 0).all()


def test_flags_under_an_unknown_heading(write, faults):
    rows = "\nA,B,0.3,1\nB,C,0.1,0\n"
    assert "head the column 'edge'" in faults(read_network, write("regulator,target,score,gold" + rows))
    assert "column 4" in faults(read_network, write(rows))
    assert read_network(write("regulator,target,score,edge" + rows)).edges == (("A", "B"),)


def test_all_kinds_of_experiment_fit_together(shared):
    folder = shared / "dream4" / "size10"
    tables = {"expression": "timeseries", "knockouts": "knockouts", "steady_states": "wildtype"}
    files = {option: folder / f"insilico_size10_1_{name}.tsv" for option, name in tables.items()}
    network = folder / "DREAM4_GoldStandard_InSilico_Size10_1.tsv"
    result = grnfit.fit(network, **files, scale="linear", stimulus="0:500", starts=1, uncertainty=False)
    assert result.converged
    assert result.problem.scored.sum() == 10 * (5 * 21 + 1 + 9)
