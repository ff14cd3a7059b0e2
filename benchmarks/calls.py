"""How often a call is right, on simulated stress experiments that keep or break the model's assumptions.

python -m benchmarks.calls [NETWORKS PER DESIGN] [FIRST SEED] [WORDS IN THE DESIGN'S NAME]
"""

import logging
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import grnfit
from benchmarks.simulated_stress import random_stress, with_shuffled_labels, without_time_zero

REPORTED_SEEDS = 1_000  # constants were chosen on seeds below this


@dataclass(frozen=True)
class SimulationSchedule:
    baseline: str
    activity: str = "mrna"
    trust: bool = False
    mutants: bool = True
    shuffled: bool = False
    responsive: bool = True
    time_zero: bool = True


DESIGNS = {
    "against the wild type, true model": SimulationSchedule("wild-type"),
    "against the wild type, own activities": SimulationSchedule("wild-type", "own"),
    "against the wild type, lagging activities": SimulationSchedule("wild-type", "lagging"),
    "against the wild type, shuffled labels": SimulationSchedule("wild-type", shuffled=True),
    "own time 0, trusted": SimulationSchedule("own", trust=True),
    "wild type alone, trusted": SimulationSchedule("own", trust=True, mutants=False),
    "own time 0, own activities": SimulationSchedule("own", "own"),
    "own time 0, shuffled labels": SimulationSchedule("own", shuffled=True),
    "pure noise, trusted": SimulationSchedule("own", trust=True, responsive=False),
    "pure noise, trusted, no column for time 0": SimulationSchedule(
        "own", trust=True, responsive=False, time_zero=False
    ),
}


def trial(design, seed, **options):
    """A row per edge of one simulated network."""
    random = np.random.default_rng([2026, seed])
    truth = random_stress(random, design.activity)
    truth = truth if design.mutants else replace(truth, deleted=())
    truth = truth if design.responsive else replace(truth, weights=0 * truth.weights, shift=0 * truth.shift)
    data = truth.measure(random, design.baseline)
    data = with_shuffled_labels(random, data) if design.shuffled else data
    data = data if design.time_zero else without_time_zero(data)
    result = grnfit.fit(
        truth.network, data, scale="log2-ratio", degradation=truth.rates, trust_mrna=design.trust, **options
    )
    edges, true = result.edges, truth.weights * (not design.shuffled)
    sign = edges.verdict.map({"activates": 1, "represses": -1}).fillna(0)
    return edges.assign(
        seed=seed,
        true=true,
        called=sign != 0,
        right=sign * true > 0,
        pruned=edges.verdict == "no effect",
        passed=bool(result.supported),
    )


def scores(edges):
    return {
        "edges": len(edges),
        "calls": edges.called.sum(),
        "wrong or idle, of the calls": (edges.called & ~edges.right).sum() / max(edges.called.sum(), 1),
        "called rightly, of the edges": edges.right.mean(),
        "no effect": edges.pruned.sum(),
        "of those, idle": (edges.pruned & (edges.true == 0)).sum(),
        "passed the control": edges.passed.mean(),
    }


def main(networks=40, first=REPORTED_SEEDS, words=""):
    logging.disable(logging.WARNING)
    for name, design in DESIGNS.items():
        if words in name:
            edges = pd.concat(trial(design, seed) for seed in range(int(first), int(first) + int(networks)))
            print(
                f"{name}: " + "; ".join(f"{key} {value:.3g}" for key, value in scores(edges).items()),
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
