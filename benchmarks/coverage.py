"""How often 95% intervals hold the true weight, on simulated networks with cycles.

python -m benchmarks.coverage [GENES NETWORKS [SCALE ...]]
"""

import logging
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import grnfit
from benchmarks.simulated import random_truth

SPARSE, DENSE = np.array([15.0, 30, 60, 120]), np.array([5.0, 10, 15, 20, 30, 40, 50, 60, 80, 100, 120])
OBJECTIVES = {"standard": None, "grnmap": 0.002}
SCALES = ("log2-ratio", "log2", "linear", "counts")
NETWORKS = {10: 10, 100: 1, 400: 1}  # of each size, in each regime
FIRST_SEED = 70_000  # no constant was chosen on these
DEPTH = 300  # the counts of a gene at time 0


@dataclass(frozen=True)
class Regime:
    times: np.ndarray
    noise: float
    knockouts: int
    effect: float = 1.0


REGIMES = {
    "sparse, noise 0.1": Regime(SPARSE, 0.1, 0),
    "sparse, noise 0.5, knockouts": Regime(SPARSE, 0.5, 3),
    "dense, noise 0.5": Regime(DENSE, 0.5, 0),
    "dense, noise 0.1, knockouts": Regime(DENSE, 0.1, 5),
    "no edge has an effect": Regime(DENSE, 0.3, 3, effect=0.0),
}


def on_scale(data, scale, random):
    """Noise stays proportional to the level, which is not what a fit of linear data assumes."""
    change = {"linear": np.exp2, "counts": lambda values: random.poisson(DEPTH * 2**values) * 1.0}.get(scale)
    conditions = [replace(one, values=change(one.values)) if change else one for one in data.conditions]
    return replace(data, conditions=tuple(conditions), scale=scale)


def trial(regime, objective, seed, size=None, scale="log2-ratio", **options):
    """A row per edge of one simulated network."""
    random = np.random.default_rng([2015, seed])
    truth = random_truth(random, size or int(random.integers(10, 21)), effect=regime.effect)
    regulators = sorted({regulator for regulator, _ in truth.network.edges})
    deleted = random.permutation(regulators)[: regime.knockouts].tolist()
    times = regime.times if scale == "log2-ratio" else np.append(0.0, regime.times)
    data = on_scale(truth.measure(random, times, regime.noise, 3, deleted), scale, random)
    options |= {"degradation": truth.rates, "objective": objective, "alpha": OBJECTIVES[objective]}
    result = grnfit.fit(truth.network, data, trust_mrna=True, deletion="sudden", **options)
    # A weight is per reference level of its regulator.
    reference = result.observation.reference / (DEPTH if scale == "counts" else 1)
    per = dict(zip(truth.network.genes, reference, strict=True))
    edges = result.edges
    true, called = truth.weights * edges.regulator.map(per), edges.verdict.isin(["activates", "represses"])
    return pd.DataFrame(
        {
            "covered": (edges.lower <= true) & (true <= edges.upper),
            "called": called,
            "right": (edges.weight * true > 0).astype(float).where(called),
        }
    )


def main(sizes, scales):
    for size, networks in sizes.items():
        for scale in scales:
            found = {}
            for number, (name, regime) in enumerate(REGIMES.items()):
                seeds = FIRST_SEED + 10_000 * SCALES.index(scale) + 100 * number + np.arange(networks)
                if regime.effect or (size, scale) == (10, SCALES[0]):
                    found[name] = pd.concat(trial(regime, "standard", seed, size, scale) for seed in seeds)
                    _show(f"{size} genes, {scale}: {name}", found[name])
            _show(
                f"{size} genes, {scale}: all", pd.concat(found[one] for one in found if REGIMES[one].effect)
            )


def _show(name, edges):
    shares = ", ".join(f"{column} {share:.1%}" for column, share in edges.mean().items())
    print(f"{name:<52}{len(edges):>5} edges: {shares}", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main({int(sys.argv[1]): int(sys.argv[2])} if sys.argv[1:] else NETWORKS, sys.argv[3:] or SCALES)
