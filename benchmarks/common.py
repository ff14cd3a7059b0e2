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


def median_time(work, repeats):
    """The median seconds of a call after one that warms up, and what it returns."""
    outcome, seconds = work(), []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), outcome


def run_command(*arguments):
    """The seconds and peak megabytes of a grnfit command in a process of its own (on Linux)."""
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        command = [sys.executable, "-m", "grnfit", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(log.read())
    return time.perf_counter() - began, usage.ru_maxrss / 1024
