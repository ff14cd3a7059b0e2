"""Run the speed benchmarks, and write their tables into docs/benchmarks.md. Nothing else should be running.

python -m benchmarks.speed [local-fits] [sem] [cores] [commands] [genome] [convergence] [scaling]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import convergence, cores, genome, local_fit, prep, scaling, sem_fit
from benchmarks.common import DATA, run_command, write_table

DREAM4 = DATA / "dream4" / "size100"


def commands():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prep.write_counts(folder / "counts.csv", 6_000, 4)
        runs = {
            "DREAM4, 100 genes in 10 series": [
                *("fit", "--network", DREAM4 / "DREAM4_GoldStandard_InSilico_Size100_1.tsv"),
                *("--expression", DREAM4 / "insilico_size100_1_timeseries.tsv"),
                *("--scale", "linear", "--stimulus", "0:500"),
            ],
            "`loops scan`: 2,853 yeast loops, 9,999 null pairs": [
                *("loops", "scan", "--network", genome.NETWORK, "--expression", genome.HEAT_SHOCK),
                *("--null-pairs", 9999),
            ],
            "`sem discover`, 15 genes": ["sem", "discover", "--example", "gal"],
            "`prep`, 6,000 genes by 200 samples": [
                *("prep", "--expression", folder / "counts.csv"),
                *("--scale", "counts", "--normalise", "--outliers", "condition"),
            ],
        }
        rows = [
            # The first of two runs may have to compile.
            (work, *min(run_command(*arguments, "-o", folder / f"{number}-{again}") for again in range(2)))
            for number, (work, arguments) in enumerate(runs.items())
        ]
    return pd.DataFrame(rows, columns=["Command", "Seconds", "Peak MB"])


# A child's peak memory starts from this process's, so the sections that fit here come last.
SECTIONS = {
    "local-fits": local_fit.table,
    "commands": commands,
    "genome": genome.table,
    "scaling": scaling.table,
    "sem": sem_fit.table,
    "cores": cores.table,
    "convergence": convergence.table,
}


if __name__ == "__main__":
    for name in sorted(sys.argv[1:] or SECTIONS, key=list(SECTIONS).index):
        write_table(name, SECTIONS[name]())
