"""The edges and proposals of `grnfit activity`, on real data whose prior is falsified or partly hidden.

python -m benchmarks.activity_edges [operons] [edges] [proposals] [scatter] [seeds] [shuffled] [inferelator]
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
from benchmarks.activity import as_frame, data_set
from benchmarks.common import DATA

EDGE = ["regulator", "target"]
SEEDS = range(100, 103)  # of the splits; constants were chosen on others
MICROBES = "B. subtilis", "yeast"


def acting(network, data, **options):
    return (grnfit.activity(network, data, **options).edges.q_value <= 0.05).to_numpy()


def runs(table, genes, by):
    """Numbers the runs of adjacent targets. The locus tags of B. subtilis are in the genome's order."""
    table = table.assign(place=pd.Index(sorted(genes)).get_indexer(table.target)).sort_values([by, "place"])
    return ((table.place.diff() != 1) | (table[by] != table[by].shift())).cumsum().sort_index().to_numpy() - 1


def false_operons(network, genes, random, share=1.0):
    """A share of the runs of a regulator's adjacent targets, each given to the regulator of a random run."""
    run = runs(network, genes, "regulator")
    owners = random.permutation(network.regulator.groupby(run).first().to_numpy())
    false = network.assign(regulator=owners[run])[(random.random(owners.size) < share)[run]]
    return false[~false.set_index(EDGE).index.isin(network.set_index(EDGE).index)].drop_duplicates(EDGE)


def operon_scores(network, data, seed):
    random = np.random.default_rng(seed)
    scores = {"alone: false edges that act": acting(false_operons(network, data.genes, random), data).mean()}
    for name, share in {"a fifth added": 0.2, "all added": 1.0}.items():
        acts = acting(pd.concat([network, false_operons(network, data.genes, random, share)]), data)
        scores[f"{name}: acting edges that are false"] = acts[len(network) :].sum() / max(acts.sum(), 1)
        scores[f"{name}: true edges that act"] = acts[: len(network)].mean()
    return scores


def operons():
    network, data = data_set("B. subtilis")
    priors = {"signed": network, "unsigned": network[EDGE]}
    show({name: [operon_scores(prior, data, seed) for seed in SEEDS] for name, prior in priors.items()})


def show(scores):
    means = pd.DataFrame({name: pd.DataFrame(rows).mean() for name, rows in scores.items()})
    print(means.round(3).to_string(), flush=True)


def hide_targets(network, seed):
    targets = np.sort(network.target.unique())
    hidden = network.target.isin(targets[np.random.default_rng(seed).random(targets.size) < 0.2])
    return network[~hidden], network[hidden]


def hide_operons(network, genes, seed):
    """A fifth of the runs of adjacent targets that share a regulator, with any runs that overlap them."""
    places = pd.Series(pd.Index(sorted(genes)).get_indexer(network.target), network.index)
    pairs = set(zip(network.regulator, places, strict=True))
    joined = np.isin(np.arange(len(genes)), [place for name, place in pairs if (name, place - 1) in pairs])
    hidden = (np.random.default_rng(seed).random(len(genes) + 1) < 0.2)[np.cumsum(~joined)[places]]
    return network[~hidden], network[hidden]


def ranked(proposals, hidden):
    """Each hidden gene's five best proposals, and whether they are right."""
    best = proposals[proposals.target.isin(hidden.target)].sort_values("probability", ascending=False)
    best = best.groupby("target").head(5)
    return best.assign(right=best.set_index(EDGE).index.isin(hidden.set_index(EDGE).index))


def average_precision(best, hidden):
    return (best.right.cumsum() / np.arange(1, len(best) + 1))[best.right].sum() / len(hidden)


def proposal_scores(shown, hidden, data):
    best = ranked(grnfit.activity(shown, data).proposals, hidden)
    scores = {"average precision": average_precision(best, hidden)}
    for low, high in ((0.9, 1.0), (0.5, 0.9), (0.1, 0.5)):
        part = best[best.probability.between(low, high, "right")]
        scores[f"{low} to {high}: proposals"] = len(part)
        scores[f"{low} to {high}: expected to be right"] = part.probability.sum()
        scores[f"{low} to {high}: right"] = part.right.sum()
    return scores


