"""What a killed run leaves is removed by the next, and nothing else is."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import grnfit
from grnfit.writing.folders import new_file, new_folder

WRITER = """
import sys
from pathlib import Path
from grnfit.writing import folders

with getattr(folders, sys.argv[1])(Path("out"), "prep", True) as staged:
    (staged / "a.csv" if staged.is_dir() else staged).write_text("theirs")
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def writer(opening):
    """Another process, which stops in the middle of writing until it is given a line."""
    source = {"PYTHONPATH": str(Path(grnfit.__file__).parents[1])}
    command, pipe = [sys.executable, "-c", WRITER, opening.__name__], subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | source)
    process.stdout.readline()
    return process


def kill_while_writing(opening=new_folder):
    with writer(opening) as process:
        process.kill()
    (left,) = leftovers()
    return left


def write(opening=new_folder):
    with opening(Path("out"), "prep", True) as staged:
        (staged / "a.csv" if staged.is_dir() else staged).write_text("ours")


def leftovers():
    return list(Path().rglob(".grnfit-*"))


@pytest.mark.parametrize("opening", [new_folder, new_file])
def test_the_next_run_removes_what_a_killed_one_left(opening):
    for _ in ("with no earlier result", "with one"):
        kill_while_writing(opening)
        write(opening)
        assert not leftovers()


def test_a_live_run_keeps_its_files():
    with writer(new_folder) as process:
        write()
        process.communicate(b"\n")
    assert (process.returncode, Path("out/a.csv").read_text(), leftovers()) == (0, "theirs", [])


def test_a_run_on_another_machine_is_given_a_day():
    owner = kill_while_writing() / "owner"
    owner.write_text("another machine\n")
    write()
    assert owner.exists()
    os.utime(owner, (0, 0))
    write()
    assert not leftovers()


def test_the_users_folders_stay():
    for name in (".grnfit-notes", ".grnfit-0123456789ab"):
        Path(name).mkdir()
    write()
    assert len(leftovers()) == 2


def test_earlier_files_that_could_not_be_put_back_stay(monkeypatch):
    replace = Path.replace

    def never_into_place(source, target):
        if target.parent.name == "out":
            raise OSError("The disk is gone")
        return replace(source, target)

    write()
    with monkeypatch.context() as patch, pytest.raises(grnfit.InputError, match="Its earlier files are in"):
        patch.setattr(Path, "replace", never_into_place)
        write()
    write()
    (kept,) = leftovers()
    assert [path.read_text() for path in kept.rglob("a.csv")] == ["ours"]
