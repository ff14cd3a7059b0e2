"""`grnfit activity` on real and simulated data, beside decoupler and Inferelator.

python -m benchmarks.activity [edges] [inferelator] [regulators] [shuffled] [bands] [size]
"""

import logging
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import grnfit
from benchmarks.common import DATA, run_command
from benchmarks.simulated_genome import random_genome
from grnfit.expression.normalisation import at_equal_depth

EDGE = ["regulator", "target"]
SEEDS = range(100, 103)  # of the splits; constants were chosen on others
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


def hide_targets(network, seed):
    targets = np.sort(network.target.unique())
    hidden = network.target.isin(targets[np.random.default_rng(seed).random(targets.size) < 0.2])
    return network[~hidden], network[hidden]


def ranked(proposals, hidden):
    """Each hidden gene's five best proposals, and whether they are right."""
    best = proposals[proposals.target.isin(hidden.target)].sort_values("probability", ascending=False)
    best = best.groupby("target").head(5)
    return best.assign(right=best.set_index(EDGE).index.isin(hidden.set_index(EDGE).index))


def average_precision(best, hidden):
    return (best.right.cumsum() / np.arange(1, len(best) + 1))[best.right].sum() / len(hidden)


def edge_scores(network, data, seed):
    random = np.random.default_rng(seed)
    shown, hidden = hide_targets(network, seed)
    best = ranked(grnfit.activity(shown, data).proposals, hidden)

    decoys = network.sample(len(network) // 5, random_state=random)
    decoys = decoys.assign(target=random.choice(network.target, len(decoys)))
    mixed = pd.concat([network, decoys]).drop_duplicates(EDGE)
    support = grnfit.activity(mixed, data).edges.support
    true, false = support[: len(network)], support[len(network) :]

    asked = (random.random(len(network)) < 0.5) & network.sign.notna().to_numpy()
    verdict = grnfit.activity(network.assign(sign=network.sign.mask(asked)), data).edges.verdict[asked]
    called = verdict.map({"activates": 1, "represses": -1}).to_numpy()
    return {
        "hidden targets, average precision": average_precision(best, hidden),
        "proposals above 0.9": (best.probability > 0.9).sum(),
        "of those, right": best.right[best.probability > 0.9].sum(),
        "true edges above 95% of decoys": (true > false.quantile(0.95)).mean(),
        "decoys with support 0.95": (false >= 0.95).mean(),
        "hidden signs called": np.isfinite(called).mean(),
        "of those called, right": (called == network.sign[asked])[np.isfinite(called)].mean(),
    }


def edges():
    scores = {
        name: pd.DataFrame(edge_scores(*data_set(name), seed) for seed in SEEDS).mean() for name in MICROBES
    }
    print(pd.DataFrame(scores).round(3))


def inferelator(names=tuple(MICROBES)):
    """Its Bayesian regression with five bootstraps, on the network's genes alone, which favours its time.

    Times are by the clock, since its regressions run in another process.
    """
    from inferelator import inferelator_workflow

    for name in names:
        network, data = data_set(name)
        shown, hidden = hide_targets(network, SEEDS[0])
        grnfit.activity(shown, data, workers=1)
        began = time.perf_counter()
        ours = ranked(grnfit.activity(shown, data, workers=1).proposals, hidden)
        our_time, table = time.perf_counter() - began, as_frame(data)
        table = table[table.index.isin([*network.regulator, *network.target])].dropna(how="all")
        with tempfile.TemporaryDirectory() as folder:
            table.T.fillna(table.mean(axis=1)).to_csv(f"{folder}/expression.tsv", sep="\t")
            prior = shown.fillna(1).pivot(index="target", columns="regulator", values="sign").fillna(0)
            prior.to_csv(f"{folder}/prior.tsv", sep="\t")
            Path(folder, "regulators.tsv").write_text("\n".join(prior.columns))
            workflow = inferelator_workflow(regression="bbsr", workflow="tfa")
            files = {"expression_matrix_file": "expression.tsv", "tf_names_file": "regulators.tsv"}
            workflow.set_file_paths(
                folder, folder, priors_file="prior.tsv", gold_standard_file="prior.tsv", **files
            )
            workflow.set_file_properties(expression_matrix_columns_are_genes=True)
            workflow.set_run_parameters(num_bootstraps=5, random_seed=0)
            began = time.perf_counter()
            confidence = workflow.run().combined_confidences.rename_axis(index="target", columns="regulator")
            their_time = time.perf_counter() - began
        theirs = ranked(confidence.stack().rename("probability").reset_index(), hidden)
        print(
            f"{name}: average precision {average_precision(ours, hidden):.3f} in {our_time:.2f} s; "
            f"Inferelator {average_precision(theirs, hidden):.3f} in {their_time:.0f} s, "
            f"{their_time / our_time:.0f} times as long",
            flush=True,
        )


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
        ours = pd.Series(found.index + 1, found.regulator)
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


def size():
    with tempfile.TemporaryDirectory() as folder:
        example = min(
            run_command("fit", "--example", "cold-shock", "-o", f"{folder}/{run}")[0] for run in "ab"
        )
        for samples, count in ((100, 50_000), (1_000, 50_000), (100, 500_000)):
            times = np.arange(samples // 4) * 10.0
            genome = random_genome(np.random.default_rng(0), 20_000, 1_000, count, 0.1, times, 4)
            genome.network[[*EDGE, "sign"]].to_csv(f"{folder}/network.csv", index=False)
            table = as_frame(genome.expression).set_axis(
                [f"{time:g}min_rep{at % 4 + 1}" for at, time in enumerate(times.repeat(4))], axis=1
            )
            table.round(3).to_csv(f"{folder}/expression.csv", index_label="gene")
            files = "--network", f"{folder}/network.csv", "--expression", f"{folder}/expression.csv"
            seconds, megabytes = run_command("activity", *files, "-o", f"{folder}/{samples}-{count}")
            print(
                f"{samples} samples, {count:,} edges: {seconds:.0f} s, "
                f"{seconds / example:.1f} examples, {megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = (edges, inferelator, regulators, shuffled, bands, size)
    for part in (part for part in parts if part.__name__ in sys.argv or not sys.argv[1:]):
        part()
