import subprocess
import sys

# The kernel sends the signal itself, so that it is sure to be pending when the result is handed back.
SCRIPT = """
import ctypes, signal, numba, numpy as np
from grnfit.tasks import SERIAL, running

signal.signal(signal.SIGINT, signal.default_int_handler)
send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))

@numba.njit(nogil=True)
def kernel(number):
    send(number)
    return np.zeros(2), 1

try:
    with running(workers=1):
        SERIAL.map("Interrupted", kernel, [int(signal.SIGINT)])
except KeyboardInterrupt:
    print("interrupted", signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


def test_an_interrupt_during_a_kernel_is_no_crash():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "interrupted True\n"), done.stderr
