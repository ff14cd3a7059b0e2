"""One local fit on one thread, from the same start, in grnfit and its peers. Each has a process of its own.

Cold is the first fit with whatever must be built or compiled for it, and warm the median of later ones.
"""

import json
import logging
import sys
import tempfile
import time
from dataclasses import replace
from importlib.util import find_spec

import pandas as pd

from benchmarks import peers
from benchmarks.common import DB5, median_time, run_module
from grnfit.dynamics.estimation.cost import build_cost
from grnfit.dynamics.estimation.posing import pose
from grnfit.dynamics.estimation.search import local_fit
from grnfit.example_files import example_files
from grnfit.reading.study import read_study
from grnfit.reading.workbook import read_workbook
from grnfit.tasks import running

PEERS = {"CasADi": peers.casadi_fit, "AMICI": peers.amici_fit, "SciPy": peers.scipy_fit}


def posed(name):
    if name == "db5":
        return pose(read_workbook(DB5).study), 0.002
    return pose(replace(read_study(**example_files("cold-shock")), objective="paper")), 0.01


def measure(name, tool):
    logging.disable(logging.WARNING)
    problem, alpha = posed(name)
    with running(workers=1):
        began = time.perf_counter()
        if tool == "grnfit":
            cost, start = build_cost(problem, alpha), problem.to_point(problem.table.value)
            fit = lambda: local_fit(cost, start).objective  # noqa: E731
        else:
            fit = PEERS[tool](peers.Statement(problem, alpha))
        objective = fit()
        cold, began = time.perf_counter() - began, time.perf_counter()
        fit()
        warm = time.perf_counter() - began
        if warm < 1:
            warm = median_time(fit, min(int(2 / warm), 30))[0]
    return {"Objective": objective, "Cold, s": cold, "Warm, s": warm}


def table():
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        for name in ("cold-shock", "db5"):
            for tool in ("grnfit", *(peer for peer in PEERS if find_spec(peer.lower()))):
                # grnfit compiles once for all networks, so only the first one pays for it.
                _, megabytes, line = run_module(__spec__.name, name, tool, NUMBA_CACHE_DIR=cache)
                rows.append({"Problem": name, "Tool": tool, **json.loads(line), "Peak MB": megabytes})
    found = pd.DataFrame(rows)
    found["Warm, over grnfit's"] = found["Warm, s"] / found.groupby("Problem")["Warm, s"].transform("first")
    return found.assign(Objective=found.Objective.map("{:.5f}".format))


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])) if sys.argv[1:] else table().to_string(index=False))
