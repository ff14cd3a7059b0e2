import signal
import subprocess
import sys

import pytest

# The kernel sends the signal itself, so that it is sure to be pending when the result is handed back.
SCRIPT = """
import ctypes, signal, numpy as np
from grnfit.numerics.compiler import kernel

signal.signal(signal.SIGINT, signal.default_int_handler)
send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))

@kernel
def sending(send, number):
    if number:
        send(number)
    return np.zeros(2), 1

sending(send, 0)  # once it is compiled, it runs on the main thread
try:
    sending(send, int(signal.SIGINT))
except KeyboardInterrupt:
    print("interrupted", signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


def test_an_interrupt_during_a_kernel_is_no_crash(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    (script := tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "interrupted True\n"), done.stderr


# The kernel never returns, so a run that waits for it never ends.
ENDLESS = """
import os, signal, sys, threading, numba, typer
import grnfit.inference.cost
from grnfit.cli import app
from grnfit.tasks import running

signal.signal(signal.SIGINT, signal.default_int_handler)

@numba.njit("void(float64)", nogil=True)
def spin(number):
    while number > 0:
        number = 4 / number

def endless(*_):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    spin(2.0)

grnfit.inference.cost.minimise = endless
if sys.argv[1] == "fit":
    app(prog_name="grnfit")
with running(int(sys.argv[1])) as runner:
    runner.map("Spinning", endless, [0])
"""


def interrupted(*arguments):
    command = [sys.executable, "-c", ENDLESS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize("workers", [1, 2])
def test_a_script_does_not_wait_for_a_task(workers):
    done = interrupted(workers)
    assert done.returncode == -signal.SIGINT, done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_a_command_does_not_wait_for_a_kernel_outside_any_task(tmp_path):
    done = interrupted("fit", "--example", "cold-shock", "-o", tmp_path / "out")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Interrupted.")
    assert not list(tmp_path.iterdir())
