"""Each feature as a command and in Python, beside another version. It writes tables into docs/benchmarks.md.

python -m benchmarks.releases PYTHON

PYTHON is the interpreter of an environment in which the other version is installed. The run takes about half
an hour, 10 GB of memory and 3 GB of disk.
"""

import json
import shutil
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import genome, prep
from benchmarks.common import DATA, DB5, run_module, write_table
from benchmarks.simulated_genome import random_genome

EXAMPLES = Path(__file__).parents[1] / "src" / "grnfit" / "examples"
DREAM4 = DATA / "dream4" / "size100"
BRIEF = 8  # CPU seconds, below which a run is repeated and the median counts


class Work(NamedTuple):
    """Options have their names in Python. `of` is a fit, which the command takes as its argument."""

    function: str
    options: dict
    of: str = ""
    kept_as: str = ""  # later work names this result as `of`
    compared: bool = False
    cold: bool = False  # each run has an empty cache
    large: bool = False  # earlier work has filled the cache, and one run must do


def files(folder, **names):
    return {role: folder / name for role, name in names.items()}


def write_inputs(folder):
    """Version 0.2.0 refuses a file of 20,000 genes by 5,000 samples, so this one has ten genes fewer."""
    for name, (genes, regulators, edges, times) in {
        "wide": (19_990, 1_000, 50_000, 1_250),
        "tall": (60_000, 1_500, 500_000, 25),
    }.items():
        random, minutes = np.random.default_rng(1), np.arange(times) * 10
        found = random_genome(random, genes, regulators, edges, 0.3, minutes * 1.0, 4, unrelated=True)
        found.network[["regulator", "target", "sign"]].to_csv(folder / f"{name}-network.csv", index=False)
        with (folder / f"{name}.csv").open("w") as file:
            print("gene", *(f"{at}min_rep{one}" for at in minutes for one in "1234"), sep=",", file=file)
            for gene, row in zip(found.expression.genes, found.expression.conditions[0].values, strict=True):
                print(gene + ",%.3f" * row.size % tuple(row.tolist()), file=file)
    prep.write_counts(folder / "counts.csv", 6_000, 4)
    return genome.scaled_bsubtilis(10, folder)


def workloads(folder, tenfold):
    def example(name, *roles):
        return files(EXAMPLES / name, **{role: f"{role}.csv" for role in ("network", *roles)})

    def mammal(name, prior, expression, scale, **others):
        inputs = files(DATA / name, expression=expression, **others)
        return {"network": DATA / "priors" / f"collectri_{prior}.tsv.gz", **inputs, "scale": scale}

    def simulated(name):
        return files(folder, network=f"{name}-network.csv", expression=f"{name}.csv")

    stress, cold = example("stress", "expression"), example("cold-shock", "expression", "degradation")
    brain = mammal(
        "mouse-brain", "mouse", "counts.tsv.gz", "counts", samples="samples.csv", names="names.tsv.gz"
    )
    hormone = mammal("dexamethasone", "human", "expression.tsv.gz", "log2", samples="samples.tsv")
    cells = mammal("macrophages", "mouse", "counts.tsv.gz", "counts")
    bacillus, yeast = (
        genome.scaled_bsubtilis(1, folder),
        {"network": genome.NETWORK, "expression": genome.HEAT_SHOCK},
    )
    candida = files(
        DATA / "glabrata", network="network.tsv", expression="counts.tsv.gz", samples="samples.tsv"
    )
    dream = files(
        DREAM4,
        network="DREAM4_GoldStandard_InSilico_Size100_1.tsv",
        expression="insilico_size100_1_timeseries.tsv",
    ) | {"scale": "linear", "stimulus": (0, 500)}
    counts = {
        "expression": folder / "counts.csv",
        "scale": "counts",
        "normalise": True,
        "outliers": "condition",
    }
    return {
        "`activity`, the example, with an empty cache": Work("activity", stress, compared=True, cold=True),
        "`activity`, mouse brain": Work("activity", brain, compared=True),
        "`activity`, dexamethasone": Work("activity", hormone, kept_as="hormone"),
        "`activity`, 20,000 genes by 5,000 samples": Work(
            "activity", simulated("wide"), compared=True, large=True
        ),
        "`activity`, 60,000 genes and 500,000 edges": Work(
            "activity", simulated("tall"), compared=True, large=True
        ),
        "`score`, the example": Work("score", stress),
        "`score`, macrophages": Work("score", cells),
        "`check`, *B. subtilis*": Work("check", bacillus),
        "`fit`, the example, with an empty cache": Work("fit", cold, compared=True, cold=True),
        "`fit`, the example": Work("fit", cold, kept_as="example", compared=True),
        "`fit`, db5": Work("fit", {}, str(DB5), "db5", compared=True),
        "`fit`, DREAM4's 100 genes": Work("fit", dream, kept_as="dream", compared=True),
        "`fit`, dexamethasone": Work("fit", {}, "hormone", "receptor"),
        "`fit`, *C. glabrata*'s thousand edges": Work("fit", candida | {"scale": "counts"}),
        "`fit`, *B. subtilis*": Work("fit", bacillus, compared=True),
        "`fit`, ten times its targets": Work("fit", tenfold),
        "`simulate`, dexamethasone without NR3C1": Work("simulate", {"knockout": "NR3C1"}, "receptor"),
        "`simulate`, DREAM4's steady states of all knockouts": Work(
            "simulate", {"each_knockout": True, "steady_state": True}, "dream", compared=True
        ),
        "`analyze cross-validation`, the example": Work("analyze.cross_validation", {}, "example"),
        "`analyze next-experiment`, dexamethasone": Work("analyze.next_experiment", {}, "receptor"),
        "`prep`, the example": Work("prep", {"expression": stress["expression"], "scale": "log2-ratio"}),
        "`prep`, 6,000 genes by 200 samples": Work("prep", counts),
        "`loops scan`, the example": Work("loops.scan", example("feed-forward", "expression")),
        "`loops scan`, 2,853 yeast loops": Work("loops.scan", yeast),
        "`sem discover`, the example": Work("sem.discover", example("gal", "cov") | {"n": 4013}),
    }


