import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grnfit
from grnfit.errors import InputError
from grnfit.sem.factors import principal_axes


def test_matches_psych(shared, tmp_path):
    case = shared / "sem" / "efa"
    expected = json.loads((case / "expected.json").read_text())
    found = grnfit.sem.efa(case / "data.csv")
    assert (found.facts["parallel"], found.facts["eigenvalue"]) == (3, 3)
    for ours, theirs in [
        (found.loadings, "loadings_varimax_kaiser"),
        (found.tables["unrotated"].set_index("gene"), "loadings_unrotated"),
        (found.table["communality"], "communalities"),
        (found.tables["eigenvalues"]["eigenvalue"], "eigenvalues"),
    ]:
        np.testing.assert_allclose(ours, expected[theirs], atol=1e-6)
    found.save(tmp_path / "out")
    assert (tmp_path / "out" / "figure.png").exists()


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.floats(0.4, 0.9), min_size=8, max_size=8))
def test_a_simple_structure_is_recovered(sizes):
    loadings = np.array(sizes)[:, None] * np.repeat(np.eye(2), 4, axis=0)
    correlations = loadings @ loadings.T
    np.fill_diagonal(correlations, 1)
    found = principal_axes(correlations, 2).loadings
    np.testing.assert_allclose(np.sort(found, axis=1), np.sort(loadings, axis=1), atol=1e-6)


def test_noise_has_no_factor_whichever_way_round_the_table_is(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(80, 6)), columns=list("abcdef"))
    noise = noise.rename(index="s{}".format)
    noise.to_csv(tmp_path / "across.csv")
    noise.T.to_csv(tmp_path / "down.csv")
    for name in ("across", "down"):
        found = grnfit.sem.efa(tmp_path / f"{name}.csv")
        assert list(found.table["gene"]) == list("abcdef")
        assert found.facts["factors"] == 0 < found.facts["eigenvalue"]
    with pytest.raises(InputError, match="fewer than the 6 genes"):
        grnfit.sem.efa(tmp_path / "down.csv", factors=6)


def test_genes_and_n_may_come_from_pandas():
    cov = pd.DataFrame(0.5 + 0.5 * np.eye(4), list("abcd"), list("abcd"))
    found = grnfit.sem.efa(cov=cov, n=400.0, genes=cov.columns[:3], factors=1)
    assert list(found.table["gene"]) == list("abc") and found.facts["n"] == 400
    np.testing.assert_allclose(found.table["communality"], 0.5, atol=1e-3)
    with pytest.raises(InputError, match="n must be a whole number"):
        grnfit.sem.efa(cov=cov, n=400.5)
