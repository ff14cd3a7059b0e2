"""Standard formats, headers of several rows and R's short header, against the values written."""

import numpy as np
import pandas as pd
import pytest

from grnfit import read_expression, read_network
from grnfit.reading.expression.sheet import sample_template
from grnfit.reading.study import read_study
from grnfit.reading.tables import read_table


def courses(*args, **options):
    found = read_expression(*args, **options).conditions
    return {one.name: (one.times.tolist(), one.values.tolist()) for one in found}


QUANTIFIED = {
    "{}/quant.sf": "Name Length EffectiveLength TPM NumReads\nG 900 700 {1} {0}\nH 900 700 1 2",
    "{}/out/abundance.tsv": "target_id length eff_length est_counts tpm\nG 900 700 {0} {1}\nH 900 700 2 1",
    "{}.genes.results": "gene_id transcript_id(s) length effective_length expected_count TPM FPKM\n"
    "G g1,g2 900 700 {0} {1} 5\nH h1 900 700 2 1 5",
    "{}/rsem.isoforms.results": "transcript_id gene_id length effective_length expected_count "
    "TPM FPKM IsoPct\n"
    "g1 G 900 700 {0} 0 5 50\ng2 G 900 700 0 {1} 5 50\nh1 H 900 700 2 1 5 100",
}


