"""`grnfit score`, against the regression written out with dense matrices."""

import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import sparse

import grnfit
from grnfit.activities.constants import PENALTY
from grnfit.reading.expression import bands

GENES = [f"G{at}" for at in range(120)]
SIGNS = np.zeros((120, 3))
SIGNS[:20, 0], SIGNS[15:40, 1], SIGNS[50:60, 2] = 1, np.resize([1, -1], 25), -1
NETWORK = pd.DataFrame(
    [(f"TF{by}", GENES[at], int(SIGNS[at, by])) for at, by in np.argwhere(SIGNS)],
    columns=["regulator", "target", "sign"],
)


def counts(seed=0):
    """Samples x genes, under names that `activity` would read as times and replicates."""
    random = np.random.default_rng(seed)
    values = random.poisson(random.uniform(1, 6, 120) * random.uniform(0.5, 2, (8, 1)))
    return pd.DataFrame(values, ["30", "0", "10", "ctrl_1", "ctrl_2", "=a", "007", "b"], GENES)


def cells(kind=sparse.csr_matrix):
    data = anndata.AnnData(counts().astype("float32"))
    data.X = kind(data.X)
    return data


def expected(logs, relative=False):
    variance = np.nanvar(logs, axis=0)
    y = (logs - (0 if relative else np.nanmean(logs, axis=0))) / np.sqrt(
        variance + np.median(variance) + 1e-20
    )
    y = (y - np.nanmean(y, axis=1, keepdims=True)) / np.nanstd(y, axis=1, keepdims=True)
    x = SIGNS / np.sqrt(np.maximum(np.abs(SIGNS).sum(axis=1, keepdims=True), 1))
    x = (x - x.mean(axis=0)) / np.sqrt(np.mean(x[x != 0] ** 2))
    covariance = np.linalg.inv(x.T @ x + PENALTY * np.eye(3))
    return np.nan_to_num(y) @ x @ covariance / np.sqrt(np.diag(covariance))


def same(found, wanted):
    np.testing.assert_allclose(found, wanted, atol=1e-6)


@settings(max_examples=15)
@given(st.integers(0, 999), st.booleans(), st.sampled_from([0, 0.1]))
def test_scores_are_those_of_the_dense_regression(seed, relative, missing):
    random = np.random.default_rng(seed)
    logs = random.normal(1, 1, (12, 120)) * (random.random((12, 120)) < 0.9)
    logs[random.random(logs.shape) < missing] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bands, "BLOCK", 240)
        patch.setattr(bands, "BAND", 600)
        found = grnfit.score(
            NETWORK, pd.DataFrame(logs, columns=GENES), scale="log2-ratio" if relative else "log2"
        )
    same(found, expected(logs, relative))
    assert found.index.equals(pd.RangeIndex(12))


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_matrix, np.array])
def test_counts_score_alike_in_every_form_and_are_not_changed(kind, tmp_path):
    data, table = cells(kind), counts()
    data.write_h5ad(tmp_path / "cells.h5ad")
    table.to_csv(tmp_path / "rows.csv")
    table.T.to_csv(tmp_path / "columns.csv")
    depth = table.to_numpy().sum(axis=1, keepdims=True)
    wanted = expected(np.log2(table.to_numpy() / depth * np.median(depth) + 5))
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    for source in (data, data[:], backed, table, table.T, *tmp_path.iterdir()):
        data.obsm["grnfit"] = found = grnfit.score(NETWORK, source, scale="counts").rename_axis(None)
        same(found, wanted)
    backed.file.close()
    same(data.to_df(), table)


def test_a_sparse_matrix_is_never_made_dense():
    values = sparse.csr_array((np.random.default_rng(0).random((3000, 4000)) < 0.01).astype(float))
    data = anndata.AnnData(values, var=pd.DataFrame(index=[f"G{at}" for at in range(4000)]))
    grnfit.score(NETWORK, cells(), scale="counts")  # so that imports are not counted
    tracemalloc.start()
    grnfit.score(NETWORK, data, scale="counts")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 4000  # a byte for each value


def test_one_sample_needs_ratios(tmp_path):
    ratios = pd.Series(np.random.default_rng(0).normal(size=120), GENES)
    same(grnfit.score(NETWORK, ratios), expected(ratios.to_numpy()[None], relative=True))
    ratios.to_csv(tmp_path / "bare.csv", header=False)
    with pytest.raises(grnfit.InputError, match="header"):
        grnfit.score(NETWORK, tmp_path / "bare.csv")
    with pytest.raises(grnfit.InputError, match="two samples"):
        grnfit.score(NETWORK, ratios, scale="log2")


