import subprocess
import sys
import threading

import pytest

from grnfit.tasks import running
from grnfit.tasks.threads import side_by_side

BORROWERS = """
import time
from grnfit.tasks import running
from grnfit.tasks.threads import side_by_side

def task(_):
    return [side_by_side(time.sleep, [0.001] * 8) for _ in range(3)]

for workers in (2, 4, 8) * 5:
    with running(workers) as runner:
        runner.map("Borrowing", task, range(2))
"""


def test_a_lone_task_borrows_the_idle_threads():
    together = threading.Barrier(3, timeout=60)  # which opens only if three parts run at once

    def task(_):
        return side_by_side(lambda part: (together.wait(), part**2)[1], range(6))

    with running(3) as runner:
        assert runner.executor.submit(task, None).result() == [0, 1, 4, 9, 16, 25]


def test_one_worker_is_one_thread():
    with running(1):
        assert set(side_by_side(lambda _: threading.get_ident(), range(8))) == {threading.get_ident()}


def test_a_fault_in_a_part_reaches_the_task():
    with running(2), pytest.raises(ZeroDivisionError):
        side_by_side(lambda part: 1 / part, [2, 1, 0, 3])


def test_a_run_ends_when_several_tasks_borrow_at_once():
    subprocess.run([sys.executable, "-c", BORROWERS], check=True, timeout=120)
