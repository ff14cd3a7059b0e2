"""Fits with activities against what was measured apart from them, and on simulations.

python -m benchmarks.dynamics [nfkb calls signs mutants doubles hormone shuffled simulated]
"""

import logging
import sys
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import grnfit
from benchmarks import simulated_activities
from benchmarks.common import DATA

PHO4 = "CAGL0D05170g"
CALLS = {"activates": 1, "represses": -1}
TCHOURINE = "yeast/tchourine2018_network.tsv"
# The expression table, its scale, the sample sheet and the signed network.
DATA_SETS = {
    "nfkb": ("nfkb/expression.tsv.gz", "linear", "nfkb/samples.tsv", "nfkb/network.tsv"),
    "glabrata": ("glabrata/counts.tsv.gz", "counts", "glabrata/samples.tsv", "glabrata/network.tsv"),
    "bsubtilis": ("bsubtilis/expression.tsv.gz", "log2", "bsubtilis/samples.tsv", "bsubtilis/network.tsv"),
    "yeast": ("yeast/gasch_173.tsv", "log2-ratio", "yeast/gasch_stress_samples.tsv", TCHOURINE),
    "cold": (
        "yeast-cold-mutants/expression.tsv.gz",
        "log2-ratio",
        "yeast-cold-mutants/samples.tsv",
        TCHOURINE,
    ),
    "liver": (
        "liver-clock/expression.tsv.gz",
        "log2",
        "liver-clock/samples.tsv",
        "priors/collectri_mouse.tsv.gz",
    ),
    "dexamethasone": (
        "dexamethasone/expression.tsv.gz",
        "log2",
        "dexamethasone/samples.tsv",
        "priors/collectri_human.tsv.gz",
    ),
    "zebrafish": ("zebrafish/counts.tsv.gz", "counts", "zebrafish/samples.tsv", None),
}


@cache
def read(path, **how):
    return pd.read_csv(DATA / path, sep="\t", **how)


def inputs(name, conditions=None, genes=None):
    table, scale, sheet, _ = DATA_SETS[name]
    sheet, values = read(sheet), read(table, index_col=0).rename_axis("gene")
    sheet = sheet[sheet.condition.isin(conditions)] if conditions else sheet
    values = values[sheet["sample"]] if genes is None else values.loc[genes, sheet["sample"]]
    return {"expression": values, "samples": sheet, "scale": scale}


def network(name, regulators=None):
    edges = read(DATA_SETS[name][3])[["regulator", "target", "sign"]].drop_duplicates(["regulator", "target"])
    edges = edges[edges.target.isin(read(DATA_SETS[name][0], index_col=0).index)]
    return edges[edges.regulator.isin(regulators)] if regulators is not None else edges


def means(name):
    """Log2 means as genes x (condition, time), and the variance of each mean from the replicates."""
    given = inputs(name)
    values, sheet = given["expression"], given["samples"]
    if name == "glabrata":
        values = values / values.sum() * values.sum().mean()
    values = np.log2(values + 5) if given["scale"] == "counts" else values
    groups = values.T.groupby([sheet.condition.to_numpy(), sheet.time.to_numpy(float)])
    return groups.mean().T, np.outer(groups.var().mean(), 1 / groups.size())


def nfkb():
    fit, binding = (
        grnfit.fit(network("nfkb"), **inputs("nfkb")),
        read("nfkb/measured_activity.tsv", index_col=0),
    )
    ends, pairs = [0, 30, 60, 120, 180, 300, 480], []
    for condition, curve in fit.activities.groupby("condition"):
        for minutes in map(np.arange, ends[:-1], ends[1:]):
            measured = np.interp(minutes, binding.index, binding[condition]).mean()
            pairs.append((np.interp(minutes, curve.time, curve.activity).mean(), np.log(measured)))
    measured = np.exp(np.log(read("nfkb/measured_half_lives.tsv", index_col=0)).mean(axis=1))
    both = pd.concat([fit.genes.set_index("gene").half_life, measured], axis=1).dropna()
    return {
        "r with binding": np.corrcoef(np.transpose(pairs))[0, 1],
        "half-lives' rank correlation": spearmanr(both).statistic,
        "fitted over measured median": both.median().iloc[0] / both.median().iloc[1],
    }


def calls():
    found = {}
    for label, regulators in {"alone": [PHO4], "in the whole network": None}.items():
        edges = grnfit.fit(network("glabrata", regulators), **inputs("glabrata")).edges
        found |= {
            f"Pho4 {label}: {call}": (edges.verdict[edges.regulator == PHO4] == call).sum() for call in CALLS
        }
    return found


