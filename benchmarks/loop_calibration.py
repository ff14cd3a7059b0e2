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
from grnfit.loops.rank import p_support
from grnfit.loops.scanning import default_pairs
from grnfit.loops.types import LoopFamily
from grnfit.network.measures import feed_forward_loops
from grnfit.tasks import running

HEAT_SHOCK = DATA / "yeast" / "gasch_hs1.tsv"
LOOPS, TRUE, FDR = 500, 100, 0.1
FIRST_SEED = 2000  # the statistic's constants were chosen on seeds below 100
DESIGNS = [
    (8, 0.25, "C1", {}),
    (8, 0.25, "all", {}),
    (8, 0.25, "all", {"signed": 1}),
    (8, 0.25, "all", {"signed": 0.5}),
    (8, 0.25, "all", {"unrest": 2}),
    (8, 0.25, "all", {"real_xy": True}),
    (8, 0.1, "C1", {}),
    (8, 0.1, "all", {}),
    (16, 0.25, "C1", {}),
]


def one_scan(
    points,
    noise,
    types,
    seed,
    runner,
    loops=LOOPS,
    true=TRUE,
    heat_shock=HEAT_SHOCK,
    *,
    signed=0,
    unrest=0,
    real_xy=False,
):
    """The true loops are of the types that are tried. Random regulators come from the simulated genes.

    The share `signed` of the edges have a known sign, in false loops too. Y and Z start up to `unrest` log2
    units from rest. With `real_xy`, X does regulate Y in a false loop, and only Z is a stranger.
    """
    random, model = np.random.default_rng(seed), LoopFamily.parse(types)
    times = simulated.TIMES if points == 8 else np.linspace(5, 80, points)
    inputs = simulated.real_inputs(heat_shock, loops, random)
    levels = simulated.simulate(inputs, random, model.types, unrest=unrest)
    pool = build_pool(simulated.measure(levels, noise, random, times))
    network = simulated.claimed_network(pool.genes, true, random)
    rows = np.array([pool.rows_of(loop) for loop in feed_forward_loops(network)])
    if real_xy:
        rows = np.arange(3 * loops).reshape(-1, 3)
        rows[true:, 2] = np.roll(rows[true:, 2], 1)
    kinds = [model.types[z // 3 % len(model.types)] for z in rows[:, 2]]
    signs = np.array([(kind.xy, kind.xz, kind.yz) for kind in kinds]) * (random.random(rows.shape) < signed)
    p = p_support(pool, rows, [model.allowed(*own) for own in signs], default_pairs(loops, FDR), seed, runner)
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
        for points, noise, types, more in DESIGNS:
            seeds = range(FIRST_SEED, FIRST_SEED + scans)
            found = pd.DataFrame([one_scan(points, noise, types, seed, runner, **more) for seed in seeds])
            figures = "  ".join(f"{name} {row.mean():.3f} ({row.sem():.3f})" for name, row in found.items())
            print(
                f"{points:>2} points, noise {noise:<4}, types {types:<3}  {figures}  {more or ''}", flush=True
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
