"""The whole command on the Balaji yeast network with Gasch's heat shock, and on more or fewer targets.

python -m benchmarks.genome [MULTIPLE OF THE TARGET GENES ...]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import grnfit
from benchmarks.common import DATA, run_command

NETWORK, HEAT_SHOCK = DATA / "yeast" / "balaji2006_network.tsv", DATA / "yeast" / "gasch_hs1.tsv"


def scaled_inputs(multiple, folder):
    """The same regulators, with their other targets drawn at random, and simulated noise on each copy."""
    if multiple == 1:
        return NETWORK, HEAT_SHOCK
    random = np.random.default_rng(2006)
    edges = pd.DataFrame(grnfit.read_network(NETWORK).edges, columns=["regulator", "target"])
    data = grnfit.read_expression(HEAT_SHOCK)
    series = data.conditions[0]
    values = pd.DataFrame(series.values, index=list(data.genes), columns=series.times)
    in_core = edges.target.isin(edges.regulator)
    leaves = values.index.intersection(edges.target[~in_core])
    drawn = np.resize(random.permutation(leaves), int(multiple * len(leaves)))
    copies = pd.DataFrame({"target": drawn, "copy": [f"T{number}" for number in range(drawn.size)]})
    copied = edges.merge(copies).assign(target=lambda table: table["copy"])[["regulator", "target"]]
    noisy = values.loc[drawn].set_axis(copies["copy"]) + random.normal(
        0, 0.05, (drawn.size, series.times.size)
    )
    regulators = values[values.index.isin(edges.regulator)]
    pd.concat([edges[in_core], copied]).to_csv(folder / "network.csv", index=False)
    pd.concat([regulators, noisy]).to_csv(folder / "expression.csv", index_label="gene")
    return folder / "network.csv", folder / "expression.csv"


def measure(method, multiple):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        network, expression = scaled_inputs(multiple, folder)
        inputs = ["--network", network, "--expression", expression]
        seconds, megabytes = run_command("fit", *inputs, "--method", method, "-o", folder / "fit")
        objective = json.loads((folder / "fit" / "fit.json").read_text())["objective"]
        genes = len(pd.read_csv(folder / "fit" / "genes.csv"))
    return {
        "Method": method,
        "Genes": genes,
        "Seconds": seconds,
        "Peak MB": megabytes,
        "Objective": objective,
    }


def table(multiples=(1,)):
    return pd.DataFrame(
        measure(method, multiple) for multiple in multiples for method in ("hierarchical", "joint")
    )


if __name__ == "__main__":
    print(table([float(word) for word in sys.argv[1:]] or [1]).to_string(index=False))
