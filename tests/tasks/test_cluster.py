import os
import socket
import sys
import time
from functools import partial
from operator import call, getitem

import anndata
import numpy as np
import pandas as pd
import psutil
import pytest
import typer
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import grnfit
from benchmarks import simulated_activities
from grnfit.cli import app
from grnfit.reading.expression import bands
from grnfit.tasks import running


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",  # or an old Dask listens on every interface
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def address(client):
    return client.scheduler.address


@pytest.fixture(scope="module")
def fit(cold_shock):
    network = grnfit.read_network(cold_shock["network"]).subnetwork(["RAP1", "HSF1", "REB1", "AFT1", "RPH1"])
    return partial(grnfit.fit, **(cold_shock | {"network": network}), starts=4)


@pytest.fixture(scope="module")
def on_threads(fit):
    return fit()


def test_the_cluster_is_two_processes_on_loopback(client):
    workers = set(client.run(os.getpid).values()) - {os.getpid()}
    assert len(workers) == 2
    sockets = [found for pid in (os.getpid(), *workers) for found in psutil.Process(pid).net_connections()]
    assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_fit_with_intervals_is_the_same(client, fit, address, on_threads):
    tasks_run = partial(client.run, lambda dask_worker: dask_worker.state.executed_count)
    before, found = tasks_run(), fit(scheduler=address)
    assert all(count > before[worker] for worker, count in tasks_run().items())
    assert found.edges.lower.notna().all()
    assert_frame_equal(found.parameters, on_threads.parameters, check_exact=True)


def test_a_hierarchical_fit_is_the_same(fit, address):
    fit = partial(fit, method="hierarchical", uncertainty=False)
    assert_frame_equal(fit(scheduler=address).parameters, fit().parameters, check_exact=True)


def test_a_fit_with_activities_is_the_same(address):
    truth = simulated_activities.simulate(0, courses=1, mutant=True)
    fit = partial(grnfit.fit, truth.signed, **truth.inputs)
    assert_frame_equal(fit(scheduler=address).parameters, fit().parameters)


def test_an_analysis_and_a_simulation_are_the_same(address, on_threads):
    ask = partial(grnfit.analyze.starts, on_threads, starts=4)
    assert_frame_equal(ask(scheduler=address).table, ask().table, check_exact=True)
    simulate = partial(on_threads.simulate, "RAP1")
    assert_frame_equal(simulate(scheduler=address), simulate(), check_exact=True)