def signs(seeds=(21, 22, 23)):
    """A third of the edges of the responding regulators are fitted with no sign. The rest are the prior."""
    found = {}
    for name in ("bsubtilis", "yeast", "dexamethasone"):
        given, counts = inputs(name), np.zeros(3)
        known = network(name, grnfit.activity(network(name), **given).core.regulator.unique())
        for seed in seeds:
            hidden = np.random.default_rng(seed).random(len(known)) < 1 / 3
            edges = grnfit.fit(known[hidden][["regulator", "target"]], prior=known[~hidden], **given).edges
            edges = edges.merge(known[known.sign.abs() == 1])
            right = edges.verdict.map(CALLS) * edges.sign
            counts += (right > 0).sum(), right.count(), len(edges)
        found |= {
            f"{name}: {what}": count for what, count in zip(("right", "called", "edges"), counts, strict=True)
        }
    return found


def _mutants():
    """The data set, the wild type, the deleted genes, and the mutant's response less the wild type's."""
    for name, mutant, genes in ("glabrata", "pho4", [PHO4]), ("liver", "dko", ["Nr1d1", "Nr1d2"]):
        table, variance = means(name)
        difference = table[mutant] - table["wt"]
        noise = 4 * pd.Series(variance.mean(axis=1), table.index)
        yield mutant, name, "wt", genes, difference.sub(difference[0.0], axis=0).iloc[:, 1:], noise
    table, strains = means("cold")[0], inputs("cold")["samples"].groupby("condition").deleted.first()
    for mutant in ("dCIN5", "dGLN3", "dHAP4", "dZAP1"):
        yield mutant, "cold", "wt", [strains[mutant]], table[mutant] - table["wt"], None
    arrays = read("yeast/gasch_173.tsv", index_col=0)
    for stress, wild in ("heat", 134), ("peroxide", 139):  # each is followed by two arrays of each mutant
        for first, mutant, genes in (1, "msn2 msn4", ["YMR037C", "YKL062W"]), (3, "yap1", ["YML007W"]):
            difference = arrays.iloc[:, wild + first : wild + first + 2].mean(axis=1) - arrays.iloc[:, wild]
            yield f"{mutant}, {stress}", "yeast", stress, genes, difference.to_frame(20.0), None


def _score(fit, deleted, measured, noise):
    """The error over that of no change, and which measurements lie inside the band with their noise."""
    table = fit.simulate(deleted, times=list(measured.columns)).query("knockout != ''")
    change, lower, upper = (
        table.pivot_table(name, "gene", "time").reindex(measured.index)
        for name in ("change", "change_lower", "change_upper")
    )
    if noise is None:  # with no replicates, the fit's own estimate
        noise = 2 * fit.genes.set_index("gene").noise ** 2
    miss, noise = measured - change.fillna(0), noise.reindex(measured.index).to_numpy()[:, None]
    reach = np.sqrt(np.where(miss > 0, upper - change, change - lower) ** 2 + 1.96**2 * noise)
    inside = (miss.abs() <= reach).to_numpy()[np.isfinite(miss + reach)]
    return np.sqrt(np.nanmean(miss**2) / np.nanmean(measured**2)), inside


def mutants(whole=(False, True)):
    """Each is predicted from its wild type alone: with the deleted regulators' edges, and with all."""
    found = {}
    for every in whole:
        errors, inside, label = {}, [], "whole network" if every else "own edges"
        for mutant, name, wild_type, deleted, difference, noise in _mutants():
            own = network(name, deleted)
            targets = own.target[~own.target.isin(deleted)].unique()
            fit = grnfit.fit(network(name) if every else own, **inputs(name, [wild_type]))
            measured = (difference - difference.median()).loc[targets]
            errors[mutant], covered = _score(fit, own.regulator.unique(), measured, noise)
            inside.append(covered)
        found |= {f"{label}: {name}": error for name, error in errors.items()}
        found[f"{label}: mean"] = np.mean([*errors.values()])
        found[f"{label}: in the bands"] = np.concatenate(inside).mean()
        found[f"{label}: in the bands, at worst"] = min(one.mean() for one in inside)
        found[f"{label}: Pho4 in the bands"] = inside[0].mean()
    return found


