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


def test_a_damaged_cache_is_rebuilt(tmp_path):
    def hits():
        script = f"{SCRIPT}print(len(cholesky_factor.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        assert run.stdout.startswith("3.0"), run.stderr
        return int(run.stdout.split()[1])

    assert hits() == 0
    (code,), (index,) = tmp_path.rglob("*.nbc"), tmp_path.rglob("*.nbi")
    content = code.read_bytes()
    code.write_bytes(content[:1000] + bytes(500) + content[1500:])  # still a pickle, but not of working code
    assert hits() == 0
    index.write_bytes(index.read_bytes()[:40])
    assert [hits(), hits()] == [0, 1]
