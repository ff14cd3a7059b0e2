"""How often a call is right on real data: at the defaults, and with half of the known signs given.

python -m benchmarks.real_calls [DATA SET ...]
"""

import logging
import sys
import time

import numpy as np
import pandas as pd

import grnfit
from benchmarks.common import DATA

SPLITS = 3  # of the known signs into a given half and a hidden one


def _signs(path, separator="\t"):
    signs = pd.read_csv(DATA / path, sep=separator)
    signs = signs.rename(columns={"tf": "regulator", "mor": "sign"})[["regulator", "target", "sign"]]
    return signs.assign(sign=signs.sign.map(lambda sign: float({"+": 1, "-": -1}.get(sign, sign))))


def _fission():
    sheet = pd.read_csv(DATA / "fission/samples.csv")
    sheet = sheet[["sample", "time"]].assign(
        condition=sheet.strain, deleted=np.where(sheet.strain == "wt", "", "atf21")
    )
    tables = {"expression": DATA / "fission/counts.tsv.gz", "names": DATA / "fission/names.csv"}
    network = pd.read_csv(DATA / "fission/network.csv").assign(sign=np.nan)  # its signs are not known
    return network, tables | {"samples": sheet, "scale": "counts"}


def _files(folder, scale, **names):
    return {role: DATA / folder / name for role, name in names.items()} | {"scale": scale}


DATA_SETS = {
    "sos": lambda: (_signs("sos/network.csv", ","), _files("sos", "linear", expression="expression.csv")),
    "fission": _fission,
    "mouse-brain": lambda: (
        _signs("mouse-brain/network_111.csv", ","),
        _files(
            "mouse-brain", "counts", expression="counts.tsv.gz", samples="samples.csv", names="names.tsv.gz"
        ),
    ),
    "yeast": lambda: (
        _signs("yeast/tchourine2018_network.tsv"),
        _files("yeast", "log2-ratio", expression="gasch_173.tsv", samples="gasch_stress_samples.tsv"),
    ),
    "bsubtilis": lambda: (
        _signs("bsubtilis/network.tsv"),
        _files("bsubtilis", "log2", expression="expression.tsv.gz", samples="samples.tsv"),
    ),
}


def fit(name, share_given=0.0, seed=0, **options):
    """The result, and its edges beside the known signs that it was not given."""
    known, inputs = DATA_SETS[name]()
    given = (np.random.default_rng(seed).random(len(known)) < share_given) & known.sign.isin([-1, 1])
    signs = {"signs": known[given]} if given.any() else {}
    result = grnfit.fit(known[["regulator", "target"]], **inputs | signs | options)
    return result, result.edges.merge(known[~given])


def _right(edges, column, names):
    said = edges[edges[column].isin(names) & edges.sign.isin([-1, 1])]
    right = ((said[column] == names[0]) == (said.sign > 0)).sum()
    return f"{edges[column].isin(names).sum()} ({right} right of {len(said)} with a known sign)"


def main(*names):
    logging.disable(logging.WARNING)
    for name in names or DATA_SETS:
        halves = [] if name == "fission" else [(0.5, seed) for seed in range(21, 21 + SPLITS)]
        for share, seed in [(0.0, 0), *halves]:
            began = time.perf_counter()
            result, edges = fit(name, share, seed)
            print(
                f"{name}, {share:.0%} of signs given: {len(edges)} edges; "
                f"calls {_right(edges, 'verdict', ['activates', 'represses'])}; "
                f"associations {_right(edges, 'association', ['positive', 'negative'])}; "
                f"passed the control: {result.supported}; {time.perf_counter() - began:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
