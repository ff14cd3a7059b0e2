import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnfit
from grnfit import InputError
from grnfit.sem.model import SemModel, SemParameter
from grnfit.sem.reading.data import read_covariance, read_profiles
from grnfit.sem.reading.models import read_model
from grnfit.sem.writing import lavaan_syntax

GENES = ("YAL034W-A", "ARG5,6", "IMP2'", "MF(ALPHA)1", "g.1e")
NAMES = st.sampled_from([*GENES, "F", "G"])
VALUES = st.none() | st.floats(-1e30, 1e30)


def values(text):
    return {row.name: row.value for row in read_model(text).parameters}


def test_lavaans_defaults():
    found = values("F =~ a + b\nG =~ NA*c + d\nH =~ e\ny + z ~ F + u + v")
    assert {name: value for name, value in found.items() if value is not None} == {
        "F =~ a": 1,
        "H =~ e": 1,
        "e ~~ e": 0,
    }
    pairs = {name for name in found if "~~" in name and name[0] != name[-1]}
    assert pairs == {"F ~~ G", "F ~~ H", "G ~~ H", "y ~~ z", "u ~~ v"}


def test_a_model_with_every_variance_gets_no_error_covariance(caplog):
    assert "y ~~ z" not in values("y + z ~ x; x ~~ x; y ~~ y; z ~~ z")
    assert "would add y ~~ z" in caplog.text


def test_a_label_on_a_fixed_loading_fixes_its_fellows():
    assert values("F =~ w*a + w*b + c")["F =~ b"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "# a comment\r\nF =~ a +  ! another\r\n\r\n  -0.5*b\r\n + c\r\n",
        "F=~a+(-.5)*b+c;",
        "model <- '\n F = ~ a + \N{MINUS SIGN}0.05e+1 * b\n F =~ c\n'",
    ],
)
def test_ways_of_typing(text):
    assert read_model(text) == read_model("F =~ a + -0.5*b + c")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("d := a*b", "defined parameters"),
        ("a == b", "constraints"),
        ("a > 0", "inequality"),
        ("G <~ a + b", "composites"),
        ("a | t1", "thresholds"),
        ("a ~*~ a", "scaling factors"),
        ("group: 1", "groups"),
        ("a ~ b:c", "interactions"),
        ("a ~ c(1, 2)*b", "several groups"),
        ("a ~ equal('x')*b", "equal"),
        ("efa('x')*G =~ a", "efa"),
        ("a ~ 0*1", "intercepts"),
        ("a ~ b c", "not a name"),
        ("a ~ b - c", "not a name"),
        ("a ~ b +", "missing"),
        ("a ~ a", "itself"),
        ("b ~ F", "same path"),
        ("F =~ 2*b + 3*b", "another value"),
    ],
)
def test_syntax_is_refused_by_name_and_line(line, named):
    with pytest.raises(InputError, match=f"line 3: .*{named}"):
        read_model(f"F =~ a + b + c\n\n{line}")


def test_all_faults_come_at_once():
    with pytest.raises(InputError) as caught:
        grnfit.sem.fit("a := b\nc ~ d e", likelihood="x")
    assert len(caught.value.faults) == 4


@pytest.mark.parametrize(("count", "template"), [(501, "F =~ {}"), (100, "y ~ {}"), (3000, "{0} ~ {0}")])
def test_limits(count, template):
    with pytest.raises(InputError, match="limit"):
        read_model(template.format(" + ".join(f"g{at}" for at in range(count))))


@given(st.lists(st.tuples(NAMES, NAMES, st.booleans(), VALUES), max_size=12))
def test_a_written_model_reads_back(draws):
    model = SemModel.build([SemParameter("F", "=~", GENES[0]), SemParameter("G", "~~", "G")], GENES)
    for a, b, is_path, value in draws:
        row = model.path(a, b) if is_path and a != b else SemParameter(a, "~~", b)
        model = model.adding(row._replace(value=value))
    ours, read = (
        {row.key: row.value for row in each.parameters if row.value != 0}
        for each in (model, read_model(lavaan_syntax(model)))
    )
    assert read == ours


