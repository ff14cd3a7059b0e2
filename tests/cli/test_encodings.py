import os
import subprocess
import sys


def run(*arguments, cwd):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-m", "grnfit", *arguments], cwd=cwd, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_cp1252_pipe_takes_any_name(tmp_path):
    (tmp_path / "edges.csv").write_text("regulator,target\n\u03b2-cat,B\n", encoding="utf-8")
    assert "\u03b2-cat" in run("levels", "edges.csv", cwd=tmp_path).decode("utf-8")
    assert rb"\u03b2/network.csv" in run("example", "-o", "\u03b2", cwd=tmp_path)
    assert b"--overwrite" in run("fit", "--help", cwd=tmp_path)
