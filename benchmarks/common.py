"""What the benchmarks share."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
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


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak, on Linux
    output: str

    @property
    def last_line(self):
        return self.output.strip().rpartition("\n")[2]


def run_module(module, *arguments, python=sys.executable, **environment):
    """Run a module in a process of its own."""
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        command = [python, "-m", module, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        log.seek(0)
        output = log.read()
    if status:
        raise RuntimeError(output)
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def run_command(*arguments, **environment):
    """The seconds and peak megabytes of a grnfit command."""
    run = run_module("grnfit", *arguments, **environment)
    return run.seconds, run.megabytes


def write_table(name, table):
    """Print a table, and put it in its place in the manual."""

    def cell(value):
        if isinstance(value, str):
            return value
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    rows = [list(table), ["---"] * table.shape[1], *(map(cell, row) for row in table.itertuples(index=False))]
    print(text := "".join(f"| {' | '.join(row)} |\n" for row in rows), flush=True)
    place = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    PAGE.write_text(place.sub(f"\n{text}\n", PAGE.read_text(encoding="utf-8"), count=1), encoding="utf-8")
