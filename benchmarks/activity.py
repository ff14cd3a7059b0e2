"""`grnfit activity` on real and simulated data, beside decoupler.

python -m benchmarks.activity [regulators] [shuffled] [bands]
"""

import logging
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import grnfit
from benchmarks.common import DATA
from benchmarks.simulated_genome import random_genome
from grnfit.expression.normalisation import at_equal_depth

EDGE = ["regulator", "target"]
MICROBES = {
    "B. subtilis": ("bsubtilis/network.tsv", "bsubtilis/expression.tsv.gz", "bsubtilis/samples.tsv", "log2"),
    "yeast": (
        "yeast/tchourine2018_network.tsv",
        "yeast/gasch_173.tsv",
        "yeast/gasch_stress_samples.tsv",
        "log2-ratio",
    ),
}
MAMMALS = {
    "dexamethasone": (
        "priors/collectri_human.tsv.gz",
        "dexamethasone/expression.tsv.gz",
        "dexamethasone/samples.tsv",
        "log2",
    ),
    "mouse-brain": (
        "priors/dorothea_mouse.tsv.gz",
        "mouse-brain/counts.tsv.gz",
        "mouse-brain/samples.csv",
        "counts",
    ),
}
EXPECTED = {"dexamethasone": ["NR3C1"], "mouse-brain": ["Stat1", "Nfkb1", "Rela"]}


def data_set(name):
    """The edges whose targets were measured, and the data."""
    network, expression, samples, scale = (MICROBES | MAMMALS)[name]
    prior = pd.read_csv(DATA / network, sep="\t").rename(columns={"tf": "regulator", "mor": "sign"})
    prior = prior[prior.confidence.isin(list("ABC"))] if "confidence" in prior else prior
    data = grnfit.read_expression(DATA / expression, samples=DATA / samples, scale=scale)
    if name == "mouse-brain":
        symbols = pd.read_csv(DATA / "mouse-brain/names.tsv.gz", sep="\t", index_col=0).iloc[:, 0]
        symbols = symbols[symbols.index.isin(data.genes)].dropna().drop_duplicates()
        data = replace(data.for_genes(symbols.index), genes=tuple(symbols))
    seen = np.mean(~np.isnan(as_frame(data)), axis=1) > 0.5
    return prior[prior.target.isin(seen.index[seen])][[*EDGE, "sign"]].drop_duplicates(EDGE), data


def as_frame(data):
    return pd.DataFrame(np.hstack([series.values for series in data.conditions]), data.genes).add_prefix("s")


def regulators():
    import decoupler

    for name, expected in EXPECTED.items():
        network, data = data_set(name)
        found = grnfit.activity(network, data).regulators
        (series,) = at_equal_depth(data).conditions
        logs = np.log2(series.values + 5) if data.scale.counted else series.values
        means = pd.DataFrame(logs.T, columns=data.genes).groupby(series.times).mean()
        changes = (means - means.iloc[0]).iloc[1:].rename(index=str)
        score, q = decoupler.mt.ulm(
            changes, network.dropna().set_axis(["source", "target", "weight"], axis=1)
        )
        theirs = score.abs().max().rank(ascending=False)
        ours = pd.Series(found.finding.to_numpy(), found.regulator)
        print(
            f"{name}, ranks of {expected}: {ours[expected].tolist()} among {(found.q_value < 0.05).sum()} "
            f"significant; decoupler {theirs[expected].astype(int).tolist()} among {(q < 0.05).any().sum()}"
        )


def shuffled(runs=20):
    for name in MICROBES | MAMMALS:
        network, data = data_set(name)
        anything = []
        for seed in range(runs):
            genes = tuple(np.random.default_rng([1, seed]).permutation(data.genes).tolist())
            found = grnfit.activity(network, replace(data, genes=genes), seed=seed)
            anything.append([(table.q_value < 0.05).any() for table in (found.regulators, found.edges)])
        print(
            f"{name}, shuffled: any regulator, and any edge, in {np.sum(anything, axis=0)} of {runs} runs",
            flush=True,
        )


def bands():
    covered = []
    for seed in range(100, 110):
        genome = random_genome(np.random.default_rng(seed))
        found = grnfit.activity(genome.network[[*EDGE, "sign"]], genome.expression).activities.query(
            "time > 0"
        )
        true = genome.activities.stack()[list(zip(found.regulator, found.time, strict=True))].to_numpy()
        covered.append(
            pd.DataFrame(
                {"active": true != 0, "covered": ((found.lower <= true) & (true <= found.upper)).to_numpy()}
            )
        )
    covered = pd.concat(covered)
    print(
        f"Bands cover {covered.covered.mean():.1%}; "
        f"{covered.covered[covered.active].mean():.1%} where the regulator is active"
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = (regulators, shuffled, bands)
    for part in (part for part in parts if part.__name__ in sys.argv or not sys.argv[1:]):
        part()
