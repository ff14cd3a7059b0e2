"""Headings, names and shapes of the field's tools, beyond those in cases/."""

import numpy as np
import pandas as pd
import pytest

from grnfit.options import takes
from grnfit.reading.experiment import read_experiment
from grnfit.reading.expression import read_expression
from grnfit.reading.networks import read_network
from grnfit.reading.options import GenomeInputs
from grnfit.reading.study import read_study

NETWORK = "regulator,target\nAAA1,BBB1\nBBB1,CCC1\n"
DATA = "gene,0,10\nAAA1,0,1\nBBB1,0,-2\nCCC1,0,3\n"
SIGNS = {("AAA1", "BBB1"): 1, ("BBB1", "CCC1"): -1}


@takes(GenomeInputs)
def read_genome(network, expression, **options):
    return read_experiment(network, expression, options, genome=True)


@pytest.fixture
def study(write):
    return lambda data=DATA, network=NETWORK, **options: read_study(
        write(network, "n.txt"), write(data), **options
    )


@pytest.mark.parametrize(
    "text",
    [
        "source,target,source_genesymbol,target_genesymbol,is_stimulation,is_inhibition\n"
        "P1,P2,AAA1,BBB1,True,False\nP2,P3,BBB1,CCC1,False,True\nP1,P3,AAA1,CCC1,True,True\n",
        "tf_id,tf_name,target_id,target_name,mor\nAAA1,x,BBB1,y,1\nBBB1,y,CCC1,z,-1\n",
        "tf,confidence,target,mor\nAAA1,A,BBB1,1\nBBB1,B,CCC1,-1\n",
        "source,TF,target,effect\nChIP,AAA1,BBB1,activator\nChIP,BBB1,CCC1,repressor\n",
        "TF,target,importance,regulation,rho\nAAA1(+),BBB1,3.2,1,0.4\nBBB1(+),CCC1,1.1,-1,-0.2\n",
        "regulon,target\nAAA1(+),BBB1\nBBB1(-),CCC1\n",
        "AAA1(+)\tna\tBBB1\nBBB1(-)\tna\tCCC1\tAAA1\nBBB1(+)\tna\tAAA1\n",
        "Regulator\tTarget\tMoA\tlikelihood\nAAA1\tBBB1\t0.6\t0.3\nBBB1\tCCC1\t-0.9\t0.1\n",
        ",,Enrichment,Enrichment\n,,Context,TargetGenes\nTF,MotifID,,\n"
        "AAA1,m1,\"frozenset({'activating', 'top50'})\",\"[('BBB1', 1.5)]\"\n"
        "AAA1,m2,\"frozenset({'activating'})\",\"[('BBB1', np.float64(1.5))]\"\n"
        "BBB1,m3,\"frozenset({'repressing'})\",\"[('CCC1', 0.4)]\"\n",
        "regulatoryGene,targetGene,weight\nAAA1,BBB1,0.2\nBBB1,CCC1,-0.1\n",
        "AAA1\tBBB1\tActivation\t11\nBBB1\tCCC1\tRepression\t12;13\nAAA1\tCCC1\tActivation\t14\n"
        "AAA1\tCCC1\tRepression\t15\nAAA1\tBBB1\tUnknown\t16\n",
        "1)regulatorName\t2)RegulatorGeneName\t3)regulatedName\t4)function\n"
        "AAA1\tx;y\tBBB1\t+\nOther\tBBB1\tCCC1\t-\n",
        "Aaa1p;BBB1;+\nBbb1p;CCC1;-\n",
        "AAA1 activates BBB1\nBBB1 -| CCC1\n",
        "targets/regulators,AAA1,BBB1,Total\nBBB1,1,0,1\nCCC1,0,-1,-1\nTotal,1,-1,0\n",
    ],
)
def test_a_priors_own_signs(write, text):
    prior, data = write(text, "prior.txt"), write(DATA)
    assert read_genome(prior, data).signs == SIGNS
    bounds = read_study(prior, data, signs=prior).parameters
    assert {(one.regulator, one.gene): 1 if one.lower == 0 else -1 for one in bounds} == SIGNS


def test_scores_are_not_signs(write):
    prior = write("TF,target,importance\nAAA1,BBB1,3.2\nBBB1,CCC1,1\n", "prior.csv")
    assert not read_genome(prior, write(DATA)).signs
    assert len(read_genome(prior, write(DATA), column={"sign": "importance"}).signs) == 2


def test_p_values_of_0_are_not_flags(write):
    assert len(read_network(write("Regulator,Target,MI,pvalue\nA,B,0.3,0.0\nA,C,0.2,0.0\n")).edges) == 2


