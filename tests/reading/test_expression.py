import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grnfit.reading.expression import read_expression
from grnfit.reading.times import SampleTime, parse_time

WIDE = "gene,0,10,10,30,30\nA,1,2,3,4,5\nB,6,7,,9,10\n"
EXPECTED = [("A", 0, 1), ("A", 10, 2), ("A", 10, 3), ("A", 30, 4), ("A", 30, 5)]
EXPECTED += [("B", 0, 6), ("B", 10, 7), ("B", 30, 9), ("B", 30, 10)]
LONG = "gene,time,value\n" + "".join(f"{gene},{time},{value}\n" for gene, time, value in EXPECTED)
TALL = "Time (min),A,B\n0,1,6\n10,2,7\n10,3,\n30,4,9\n30,5,10\n"


def observations(expression, condition=0):
    course = expression.conditions[condition]
    cells = np.argwhere(~np.isnan(course.values))
    return sorted((expression.genes[row], course.times[at], course.values[row, at]) for row, at in cells)


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        LONG,
        TALL,
        WIDE.replace("0,10,10,30,30", "t0,t10min_rep1,t10min_rep2,30 min,0.5h"),
        WIDE.replace("0,10,10,30,30", "X0,X10,X10.1,X30,X30.1"),
        WIDE.replace("gene", "time"),
        "gene,description,30,0,10,30,10\nA,a kinase,4,1,2,5,3\nB,,9,6,7,10,\n",
        LONG.replace("value", "log ratio").replace("B,30", "b,30 min"),
        TALL.replace("Time (min)", ""),
    ],
)
def test_layouts_agree_in_files_and_frames(write, text):
    assert observations(read_expression(write(text))) == EXPECTED
    assert observations(read_expression(pd.read_csv(io.StringIO(text)))) == EXPECTED
    assert observations(read_expression(pd.read_csv(io.StringIO(text), index_col=0))) == EXPECTED


@given(st.permutations(EXPECTED))
def test_the_order_of_a_long_table_does_not_matter(rows):
    assert observations(read_expression(pd.DataFrame(rows, columns=["gene", "time", "value"]))) == EXPECTED


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("15 min", SampleTime(15, "minutes")),
        ("t15", SampleTime(15)),
        ("T=1,5", SampleTime(1.5)),
        ("2h", SampleTime(2, "hours")),
        ("0.5 h", SampleTime(0.5, "hours")),
        ("15_2", SampleTime(15)),
        ("-15 min", SampleTime(-15, "minutes")),
        ("WT_-1h", SampleTime(-1, "hours", "wt")),
        ("WT-1h", SampleTime(1, "hours", "wt")),
        ("Dox+_1h", SampleTime(1, "hours", "dox+")),
        ("Dox-_1h", SampleTime(1, "hours", "dox-")),
        ("day3_rep1", SampleTime(3, "days")),
        ("week 2", SampleTime(14, "days")),
        ("ZT4", SampleTime(4, "hours")),
        ("6hpi_2", SampleTime(6, "hours")),
        ("1:30", SampleTime(90, "minutes")),
        ("R2_0p5h.sorted.bam", SampleTime(0.5, "hours")),
        ("dcin5_15min_rep2", SampleTime(15, "minutes", "dcin5")),
        ("dcin5.15min", SampleTime(15, "minutes", "dcin5")),
        ("Heat.Shock.05.minutes.hs.1", SampleTime(5, "minutes", "heat shock hs 1")),
        *[(label, None) for label in ("3O", "1o", "YAP1", "GSM1234", "1h30", "1h 30min", "")],
    ],
)
def test_time_labels(label, expected):
    assert parse_time(label) == expected


def test_tenths_on_an_even_grid_are_times(write):
    assert read_expression(write("gene,1,1.1,1.2\nA,1,2,3\n")).conditions[0].times.tolist() == [1, 1.1, 1.2]


