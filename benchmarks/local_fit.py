"""One local fit on one thread, from the same start, in grnfit and its peers. Each has a process of its own.

Cold is the first fit with whatever must be built or compiled for it, and warm the median of later ones, both
in CPU time. The ratios are to `grnfit.fit`, which also reads the files and poses the problem on every call.
The peers, like grnfit's descent alone, are handed a problem that is ready. The tools take turns for several
rounds, since a machine's speed drifts.
"""

import json
import logging
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import pandas as pd
from threadpoolctl import threadpool_limits

import grnfit
from benchmarks import peers
from benchmarks.common import DB5, median_time, run_module
from grnfit.inference.cost import build_cost
from grnfit.inference.posing import pose
from grnfit.inference.search import local_fit
from grnfit.reading.study import read_study
from grnfit.reading.workbook import read_workbook
from grnfit.terminal.commands import example_files

PEERS = {"CasADi": peers.casadi_fit, "AMICI": peers.amici_fit, "SciPy": peers.scipy_fit}
PUBLIC, DESCENT = "grnfit.fit", "grnfit's descent alone"
ROUNDS = 5


def posed(name):
    if name == "db5":
        return pose(read_workbook(DB5).study), 0.002
    return pose(replace(read_study(**example_files("cold-shock")), objective="paper")), 0.01


def measure(name, tool):
    logging.disable(logging.WARNING)
    problem, alpha = posed(name)
    with threadpool_limits(1):
        began = time.process_time()
        if tool == PUBLIC:
            inputs = {"network": DB5} if name == "db5" else example_files(name) | {"objective": "paper"}
            public = partial(grnfit.fit, **inputs, alpha=alpha, starts=1, uncertainty=False)
            fit = lambda: public().objective  # noqa: E731
        elif tool == DESCENT:
            cost, start = build_cost(problem, alpha), problem.to_point(problem.table.value)
            fit = lambda: local_fit(cost, start).objective  # noqa: E731
        else:
            fit = PEERS[tool](peers.Statement(problem, alpha))
        objective = fit()
        cold, began = time.process_time() - began, time.process_time()
        fit()
        warm = time.process_time() - began
        if warm < 1:
            warm = median_time(fit, int(2 / warm), time.process_time)[0]
    return {"Objective": objective, "Cold, s": cold, "Warm, s": warm}


def table():
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        for name in ("cold-shock", "db5"):
            for tool in ROUNDS * (PUBLIC, DESCENT, *(peer for peer in PEERS if find_spec(peer.lower()))):
                # grnfit compiles once for all networks, so only the first one pays for it.
                run = run_module(__spec__.name, name, tool, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache)
                rows.append(
                    {"Problem": name, "Tool": tool, **json.loads(run.last_line), "Peak MB": run.megabytes}
                )
    summary = {"Objective": "max", "Cold, s": "first", "Warm, s": "median", "Peak MB": "max"}
    found = pd.DataFrame(rows).groupby(["Problem", "Tool"], sort=False, as_index=False).agg(summary)
    public = found.groupby("Problem")["Warm, s"].transform("first")
    found[f"Warm, over {PUBLIC}"] = found["Warm, s"] / public
    return found.assign(Objective=found.Objective.map("{:.5f}".format))


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])) if sys.argv[1:] else table().to_string(index=False))
