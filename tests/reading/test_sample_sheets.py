import gzip
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from grnfit.reading.expression import read_expression
from grnfit.reading.expression.sheet import sample_template

# A made-up series, in GEO's layout.
GEO = """!Series_title\t"A "quoted" word"
!Sample_title\t"T1"\t"T2"\t"T3"
!Sample_characteristics_ch1\t"time (min): 0"\t"genotype: wt"\t"time (min): 15"
!Sample_characteristics_ch1\t"genotype: wt"\t"time (min): 15"\t"genotype: ko"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
"p1"\t0\t1.5\tnull
"p2"\t0\t-1\t2
!series_matrix_table_end
"""


def courses(expression):
    return {
        c.name: (c.times.tolist(), np.nan_to_num(c.values, nan=99).tolist()) for c in expression.conditions
    }


def test_a_series_matrix_with_its_own_template(write, faults):
    path = write(gzip.compress(GEO.encode()), "GSE0.txt.gz")
    assert f"grnfit check --expression {path} --write-samples" in faults(read_expression, path)
    expression = read_expression(path, samples=sample_template(path))
    assert courses(expression) == {"wt": ([0, 15], [[0, 1.5], [0, -1]]), "ko": ([15], [[99], [2]])}
    assert expression.time_unit == "minutes"


def test_faulty_series_matrices(write, faults):
    sheet = pd.DataFrame({"sample": ["GSM2"], "time": [5]})
    assert "line 7, column 3" in faults(read_expression, write(GEO.replace("1.5", "1.5x")), samples=sheet)
    assert "Download it again" in faults(read_expression, write(GEO[:-30]), samples=sheet)


@pytest.mark.parametrize(
    "text",
    ["gene,note,a,b,c\nG,x,1,2,3\nH,y,4,5,6\n", "a,b,c\nG,1,2,3\nH,4,5,6\n", ",G,H\na,1,4\nb,2,5\nc,3,6\n"],
)
def test_a_sheet_picks_samples_from_any_wide_table(write, text):
    sheet = write("Sample;Time;deleted;baseline\nC;1 h;G;Wild type\na;30 min;;\n", "sheet.csv")
    expression = read_expression(write(text), samples=sheet)
    assert courses(expression) == {"G deleted": ([60], [[3], [6]]), "wild type": ([30], [[1], [4]])}
    assert [condition.baseline for condition in expression.conditions] == ["wild-type", "own"]


def test_the_template_of_several_files_changes_nothing(write):
    files = [write("gene,0,15,15\nG,0,1,2\n", "wt.csv"), write("gene,0,15\nG,0,3\n", "ko.csv")]
    assert courses(read_expression(files, samples=sample_template(files))) == courses(read_expression(files))


def test_the_faults_of_a_sheet_come_together(write, faults):
    sheet = write("sample,time,baseline\na,0,\na,5,\nb,,\nc,soon,mine\nz,5,\n", "sheet.csv")
    message = faults(read_expression, write("gene,a,b,c\nG,1,2,x\nH,1,2,3\n"), samples=sheet)
    expected = ("already has a row", "time is missing", "'soon'", "'mine'", "no sample 'z'", "'x' is not a")
    assert all(part in message for part in expected)


def test_a_series_is_picked_from_a_compendium(shared, faults):
    path = shared / "yeast" / "gasch_173.tsv"
    [fault] = faults(read_expression, path).splitlines()
    assert "--write-samples" in fault
    sheet = sample_template(path).set_index("sample")
    assert sheet.loc["X1M.sorbitol...5.min", "time"] == "5 minutes"
    picked = read_expression(path, samples=sheet[sheet["condition"] == sheet["condition"].iloc[0]])
    alone = read_expression(shared / "yeast" / "gasch_hs1.tsv")
    assert list(courses(picked).values()) == list(courses(alone).values())


def test_real_series_matrices(shared, faults):
    assert "table of values is empty" in faults(
        read_expression, shared / "geo" / "GSE99709_series_matrix.txt.gz"
    )
    path = shared / "geo" / "GSE3431_series_matrix.txt.gz"
    sheet = sample_template(path)
    assert set(sheet["time"]) == {""}  # T1 to T36 count the samples
    [condition] = read_expression(path, samples=sheet.assign(time=range(36))).conditions
    np.testing.assert_allclose(condition.values, pd.read_csv(path, sep="\t", comment="!", index_col=0))


@pytest.fixture
def annotated():
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"time": pd.Categorical(["2h", "15min"]), "strain": "wt", "sample": "x"}, ["a", "b"])
    counts = np.array([[1.0, 3.0], [7.0, 0.0]])
    layers = {"counts": sparse.csr_matrix(counts)}
    var = pd.DataFrame(index=["G", "H"])
    return anndata.AnnData(np.log1p(counts), obs, var, layers=layers, uns={"log1p": {"base": None}})


def test_anndata(annotated, tmp_path, faults):
    annotated.write_h5ad(tmp_path / "data.h5ad")
    for source in (annotated, tmp_path / "data.h5ad"):
        assert courses(read_expression(source, layer="counts")) == {"wt": ([120, 15], [[1, 7], [3, 0]])}
        np.testing.assert_allclose(read_expression(source).conditions[0].values, [[1, 3], [2, 0]])
        assert "--layer: counts" in faults(read_expression, source, layer="raw")


def test_anndata_with_no_time_column(annotated, faults):
    annotated.obs = annotated.obs.rename(columns={"time": "sampling_time"})
    assert "--column time='sampling_time'" in faults(read_expression, annotated)
    assert sample_template(annotated)["time"].tolist() == ["2 hours", "15 minutes"]


def test_the_install_line_is_given(write, faults, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    assert "pip install 'grnfit[anndata]'" in faults(read_expression, write(b"\x89HDF\r\n"))
