"""Large inputs: AnnData in blocks, and data frames whose numbers stay numbers."""

import gzip
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import grnfit
from grnfit.reading.expression import bands, blocks, read_expression
from grnfit.reading.tables import files, read_frame, sources

pytestmark = pytest.mark.filterwarnings("ignore:.*[Zz]arr")
GENES = [f"G{at}" for at in range(30)]
NETWORK = pd.DataFrame({"regulator": "TF", "target": GENES[:8], "sign": 1})
POOLED = {"scale": "counts", "column": {"sample": "mouse"}}


def cells(kind=sparse.csr_matrix):
    mouse = np.arange(60) % 4
    obs = pd.DataFrame({"mouse": mouse, "time": 10 * mouse}, [f"c{at}" for at in range(60)])
    values = np.random.default_rng(0).poisson(1, (60, 30)).astype("float32")
    return anndata.AnnData(kind(values), obs, pd.DataFrame(index=GENES))


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_matrix, np.array])
@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
def test_cells_beyond_the_limits_are_pooled_and_scored_in_blocks(kind, suffix, tmp_path, monkeypatch):
    getattr(cells(kind), f"write_{suffix}")(path := tmp_path / f"cells.{suffix}")
    whole = grnfit.score(NETWORK, cells().to_df(), scale="counts")
    monkeypatch.setattr(bands, "BLOCK", 60)
    monkeypatch.setattr(bands, "BAND", 30)
    monkeypatch.setattr(files, "MAX_CELLS", 200)
    monkeypatch.setattr(files, "MAX_BYTES", 200)
    sums = cells().to_df().groupby(cells().obs.mouse).sum()
    np.testing.assert_array_equal(read_expression(path, **POOLED).conditions[0].values, sums.T)
    np.testing.assert_allclose(grnfit.score(NETWORK, path, scale="counts"), whole)


def test_a_zarr_store_goes_through_the_commands(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells().write_zarr("cells.zarr")
    NETWORK.to_csv("network.csv", index=False)
    common = "--network", "network.csv", "--expression", "cells.zarr", "--scale", "counts"
    assert command("check", *common, "--column", "sample=mouse").exit_code == 0
    assert command("score", *common, "-o", "scored.h5ad").exit_code == 0
    assert anndata.read_h5ad("scored.h5ad").obsm["grnfit"].shape == (60, 1)


def test_gzipped_files_are_read_and_cut_ones_refused(tmp_path, write, faults):
    cells().write_h5ad(path := tmp_path / "cells.h5ad")
    assert read_expression(write(gzip.compress(path.read_bytes())), **POOLED).genes == tuple(GENES)
    assert "not a readable AnnData" in faults(read_expression, write(path.read_bytes()[:3000]), **POOLED)


def test_a_code_for_missing_values_is_not_pooled_away(faults):
    data = cells(np.array)
    data.X[7, 3] = 9999
    assert "G3 in c7: 9999 seems to be a code" in faults(read_expression, data, **POOLED)


def test_a_missing_probe_does_not_count_in_its_genes_mean():
    table = cells().to_df().astype(float)
    table.iloc[:2, 0] = np.nan
    probes = table.drop(columns="G0").assign(p1=table.G0, p2=table.G0.where(table.G1 > 0))
    names = pd.DataFrame({"probe": ["p1", "p2"], "gene": "G0"})
    found = grnfit.score(NETWORK, probes, scale="log2", names=names)
    np.testing.assert_allclose(found, grnfit.score(NETWORK, table, scale="log2"))


@settings(max_examples=20)
@given(st.integers(0, 999), st.floats(0, 1), st.integers(0, 6))
def test_the_quantile_over_blocks_is_numpys(seed, share, digits):
    values = np.random.default_rng(seed).normal(2, 3, (20, 5)).round(digits)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bands, "BLOCK", 15)
        patch.setattr(bands, "BAND", 35)
        found = blocks.BlockMatrix(bands.Bands("", values), range(20), range(5)).positive_quantile(share)
    assert found == pytest.approx(np.quantile(values[values > 0], share))


def test_a_frames_numbers_get_no_text_and_its_limit_comes_first(monkeypatch, faults):
    frame = pd.DataFrame(np.ones((1000, 500)), [f"G{at}" for at in range(1000)])
    monkeypatch.setattr(sources, "_BLOCK", 10_000)
    tracemalloc.start()
    read_frame("frame", frame).compact().headed()
    peak = tracemalloc.get_traced_memory()[1]
    monkeypatch.setattr(files, "MAX_CELLS", 400_000)
    tracemalloc.reset_peak()
    assert "the limit" in faults(read_expression, frame)
    refused = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 8 * frame.size and refused < frame.size


INDEXES = st.sampled_from([0, -1, slice(None), slice(1, 3), [2, 0], np.array([True, False, True, False])])


@given(INDEXES, INDEXES)
def test_a_frames_text_is_indexed_as_an_array_is(rows, columns):
    frame = pd.DataFrame({"a": 1.0, 5: ["x", "", "2"], "c": 3}, ["A", "B", "C"])
    wanted = np.array([["", "a", "", "c"], ["A", "", "x", ""], ["B", "", "", ""], ["C", "", "2", ""]])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "_SMALL", 0)
        found = read_frame("frame", frame).text[rows, columns]
    assert np.asarray(found).tolist() == wanted[rows, columns].tolist()
    np.testing.assert_array_equal(found != "", wanted[rows, columns] != "")
