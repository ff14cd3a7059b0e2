"""One loop: speed, the paper's simulation study, the coverage of intervals, and the test of lack of fit.

python -m benchmarks.loop_fit [speed|study|coverage|size [RUNS]]
"""

import sys
import time

import numpy as np
import pandas as pd

import grnfit
from benchmarks.common import DATA, median_time
from benchmarks.simulated_loop import FINE, TIMES, as_loop, measure, random_loop, solve
from grnfit.expression import Condition
from grnfit.loops.bootstrap import LoopNoise, lack_of_fit, paper_bootstrap, replicate_noise
from grnfit.loops.estimation import fit_directly, profile_loop
from grnfit.loops.model import loop_model
from grnfit.loops.report import parameter_table
from grnfit.loops.series import loop_series
from grnfit.loops.types import TYPES
from grnfit.model.scenario import Scenario, levels
from grnfit.tasks import SERIAL, running

LOOPS = (
    ("YEL009C", "YLR451W", "YLR355C"),
    ("YEL009C", "YLR451W", "YER086W"),
    ("YGL013C", "YBL005W", "YOR153W"),
)
PUBLISHED = {"alpha_y": 0.44, "alpha_z": 0.69, "K_xy": 0.90, "K_xz": 0.60, "K_yz": 0.56}


def heat_shock(genes, paper):
    return loop_series(grnfit.read_expression(DATA / "yeast" / "gasch_hs1_loop_genes.tsv"), genes, paper)


def timed(work, *arguments):
    began, used = time.perf_counter(), time.process_time()
    p = work(*arguments).p
    return f"{time.perf_counter() - began:.1f} s ({time.process_time() - used:.1f} s of CPU), p = {p:.2f}"


def speed():
    for number, genes in enumerate(LOOPS, 1):
        model = loop_model(heat_shock(genes, True), TYPES[0], paper=True)
        estimate, start = profile_loop(fit_directly([model])[0]), model.paper_start
        seconds, _ = median_time(lambda cost=estimate.choice.cost, start=start: cost.minimise(start), 20)
        found = fit_directly([loop_model(heat_shock(genes, False), TYPES[0])])
        with running() as runner:
            paper = timed(paper_bootstrap, estimate, 1000, 0, runner)
            default = timed(lack_of_fit, found, LoopNoise(np.full(3, 0.25)), 1000, 0, runner)
        print(f"Loop {number}: profiling {1000 * seconds:.1f} ms (target 20). 1,000 refits (target 10 s):")
        print(f"  the paper's bootstrap {paper}; lack of fit {default}")


def judged(found, start, truth):
    """Per parameter: its estimate, and whether each interval holds the truth. No delta error is a miss."""
    table = parameter_table(found, profile_loop(found, start=start), SERIAL).set_index("parameter")
    table, true = table.loc[list(truth)], pd.Series(truth)
    return pd.DataFrame(
        {
            "estimate": table.estimate,
            "default": (table.lower <= true) & (true <= table.upper),
            "delta": (table.estimate - true).abs() <= 1.96 * table.delta_se,
            "open": (table.lower == 0) | np.isinf(table.upper),
            "failed": table.lower.isna(),
        }
    )


def study(runs=100, sizes=(10, 76)):
    """Table 2: the real X, the published parameters, noise 0.1, and a start at the truth."""
    real = heat_shock(LOOPS[0], True)
    model = loop_model(real, TYPES[0], paper=True)
    problem, truth = model.problem, PUBLISHED | {"beta_y": 1, "beta_z": 1, "Y0": 0.55, "Z0": 0.47}
    x = levels(problem.system, problem.table.value, Scenario.of(real.conditions[0]), FINE - 5)[0]
    curves, random, tables = solve(x, truth, TYPES[0]), np.random.default_rng(0), {}
    terms = model.parameters(model.paper_start)
    terms[[model.rows[name] for name in truth]] = list(truth.values())
    for size in sizes:
        times, results = np.linspace(5, 80, size), []
        for _ in range(runs):
            values = np.full((3, 8 + size), np.nan)
            values[0, :8] = real.conditions[0].values[0]
            values[1:, 8:] = random.normal([np.interp(times, FINE, curve) for curve in curves[1:]], 0.1)
            series = as_loop(Condition("course", np.append(TIMES, times), values), scale="linear")
            [found] = fit_directly([loop_model(series, TYPES[0], paper=True)], starts=8)
            results.append(judged(found, found.model.point(found.model.values(terms)), PUBLISHED))
        by_name = pd.concat(results).groupby(level=0, sort=False)
        tables[size] = by_name.mean().assign(sd=by_name.estimate.std(), median=by_name.estimate.median())
    return pd.concat(tables)


def coverage(runs=200, noise=0.25):
    """The default settings at 8 points, for loops of every type, with noise on X too."""
    random, results = np.random.default_rng(1), []
    for run in range(runs):
        curves, truth = random_loop(random, kind := TYPES[run % 8])
        [found] = fit_directly([loop_model(as_loop(measure(curves, random, noise)), kind)])
        results.append(judged(found, found.minima[0].point, truth))
    return pd.concat(results).drop(columns="estimate").groupby(level=0).mean()


def p_values(runs, schedule, refits=39, seed=2):
    """Of lack of fit, at 8 points and noise 0.25. With 39 refits, a level of 0.05 is exact."""
    random, found = np.random.default_rng(seed), []
    for run in range(runs):
        curves, _ = random_loop(random, kind := TYPES[run % 8])
        series = as_loop(
            measure(curves, random, 0.25, np.repeat(TIMES, 2 if schedule == "replicates" else 1))
        )
        wrong = [other for other in TYPES if (other.xy, -other.xz, -other.yz) == (kind.xy, kind.xz, kind.yz)]
        tried = {"all types": TYPES, "wrong signs": wrong}.get(schedule, [kind])
        noise = replicate_noise(series) or LoopNoise(np.full(3, 0.25))
        found.append(
            lack_of_fit(fit_directly([loop_model(series, own) for own in tried]), noise, refits, run).p
        )
    return np.array(found)


def size(runs=1000):
    designs = ("stated noise", "replicates", "all types", "wrong signs")
    return pd.Series(
        {schedule: np.mean(p_values(runs, schedule) <= 0.05) for schedule in designs}, name="rejected"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, study, coverage, size)}
    for name in sys.argv[1:2] or parts:
        if (table := parts[name](*map(int, sys.argv[2:]))) is not None:
            print(f"{name}\n{table.round(3).to_string()}")