@pytest.mark.parametrize(
    ("table", "scale"),
    [
        (counts(), None),
        (np.log1p(counts()), None),
        (np.log1p(counts()) + np.linspace(-6, 6, 120), None),
        (counts() * 100, "log2"),
        (counts() - 1, "counts"),
        (counts() - 5, "linear"),
    ],
)
def test_values_that_belie_their_scale_are_refused(table, scale):
    with pytest.raises(grnfit.InputError, match="--scale"):
        grnfit.score(NETWORK, table, scale=scale)


def test_scanpys_mark_gives_the_scale_and_a_layer_can_be_chosen():
    data = cells()
    data.layers["counts"], data.X, data.uns["log1p"] = data.X, data.X.log1p(), {"base": None}
    same(grnfit.score(NETWORK, data), expected(np.log1p(counts().to_numpy())))
    same(
        *(
            grnfit.score(NETWORK, data, scale="counts", layer="counts"),
            grnfit.score(NETWORK, cells(), scale="counts"),
        )
    )


@pytest.mark.parametrize("scale", ["counts", "linear", "log2"])
def test_empty_samples_and_silent_genes_change_no_other_score(scale):
    table = counts().assign(silent=0, absent=np.nan)
    table.loc["zeros"], table.loc["gaps"] = table.iloc[0] * 0, np.nan
    found = grnfit.score(NETWORK, table, scale=scale)
    same(found[:8], grnfit.score(NETWORK, counts(), scale=scale))
    assert found[8:].isna().all(axis=None)


def test_columns_that_describe_samples_are_no_genes():
    table = counts().assign(time=range(8), replicate=[1, 2] * 4, note="x").reset_index(names="sample")
    wanted = grnfit.score(NETWORK, counts().rename_axis("sample"), scale="log2")
    assert_frame_equal(grnfit.score(NETWORK, table, scale="log2"), wanted)


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
@pytest.mark.parametrize("in_anndata", [False, True])
def test_names_are_matched_and_probes_averaged(in_anndata):
    def run(table, **options):
        if in_anndata:
            table = anndata.AnnData(table.astype(float))
            table.X = sparse.csr_matrix(table.X)
        return grnfit.score(NETWORK, table, scale="log2", **options)

    table = counts()
    probes = table.drop(columns="G0").rename(columns=str.lower).assign(p1=table.G0 * 2, p2=0)
    same(run(probes, names=pd.DataFrame({"probe": ["p1", "p2"], "gene": "G0"})), run(table))
    with pytest.raises(grnfit.InputError, match="G0"):
        run(table.rename(columns={"G1": "G0"}))
    with pytest.raises(grnfit.InputError, match="--names"):
        run(table.add_prefix("other").T if not in_anndata else table.add_prefix("other"))


def test_unsigned_edges_count_as_activating_and_a_regulators_own_mrna_does_not_count():
    own = pd.DataFrame({"regulator": "G70", "target": GENES[70:75]})
    found = grnfit.score(pd.concat([NETWORK[["regulator", "target"]], own]), counts(), scale="counts")
    assert_frame_equal(found, grnfit.score(NETWORK.assign(sign=1), counts(), scale="counts"))


def test_the_command_writes_either_format_and_replaces_only_its_own_file(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = NETWORK.replace({"TF0": "=TF0"})
    network.to_csv("prior.csv", index=False)
    cells().write_h5ad("cells.h5ad")
    counts().T.to_csv("counts.csv")
    wanted = grnfit.score(network, counts(), scale="counts")

    def run(source, *more):
        return command(
            "score", "--network", "prior.csv", "--scale", "counts", "--expression", source, "-o", *more
        )

    for source in ("counts.csv", "cells.h5ad"):
        for output in ("out.csv", "out.h5ad"):
            assert (done := run(source, output, "--overwrite")).exit_code == 0, done.output
        table = pd.read_csv("out.csv", index_col="sample")
        assert "'=a" in table.index
        assert "'=TF0" in table
        same(table, wanted)
        assert_frame_equal(anndata.read_h5ad("out.h5ad").obsm["grnfit"], wanted, check_names=False)
    same(anndata.read_h5ad("out.h5ad").to_df(), counts())
    for refused in (["out.csv"], ["cells.h5ad", "--overwrite"], ["counts.csv", "--overwrite"], ["out.txt"]):
        assert run("cells.h5ad", *refused).exit_code == 2


def test_macrophages_have_stat1_with_interferon_and_stat6_with_il4(shared):
    folder = shared / "macrophages"
    prior = shared / "priors" / "collectri_mouse.tsv.gz"
    found = grnfit.score(prior, folder / "counts.tsv.gz", scale="counts")
    interferon, il4 = found.index.str.contains("IFNg"), found.index.str.match("IL4")
    assert found.Stat1[interferon].min() > 0 > found.Stat1[~interferon].max()
    assert found.Stat6[il4].min() > found.Stat6[found.index.str.match("UT")].max()
