import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.network import Network
from grnfit.reading.expression import read_expression
from grnfit.reading.study import read_study

NETWORK = Network.from_edges([("A", "B")])
RATIOS = np.array([[0, 1, 2, 1.5], [0, -1, -0.5, 0.2], [0, 0.3, -2, -1], [0, 0.1, 0.4, 3]])


def table(values, times=(0, 10, 30, 60)):
    return pd.DataFrame(values, list("ABCD"), times)


@pytest.mark.parametrize("times", [(0, 10, 30, 60), (5, 10, 30, 60)])
@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (RATIOS + 8, "log2"),
        (2**RATIOS, "linear"),
        (2**RATIOS / 9, "linear"),
        (np.rint(200 * 2**RATIOS), "counts"),
    ],
)
def test_other_scales_must_be_stated(faults, values, scale, times):
    data = table(values, times)
    for source in (data, read_expression(data)):
        message = faults(read_study, NETWORK, source)
        assert "--scale" in message
        assert "grnfit prep" in message
    assert read_study(NETWORK, data, scale=scale).expression.scale == scale
    assert read_study(NETWORK, read_expression(data, scale=scale)).expression.scale == scale


@pytest.mark.parametrize(
    "values", [RATIOS, np.abs(RATIOS) * 5, RATIOS + np.array([[0.1], [-0.2], [0.3], [0]])]
)
def test_ratios_need_no_option(values):
    assert read_study(NETWORK, table(values)).expression.scale == "log2-ratio"


@pytest.mark.parametrize(
    ("values", "scale", "expected"),
    [
        (RATIOS, "counts", "-1 for B at time 10"),
        (RATIOS * 100, "log2", "too large"),
        (RATIOS * 100, "log2-ratio", "too large"),
        (RATIOS, "tpm", "Unknown scale"),
    ],
)
def test_impossible_values_are_refused_on_a_stated_scale(faults, values, scale, expected):
    assert expected in faults(read_expression, table(values), scale=scale)


def test_negative_levels_are_for_linear_kinetics_alone(faults):
    data = read_expression(table(RATIOS - 1), scale="linear")
    assert "--kinetics linear" in faults(grnfit.fit, NETWORK, data)
    assert "negative" in faults(grnfit.prep, data)
    assert "negative" in faults(grnfit.prep, table(RATIOS - 1), scale="linear")
    assert grnfit.check(NETWORK, data, kinetics="linear").expression.scale == "linear"


@pytest.mark.parametrize(("genes", "notice"), [(100, "size factor (0.5 to 2)"), (99, "already normalised")])
def test_counts_of_enough_genes_come_to_equal_depth(caplog, genes, notice):
    levels, depths = 10.0 * np.arange(1, genes + 1)[:, None], np.array([1, 2, 0.5, 1])
    counts = pd.DataFrame(levels * depths, ["A", "B", *(f"G{k}" for k in range(2, genes))], [0, 10, 30, 60])
    study = read_study(
        NETWORK,
        counts.iloc[:, :2],
        steady_states=counts.iloc[:, 2:].set_axis(["x", "y"], axis=1),
        scale="counts",
    )
    found = np.hstack([condition.values for condition in study.expression.conditions])
    assert found == pytest.approx(levels[:2] * (np.ones(4) if genes == 100 else depths))
    assert notice in caplog.text


def test_baselines(write, faults):
    files = [write("gene,15\nA,1\n", "wt.csv"), write("gene,15\nA,1\n", "ko.csv")]
    expression = read_expression(files, deleted={"ko": "A"}, baseline="wild-type")
    assert [condition.baseline for condition in expression.conditions] == ["own", "wild-type"]
    assert "is for mutants" in faults(read_expression, files, baseline="wild-type")
    long = write('gene,time,value,deleted,baseline\nA,15,1,"ARG5,6",wild-type\n')
    [mutant] = read_expression(long).conditions
    assert (mutant.deleted, mutant.baseline) == (("ARG5,6",), "wild-type")
    assert "--baseline says own" in faults(read_expression, long, baseline="own")


def test_a_study_of_levels_takes_no_baseline(write, faults):
    network = write("regulator,target\nA,B\n", "network.csv")
    files = [write("gene,0,15\nA,0,1\nB,0,-1\n", f"{name}.csv") for name in ("wt", "ko")]
    options = {"deleted": {"ko": "A"}, "baseline": "wild-type"}
    assert read_study(network, files, **options).expression.conditions[1].baseline == "wild-type"
    assert "these data are log2 levels" in faults(read_study, network, files, scale="log2", **options)
