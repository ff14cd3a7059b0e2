"""Each long run is counted, or timed beforehand, so that its time left can be shown."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import grnfit
from benchmarks import simulated_scan
from grnfit.terminal.commands import example_files


@pytest.fixture(autouse=True)
def every_line_of_progress(monkeypatch):
    monkeypatch.setattr("grnfit.terminal.console._SECONDS_BETWEEN_LINES", 0)


def counts(run, work):
    """The (done, total) of each report on this work."""
    reports = []
    run(workers=1, progress=lambda *report: reports.append(report))
    return [(done, total) for name, done, total in reports if name == work]


def is_one_count(reports, least):
    return reports == [(done, len(reports) - 1) for done in range(len(reports))] and len(reports) > least


def test_a_scan_with_known_signs_has_one_count_for_each_step():
    random = np.random.default_rng(0)
    levels = simulated_scan.simulate(simulated_scan.waves(40, random), random)
    data = simulated_scan.measure(levels, 0.03, random, np.linspace(5, 80, 12))
    network = simulated_scan.claimed_network(data.genes, 20, random)
    signs = pd.DataFrame(network.edges[::2], columns=["regulator", "target"]).assign(sign=1)
    for work in ("Fitting random pairs", "Ranking edges"):
        assert is_one_count(counts(partial(grnfit.loops.scan, network, data, signs=signs), work), 8)


def test_one_type_of_loop_is_fitted_in_several_tasks():
    fit = partial(grnfit.loops.fit, "X Y Z", example_files("feed-forward")["expression"], types="I1")
    assert is_one_count(counts(fit, "Fitting loop types"), 4)


def test_a_search_for_factors_counts_its_descents():
    files = example_files("gal")
    reports = counts(
        partial(grnfit.sem.discover, files["network"], cov=files["cov"], n=4013), "Searching for paths"
    )
    assert len(reports) > 2 and [done for done, _ in reports] == list(range(len(reports)))


def test_preparation_counts_the_cells_of_all_its_tables(command, cold_shock, tmp_path):
    done = command("prep", "--expression", cold_shock["expression"], "-o", tmp_path / "out")
    cells = sum(pd.read_csv(path).size for path in tmp_path.glob("out/*.csv"))
    assert f"Writing cells: 0 of {cells:,}" in done.stderr


@pytest.mark.parametrize(
    ("line", "work"),
    [
        ("analyze recovery fit --starts 2 --step 30", "Recovering"),
        ("analyze cross-validation fit --starts 2", "Cross-validating"),
        ("analyze candidates fit other.csv --starts 2", "Fitting networks"),
    ],
)
def test_a_run_of_few_long_tasks_says_its_time_first(command, cold_shock, tmp_path, monkeypatch, line, work):
    monkeypatch.setattr("grnfit.tasks.progress.LONG_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    grnfit.fit(**cold_shock, starts=2, uncertainty=False).save("fit", report=False)
    pd.read_csv(cold_shock["network"])[1:].to_csv("other.csv", index=False)
    said = command(*line.split()).stderr
    assert said.index("This will take roughly") < said.index(work)