@given(st.lists(st.sampled_from([*"ab1.-+*~()'#;\n ", "=~", "~~", "NA", "start", " a ~ b\n"])).map("".join))
def test_any_text_gives_a_model_or_a_message(text):
    try:
        assert read_model("\n" + text).layout.genes
    except InputError as error:
        assert error.faults


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n1,2,0\n3,,0\n5,6,0\n",
        "sample;B;A\ns1;2,0;1\ns2;NA;3\ns3;6;5\n",
        "a\tb\ns1\t1\t2\ns2\t3\tNA\ns3\t5\t6\n",
        "s1,s2,s3,Mean,gene\n1,3,5,3,a\n2,,6,4,b\n",
        "No.,gene,s1,s2,s3\n1,a,1,3,5\n2,b,2,,6\n",
        "a\tb\n1\t1\t2\n2\t3\tNA\n3\t5\t6\n",
        "Geneid,Chr,Start,End,Strand,Length,s1,s2,s3\na,I,10;40,30;90,+,70,1,3,5\nb,II,5,85,-,80,2,,6\n",
        "ORF,NAME,GWEIGHT,s1,s2,s3\nb,two,1,2,,6\nc,three,1,0,0,0\na,one,1,1,3,5\n",
    ],
)
def test_profiles_either_way_round(tmp_path, text):
    (tmp_path / "data.txt").write_text(text)
    found = read_profiles(tmp_path / "data.txt", ["a", "b"]).values
    np.testing.assert_array_equal(found, [[1, 2], [3, np.nan], [5, 6]])


def test_profiles_from_anndata():
    cells = pd.DataFrame({"b": [2.0, 4, 7], "c": [0.0, 0, 1], "a": [1.0, 3, 5]}, ["x", "y", "z"])
    found = read_profiles(pytest.importorskip("anndata").AnnData(cells), ["a", "b"])
    assert (found.samples, found.values.tolist()) == (("x", "y", "z"), [[1, 2], [3, 4], [5, 7]])


def test_variables_may_be_named_like_headings():
    frame = pd.DataFrame({"time": [1, 2, 4], "group": [2, 3, 2], "name": [0, 5, 1]})
    np.testing.assert_array_equal(read_profiles(frame, list(frame)).values, frame)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,4,1,2\nb,1,5,3\nc,2,3,6\n",
        ",a,b,c\na,4\nb,1,5\nc,2,3,6\n",
        "gene,a,b,c\na,4,1,2\nb,,5,3\nc,,,6\n",
        "c,b,a,\n2,1,4,a\n3,5,1,b\n6,3,2,c\n",
        "a b c\na 4 1 2\nb 1 5 3\nc 2 3 6\n",
        "a,b,c\n4,1,2\n1,5,3\n2,3,6\n",
        ",a,b,c\nc,2,3,6\na,4,1,2\nb,1,5,3\n",
    ],
)
def test_covariance_matrices(tmp_path, text):
    (tmp_path / "cov.txt").write_text(text)
    found = read_covariance(tmp_path / "cov.txt", ["c", "a"], 10, wishart=True).covariance
    np.testing.assert_array_equal(found, [[6, 2], [2, 4]])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cov": pd.DataFrame([[2, 1], [0.5, 2]], *[["a", "b"]] * 2), "n": 9}, "mirror image"),
        ({"cov": pd.DataFrame([[2, 3], [3, 2]], *[["a", "b"]] * 2), "n": 9}, "not positive definite"),
        ({"cov": pd.DataFrame([[2, 1], [1, 2]], *[["a", "b"]] * 2), "n": 2}, "must exceed"),
        ({"data": pd.DataFrame([[2, 1], [1, 2]], *[["a", "b"]] * 2)}, "--cov"),
        ({"data": pd.DataFrame({"a": [1, 2, 4], "b": [2, 4, 8]})}, "copy"),
        ({"data": pd.DataFrame({"a": [1, 2, 4], "b": [2, 2, 2]})}, "no two different values: b"),
        ({"data": pd.DataFrame({"a": [1, 2, 4], "c": [2, 3, 2]})}, "b is not in"),
        ({"data": pd.DataFrame({"a": [1, 2, None, None], "b": [None, None, 1, 2]})}, "together"),
    ],
)
def test_bad_data_are_refused_with_the_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        grnfit.sem.fit("a ~ b", **given)


def test_a_loading_of_one_is_not_written_first():
    """There lavaan 0.7.2 fixes a second loading if the gene correlates weakly, and 0.6.21 does not."""
    lines = lavaan_syntax(read_model("F =~ w + a + b; G =~ NA*F + 1*c + d; H =~ e")).splitlines()
    assert lines[:3] == ["F =~ NA*a + 1*w + b", "G =~ NA*d + F + 1*c", "H =~ 1*e"]