def test_column_names_a_role_and_must_be_used(write, faults, study):
    odd = "left,right,kept\nBBB1,AAA1,1\nCCC1,BBB1,0\n"
    assert "--column regulator=HEADING" in faults(read_network, write(odd))
    column = ["regulator=right", "target=left", "edge=kept"]
    assert read_network(write(odd), column=column).edges == (("AAA1", "BBB1"),)
    found = study("age,AAA1,BBB1,CCC1\n0,0,0,0\n5,1,-2,3\n", column={"time": "age"})
    assert found.expression.conditions[0].times.tolist() == [0, 5]
    assert "'aeg'" in faults(study, column="time=aeg")
    assert "Did you mean time?" in faults(study, column="tim=age")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gene,0h_C,0h_T,6h_C,6h_T\nA,0,0,1,-1\n", "mix experiments"),
        ("gene,0h_30,0h_37,6h_30,6h_37\nA,0,0,1,-1\n", "mix experiments"),
        ("gene,+Dox_1h,-Dox_1h\nA,0,1\n", "mix experiments"),
        ("gene,D1,D2,D3\nA,0,1,-1\n", "may number"),
        ("gene,H1,H2,D1,D2\nA,0,1,-1,0\n", "'H1' is not a time"),
        ("gene,T0.1,T15.1,T60.1\nA,0,1,-1\n", "or a replicate"),
        ("MYC,37,46,55\nFOS,3,4,5\n", "looks like measurements"),
        ("gene,time,value,dose\nA,0,0,lo\nA,0,0,hi\nA,5,1,lo\nA,5,-1,hi\n", "--column condition=dose"),
        ("time,A,virus\n0,0,y\n0,0,n\n5,1,y\n5,-1,n\n", "--column condition=virus"),
    ],
)
def test_what_tells_samples_apart_is_asked_about(write, faults, text, cause):
    assert cause in faults(read_expression, write(text))


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("T0.1,T0.2,T15.1,T30.2", [0, 0, 15, 30]),
        ("0,0.1,0.2,0.5", [0, 0.1, 0.2, 0.5]),
        ("Length,x/0h_a.bam,x/0h_b.bam,x/2h_a.bam", [0, 0, 2]),
        ("entrez,d0,d3,d7", [0, 3, 7]),
    ],
)
def test_headings(write, header, times):
    assert read_expression(write(f"gene,{header}\nA,0,0,1,-1\n")).conditions[0].times.tolist() == times


@pytest.mark.parametrize(("ours", "theirs"), [("TNFa", "TNFα"), ("HLA-A", "HLA.A"), ("MYC", "ENSG01|MYC")])  # noqa: RUF001
def test_a_lookalike_stops_a_fit_among_many_genes_but_not_an_activity(
    write, faults, study, caplog, ours, theirs
):
    data = DATA.replace("AAA1", theirs) + "".join(f"other{number},0,1\n" for number in range(50))
    network = NETWORK.replace("AAA1", ours)
    assert f"Did you mean {theirs}?" in faults(study, data, network)
    read_genome(write(network, "n.txt"), write(data))
    assert f"{ours} and {theirs}" in caplog.text


def test_only_the_faults_of_rows_in_use_stop_a_fit(faults, study, write):
    rates = write("gene,half_life\nAAA1,5\nX,-3\nY,slow\n", "rates.csv")
    found = study(DATA + "X,0,#DIV/0!\n,0,1\n1-Mar,0,1\nY,0,inf\n", degradation=rates)
    assert found.expression.conditions[0].values[:, 1].tolist() == [1, -2, 3]
    assert "already has a row" in faults(study, DATA + "AAA1,0,1\n")
    assert "is a date" in faults(study, DATA + "1-Oct,0,1\nX,0,1\nY,0,1\n", NETWORK + "OCT1,AAA1\n")


def test_letter_case_parts_genes_only_where_the_data_do(study):
    network = "regulator,target\ndl,twi\ntwi,Dl\n"
    assert study("gene,0,5\nDl,0,1\ndl,0,-1\nTWI,0,2\n", network).network.genes == ("dl", "twi", "Dl")
    assert study("gene,0,5\nDL,0,-1\nTWI,0,2\n", network).network.genes == ("dl", "twi")


@pytest.mark.parametrize("names", [("s01", "mut_1", "GSM123"), ("T1", "T2", "T3"), ("a", "b", "heat_2h")])
def test_an_activitys_samples_need_no_times(write, names):
    values = np.array([[1, -2, 3], [0, 1, -1], [2, 0, 1]])
    genes = ("AAA1", "BBB1", "CCC1")
    for corner, across, down, grid in (("gene", names, genes, values), ("sample", genes, names, values.T)):
        rows = [[corner, *across], *([name, *row] for name, row in zip(down, grid, strict=True))]
        data = write("\n".join(",".join(map(str, row)) for row in rows))
        [found] = read_genome(write(NETWORK, "n.csv"), data).genome.conditions
        assert (found.samples, found.values.tolist()) == (names, values.tolist())
        assert np.isinf(found.times).all()


def test_points_that_may_group_thousands_are_asked_about(write, faults):
    assert "group thousands" in faults(
        read_expression, write("gene,0,5\nA,432,1.063\nB,273,513\nC,916,671\n")
    )
    assert (
        read_expression(write("gene,time,value\nA,120,1.063\nA,240,2.513\n")).conditions[0].values.max()
        == 2.513
    )


@pytest.mark.parametrize("form", ["file", "frame", "numbered rows"])
def test_pyscenics_motifs_are_read_however_they_were_saved(form, write):
    targets = [(f"TARGET{at}", 1 / 3) for at in range(5000)]  # longer than csv's default limit on a cell
    motifs = pd.DataFrame(
        {
            ("Enrichment", "Context"): [frozenset({"activating"})] * 2,
            ("Enrichment", "TargetGenes"): [targets] * 2,
        },
        pd.MultiIndex.from_product([["AAA1"], ["m1", "m2"]], names=["TF", "MotifID"]),
    )
    saved = {"file": motifs.to_csv(), "numbered rows": motifs.droplevel(0, axis=1).reset_index().to_csv()}
    found = read_network(write(saved[form]) if form in saved else motifs)
    assert set(found.edges) == {("AAA1", target) for target, _ in targets}
