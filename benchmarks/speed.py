"""Run the speed benchmarks, and write their tables into docs/benchmarks.md. Nothing else should be running.

python -m benchmarks.speed [local-fits] [sem] [cores] [genome] [convergence] [scaling]
"""

import sys

from benchmarks import convergence, cores, genome, local_fit, scaling, sem_fit
from benchmarks.common import write_table

# A child's peak memory starts from this process's, so the sections that fit here come last.
SECTIONS = {
    "local-fits": local_fit.table,
    "genome": genome.table,
    "scaling": scaling.table,
    "sem": sem_fit.table,
    "cores": cores.table,
    "convergence": convergence.table,
}


if __name__ == "__main__":
    for name in sorted(sys.argv[1:] or SECTIONS, key=list(SECTIONS).index):
        write_table(name, SECTIONS[name]())
