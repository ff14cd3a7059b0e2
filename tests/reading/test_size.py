"""Large inputs: AnnData in blocks, and data frames whose numbers stay numbers."""

import gzip
import pickle
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import sparse

import grnfit
from grnfit.reading.expression import bands, blocks, read_expression
from grnfit.reading.expression.annotated import copy_with_obsm, open_anndata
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


def cut_small(monkeypatch):
    """More bands than are held at once, some of which have two blocks."""
    monkeypatch.setattr(bands, "BLOCK", 30)
    monkeypatch.setattr(bands, "BAND", 30)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_matrix, np.array])
@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
def test_cells_beyond_the_limits_are_pooled_and_scored_in_blocks(kind, suffix, tmp_path, monkeypatch):
    getattr(cells(kind), f"write_{suffix}")(path := tmp_path / f"cells.{suffix}")
    whole = grnfit.score(NETWORK, cells().to_df(), scale="counts")
    cut_small(monkeypatch)
    monkeypatch.setattr(files, "MAX_CELLS", 200)
    monkeypatch.setattr(files, "MAX_BYTES", 200)
    sums = cells().to_df().groupby(cells().obs.mouse).sum()
    np.testing.assert_array_equal(read_expression(path, **POOLED).conditions[0].values, sums.T)
    np.testing.assert_allclose(grnfit.score(NETWORK, path, scale="counts"), whole)


@pytest.mark.parametrize("scale", ["counts", "linear", "log2"])
def test_scores_do_not_depend_on_the_workers_and_each_pass_reports(scale, tmp_path, monkeypatch):
    cut_small(monkeypatch)
    cells().write_h5ad(path := tmp_path / "cells.h5ad")
    heard = {}
    alone = grnfit.score(NETWORK, path, scale=scale, workers=1)
    together = grnfit.score(
        NETWORK,
        path,
        scale=scale,
        workers=3,
        progress=lambda work, *at: heard.setdefault(work, []).append(at),
    )
    assert_frame_equal(alone, together, check_exact=True)
    assert "Scoring" in heard
    for reports in heard.values():
        assert reports == sorted(reports) and reports[0][0] == 0 and reports[-1][0] == reports[-1][1] > 24


def test_a_band_travels_with_its_values_and_a_large_file_is_not_kept(tmp_path, monkeypatch):
    cut_small(monkeypatch)
    cells().write_h5ad(path := tmp_path / "cells.h5ad")
    with open_anndata("", path, None) as (matrix, *_):
        sent = [pickle.dumps(band) for band in matrix.bands.each]
        assert all(band.values is None for band in matrix.bands.each)
    path.unlink()
    found = sparse.vstack([block for band in sent for _, block in pickle.loads(band)])
    np.testing.assert_array_equal(found.toarray(), cells().X.toarray())


@pytest.mark.parametrize("copies", [1, 2])
def test_entries_may_be_unsorted_or_stored_in_parts(copies, monkeypatch):
    cut_small(monkeypatch)
    data = cells()
    rows = np.split(np.arange(data.X.nnz), data.X.indptr[1:-1])
    order = np.concatenate([np.tile(row[::-1], copies) for row in rows])
    arrays = data.X.data[order] / copies, data.X.indices[order], data.X.indptr * copies
    data.X = sparse.csr_matrix(arrays, data.shape)
    wanted = grnfit.score(NETWORK, cells(np.array), scale="counts")
    np.testing.assert_allclose(grnfit.score(NETWORK, data, scale="counts"), wanted)


def test_an_index_beyond_the_genes_is_refused(tmp_path, faults):
    cells().write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "r+") as file:
        file["X/indices"][5] = 30
    assert "cannot be read" in faults(grnfit.score, NETWORK, path, scale="counts")


def test_a_zarr_store_is_copied_in_parts_with_all_that_it_holds(tmp_path, monkeypatch):
    data = cells()
    data.raw, data.layers["dense"], data.obsp["near"] = data, data.X.toarray(), sparse.eye(60, format="csc")
    data.obs["kind"] = pd.Categorical(["a", "b"] * 30)
    data.uns = {"note": "text", "deep": {"number": 2, "names": np.array(["x", "y"]), "none": np.zeros(0)}}
    data.write_zarr(tmp_path / "cells.zarr")
    monkeypatch.setattr("grnfit.reading.expression.annotated._COPIED", 100)
    monkeypatch.delattr(anndata, "read_zarr")
    copy_with_obsm(tmp_path / "cells.zarr", tmp_path / "copy.h5ad", "new", data.to_df())
    copy = anndata.read_h5ad(tmp_path / "copy.h5ad")
    for found in (copy.to_df(), copy.to_df("dense"), copy.raw.to_adata().to_df(), copy.obsm["new"]):
        assert_frame_equal(found, data.to_df())
    assert_frame_equal(copy.obs, data.obs)
    np.testing.assert_equal(copy.uns, data.uns)
    np.testing.assert_array_equal(copy.obsp["near"].toarray(), np.eye(60))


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


def test_a_code_for_missing_values_is_not_pooled_away(faults, monkeypatch):
    cut_small(monkeypatch)
    data = cells(np.array)
    data.X[7, 3] = data.X[40, 1] = 9999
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
