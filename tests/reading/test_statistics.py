"""Tables of differential expression that would be misread as one contrast's log2 changes."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import grnfit

GENES = pd.Index([f"G{at}" for at in range(100)], name="gene")
NETWORK = pd.DataFrame({"regulator": "G0", "target": GENES[1:9], "sign": 1})


def contrast(seed=0):
    change = np.random.default_rng(seed).normal(size=100)
    return pd.DataFrame({"logFC": change, "pvalue": 2 * stats.norm.sf(abs(change))}, GENES)


def scores(table, **options):
    return grnfit.activity(NETWORK, statistics=table, **options).regulators.score.tolist()


@pytest.mark.parametrize("unlogged", [lambda x: 2**x, lambda x: np.sign(x) * 2 ** abs(x)])
def test_fold_changes_are_not_taken_for_logarithms(unlogged, faults):
    assert "not their logarithms" in faults(scores, contrast().assign(logFC=unlogged(contrast().logFC)))


def test_contrasts_side_by_side_are_a_question(faults):
    both = contrast().join(contrast(1), rsuffix=".1")
    assert "--column ignore=logFC.1" in faults(scores, both)
    assert scores(both, column={"ignore": "logFC.1"}) == scores(contrast())
    assert scores(contrast().assign(logFC_shrunk=0.1)) == scores(contrast())


def test_a_chosen_contrast_takes_no_error_from_another(faults):
    both = contrast().assign(lfcSE=np.linspace(0.1, 9, 100)).join(contrast(1), rsuffix=".1")
    assert scores(both, column={"change": "logFC.1", "p-value": "pvalue.1"}) == scores(contrast(1))
    assert "side by side" in faults(scores, both, column=["change=logFC.1", "ignore=logFC.1"])


def test_stacked_contrasts_are_told_their_option(faults):
    both = pd.concat([contrast(seed).assign(timepoint=f"{seed}h") for seed in (0, 1)])
    assert "--column contrast=timepoint" in faults(scores, both)
    assert scores(both, column={"contrast": "timepoint"}) == scores({"0h": contrast(), "1h": contrast(1)})
