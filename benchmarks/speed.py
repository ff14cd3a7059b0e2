"""Run the speed benchmarks, and write their tables into docs/benchmarks.md. Nothing else should be running.

python -m benchmarks.speed [local-fits] [sem] [starts] [commands] [genome] [scaling]
"""

import re
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import genome, local_fit, prep, scaling, sem_fit
from benchmarks.common import DATA, DB5, median_time, run_command
from grnfit.dynamics.estimation.cost import build_cost
from grnfit.dynamics.estimation.search import search
from grnfit.tasks import Runner, running

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
DREAM4 = DATA / "dream4" / "size100"


def commands():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prep.write_counts(folder / "counts.csv", 6_000, 4)
        example = ["fit", "--example", "cold-shock"]
        runs = {
            "The example, first run, compilation included": example,
            "The example, warm": example,
            "db5, with search, intervals and report": ["fit", DB5],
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
        cache = str(folder / "cache")
        rows = [
            (work, *run_command(*arguments, "-o", folder / str(number), NUMBA_CACHE_DIR=cache))
            for number, (work, arguments) in enumerate(runs.items())
        ]
    return pd.DataFrame(rows, columns=["Command", "Seconds", "Peak MB"])


def starts():
    problem, alpha = local_fit.posed("db5")
    cost, rows = build_cost(problem, alpha), []
    for workers in (1, 2):
        with running(workers) as runner:
            plain = Runner(runner.executor)  # with no journal, which would recall the first run
            rows.append((workers, median_time(lambda at=plain: search(problem, cost, [], 128, 0, at), 3)[0]))
    found = pd.DataFrame(rows, columns=["Threads", "128 starts on db5, s"])
    return found.assign(**{"Speed-up": rows[0][1] / found.iloc[:, 1]})


SECTIONS = {
    "local-fits": local_fit.table,
    "sem": sem_fit.table,
    "starts": starts,
    "commands": commands,
    "genome": genome.table,
    "scaling": scaling.table,
}


def markdown(table):
    def cell(value):
        if isinstance(value, str):
            return value
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    rows = [
        list(table),
        ["---"] * table.shape[1],
        *([*map(cell, row)] for row in table.itertuples(index=False)),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main(names):
    for name in names or SECTIONS:
        print(text := markdown(SECTIONS[name]()), flush=True)
        place = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        PAGE.write_text(place.sub(f"\n{text}\n", PAGE.read_text(encoding="utf-8"), count=1), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
