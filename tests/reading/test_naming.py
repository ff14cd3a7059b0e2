import datetime

import numpy as np
import pandas as pd
import pytest

from grnfit.expression.parameters import Parameter
from grnfit.network import Network
from grnfit.reading.expression import read_expression
from grnfit.reading.naming import read_aliases
from grnfit.reading.networks import read_network
from grnfit.reading.study import read_study

NAMES = "systematic,standard,aliases\nY1,AAA,BBB|OLD|BOTH\nY2,BBB,BOTH\nY3-A,Y1,\nY4,,FAR\nY5,,FAR\n"
NETWORK = Network.from_edges([("AAA", "BBB")])


def data(**values):
    return pd.DataFrame({"gene": list(values), "15": list(values.values())})


def values(study):
    return study.expression.conditions[0].values[:, 0].tolist()


def test_precedence(write):
    aliases = read_aliases(write(NAMES))
    meant = [aliases.meaning(name).genes for name in ("y1", "BBB", "old", "BOTH", "Y3A", "new")]
    assert meant == [("Y1",), ("Y2",), ("Y1",), ("Y1", "Y2"), ("Y3-A",), ("new",)]


def test_every_input_is_renamed(write):
    study = read_study(
        NETWORK,
        data(Y2=2, OLD=1, FAR=0),
        names=write(NAMES),
        degradation={"Y1": 0.1, "Y2": 0.2},
        parameters=[Parameter("weight", "Y2", "old", value=3)],
        deleted={"condition 1": "Y1"},
    )
    assert values(study) == [1, 2]
    assert study.expression.conditions[0].deleted == ("AAA",)
    assert [(p.gene, p.value) for p in study.parameters] == [("AAA", 0.1), ("BBB", 0.2), ("BBB", 3)]


def test_an_ambiguous_alias_is_an_error(write, faults):
    names = write(NAMES)
    assert "stands for Y1, Y2" in faults(read_study, NETWORK, data(Y1=1, BOTH=1), names=names)
    network = Network.from_edges([("AAA", "FAR")])
    assert "FAR in the network is ambiguous" in faults(read_study, network, data(Y1=1), names=names)


def test_two_names_of_a_gene_are_one_node(write):
    network = Network.from_edges([("OLD", "BBB"), ("Y1", "Y1")])
    assert read_study(network, data(Y1=1, Y2=1), names=write(NAMES)).network.edges == (
        ("Y1", "BBB"),
        ("Y1", "Y1"),
    )


@pytest.mark.parametrize(
    "header", ["probe\tgene\n", "^PLATFORM = GPL0\n#ID = The probe\nID\tGene Symbol\n", "ID_REF\tmine\n"]
)
def test_probes_are_averaged(write, caplog, header):
    names = write(header + "p1\tAAA\np2\taaa\np3\tAAA\np4\tBBB\np5\tAAA /// BBB\np6\t---\n")
    probes = data(p1=1, p4=-1, p2=2, p3=np.nan, p5=9, p6=9)
    assert values(read_study(NETWORK, probes, names=names)) == [1.5, -1]
    assert "averaged: AAA (3)" in caplog.text
    assert "assigned to none: p5" in caplog.text
    assert read_expression(probes, names=names).genes[:2] == ("AAA", "BBB")


def test_a_lost_hyphen_matches_only_when_unique(faults):
    network = Network.from_edges([("Y1WA", "Y2W-B")])
    assert values(read_study(network, data(**{"Y2WB": 2, "y1w-a": 1}))) == [1, 2]
    assert values(read_study(network, data(**{"Y1W-A": 3, "Y1WA": 1, "Y2W-B": 2}))) == [1, 2]
    assert "Restore the hyphens" in faults(read_study, network, data(**{"Y1W-A": 1, "Y1-WA": 1, "Y2WB": 1}))


@pytest.mark.parametrize(
    "date", ["1-Oct", "02-Sep", "Mar-01", "01. Okt", "10/1/2024", datetime.date(2024, 10, 1)]
)
def test_dates_are_named(tmp_path, faults, date):
    pd.DataFrame({"gene": ["Oct-4", date], "15": [1, 2]}).to_excel(tmp_path / "x.xlsx", index=False)
    [fault] = faults(read_expression, tmp_path / "x.xlsx").splitlines()
    assert "cell A3" in fault
    assert "is a date" in fault
    assert "is a date" in faults(read_network, pd.DataFrame({"regulator": ["A"], "target": [date]}))


def test_no_standard_name_of_yeast_is_lost_to_an_alias(shared):
    path = shared / "yeast" / "orf_names.tsv"
    aliases, table = read_aliases(path), pd.read_csv(path, sep="\t").dropna(subset="standard")
    assert [aliases.meaning(name).genes for name in table["standard"]] == [
        (orf,) for orf in table["systematic"]
    ]
