"""How often 95% intervals hold the true weight, on simulated networks of 10 to 20 genes with cycles.

python -m benchmarks.coverage [NETWORKS PER REGIME]
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import grnfit
from benchmarks.simulated import random_truth

SPARSE, DENSE = np.array([15.0, 30, 60, 120]), np.array([5.0, 10, 15, 20, 30, 40, 50, 60, 80, 100, 120])
OBJECTIVES = {"standard": None, "grnmap": 0.002}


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


def trial(regime, objective, seed, size=None, **options):
    """A row per edge of one simulated network."""
    random = np.random.default_rng([2015, seed])
    truth = random_truth(random, size or int(random.integers(10, 21)), effect=regime.effect)
    regulators = sorted({regulator for regulator, _ in truth.network.edges})
    deleted = random.permutation(regulators)[: regime.knockouts].tolist()
    data = truth.measure(random, regime.times, regime.noise, replicates=3, knockouts=deleted)
    options |= {"degradation": truth.rates, "objective": objective, "alpha": OBJECTIVES[objective]}
    edges = grnfit.fit(truth.network, data, trust_mrna=True, deletion="sudden", **options).edges
    called = edges.verdict.isin(["activates", "represses"])
    return pd.DataFrame(
        {
            "covered": (edges.lower <= truth.weights) & (truth.weights <= edges.upper),
            "called": called,
            "right": (edges.weight * truth.weights > 0).astype(float).where(called),
        }
    )


def main(networks=25):
    for objective in OBJECTIVES:
        found = {}
        for number, (name, regime) in enumerate(REGIMES.items()):
            found[name] = pd.concat(
                trial(regime, objective, 1000 * number + seed) for seed in range(networks)
            )
            _show(f"{objective}: {name}", found[name])
        _show(f"{objective}: overall", pd.concat(found[name] for name in found if REGIMES[name].effect))


def _show(name, edges):
    shares = ", ".join(f"{column} {share:.1%}" for column, share in edges.mean().items())
    print(f"{name:<42}{len(edges):>5} edges: {shares}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