def doubles():
    """Every 25th gene of zebrafish, with no signs and no other genes."""
    (table, variance), factors = means("zebrafish"), ["sox19b", "pou5f3", "nanog"]
    genes, found = table.index[3::25], {}
    edges = pd.DataFrame(
        [(factor, gene) for factor in factors for gene in genes], columns=["regulator", "target"]
    )
    fit = grnfit.fit(edges, **inputs("zebrafish", ["WT", "MZsox", "MZspg", "MZnanog"], genes))
    for mutant, deleted in {"MZsoxnanog": ["sox19b", "nanog"], "MZsoxspg": factors[:2]}.items():
        noise = 2 * pd.Series(variance.mean(axis=1), table.index)
        found[mutant], inside = _score(fit, deleted, (table[mutant] - table["WT"]).loc[genes], noise)
        found[f"{mutant}: in the bands"] = inside.mean()
    return found


def hormone():
    """The largest share of the induction that is left without NR3C1, at any time that was sampled."""
    given = inputs("dexamethasone")
    fit = grnfit.fit(grnfit.activity(network("dexamethasone"), **given))
    table = fit.simulate("NR3C1", times=given["samples"].time.unique().tolist())
    curves = table.pivot_table("value", ["gene", "knockout"], "time")
    rises = curves.sub(curves[0.0], axis=0).iloc[:, 1:]
    return {
        gene: (rises.loc[gene, "NR3C1"] / rises.loc[gene, ""]).max()
        for gene in ("PER1", "TSC22D3", "ANGPTL4")
    }


def shuffled(seeds=range(10)):
    """The share of edges that are called where the genes' labels are shuffled, singly or in blocks."""
    found = {}
    for name in ("glabrata", "bsubtilis"):
        given, edges = inputs(name), network(name)
        edges = edges[
            edges.regulator.isin(edges.regulator.value_counts().index[: 40 : 1 if name == "glabrata" else 4])
        ]
        genes, called = given["expression"].index, {"shuffled": [], "shifted": []}
        for seed in seeds:
            random = np.random.default_rng(seed)
            # Neighbours in the table are neighbours in the genome, so a shift keeps operons together.
            labels = {
                "shuffled": random.permutation(genes),
                "shifted": np.roll(genes, random.integers(50, 4000)),
            }
            for how, order in labels.items():
                fit = grnfit.fit(
                    edges,
                    **given | {"expression": given["expression"].set_axis(pd.Index(order, name="gene"))},
                )
                called[how].append(fit.edges.verdict.isin(CALLS).mean())
        found |= {f"{name}, {how}": np.mean(shares) for how, shares in called.items()}
    return found


def simulation(seed, told=False, **design):
    """The scores of one simulated study. An activity is compared with the truth at its own scale."""
    truth = simulated_activities.simulate(seed, **design)
    fit = grnfit.fit(truth.signed, half_life=truth.half_lives.median() if told else None, **truth.inputs)
    edges, inside, agreement = fit.edges.merge(truth.network, on=["regulator", "target"]), [], []
    weights_inside = []
    for regulator, found in fit.activities.query("time > 0").groupby("regulator"):
        real = [
            np.interp(row.time, truth.activities.columns, truth.activities.loc[regulator, row.condition])
            for row in found.itertuples()
        ]
        scale = found.activity @ np.array(real) / np.sum(np.square(real))
        inside += list(
            (found.lower <= scale * np.array(real) + 1e-9) & (scale * np.array(real) <= found.upper + 1e-9)
        )
        agreement.append(np.corrcoef(real, found.activity)[0, 1])
        own = edges[edges.regulator == regulator]
        weights_inside += list((own.weight_y / scale).between(own.lower, own.upper))
    right = edges.verdict.map(CALLS) * edges.weight_y
    genes = fit.genes.set_index("gene").dropna(subset="half_life_lower")
    return {
        "activities' r": np.mean(agreement),
        "activities in the bands": np.mean(inside),
        "weights in the intervals": np.mean(weights_inside),
        "half-lives in the intervals": truth.half_lives[genes.index]
        .between(genes.half_life_lower, genes.half_life_upper)
        .mean(),
        "true edges called": (right > 0).sum() / (edges.weight_y != 0).sum(),
        "edges called wrongly": (right <= 0).mean(),
    }


def simulated(seeds=range(100, 120)):
    designs = {
        "two courses": {},
        "one course": {"courses": 1},
        "one course, --half-life": {"courses": 1, "told": True},
        "one course and a mutant": {"courses": 1, "mutant": True},
        "no drives": {"drive": 0},
        "no genome": {"others": 0},
    }
    scores = {
        name: pd.DataFrame([simulation(seed, **design) for seed in seeds]).mean()
        for name, design in designs.items()
    }
    return pd.DataFrame(scores).unstack().to_dict()


def main(*names):
    logging.disable(logging.WARNING)
    for part in (nfkb, calls, signs, mutants, doubles, hormone, shuffled, simulated):
        if part.__name__ in names or not names:
            print(part.__name__, pd.Series(part()).round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
