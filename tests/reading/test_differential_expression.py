"""Tables of differential expression. Each is made from known changes and standard errors."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import grnfit
from grnfit.options import takes
from grnfit.reading.expression import read_expression
from grnfit.reading.options import GenomeInputs
from grnfit.reading.statistics import read_statistics

NETWORK = pd.DataFrame({"regulator": "A", "target": ["B", "C"], "sign": [1, -1]})
GENES, CHANGE, ERROR = ["a", "B", "C", "D"], np.array([1.5, -2, 0.1, 0.4]), np.array([0.5, 0.25, 0.2, 1])
Z = CHANGE / ERROR
P = 2 * stats.norm.sf(abs(Z))
TOOLS = {
    "DESeq2": {"baseMean": 9, "log2FoldChange": CHANGE, "lfcSE": ERROR, "stat": Z**2, "pvalue": P, "padj": 1},
    "limma": {"logFC": CHANGE, "AveExpr": 5, "t": Z, "P.Value": P**0.5, "adj.P.Val": 1, "B": -1},
    "edgeR F": {"logFC": CHANGE, "logCPM": 3, "F": Z**2, "PValue": P**0.5, "FDR": 1},
    "edgeR LR": {"logFC": CHANGE, "logCPM": 3, "LR": Z**2, "PValue": P**0.5},
    "edgeR exact": {"logFC": CHANGE, "logCPM": 3, "PValue": P, "FDR": 1},
    "scanpy": {"scores": Z, "logfoldchanges": CHANGE, "pvals": P**0.5, "pvals_adj": 1},
}


@takes(GenomeInputs)
def read(statistics, **options):
    return read_statistics(NETWORK, statistics, options)


def results(tool="DESeq2"):
    return pd.DataFrame(TOOLS[tool], GENES)


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_however_it_is_saved(tool, write, faults):
    table, quoted = results(tool), {"quoting": csv.QUOTE_NONNUMERIC}
    named = table.rename_axis("names").reset_index()
    files = [
        write(table.to_csv(**quoted), "write.csv"),
        write(table.to_csv(sep=" ", index_label=False, **quoted), "write.table"),
        write(table.to_csv(sep=";", decimal=","), "write2.csv"),
        write(named.to_csv(), "numbered.csv"),
    ]
    study, found = read([*files, table, named])
    assert found.labels[-3:] == ("numbered", "contrast 5", "contrast 6")
    assert (found.genes, study.files, study.signs["A", "C"]) == (tuple("ABCD"), tuple(files), -1)
    np.testing.assert_allclose(found.changes.T, [CHANGE] * 6)
    np.testing.assert_allclose(found.errors.T, [ERROR] * 6)
    assert all("--statistics" in faults(read_expression, source) for source in (*files, table))


@given(st.floats(0.01, 20), st.floats(0.01, 30), st.sampled_from([-1, 1]))
def test_a_p_value_gives_the_error_back(size, z, sign):
    table = pd.DataFrame({"logFC": [sign * size], "PValue": [2 * stats.norm.sf(z)]}, ["A"])
    assert read(table)[1].errors[0, 0] == pytest.approx(size / z)


def test_names_under_no_heading_may_come_last(write):
    np.testing.assert_allclose(read(write("logFC,t,\n1.5,3,A\n-2,-8,B\n"))[1].errors[:, 0], ERROR[:2])


def test_contrasts_are_named_by_groups_or_keys():
    table = results("scanpy").rename_axis("names").reset_index()
    both = pd.concat([table.assign(group=0), table[:0:-1].assign(group=1)], ignore_index=True)
    found = read(both)[1]
    assert found.labels == ("0", "1")
    np.testing.assert_allclose(found.errors.T, [ERROR, [np.nan, *ERROR[1:]]])
    assert read({"heat": table, "cells": both})[1].labels == ("heat", "cells 0", "cells 1")


def test_a_gene_is_silent_if_no_contrast_shows_it():
    absent, uncounted = results(), results("edgeR LR")
    absent.loc[["a", "B"]] = [0, *[np.nan] * 5]
    uncounted.loc["a"] = [0, -2, 0, 1]
    study, found = read([absent, uncounted])
    assert (found.silent, found.genes) == (("A",), study.genome.genes)
    np.testing.assert_allclose(found.changes[0], [np.nan, -2])


def test_names_are_matched_as_for_expression():
    table = results().set_axis([11, 12, 13, 14])
    names = pd.DataFrame({"alias": table.index, "gene": list("ABCD")})
    assert (
        read(table, names=names)[1].genes[:3] == read(table.assign(symbol=GENES))[1].genes[:3] == tuple("ABC")
    )


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (results()[["log2FoldChange", "padj"]], {}, "lfcSE, stat"),
        (results()[["stat", "pvalue"]], {}, "log2FoldChange, logFC"),
        (results().assign(pvalue=3), {}, "cannot be a p-value"),
        (results().assign(log2FoldChange=300), {}, "cannot be a log2 change"),
        (results().assign(lfcSE=0), {}, "no gene has both"),
        (results().set_axis(list("ABBC")), {}, "already has a row"),
        (results().reset_index(drop=True), {}, "no column of gene names"),
        (results(), {"scale": "counts", "control": "a"}, "--scale"),
        ({}, {}, "No table"),
    ],
)
def test_faults(faults, table, options, expected):
    assert expected in faults(read, table, **options)


def test_a_long_table_of_changes_is_still_expression():
    table = pd.DataFrame({"gene": "A", "t": [0, 5], "logFC": [0, -1], "pvalue": [1, 0.1]})
    assert grnfit.check(None, table).expression.conditions[0].values.tolist() == [[0, -1]]
