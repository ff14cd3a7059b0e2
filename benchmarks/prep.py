"""`grnfit prep` on simulated counts, from file to files: python -m benchmarks.prep"""

import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import run_command

SAMPLES = 200
CASES = [(6_000, 4), (6_000, 2), (6_000, 1), (60_000, 4)]  # genes, replicates


def write_counts(path, genes, replicates):
    random = np.random.default_rng(0)
    means = random.lognormal(5, 1.5, (genes, 1)) * random.uniform(0.5, 2, SAMPLES)
    counts = random.negative_binomial(20, 20 / (20 + means))
    names = [f"G{number}" for number in range(genes)]
    pd.DataFrame(counts, names, np.arange(SAMPLES) // replicates * 5).to_csv(path, index_label="gene")


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    print("genes  samples  replicates  CPU s  wall s  peak MB")
    for genes, replicates in CASES:
        with tempfile.TemporaryDirectory() as folder:
            counts = Path(folder) / "counts.csv"
            write_counts(counts, genes, replicates)
            steps = ("--scale", "counts", "--normalise", "--outliers", "condition")
            before = children_cpu()
            wall, peak = run_command("prep", "--expression", counts, *steps, "-o", Path(folder) / "out")
            cpu = children_cpu() - before
        print(f"{genes:>5}  {SAMPLES:>7}  {replicates:>10}  {cpu:5.1f}  {wall:6.1f}  {peak:7.0f}", flush=True)


if __name__ == "__main__":
    main()
