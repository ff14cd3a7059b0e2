import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from grnfit.numerics.arrowhead import cholesky_factor
print(cholesky_factor(np.array([[4.0]]), np.array([1]), np.array([5.0]))[0].item())
"""


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (blocked := tmp_path / "a-file").touch()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(blocked / "cache")}
    run = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert run.stdout.strip() == "3.0", run.stderr
