"""Scratch folders, and moving what was written there into place: all of it, or none."""

import os
import platform
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from grnfit.errors import InputError

_FILES, _OWNER, _DISPOSABLE = "files", "owner", "disposable"  # within a scratch folder
_SECONDS_ELSEWHERE = 24 * 3600  # a shared disk may not show another machine's lock, so its run gets this long


def nearest_existing(folder: Path) -> Path:
    return next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place))


@contextmanager
def scratch_near(place: Path) -> Iterator[Path]:
    """A folder on the same file system as `place`, so that moving out of it is atomic.

    Beside it lies a file that names this machine and is locked while this process lives. By that, a later
    run tells what a killed one left from what a live one needs.
    """
    for home in {nearest_existing(place), nearest_existing(place.absolute().parent)}:
        for other in home.glob(f".grnfit-{'[0-9a-f]' * 12}"):
            with suppress(OSError):
                _remove_if_abandoned(other)
    # Not from tempfile: on Windows, all that is made in its private folders stays private after a move.
    scratch = nearest_existing(place) / f".grnfit-{uuid4().hex[:12]}"
    (scratch / _DISPOSABLE).mkdir(parents=True)
    try:
        (scratch / _FILES).mkdir()
        with (scratch / _OWNER).open("wb", buffering=0) as owner:
            with suppress(OSError):  # where there are no locks, no later run can take one either
                _lock(owner)
            owner.write(platform.node().encode() + b"\n")
            yield scratch / _FILES
    finally:
        _remove(scratch)


def _lock(file: BinaryIO) -> None:
    """Lock it until it is closed. Raises OSError if it is locked already."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_if_abandoned(scratch: Path) -> None:
    with (scratch / _OWNER).open("r+b") as owner:
        # An empty file is about to be locked.
        if scratch.is_symlink() or not (status := os.fstat(owner.fileno())).st_size:
            return
        _lock(owner)
        is_local = owner.read() == platform.node().encode() + b"\n"
    if is_local or status.st_mtime < time.time() - _SECONDS_ELSEWHERE:
        _remove(scratch)


def _remove(scratch: Path) -> None:
    """The owner's file goes last, so that a later run can finish this."""
    if (scratch / _DISPOSABLE).exists():
        for folder in (scratch / _FILES, scratch):
            shutil.rmtree(folder, ignore_errors=True)


def exchange(folder: Path, old: Iterable[str], staging: Path, new: Iterable[str]) -> None:
    """Put the `new` files in place of the `old`. If one cannot be moved, every move is undone."""
    with scratch_near(folder) as aside:
        # The old files go first, so that a crash cannot leave a mixture of two runs.
        moves = [(folder / name, aside / name) for name in old if os.path.lexists(folder / name)]
        moves += [(staging / name, folder / name) for name in new]
        done = []
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                with naming_failures(source if target.is_relative_to(aside) else target):
                    source.replace(target)
                done.append((source, target))
        except BaseException:
            _undo(done, folder, aside)
            raise


def _undo(moves: list[tuple[Path, Path]], folder: Path, aside: Path) -> None:
    """If that fails, the files that were set aside are the user's only copies, and are never removed."""
    with naming_failures(folder, f" Its earlier files are in {aside}."):
        try:
            for source, target in reversed(moves):
                target.replace(source)
        except BaseException:
            aside.with_name(_DISPOSABLE).rmdir()
            raise


@contextmanager
def keeping_on_failure(staged: Path, destination: Path) -> Iterator[None]:
    """Finished work that cannot take its place gets a name of its own, which the error tells."""
    try:
        yield
    except InputError as error:
        place = destination.resolve()
        stem, suffix = (place.name, "") if staged.is_dir() else (place.stem, place.suffix)
        home = place.parent if os.access(place.parent, os.W_OK) and not place.is_mount() else place
        names = (home / f"{stem}-new{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
        staged.rename(kept := next(name for name in names if not os.path.lexists(name)))
        raise InputError(f"{error} The new result is in {kept}.") from error


@contextmanager
def naming_failures(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, PermissionError) and path.is_file():
            advice = " It may be open in another program."
        raise InputError(f"Cannot write to {path}: {error.strerror or error}.{advice}") from error