def test_workers_keep_blas_to_one_thread(client, address):

    # Dask's own workers begin with one thread, so lift that, and forget that grnfit has set it.
    client.run(lambda: __import__("scipy.linalg") and threadpool_limits(2) and None)
    client.run(lambda: __import__("grnfit.tasks").tasks.runner._limit_blas_for_good.cache_clear())
    with running(scheduler=address) as runner:
        (pools,) = runner.map("Asking", call, [threadpool_info])
    assert {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"} == {1}


def test_shared_arguments_are_sent_once(monkeypatch, address):
    large, sizes, submit = np.arange(100_000.0), [], Client.submit

    def measured(self, function, *args, **options):
        sizes.append(sum(len(arg) for arg in args if isinstance(arg, bytes)))
        return submit(self, function, *args, **options)

    monkeypatch.setattr(Client, "submit", measured)
    with running(scheduler=address) as runner:
        assert runner.map("Picking", partial(getitem, large), range(10)) == list(range(10))
    assert large.nbytes < sum(sizes) < 1.1 * large.nbytes


def test_a_killed_worker_loses_nothing(client, address, on_threads):
    workers, killed = client.run(os.getpid), []

    def kill_a_busy_worker(work, done, total):
        if done and not killed and (busy := [name for name, tasks in client.processing().items() if tasks]):
            killed.append(workers[busy[0]])
            psutil.Process(killed[0]).kill()

    ask = partial(grnfit.analyze.starts, on_threads, starts=30)
    found = ask(scheduler=address, progress=kill_a_busy_worker)
    assert killed
    assert_frame_equal(found.table, ask().table, check_exact=True)


@pytest.fixture
def refusal(command, tmp_path):
    def run(*options):
        done = command("fit", "--example", "cold-shock", "-o", tmp_path / "out", *options)
        assert done.exit_code == 2
        return done.stderr

    return run


def test_cells_in_a_file_are_scored_the_same(client, address, tmp_path, monkeypatch):
    monkeypatch.setattr(bands, "BAND", 500)
    genes = [f"G{at}" for at in range(30)]
    values = sparse.csr_matrix(np.random.default_rng(0).poisson(1, (60, 30)))
    anndata.AnnData(values, var=pd.DataFrame(index=genes)).write_h5ad(path := tmp_path / "cells.h5ad")
    score = partial(
        grnfit.score, pd.DataFrame({"regulator": "TF", "target": genes[:8]}), path, scale="counts"
    )
    for elsewhere in ({"scheduler": address}, {"executor": client}):
        assert_frame_equal(score(**elsewhere), score(), check_exact=True)


def test_bad_schedulers_are_refused(refusal, monkeypatch):
    monkeypatch.setattr("grnfit.tasks.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # bound but not listening, so closed
        closed = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {closed}" in refusal("--scheduler", closed)
        assert "not both" in refusal("--scheduler", closed, "--workers", 2)
        for mistyped in ("", "127.0.0.1", "127.0.0.1:99999", closed.replace("tcp", "http")):
            assert "needs an address" in refusal("--scheduler", mistyped)
        assert "needs certificates" in refusal("--scheduler", closed.replace("tcp", "tls"))
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install 'grnfit[dask]'" in refusal("--scheduler", closed)


def commands_with_scheduler(command, *path):
    if any(option.name == "scheduler" for option in command.params):
        yield " ".join(path)
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands_with_scheduler(inner, *path, name)


# A command that is missing here fails the test below.
TINY_RUNS = {
    "activity": "--example stress --no-report -o OUT",
    "score": "--example stress -o OUT.csv",
    "fit": "--network NETWORK --expression EXPRESSION --starts 2 --no-intervals --no-report -o OUT",
    "simulate": "FIT --knockout RAP1",
    "analyze candidates": "FIT NETWORK --starts 2",
    "analyze cross-validation": "FIT --starts 2",
    "analyze edge-deletion": "FIT --starts 2",
    "analyze kinetics": "FIT --starts 2",
    "analyze lcurve": "FIT",
    "analyze next-experiment": "FIT",
    "analyze profile": "FIT",
    "analyze random-networks": "FIT --count 2 --starts 2",
    "analyze recovery": "FIT --starts 2",
    "analyze sensitivity": "FIT",
    "analyze starts": "FIT --starts 2",
    "loops fit": "--example feed-forward --type C1 --starts 2 --no-report -o OUT",
    "loops scan": "--example feed-forward --type C1 --null-pairs 99 --no-report -o OUT",
    "loops test": "--example feed-forward --type C1 --null-pairs 99 --no-report -o OUT",
    "sem discover": "--example gal --bootstrap 2 --no-report -o OUT",
}


@pytest.fixture(scope="module")
def tiny(cold_shock, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    network = grnfit.read_network(cold_shock["network"]).subnetwork(["RAP1", "HSF1", "REB1"])
    turned = [(target, regulator) for regulator, target in network.edges]  # a rival for `candidates`
    (folder / "network.csv").write_text("\n".join(map(",".join, [("regulator", "target"), *turned])))
    grnfit.fit(**(cold_shock | {"network": network}), starts=2).save(folder / "fit", report=False)
    return {"FIT": folder / "fit", "NETWORK": folder / "network.csv", "EXPRESSION": cold_shock["expression"]}


@pytest.mark.parametrize("name", list(commands_with_scheduler(typer.main.get_command(app))))
def test_every_command_runs_on_the_cluster(client, address, command, tiny, tmp_path, name):
    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    client.wait_for_workers(2)
    files, before = tiny | {"OUT": tmp_path / "out", "OUT.csv": tmp_path / "out.csv"}, tasks_run()
    arguments = [files.get(word, word) for word in TINY_RUNS[name].split()]
    done = command(*name.split(), *arguments, "--scheduler", address)
    assert done.exit_code == 0, done.stderr
    assert tasks_run() > before


def test_the_loss_of_the_last_worker_is_told_and_the_next_one_finishes(client, address, monkeypatch, caplog):
    monkeypatch.setattr("grnfit.tasks.cluster._SECONDS_BETWEEN_COUNTS", 0.05)

    def replace_workers(work, done, total):
        if not done:
            client.cluster.scale(0)
            deadline = time.monotonic() + 60
            while "no workers left" not in caplog.text and time.monotonic() < deadline:
                time.sleep(0.05)
            client.cluster.scale(2)

    client.wait_for_workers(1)
    with running(scheduler=address, progress=replace_workers) as runner:
        assert runner.map("Sizing", abs, [-1, 2]) == [1, 2]
    assert caplog.text.count("no workers left") == 1