@pytest.mark.parametrize("name", QUANTIFIED)
def test_tables_of_one_sample(name, tmp_path, faults):
    files = [tmp_path / name.format(sample) for sample in ("s1", "s10")]
    for count, file in zip((10, 30), files, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(QUANTIFIED[name].format(count, count + 0.5).replace(" ", "\t"))
    assert sample_template(files)["sample"].tolist() == ["s1", "s10"]
    paths = [name.format(sample) for sample in ("s1", "s10")]
    for columns in (
        {"sample": ["s1", "s10"]},
        {"sample": paths},
        {"file": paths},
        {"sample": ["a", "b"], "files": paths},
    ):
        sheet = pd.DataFrame({**columns, "time": [0, 5]})
        assert courses(files, samples=sheet, scale="counts")["counts"] == ([0, 5], [[10, 30], [2, 2]])
    assert courses(files, samples=sheet, scale="linear")["counts"][1] == [[10.5, 30.5], [1, 1]]
    assert "--scale linear to read its TPM" in faults(read_expression, files, samples=sheet, scale="log2")


def test_stacked_tables_of_salmon_are_a_long_table(write):
    rows = "".join(f"{gene},{time},9,{time}\n" for time in (0, 5) for gene in "GH")
    path = write(f"Name,time,TPM,NumReads\n{rows}")
    assert courses(path, scale="counts") == {"table": ([0, 5], [[0, 5], [0, 5]])}


def test_gct(write, faults):
    text = "#1.3\n2,2,2,2\nid,sym,size,a,b\ntreatment,na,na,heat,heat\ntime,na,na,0,5\np,G,9,0,1\nq,H,9,0,2\n"
    path = write(text.replace(",", "\t"))
    assert courses(path) == {"heat": ([0, 5], [[0, 1], [0, 2]])}
    assert read_expression(path, column={"gene": "sym"}).genes == ("G", "H")
    assert "second line" in faults(read_expression, write(text[: text.index("q,")]))
    path = write("#1.2\n2\t2\nName\tDescription\t0\t5\nE1\tG\t0\t1\nE2\tH\t0\t2\n")
    study = read_study(write("regulator,target\nG,H\n", "edges.csv"), path)
    assert study.expression.conditions[0].values.tolist() == [[0, 1], [0, 2]]


def test_petab(write, faults):
    text = "observableId,preequilibrationConditionId,simulationConditionId,measurement,time,noiseParameters\n"
    text += "".join(f"obs_{g},{pre},c,{t / 5},{t},sd\n" for g in "GH" for pre in "xy" for t in (0, 5))
    study = read_study(write("regulator,target\nG,H\n", "edges.csv"), write(f"Title\n{text.lower()}"))
    assert [one.values.tolist() for one in study.expression.conditions] == [[[0, 1], [0, 1]]] * 2
    scaled = text.replace("noiseP", "observableP").replace("sd", "other", 1)
    assert "several scales" in faults(read_expression, write(scaled))


def test_copasi(write):
    path = write("# Time\t[G]\tValues[k]\t[H]\t\n0\t1\t7\t2\t\n5\t3\t7\t4\t\n")
    assert read_expression(path).genes == ("G", "H")
    assert courses(path) == {"table": ([0, 5], [[1, 3], [2, 4]])}


@pytest.mark.parametrize("heading", ["logFC,AveExpr,t", "b-a,AveExpr,F"])
def test_a_long_table_of_limma(heading, write, faults):
    rows = "".join(f"g{at},1,5,{at / 999},0.1,0.5\n" for at in range(11_000))
    message = faults(read_expression, write(f"gene,{heading},P.Value,adj.P.Val\n{rows}"))
    assert "--statistics" in message
    assert "cells" not in message


def test_the_line_for_matrix_market_runs(write, faults, monkeypatch, tmp_path):
    anndata = pytest.importorskip("anndata")
    write("E1\tG\tGene Expression\nE2\tH\tGene Expression\n", "a_features.tsv")
    write("c1\nc2\nc3\n", "a_barcodes.tsv")
    path = write("%%MatrixMarket matrix coordinate integer general\n2 3 1\n2 3 7\n", "a_matrix.mtx")
    monkeypatch.chdir(tmp_path)
    exec(faults(read_expression, path).splitlines()[-1].strip(), {})
    assert anndata.read_h5ad("counts.h5ad").to_df().loc["c3", "H"] == 7


ROWS = "G,0,1,0,3\nH,0,2,0,4\n"
ARMS = {"a": ([0, 5], [[0, 1], [0, 2]]), "b": ([0, 5], [[0, 3], [0, 4]])}


@pytest.mark.parametrize(
    "header",
    [
        ",a,,b,\ngene,0,5,0,5",
        "gene,a,,b,\n,0h,5h,0h,5h",
        "A title,,,,\nstrain,a,,b,\ntime (min),0,5,0,5",
        "condition,a,a,b,b\ntime,0,5,0,5\ngene,,,,",
        ",a,,b,\n,0h,5h,0h,5h\ngene,rep1,rep1,rep1,rep1",
    ],
)
def test_conditions_above_times(header, write):
    assert courses(write(f"{header}\n{ROWS}")) == ARMS


def test_rows_above_replicates(write, faults):
    assert courses(write(f",0h,,5h,\ngene,1,2,1,2\n{ROWS}"))["table"][0] == [0, 0, 5, 5]
    assert courses(write(f",Rep 1,,Rep 2,\ngene,0,5,0,5\n{ROWS}"))["table"][0].count(5) == 2
    found = courses(write(f",mock,,drug,\ngene,R1,R2,R1,R2\n{ROWS}"))
    assert found["drug"] == ([np.inf] * 2, [[0, 3], [0, 4]])
    assert courses(write(f",mock,,drug,\ngene,S1,S2,S3,S4\n{ROWS}")) == found
    assert read_expression(write(f"gene,0,0,5,5\nT,1,7,3,4\n{ROWS}")).genes == ("T", "G", "H")
    for header, question in {
        ",mock,,drug,\ngene,1,2,1,2": "times or replicates",
        ",,mock,,drug\ngene,0,5,0,5": "first column of its group",
        ",mean,,SD,\ngene,0,5,0,5": "kinds of value",
    }.items():
        assert question in faults(read_expression, write(f"{header}\n{ROWS}"))


@pytest.mark.parametrize(
    "text",
    [
        "regulator\ttarget\n1\tA\tB\n2\tB\tC\n",
        "regulator target\n12 A B\n7 B C\n",
        '"sample" "time"\n"x" "s1" 0\n"y" "s2" 5\n',
        "sample\ttime\ns1\ts1\t0\ns2\ts2\t5\n",
        '"time" "G"\n"3" 0 1\n"8" 5 2\n',
        "A\tB\nC\t1\t0\nD\t0\t1\n",
    ],
)
def test_a_header_that_r_left_short(text, write):
    assert read_table(write(text), "table").row(0) == ["", *text.splitlines()[0].replace('"', "").split()]


@pytest.mark.parametrize(
    "text",
    [
        "gene,0\nG,0,1\nH,0,2\n",
        "regulator,target\nA,B,+\nB,C,-\n",
        "A,B\nB,C,1\nC,D,1\n",
        "time,G\n0,1,2\n5,3,4\n",
    ],
)
def test_a_header_that_lost_its_last_heading_stays(text, write):
    assert read_table(write(text), "table").row(0) == [*text.splitlines()[0].split(","), ""]


def test_a_matrix_from_r_that_a_spreadsheet_padded_is_asked_about(write, faults):
    found = faults(read_network, write("A,B,\nC,1,0\nD,0,1\n"), orientation="rows-are-targets")
    assert "If 'A' is a gene" in found and "one cell to the right" in found
    moved = read_network(write(",A,B\nC,1,0\nD,0,1\n"), orientation="rows-are-targets")
    assert set(moved.edges) == {("A", "C"), ("B", "D")}
