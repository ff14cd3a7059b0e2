import hashlib
import math

import numpy as np
import pandas as pd
import pytest

from grnfit.expression.parameters import Parameter
from grnfit.network import Network
from grnfit.reading.expression import read_expression
from grnfit.reading.networks import read_network
from grnfit.reading.parameters import read_parameters
from grnfit.reading.rates import read_degradation
from grnfit.reading.study import read_study

NETWORK = Network.from_edges([("Rap1", "HSF1"), ("HSF1", "CIN5"), ("CIN5", "YAP6")])


def data(*genes):
    return pd.DataFrame([[index / 10, -0.5] for index in range(len(genes))], genes, [10, 30])


def test_rates_and_half_lives(write):
    expected = pytest.approx({"A": math.log(2) / 10})
    assert read_degradation(write("Half-life (min);Gene\n10;A\nNA;B\n")) == expected
    assert read_degradation(pd.Series({"A": 10}, name="half_life")) == expected
    assert read_degradation(write("id,degradation_rate\nA,0.5\n")) == {"A": 0.5}
    assert read_degradation({"A": 0.5}) == read_degradation(pd.Series({"A": 0.5})) == {"A": 0.5}


def test_faulty_rates(write, faults):
    assert "rates or half-lives" in faults(read_degradation, write("A,10\nB,20\n"))
    message = faults(read_degradation, write("gene,half_life\nA,0\nB,long\nA,3\n"))
    assert all(part in message for part in ("0 must be above zero", "'long'", "A already has a row"))


def test_parameters(write):
    text = "Kind,target,regulator,value,fixed,lower,prior mean\nWeight,B,A,-1,yes,-inf,\nproduction,,,,0,,2\n"
    assert read_parameters(write(text)) == (
        Parameter("weight", "B", "A", value=-1, fixed=True, lower=-math.inf),
        Parameter("production", fixed=False, prior_mean=2),
    )


def test_faulty_parameters(write, faults):
    text = "kind,fixed,lower,upper,vaule\nwieght,maybe,,,\nweight,,2,1,\n"
    message = faults(read_parameters, write(text))
    assert all(
        part in message for part in ("'wieght'", "'maybe'", "line 3: the lower", "Did you mean value?")
    )


def test_names_take_the_spelling_and_order_of_the_network(write, caplog):
    path = write("gene,10\nyap6,4\nCIN 5,3\nOTHER,9\nHSF1,2\nRAP1,1\n", "ko.csv")
    study = read_study(
        NETWORK,
        path,
        degradation={"RAP1": 1, "hsf1": 2, "CIN5": 6},
        parameters=[Parameter("weight", "hsf1", "RAP1", value=2), Parameter("initial", condition="KO")],
        deleted={"ko": "RAP1"},
    )
    assert study.expression.genes == study.network.genes == NETWORK.genes
    assert study.expression.conditions[0].values[:, 0].tolist() == [1, 2, 3, 4]
    assert study.expression.conditions[0].deleted == ("Rap1",)
    rates = zip(NETWORK.genes, (1, 2, 6, 2), strict=True)
    assert study.parameters == (
        *(Parameter("degradation", gene, value=rate, fixed=True) for gene, rate in rates),
        Parameter("weight", "HSF1", "Rap1", value=2),
        Parameter("initial", condition="ko"),
    )
    assert study.checksums == (("ko.csv", hashlib.sha256(path.read_bytes()).hexdigest()),)
    assert "left out of the data: OTHER" in caplog.text
    assert "the median, 2: YAP6" in caplog.text


def test_rates_are_converted_to_the_unit_of_the_data(write):
    expression = data(*NETWORK.genes).set_axis(["1 h", "2 h"], axis=1)
    study = read_study(NETWORK, expression, degradation=write("gene,half_life_min\nRAP1,30\n"))
    assert study.parameters[0].value == pytest.approx(2 * math.log(2))


def test_an_unmeasured_gene_stays_only_upstream_of_data(caplog):
    study = read_study(NETWORK, read_expression(data("CIN5")), deleted={"condition 1": "YAP6"})
    assert study.network.genes == ("Rap1", "HSF1", "CIN5")
    assert np.isnan(study.expression.conditions[0].values[:2]).all()
    assert study.parameters == study.expression.conditions[0].deleted == ()
    assert "unmeasured regulators: Rap1, HSF1" in caplog.text
    assert "were left out: YAP6" in caplog.text


def test_a_near_spelling_is_a_mistake_unless_the_data_hold_many_other_genes(faults):
    genes = ["RAP1", "HFS1", "CIN5", "YAP6"]
    message = faults(read_study, NETWORK, data(*genes))
    assert "Gene HSF1 is in the network but not in the expression data. Did you mean HFS1?" in message
    assert read_study(NETWORK, data(*genes, *(f"G{n}" for n in range(50)))).network == NETWORK


def test_a_gene_that_only_the_network_knows_is_a_mistake(faults):
    measured = data("HSF1", "CIN5", "YAP6")
    rates = dict.fromkeys(measured.index, 0.1)
    assert "Gene Rap1 is in the network, but in neither" in faults(
        read_study, NETWORK, measured, degradation=rates
    )
    assert read_study(NETWORK, measured, degradation={**rates, "RAP1": 1}).network == NETWORK
    assert (
        read_study(NETWORK, measured.reindex([*measured.index, "RAP1"]), degradation=rates).network == NETWORK
    )
    assert read_study(NETWORK, measured, degradation={"HSF1": 1}).network == NETWORK


def test_unknown_names(faults):
    assert "No gene of the network" in faults(read_study, NETWORK, data("YNL216W"))
    message = faults(
        read_study,
        NETWORK,
        data(*NETWORK.genes),
        degradation={"YNL216W": 1},
        parameters=[Parameter("production", "ZAP9")],
        deleted={"condition 1": "CIN6"},
    )
    assert all(part in message for part in ("no gene of the network", "names ZAP9", "Gene CIN6, deleted"))


def test_the_faults_of_all_files_come_together(write, faults, tmp_path):
    message = faults(
        read_study,
        tmp_path / "absent.csv",
        [write("gene,0\nA,x\n", "one.csv"), write("gene,0\nA,y\n", "two.csv")],
        degradation=write("gene,degradation\nA,-1\n", "rates.csv"),
        parameters=write("kind\nspeed\n", "settings.csv"),
    )
    assert all(f"{name}.csv" in message for name in ("absent", "one", "two", "rates", "settings"))


def test_a_genome_passes_as_it_is(shared):
    network, expression = shared / "yeast" / "balaji2006_network.tsv", shared / "yeast" / "gasch_hs1.tsv"
    whole = read_network(network)
    assert (len(whole.genes), len(whole.edges)) == (4441, 12873)
    measured = set(pd.read_csv(expression, sep="\t", index_col=0).dropna(how="all").index)
    measured = {gene.replace("-", "") for gene in measured} & set(whole.genes)
    kept = read_study(network, expression).network
    assert measured <= set(kept.genes)
    assert set(kept.genes) - measured <= {regulator for regulator, _ in kept.edges}