def test_a_time_column_that_starts_over_begins_a_series(write):
    path = write("time,A\n0,1\n10,2\n\n0,3\n10,4\n20,5\n", "heat.csv")
    series = read_expression(path, deleted={"heat.csv": "a"}).conditions
    assert [(one.name, one.times.tolist(), one.deleted) for one in series] == [
        ("heat 1", [0, 10], ("A",)),
        ("heat 2", [0, 10, 20], ("A",)),
    ]
    (pooled,) = read_expression(path, series_are_replicates=True).conditions
    assert pooled.times.tolist() == [0, 10, 0, 10, 20]
    assert len(read_expression(write("time,A\n0,1\n10,2\n120,3\n30,4\n30,5\n")).conditions) == 1


def test_conditions_and_deletions_in_a_long_table(write):
    text = "strain,gene,time,replicate,value,deleted\nwt,A,5,1,1,\nko,A,5,1,2,B;C\nKO,A,5,2,3,\n"
    expression = read_expression(write(text))
    assert [(one.name, one.deleted) for one in expression.conditions] == [("wt", ()), ("ko", ("B", "C"))]
    assert observations(expression, 1) == [("A", 5, 2), ("A", 5, 3)]


def test_files_are_merged_on_gene_names_and_in_one_unit(write):
    wild = write("gene,30 min\nA,1\nB,2\n", "wt.csv")
    mutant = write("gene,2 h\nC,3\nb,4\n", "dA.tsv")
    expression = read_expression([wild, mutant], deleted={mutant: ["A"]})
    assert [(one.name, one.deleted) for one in expression.conditions] == [("wt", ()), ("dA", ("A",))]
    assert observations(expression, 1) == [("B", 120, 4), ("C", 120, 3)]


def test_files_of_one_name_stay_apart(write, faults):
    paths = [write(WIDE, "wt/data.csv"), write(WIDE, "ko/data.csv")]
    assert [one.name for one in read_expression(paths).conditions] == ["wt/data.csv", "ko/data.csv"]
    assert "fits several" in faults(read_expression, paths, deleted={"data.csv": "A"})
    assert "--deleted names other.csv" in faults(read_expression, paths, deleted={"other.csv": "A"})
    assert "given 2 times" in faults(read_expression, [paths[0], paths[0]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gene,0,1O,30\nA,1,2,3\n", "line 1, column 3: the heading '1O' is not a time"),
        ("gene,-5,10\nA,1,2\n", "'-5' is not a time"),
        ("gene,0,10\nA,1,2\nA,1,2\n", "line 3, column 1 (under 'gene'): gene A already has a row"),
        ("gene,0,10\n,1,2\nB,1,2\n", "the gene is missing"),
        ("gene,wt_10min,ko_10min\nA,1,2\n", "mix experiments"),
        ("gene,10,10.1,30\nA,1,2,3\n", "may be a time, or a replicate of 10"),
        ("A,1.5,0.25,2.5\nB,1,2,3\n", "looks like measurements"),
        ("gene,0,10\nA,,\n", "no expression values"),
        ("time,A\n0,1\nten,2\n20,3\n", "line 3, column 1 (under 'time'): 'ten' is not a time"),
        ("time,A,B\n0,1,1.5x\n10,2,2.5x\n", "'1.5x' is not a number"),
        ("gene,time,replicate,value\nA,5,1,1\nA,5,1,2\n", "A already has a value"),
        ("gene,time,value,condition,deleted\nA,5,1,ko,B\nA,9,1,ko,C\n", "disagree on what is deleted"),
    ],
)
def test_faults(write, faults, text, expected):
    assert expected in faults(read_expression, write(text))


def test_real_headers(shared, faults):
    course = read_expression(shared / "yeast" / "gasch_hs1.tsv").conditions[0]
    assert course.times.tolist() == [5, 10, 15, 20, 30, 40, 60, 80]
    frame = pd.read_csv(shared / "yeast" / "gasch_hs1.tsv", sep="\t", index_col=0)
    np.testing.assert_array_equal(course.values, frame.to_numpy())
    assert "mix experiments" in faults(read_expression, shared / "yeast" / "gasch_gal_genes.tsv")
