"""Whole commands in this version and in another, by CPU time. It writes its table into docs/benchmarks.md.

python -m benchmarks.releases PYTHON

PYTHON is the interpreter of an environment in which the other version is installed.
"""

import statistics
import sys
import tempfile
from itertools import count
from pathlib import Path

import pandas as pd

from benchmarks import genome
from benchmarks.common import DATA, DB5, run_module, write_table

EXAMPLE, MOUSE = ["--example", "cold-shock"], DATA / "mouse-brain"
FITS = {  # the arguments, and the runs of which the median counts
    "The example, first run, with compilation": (EXAMPLE, 1),
    "The example, warm": (EXAMPLE, 5),
    "db5": ([DB5], 5),
    "Mouse brain: 413 genes, 628 edges, counts": (
        [
            *("--network", MOUSE / "network_628.csv", "--expression", MOUSE / "counts.tsv.gz"),
            *("--samples", MOUSE / "samples.csv", "--names", MOUSE / "names.tsv.gz", "--scale", "counts"),
        ],
        1,
    ),
    "The yeast genome": (["--network", genome.NETWORK, "--expression", genome.HEAT_SHOCK], 1),
}


def table(other):
    rows, numbers = [], count()
    with tempfile.TemporaryDirectory() as folder:

        def fit(python, arguments):
            cache, output = str(Path(folder, str(python == other))), Path(folder, str(next(numbers)))
            places = {"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache, "PYTHONPATH": ""}
            return run_module("grnfit", "fit", *arguments, "-o", output, python=python, **places)

        for name, (arguments, repeats) in FITS.items():
            if arguments is not EXAMPLE:
                fit(sys.executable, arguments)  # a large fit compiles kernels of its own
            pairs = [(fit(other, arguments), fit(sys.executable, arguments)) for _ in range(repeats)]
            theirs, ours = (
                statistics.median(run.cpu_seconds for run in runs) for runs in zip(*pairs, strict=True)
            )
            clock = statistics.median(run.seconds for _, run in pairs)
            rows.append((name, clock, pairs[0][1].megabytes, ours, theirs, theirs / ours))
    version = run_module("grnfit", "--version", python=other, PYTHONPATH="").last_line.split()[-1]
    return pd.DataFrame(rows, columns=["Fit", "Seconds", "Peak MB", "CPU s", f"CPU s in {version}", "Ratio"])


if __name__ == "__main__":
    write_table("releases", table(sys.argv[1]))
