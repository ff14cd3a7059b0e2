"""Time and memory against genes, edges and time points, on simulated networks.

The time is that of one iteration of the joint fit. A whole fit takes tens to hundreds of them.
"""

import json
import sys

import numpy as np
import pandas as pd

from benchmarks.common import median_time, run_module
from grnfit import Condition, Expression, Network, Parameter
from grnfit.expression.study import Study
from grnfit.inference.cost import EXPLORE, build_cost
from grnfit.inference.posing import pose
from grnfit.numerics.arrowhead import cholesky_factor
from grnfit.tasks import running

MOST_REGULATORS = 150  # about as many as yeast has
SIZES = [  # genes, edges per gene, time points
    *((genes, 3, 8) for genes in (20, 100, 400, 4_000, 40_000)),
    *((400, edges, 8) for edges in (6, 12)),
    *((400, 3, times) for times in (32, 128)),
]


def measure(genes, edges_per_gene, time_points):
    random, names = np.random.default_rng(0), tuple(f"G{number}" for number in range(genes))
    regulators = min(genes // 2, MOST_REGULATORS)
    edges = [
        (names[source], gene) for gene in names for source in random.choice(regulators, edges_per_gene, False)
    ]
    times = np.linspace(0, 80, time_points + 1)[1:]
    data = Expression(names, (Condition("wt", times, random.normal(0, 0.3, (genes, times.size))),))
    problem = pose(Study(Network.from_edges(edges, names), data, (Parameter("weight", value=0.1),)))
    cost, start = build_cost(problem, 1.0), problem.to_point(problem.table.value)

    def iterate():
        """The model at a point, and the factor from which a step follows."""
        matrix = cost.minimise(start, EXPLORE.at_most(0)).matrix
        cholesky_factor(matrix, cost.space.layout, np.ones(start.size))

    with running(workers=1):
        iteration, _ = median_time(iterate, 1 if genes > 400 else 3)
    return {"Genes": genes, "Edges": len(edges), "Time points": time_points, "One iteration, s": iteration}


def table():
    runs = (run_module(__spec__.name, *size) for size in SIZES)
    return pd.DataFrame({**json.loads(run.last_line), "Peak MB": run.megabytes} for run in runs)


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:]))) if sys.argv[1:] else table().to_string(index=False))
