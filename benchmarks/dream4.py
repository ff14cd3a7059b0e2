"""Signs and knockout effects on two 100-gene DREAM4 networks, from time series and unsigned edges alone.

python -m benchmarks.dream4 [OPTIONS OF FIT]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, run_command

FOLDER = DATA / "dream4" / "size100"


def score(number, folder):
    data = f"{FOLDER}/insilico_size100_{number}_"
    network = FOLDER / f"DREAM4_GoldStandard_InSilico_Size100_{number}.tsv"
    inputs = ["--network", network, "--expression", f"{data}timeseries.tsv"]
    options = ["--scale", "linear", "--stimulus", "0:500", "--trust-mrna", *sys.argv[1:]]
    seconds, _ = run_command("fit", *inputs, *options, "-o", folder / "fit")
    run_command("simulate", folder / "fit", "--each-knockout", "--steady-state", "-o", folder / "effects.csv")

    truth = pd.read_csv(f"{data}signs.tsv", sep="\t", names=["regulator", "target", "sign"])
    edges = pd.read_csv(folder / "fit" / "edges.csv").merge(truth)
    right = (edges.weight > 0) == (edges.sign == "+")
    called = edges.verdict.isin(["activates", "represses"])

    measured = pd.read_csv(f"{data}knockouts.tsv", sep="\t")
    genes = list(measured.columns)
    settled = pd.read_csv(folder / "effects.csv").fillna({"knockout": ""})
    settled, lower, upper = (
        settled.pivot(index="knockout", columns="gene", values=part)[genes]
        for part in ("value", "lower", "upper")
    )
    lower, upper = lower.loc[genes].to_numpy(), upper.loc[genes].to_numpy()
    course = pd.read_csv(f"{data}timeseries.tsv", sep="\t")[genes]
    predicted = (settled.loc[genes] - settled.loc[""]).fillna(0.0).to_numpy()
    others = ~np.eye(len(genes), dtype=bool)
    reached = others & (np.abs(predicted) > 1e-6)
    effects, values = (measured - measured.median()).to_numpy(), measured.to_numpy()
    return {
        "signs right": right.mean(),
        "called": called.mean(),
        "called right": right[called].mean(),
        "knockout r": np.corrcoef(predicted[others], effects[others])[0, 1],
        "error of effects": np.sqrt(np.mean((predicted - effects)[reached] ** 2)),
        "error of no change": np.sqrt(np.mean(effects[reached] ** 2)),
        "bands cover": ((lower <= values) & (values <= upper))[reached].mean(),
        "width over range": np.median(((upper - lower) / np.ptp(course.to_numpy(), axis=0))[reached]),
        "seconds": seconds,
    }


def main():
    scores = {}
    for number in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            scores[f"network {number}"] = score(number, Path(folder))
    table = pd.DataFrame(scores)
    print(table.assign(mean=table.mean(axis=1)).round(3))


if __name__ == "__main__":
    main()
