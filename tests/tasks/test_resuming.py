import os
import signal
import subprocess
import sys
from functools import partial

import pandas as pd
import platformdirs
import pytest

import grnfit
from grnfit.tasks import running

KILLED_FIT = """
import os, signal, grnfit, grnfit.tasks.journal
from grnfit.terminal.commands import example_files

def progress(work, done, total):
    if work == "Finding intervals" and done >= 50:
        os.kill(os.getpid(), signal.SIGKILL)

grnfit.tasks.journal._SECONDS_WORTH_RESUMING = 0
grnfit.fit(**example_files("cold-shock"), starts=16, progress=progress)
"""


@pytest.fixture(autouse=True)
def journal(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "NUMBA_CACHE_DIR", os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("grnfit")
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "grnfit" / "unfinished"


def square(log, number):
    with log.open("a") as file:
        print(number, file=file)
    return number**2


def interrupt(work, done, total):
    if done == 5:
        raise KeyboardInterrupt


@pytest.mark.parametrize("workers", [1, 2])
def test_no_task_is_run_twice_after_an_interrupt(tmp_path, workers):
    task = partial(square, tmp_path / "log")
    with pytest.raises(KeyboardInterrupt), running(workers, progress=interrupt) as runner:
        runner.map("Squaring", task, range(40))
    with running(workers) as runner:
        assert runner.map("Squaring", task, range(40)) == [number**2 for number in range(40)]
    assert sorted(map(int, (tmp_path / "log").read_text().split())) == list(range(40))


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_a_short_run_hashes_and_writes_nothing(journal, monkeypatch):
    monkeypatch.setattr("grnfit.tasks.journal.fingerprint", lambda _: pytest.fail("hashed"))
    with running(2) as runner:
        assert runner.map("Sizing", abs, [-1, 2]) == [1, 2]
        assert not journal.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_a_run_that_grows_long_saves_the_batch_so_far(journal, monkeypatch):
    saved = []

    def progress(work, done, total):
        saved.append(len(list(journal.glob("*"))))
        if done == 3:
            monkeypatch.setattr("grnfit.tasks.journal._SECONDS_WORTH_RESUMING", 0)

    with running(1, progress=progress) as runner:
        runner.map("Sizing", abs, range(5))
    assert saved == [0, 0, 0, 0, 4, 5]
    assert not list(journal.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_a_killed_fit_resumes_to_the_same_result(cold_shock, journal):
    assert subprocess.run([sys.executable, "-c", KILLED_FIT]).returncode == -signal.SIGKILL
    first_seen = {}
    resumed = grnfit.fit(
        **cold_shock, starts=16, progress=lambda work, done, _: first_seen.setdefault(work, done)
    )
    assert first_seen["Searching"] == 16
    assert first_seen["Finding intervals"] >= 50
    assert not list(journal.iterdir())
    pd.testing.assert_frame_equal(resumed.edges, grnfit.fit(**cold_shock, starts=16).edges, check_exact=True)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_a_damaged_journal_costs_only_its_tasks(journal):
    with pytest.raises(KeyboardInterrupt), running(1, progress=interrupt) as runner:
        runner.map("Sizing", abs, range(8))
    empty, foreign, altered, *_ = journal.iterdir()
    empty.write_bytes(b"")
    foreign.write_bytes(b"cno_module\nname\n.")
    altered.write_bytes(altered.read_bytes()[:-2] + b"\x63.")  # the pickle of another number
    with running(1) as runner:
        assert runner.map("Sizing", abs, range(8)) == list(range(8))