def command_line(work, output):
    words = work.function.replace("_", "-").split(".")
    for name, value in work.options.items():
        value = ":".join(map(str, value)) if isinstance(value, tuple) else value
        words += [f"--{name.replace('_', '-')}", *[value] * (value is not True)]
    where = {"check": (), "analyze": ("--overwrite",)}.get(words[0], ("-o", output, "--overwrite"))
    return [*words, *filter(None, [work.of]), *where]


class Version:
    """An installation, with a cache and results of its own."""

    def __init__(self, python, folder):
        self.python, self.folder = python, Path(tempfile.mkdtemp(dir=folder))

    def run(self, work, *arguments):
        cache = tempfile.mkdtemp(dir=self.folder) if work.cold else str(self.folder / "cache")
        places = {"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache}
        others = {"PYTHONPATH": ""} if self.python != sys.executable else {}
        return run_module(*arguments, python=self.python, **places, **others)

    def measure(self, work):
        """The command's CPU seconds, seconds and megabytes, and the CPU seconds of the call."""
        work = work._replace(of=work.of and str(self.folder / work.of))
        is_file = work.function in ("score", "simulate")
        output = self.folder / (work.kept_as or (f"{work.function}.csv" if is_file else "output"))
        if not (work.cold or work.large):
            self.run(work, "grnfit", *command_line(work, output))  # which may compile
        runs = [self.run(work, "grnfit", *command_line(work, output))]
        is_brief = runs[0].cpu_seconds < BRIEF
        runs += [self.run(work, "grnfit", *command_line(work, output)) for _ in range(2 * is_brief)]
        shutil.rmtree(self.folder / "output", ignore_errors=True)
        call = [work.function, [work.of] * bool(work.of), work.options, 1 if work.cold else 1 + is_brief]
        seconds = self.run(work, "benchmarks.timed_call", json.dumps(call, default=str)).last_line
        command = {
            part: statistics.median(getattr(run, part) for run in runs) for part in runs[0]._fields[:3]
        }
        return command | {"call": float(seconds)}


def main(other):
    rows, ratios = [], []
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from this process's
            tenfold = pool.submit(write_inputs, Path(name)).result()
        ours, theirs = Version(sys.executable, name), Version(other, name)
        for label, work in workloads(Path(name), tenfold).items():
            own = ours.measure(work)
            rows.append((label, own["seconds"], own["cpu_seconds"], own["megabytes"], own["call"]))
            print(rows[-1], flush=True)
            if work.compared:
                old = theirs.measure(work)
                ratios.append(
                    (label, *(old[part] / own[part] for part in ("cpu_seconds", "call", "megabytes")))
                )
                print(ratios[-1], flush=True)
    columns = ["Work", "Command, s", "Its CPU s", "Its peak MB", "Python, CPU s"]
    write_table("features", pd.DataFrame(rows, columns=columns))
    write_table("releases", pd.DataFrame(ratios, columns=["Work", "Command", "Python", "Memory"]))


if __name__ == "__main__":
    main(sys.argv[1])
