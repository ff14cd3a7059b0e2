import numpy as np
import pandas as pd
import pytest

from grnfit.io.expression import read_expression
from grnfit.io.study import read_study
from grnfit.network import Network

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
        (-RATIOS, "linear", "negative"),
        (RATIOS * 100, "log2", "too large"),
        (RATIOS * 100, "log2-ratio", "too large"),
        (RATIOS, "tpm", "Unknown scale"),
    ],
)
def test_impossible_values_are_refused_on_a_stated_scale(faults, values, scale, expected):
    assert expected in faults(read_expression, table(values), scale=scale)


def test_baselines(write, faults):
    files = [write("gene,15\nA,1\n", "wt.csv"), write("gene,15\nA,1\n", "ko.csv")]
    expression = read_expression(files, deleted={"ko": "A"}, baseline="wild-type")
    assert [condition.baseline for condition in expression.conditions] == ["own", "wild-type"]
    assert "is for mutants" in faults(read_expression, files, baseline="wild-type")
    long = write('gene,time,value,deleted,baseline\nA,15,1,"ARG5,6",wild-type\n')
    [mutant] = read_expression(long).conditions
    assert (mutant.deleted, mutant.baseline) == (("ARG5,6",), "wild-type")
    assert "--baseline says own" in faults(read_expression, long, baseline="own")
