"""Real data sets with known signs, fitted through the regulators' mRNA."""

import numpy as np
import pandas as pd

import grnfit
from benchmarks.common import DATA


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


def fit(name, **options):
    """The result without the signs, and its edges beside them."""
    known, inputs = DATA_SETS[name]()
    result = grnfit.fit(known[["regulator", "target"]], regulators="mrna", **inputs | options)
    return result, result.edges.merge(known)
