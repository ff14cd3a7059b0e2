"""Whole calls of `grnfit.fit` and `grnfit.activity` on one thread and on two, by the clock."""

import logging
import time
from functools import partial

import numpy as np
import pandas as pd

import grnfit
from benchmarks import genome
from benchmarks.common import DB5
from benchmarks.coverage import DENSE
from benchmarks.real_calls import DATA_SETS
from benchmarks.simulated import random_truth
from benchmarks.simulated_genome import random_genome


def table():
    logging.disable(logging.WARNING)
    random = np.random.default_rng(400)
    truth = random_truth(random, 400)
    cyclic = partial(grnfit.fit, truth.network, truth.measure(random, DENSE, 0.1, 3), degradation=truth.rates)
    known, files = DATA_SETS["bsubtilis"]()
    large = random_genome(random, 30_000, 1_000, 150_000, 0.3, np.arange(50.0), 4, unrelated=True)
    prior = large.network[["regulator", "target", "sign"]]
    fits = {
        "`activity`: 30,000 simulated genes, 200 samples": partial(grnfit.activity, prior, large.expression),
        "db5: many starts and refits": partial(grnfit.fit, DB5),
        "400 simulated genes in feedback loops, one series": cyclic,
        "*B. subtilis*: 4,961 edges, many series": partial(
            grnfit.fit, known[["regulator", "target"]], regulators="mrna", **files
        ),
        "*B. subtilis* with activities": partial(grnfit.fit, known, **files),
        "The yeast genome, one series": partial(
            grnfit.fit, genome.NETWORK, genome.HEAT_SHOCK, regulators="mrna"
        ),
    }
    rows = []
    for name, fit in fits.items():
        results, seconds = [fit().edges], []  # the first call may compile
        for workers in (1, 2):
            began = time.perf_counter()
            found = fit(workers=workers)
            seconds.append(time.perf_counter() - began)
            results.append(found.edges)
        assert all(map(results[0].equals, results)), f"{name} depends on the number of threads"
        rows.append((name, *seconds, seconds[0] / seconds[1]))
    return pd.DataFrame(rows, columns=["Work", "One thread, s", "Two, s", "Speed-up"])
