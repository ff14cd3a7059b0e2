"""The cache of kernels, and grnfit as a neighbour of other users of Numba."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import grnfit
from grnfit.model import scenario
from grnfit.numerics.integrator import integrate

# A kernel that compiles quickly. The square root of 4 + 5 is 3.
SCRIPT = """
import numpy as np
from grnfit.numerics.arrowhead import dot
from grnfit.numerics.compiler import kernel

@kernel
def root(left, right):
    return dot(left, right, 2) ** 0.5

left, right = np.array([2.0, 5.0]), np.array([2.0, 1.0])
first = root(left, right)
left.flags.writeable = False  # which makes a second signature
print(first, root(left, right))
"""
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
"""


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def compiles(tmp_path, cache):
    """Runs the kernel in a new process, and says whether that had to compile it."""

    def run(before="", answer="3.0 3.0", **variables):
        script = tmp_path / "script.py"
        if not script.exists():
            script.write_text(before + SCRIPT)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "NUMBA_DEBUG_CACHE": "1", **variables}
        done = subprocess.run([sys.executable, "-B", script], env=environment, capture_output=True, text=True)
        assert done.stdout.endswith(f"{answer}\n"), done.stderr
        compiled = done.stdout.count("data loaded") < 2
        assert done.stderr.count("Compiling the solver") == compiled
        return compiled

    return run


def test_kernels_run_where_no_cache_can_be_written(tmp_path, cache, compiles):
    cache.touch()
    assert compiles()
    assert {path.name for path in tmp_path.iterdir()} == {"cache", "script.py"}


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_costs_only_a_compilation(cache, compiles):
    assert compiles(FULL_DISK)
    assert not list(cache.rglob("*.nbc"))


def test_a_damaged_cache_is_rebuilt(cache, compiles):
    assert compiles()
    for code in cache.rglob("*.nbc"):
        content = code.read_bytes()
        code.write_bytes(content[:1000] + bytes(500) + content[1500:])  # a pickle, but not of working code
    assert compiles()
    (index,) = cache.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert [compiles(), compiles()] == [True, False]


def test_an_edit_replaces_the_kernels_of_its_own_installation_alone(tmp_path, cache, compiles):
    assert compiles()
    copy = shutil.copytree(Path(grnfit.__file__).parent, tmp_path / "copy" / "grnfit")
    assert compiles(PYTHONPATH=str(copy.parent))
    called = copy / "numerics" / "arrowhead.py"
    called.write_text(
        called.read_text().replace("left[index] * right[index]", "4 * left[index] * right[index]")
    )
    assert compiles(answer="6.0 6.0", PYTHONPATH=str(copy.parent))
    assert len(list(cache.iterdir())) == 2
    assert not compiles()


def test_kernels_that_are_long_unused_are_removed(cache, compiles):
    a, b = "a" * 16, "b" * 16
    unused, read_lately = [f"kernels-{a}-{a}/minimise", f"{a}/numerics_0"], [f"{b}/numerics_0"]
    others = ["kernels-mine/minimise", f"{'c' * 16}/mine"]
    for name in (*unused, *read_lately, *others):
        (cache / name).mkdir(parents=True)
        (cache / name / "kernel.nbi").touch()
    for path in cache.rglob("*"):
        os.utime(path, (path.stat().st_atime if path.parent == cache / read_lately[0] else 0, 0))
    compiles()
    assert not any((cache / name).parent.exists() for name in unused)
    assert all((cache / name / "kernel.nbi").exists() for name in (*read_lately, *others))


ORDER = """
import sys, grnfit
from grnfit.numerics.compiler import is_ready
from grnfit.numerics.trajectory_fit import minimise
from grnfit.terminal.commands import example_files

files = example_files("cold-shock")
if sys.argv[1:]:
    import pickle
    from grnfit.numerics.integrator import integrate
    integrate(*pickle.loads(sys.stdin.buffer.read()))
    assert not is_ready(minimise)
print(grnfit.fit(**files, starts=8, uncertainty=False).edges.weight.tolist())
"""


def test_no_digit_depends_on_which_kernel_was_loaded_first(cold_shock, monkeypatch):
    """The integrator's routines are in two kernels, and the first to be loaded serves both."""
    calls = []
    monkeypatch.setattr(scenario, "integrate", lambda *given: calls.append(given) or integrate(*given))
    grnfit.fit(**cold_shock, starts=1)
    command = [sys.executable, "-c", ORDER]
    usual = subprocess.check_output(command)
    assert subprocess.check_output([*command, "integrate first"], input=pickle.dumps(calls[0])) == usual


def test_others_can_compile_a_function_that_has_no_module(cold_shock):
    """SymPy's `lambdify` makes such functions."""
    folder, names = numba.config.CACHE_DIR, {}
    grnfit.fit(**cold_shock, forward=True)
    exec("def square(x): return x**2", names)
    assert numba.njit(names["square"])(2.0) == 4.0
    assert folder == numba.config.CACHE_DIR
