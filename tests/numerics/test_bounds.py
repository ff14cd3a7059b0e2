"""The kernels under bounds checks, which cover the reads and writes of quads too."""

import os
import subprocess
import sys

SCRIPT = """
import numba, numpy as np, pandas as pd
import grnfit
from grnfit.numerics.compiler import routine
from grnfit.numerics.quads import put, quad
from grnfit.terminal.commands import example_files

@routine
def move(array, row, read, written):
    put(array, quad(array, row, read) + array[0, read + written], row, written)

@numba.njit
def moving(array, row, read, written):
    move(array, row, read, written)

# First, that the checks can fail: by one entry of a quad, though it is still within the array.
moving(np.zeros((2, 6)), 1, 2, 2)
for place in [(0, 3, 0), (0, 0, 3), (2, 0, 0), (0, -1, 1), (0, 1, -1)]:
    try:
        moving(np.zeros((2, 6)), *place)
    except IndexError:
        continue
    raise AssertionError(place)

# The example has feedback loops and leaves. Each edge that is left out shifts the columns within their quads.
files = example_files("cold-shock")
edges = pd.read_csv(files.pop("network"))
variants = [
    {},
    {"kinetics": "hill", "given": "RAP1"},
    {"kinetics": "linear", "loss": "absolute"},
    {"kinetics": "michaelis-menten", "stimulus": "0:30"},
    {"delay": 20},
]
for left_out, options in enumerate(variants):
    grnfit.fit(edges[left_out:], **files, **options, starts=1, uncertainty=False, workers=1)
"""


def test_no_kernel_of_a_fit_reaches_outside_an_array():
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}  # which has a cache of its own
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
