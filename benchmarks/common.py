"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
DB5 = DATA / "grnmap" / "15-genes_28-edges_db5_Dahlquist-data_input.xlsx"


def median_time(work, repeats, clock=time.perf_counter):
    """The median seconds of a call after one that warms up, and what it returns."""
    outcome, seconds = work(), []
    for _ in range(repeats):
        began = clock()
        work()
        seconds.append(clock() - began)
    return statistics.median(seconds), outcome


def run_command(*arguments, **environment):
    """The seconds and peak megabytes of a grnfit command in a process of its own."""
    return run_module("grnfit", *arguments, **environment)[:2]


def run_module(module, *arguments, **environment):
    """Its seconds, peak megabytes (on Linux) and last line of output."""
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        command = [sys.executable, "-m", module, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        log.seek(0)
        output = log.read()
    if status:
        raise RuntimeError(output)
    return seconds, usage.ru_maxrss / 1024, output.strip().rpartition("\n")[2]
