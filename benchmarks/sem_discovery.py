"""How much of the simulated GAL model the search finds: python -m benchmarks.sem_discovery [SAMPLES]."""

import sys
import time

import pandas as pd

from benchmarks import simulated_gal as gal
from grnfit.errors import FitError
from grnfit.network.chain import deepest_chain
from grnfit.sem.discovery.candidates import ModelSpace, renamed
from grnfit.sem.discovery.search import Procedure, search
from grnfit.sem.moments import Moments
from grnfit.tasks.runner import running

SPACE = ModelSpace(deepest_chain(gal.NETWORK, most_genes=15))
FACTORS = {"F1": "MIG1_A", "F2": "MIG1_B", "F3": "GAL4_B", "F4": "GAL4_A"}


def score(covariance, paths=gal.PATHS, procedure="bic", space=SPACE):
    moments = Moments.from_sample(list(covariance), covariance.to_numpy(), gal.PROFILES)
    began = time.process_time()
    try:
        with running(workers=1):
            outcome = search(space, moments, Procedure.named(procedure))
    except FitError:
        return {"failed": True}
    truth = renamed(frozenset(paths), FACTORS)
    found = SPACE.aligned(outcome.network.graph, truth)
    return {
        "failed": False,
        "true paths": len(found & truth),
        "precision": len(found & truth) / len(found),
        "recall": len(found & truth) / len(truth),
        "complex": bool(SPACE.complexes(found)),
        "covariances": len(outcome.covariances),
        "CPU seconds": time.process_time() - began,
    }


def on_samples(seeds, paths=gal.PATHS, procedure="bic"):
    return pd.DataFrame(
        [score(gal.sample(seed, paths).cov(), paths, procedure) for seed in seeds], dtype=float
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    runs = {
        "population": pd.DataFrame([score(gal.population())], dtype=float),
        "samples": on_samples(range(count)),
        "samples, no complex": on_samples(range(count, 2 * count), gal.NO_COMPLEX),
        "samples, paper's procedure": on_samples(range(count), procedure="paper"),
    }
    means = pd.DataFrame({name: run.mean() for name, run in runs.items()}).T
    print(means.assign(slowest=[run["CPU seconds"].max() for run in runs.values()]).round(3).to_string())
