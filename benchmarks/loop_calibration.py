"""Size, power and false discoveries of the scan on simulated loops: python -m benchmarks.loop_calibration

Targets: size 0.03 to 0.07; power 0.5 or more at 8 points and noise 0.25; false discovery rate up to 0.13.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks import simulated_scan as simulated
from benchmarks.common import DATA
from grnfit.expression.statistics import benjamini_hochberg
from grnfit.loops.pool import build_pool
from grnfit.loops.rank import RankModel, support
from grnfit.loops.scanning import default_pairs
from grnfit.network.motifs import feed_forward_loops
from grnfit.tasks import running

HEAT_SHOCK = DATA / "yeast" / "gasch_hs1.tsv"
LOOPS, TRUE, FDR = 500, 100, 0.1
DESIGNS = [(8, 0.25, "C1"), (8, 0.25, "all"), (8, 0.1, "C1"), (8, 0.1, "all"), (16, 0.25, "C1")]


def one_scan(points, noise, types, seed, runner, loops=LOOPS, true=TRUE, heat_shock=HEAT_SHOCK):
    """The true loops are of the types that are tried. Random regulators come from the simulated genes."""
    random, model = np.random.default_rng(seed), RankModel.parse(types)
    times = simulated.TIMES if points == 8 else np.linspace(5, 80, points)
    levels = simulated.simulate(simulated.real_inputs(heat_shock, loops, random), random, model.types)
    pool = build_pool(simulated.measure(levels, noise, random, times))
    network = simulated.claimed_network(pool.genes, true, random)
    rows = np.array([pool.rows_of(loop) for loop in feed_forward_loops(network)])
    p = support(pool, rows, model, default_pairs(loops, FDR), seed, runner)
    real, found = rows[:, 2] < 3 * true, benjamini_hochberg(p) <= FDR
    return {
        "size": np.mean(p[~real] <= 0.05),
        "power": np.mean(p[real] <= 0.05),
        "fdr": np.sum(found & ~real) / max(1, found.sum()),
        "discovered": np.mean(found[real]),
    }


def main(scans=12):
    print(f"{scans} scans of {LOOPS} loops, {TRUE} of them true: means, with their standard errors")
    with running() as runner:
        for points, noise, types in DESIGNS:
            found = pd.DataFrame(
                [one_scan(points, noise, types, seed, runner) for seed in range(100, 100 + scans)]
            )
            figures = "  ".join(f"{name} {row.mean():.3f} ({row.sem():.3f})" for name, row in found.items())
            print(f"{points:>2} points, noise {noise:<4}, types {types:<3}  {figures}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
