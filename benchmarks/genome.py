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


def with_copies(edges, values, multiple):
    """The same regulators, with their other targets drawn at random, and simulated noise on each copy."""
    random = np.random.default_rng(2006)
    in_core = edges.target.isin(edges.regulator)
    leaves = values.index.intersection(edges.target[~in_core])
    drawn = np.resize(random.permutation(leaves), int(multiple * len(leaves)))
    copies = pd.DataFrame({"target": drawn, "copy": [f"T{number}" for number in range(drawn.size)]})
    copied = edges.merge(copies).assign(target=lambda table: table["copy"])[edges.columns]
    noisy = values.loc[drawn].set_axis(copies["copy"]) + random.normal(0, 0.05, (drawn.size, values.shape[1]))
    return pd.concat([edges[in_core], copied]), pd.concat([values.drop(leaves), noisy])


def _written(edges, values, folder):
    edges.to_csv(folder / "network.csv", index=False)
    values.to_csv(folder / "expression.csv", index_label="gene")
    return folder / "network.csv", folder / "expression.csv"


def scaled_inputs(multiple, folder):
    if multiple == 1:
        return NETWORK, HEAT_SHOCK
    edges = pd.DataFrame(grnfit.read_network(NETWORK).edges, columns=["regulator", "target"])
    data = grnfit.read_expression(HEAT_SHOCK)
    series = data.conditions[0]
    values = pd.DataFrame(series.values, index=list(data.genes), columns=series.times)
    return _written(*with_copies(edges, values[values.index.isin(edges.stack())], multiple), folder)


def scaled_bsubtilis(multiple, folder):
    """Write *B. subtilis* with so many times the targets, and give the inputs of `grnfit.fit` by name."""
    source = DATA / "bsubtilis"
    files = source / "network.tsv", source / "expression.tsv.gz"
    if multiple != 1:
        edges, values = pd.read_csv(files[0], sep="\t"), pd.read_csv(files[1], sep="\t", index_col=0)
        edges, values = with_copies(edges, values, multiple)
        files = _written(edges, values.round(3), folder)
    return {"network": files[0], "expression": files[1], "samples": source / "samples.tsv", "scale": "log2"}


def measure(method, multiple):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        network, expression = scaled_inputs(multiple, folder)
        inputs = ["--network", network, "--expression", expression, "--regulators", "mrna"]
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
    measure("hierarchical", 1)  # which may compile
    return pd.DataFrame(
        measure(method, multiple) for multiple in multiples for method in ("hierarchical", "joint")
    )


if __name__ == "__main__":
    print(table([float(word) for word in sys.argv[1:]] or [1]).to_string(index=False))
