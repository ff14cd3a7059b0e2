"""Tables that could be read as something other than what their author meant."""

import math
import zipfile

import pytest

from grnfit.reading import networks
from grnfit.reading.expression import read_expression
from grnfit.reading.expression.sheet import sample_template
from grnfit.reading.networks import read_network
from grnfit.reading.rates import read_degradation
from grnfit.reading.tables import files


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,interaction,target\nA,regulated by,B\n", "the target comes first"),
        ("source,type,target\nA,is regulated by,B\n", "the target comes first"),
        ("A <- B\nB <- C\n", "puts the target first"),
        ("regulator,target,edge\nA,B,1\nB,C,O\n", "line 3, column 3"),
        ("regulator,target,edge\nA,B,1\nB,C,\n", "line 3, column 3"),
        ("regulator,target,weight\nA,B,0.5\nB,C,0*\n", "'0*' does not say"),
        ("target,weight\nA,1.5\nB,2\n", "no column of regulators"),
        ('target,regulators\nA,"B,C"\n', "'B,C' lists several genes"),
        ("regulator,target\nA,B\nC,#N/A\n", "'#N/A' stands for a missing name"),
        ("0,1,0\n0,0,1\n1,0,0\n", "matrix with no gene names"),
    ],
)
def test_a_doubtful_network_is_refused(write, faults, text, cause):
    assert cause in faults(read_network, write(text))


@pytest.mark.parametrize(
    "text",
    [
        "A -> B\nB -| C\n",
        "regulator,target,present\nA,B,Y\nC,A,N\nB,C,Y\n",
        "regulator,target,bound\nA,B,yes\nC,A,no\nB,C,yes\n",
        "regulator,target,sign\nA,B,P\nB,C,N\n",
        "source,interaction,target\nA,binds to,B\nB,represses,C\n",
        "regulator,target,evidence\nA,B,confirmed by\nB,C,ChIP\n",
    ],
)
def test_ways_to_mark_an_edge(write, text):
    assert set(read_network(write(text)).edges) == {("A", "B"), ("B", "C")}


def test_real_names_that_look_like_lists_or_gaps(write):
    assert read_network(write("regulator\ttarget\nnan\tARG5,6\n")).edges == (("nan", "ARG5,6"),)


def test_too_many_edges_are_refused_before_their_cells_are_read(write, faults, monkeypatch):
    monkeypatch.setitem(files.MAX_COUNTS, "edges", 2)
    monkeypatch.delattr(networks, "read_table")
    assert "has 3 edges" in faults(read_network, write("regulator,target\nA,B\n\nB,C\nC,D\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gene,T1,T2,T3\nA,0,1,-2\n", "may number the time points"),
        ("gene,X1,X2,X3\nA,0,1,-2\n", "may number the time points"),
        ("gene,t0,t15,t3O\nA,0,1,-2\n", "'t3O' looks like a mistyped time"),
        ("gene,15,3 0,60\nA,0,1,-2\n", "'3 0' looks like a mistyped time"),
        ("transcript,time,value\nA,15,1\nB,15,2\n", "Head its column of gene names 'gene'"),
        ("gene,15\n45200,1\nB,1\nC,2\n", "'45200' is a date"),
        ("<!DOCTYPE html>\n<html><title>404, not found</title>\n", "is a web page"),
        ("%PDF-1.4\n1 0 obj\n", "is a PDF"),
    ],
)
def test_doubtful_expression_is_refused(write, faults, text, cause):
    assert cause in faults(read_expression, write(text))


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("1,2,3", [1, 2, 3]),
        ("t1h,t2h,t3h", [1, 2, 3]),
        ("t15a,t15b,t30a", [15, 15, 30]),
        ("t0,t5,t5b", [0, 5, 5]),
    ],
)
def test_plain_times_are_not_doubted(write, header, times):
    assert read_expression(write(f"gene,{header}\nA,0,1,-2\n")).conditions[0].times.tolist() == times


def test_numbered_genes_are_not_dates(write):
    assert len(read_expression(write("gene,15\n45200,1\n7157,1\nA,2\nB,1\nC,1\n")).genes) == 5


def test_a_zip_archive_is_named_as_one(tmp_path, faults):
    with zipfile.ZipFile(tmp_path / "data.xlsx", "w") as archive:
        archive.writestr("data.csv", "gene,15\nA,1\n")
    assert "is a zip archive" in faults(read_expression, tmp_path / "data.xlsx")


def test_half_lives_of_mrna(write):
    assert read_degradation(write("gene,mRNA half-life\nA,10\n")) == {"A": math.log(2) / 10}


@pytest.mark.parametrize(("header", "times"), [("T1,T2,T3", ["", "", ""]), ("t0,t5,t9", ["0", "5", "9"])])
def test_the_template_does_not_take_a_count_for_a_time(write, header, times):
    assert sample_template(write(f"gene,{header}\nA,0,1,-2\n"))["time"].tolist() == times
