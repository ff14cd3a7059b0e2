"""`grnfit activity` on comparisons with a known answer, beside decoupler's `ulm` on moderated t.

python -m benchmarks.comparisons [signed] [unsigned] [statistics]

The cases and scores are those of `comparison_trial.py`, which lies beside the shared data.
"""

import logging
import runpy
import sys

import pandas as pd

import grnfit
from benchmarks.common import DATA

TRIAL = runpy.run_path(str(DATA.parent / "methods/comparison_trial.py"))


def from_samples(treated, control, prior):
    sides = {"control": control, "treated": treated}
    table = pd.concat(
        [
            part.set_axis(range(part.shape[1]), axis=1).add_prefix(f"{name}_rep")
            for name, part in sides.items()
        ],
        axis=1,
    )
    return grnfit.activity(prior, table.rename_axis("gene"), scale="log2").regulators


def from_statistics(treated, control, prior):
    change, error, _ = TRIAL["gene_changes"](treated, control)
    table = pd.DataFrame({"gene": treated.index, "log2FoldChange": change, "lfcSE": error})
    return grnfit.activity(prior, statistics=table).regulators


def ulm(treated, control, prior):
    import decoupler

    change, error, _ = TRIAL["gene_changes"](treated, control)
    edges = prior.assign(sign=prior.get("sign", 1)).dropna().drop_duplicates(["regulator", "target"])
    edges = edges[edges.regulator != edges.target].set_axis(["source", "target", "weight"], axis=1)
    score, q = decoupler.mt.ulm(pd.DataFrame([change / error], ["t"], treated.index), edges)
    return pd.DataFrame({"score": score.iloc[0], "q_value": q.iloc[0]}).rename_axis("regulator").reset_index()


def compare(estimators, columns):
    rows = []
    for kind, treated, control, prior, expected in TRIAL["cases"]():
        for estimator in estimators:
            found = estimator(treated, control, prior[columns]).dropna(subset="score").set_index("regulator")
            if "sign" not in columns:  # no direction is asked for
                found, expected = found.assign(score=found.score.abs()), dict.fromkeys(expected, 1)
            rows.append({"kind": kind, "method": estimator.__name__, **TRIAL["judge"](found, expected)})
    return pd.DataFrame(rows).groupby(["kind", "method"]).mean().round(2)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    EDGE = ["regulator", "target"]
    parts = {
        "signed": ((from_samples, ulm), [*EDGE, "sign"]),
        "unsigned": ((from_samples, ulm), EDGE),
        "statistics": ((from_statistics,), [*EDGE, "sign"]),
    }
    for name in sys.argv[1:] or parts:
        print(name, compare(*parts[name]), sep="\n", flush=True)