def proposals():
    scores = {}
    for name in MICROBES:
        network, data = data_set(name)
        scores[name] = [proposal_scores(*hide_targets(network, seed), data) for seed in SEEDS]
        scores[f"{name}, unsigned"] = [
            proposal_scores(*hide_targets(network[EDGE], seed), data) for seed in SEEDS
        ]
        if name == "B. subtilis":
            scores["operons"] = [
                proposal_scores(*hide_operons(network, data.genes, seed), data) for seed in SEEDS
            ]
    show(scores)


def edge_scores(network, data, seed):
    random = np.random.default_rng(seed)

    decoys = network.sample(len(network) // 5, random_state=random)
    decoys = decoys.assign(target=random.choice(network.target, len(decoys)))
    mixed = pd.concat([network, decoys]).drop_duplicates(EDGE)
    found = grnfit.activity(mixed, data).edges
    true, false = found.support[: len(network)], found.support[len(network) :]
    acts = found.q_value <= 0.05

    asked = (random.random(len(network)) < 0.5) & network.sign.notna().to_numpy()
    verdict = grnfit.activity(network.assign(sign=network.sign.mask(asked)), data).edges.verdict[asked]
    called = verdict.map({"activates": 1, "represses": -1}).to_numpy()
    return {
        "true edges above 95% of decoys": (true > false.quantile(0.95)).mean(),
        "decoys with support 0.95": (false >= 0.95).mean(),
        "acting edges that are decoys": acts[len(network) :].sum() / max(acts.sum(), 1),
        "hidden signs called": np.isfinite(called).mean(),
        "of those called, right": (called == network.sign[asked])[np.isfinite(called)].mean(),
    }


def edges():
    show({name: [edge_scores(*data_set(name), seed) for seed in SEEDS] for name in MICROBES})


def scatter():
    """The replicates' residuals alone: in their own groups, and dealt at random among a course's groups."""
    network, data = data_set("B. subtilis")
    residuals = [
        replace(one, values=one.values - one.replicates.mean[:, np.unique(one.times, return_inverse=True)[1]])
        for one in data.conditions
    ]
    alone = acting(network, replace(data, conditions=tuple(residuals))).sum()
    dealt = []
    for random in map(np.random.default_rng, SEEDS):
        mixed = tuple(replace(one, values=random.permutation(one.values, axis=1)) for one in residuals)
        dealt.append(int(acting(network, replace(data, conditions=mixed)).sum()))
    print(f"Acting edges: {acting(network, data).sum()}; on residuals {alone}; dealt anew {dealt}")


def seeds():
    cases = {name: data_set(name) for name in MICROBES}
    heat, folder = grnfit.read_expression(DATA / "yeast/gasch_hs1.tsv", scale="log2-ratio"), DATA / "glabrata"
    counts = grnfit.read_expression(folder / "counts.tsv.gz", samples=folder / "samples.tsv", scale="counts")
    cases |= {"heat shock": (cases["yeast"][0], heat), "C. glabrata": (folder / "network.tsv", counts)}
    for name, case in cases.items():
        acts = np.array([acting(*case, seed=seed) for seed in range(10)])
        print(f"{name}: {acts.all(axis=0).sum()} edges act with all seeds, {acts.any(axis=0).sum()} with one")


def shuffled(count=20):
    for name in (*MICROBES, "dexamethasone", "mouse-brain"):
        network, data = data_set(name)
        orders = (np.random.default_rng([1, seed]).permutation(data.genes).tolist() for seed in range(count))
        found = sum(acting(network, replace(data, genes=tuple(genes))).any() for genes in orders)
        print(f"{name}, shuffled: any edge in {found} of {count} runs", flush=True)


def inferelator(names=MICROBES):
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


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = (operons, edges, proposals, scatter, seeds, shuffled, inferelator)
    for part in (part for part in parts if part.__name__ in sys.argv or not sys.argv[1:]):
        part()
