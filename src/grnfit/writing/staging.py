"""Scratch folders, and moving what was written there into place: all of it, or none."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from uuid import uuid4

from grnfit.errors import InputError


def nearest_existing(folder: Path) -> Path:
    return next(place for place in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(place))


@contextmanager
def scratch_near(place: Path) -> Iterator[Path]:
    """A folder on the same file system as `place`, so that moving out of it is atomic."""
    scratch = _scratch(place)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _scratch(place: Path) -> Path:
    # Not from tempfile: on Windows, all that is made in its private folders stays private after a move.
    scratch = nearest_existing(place) / f".grnfit-{uuid4().hex[:12]}"
    scratch.mkdir()
    return scratch


def exchange(folder: Path, old: Iterable[str], staging: Path, new: Iterable[str]) -> None:
    """Put the `new` files in place of the `old`. If one cannot be moved, every move is undone."""
    aside, done = _scratch(folder), []
    # The old files go first, so that a crash cannot leave a mixture of two runs.
    moves = [(folder / name, aside / name) for name in old if os.path.lexists(folder / name)]
    moves += [(staging / name, folder / name) for name in new]
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            with naming_failures(source if target.is_relative_to(aside) else target):
                source.replace(target)
            done.append((source, target))
    except BaseException:
        with naming_failures(folder, f" Its earlier files are in {aside}."):
            for source, target in reversed(done):
                target.replace(source)
        shutil.rmtree(aside, ignore_errors=True)
        raise
    shutil.rmtree(aside, ignore_errors=True)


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
