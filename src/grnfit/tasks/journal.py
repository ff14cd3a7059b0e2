"""Finished tasks, kept on disk until their run ends well, so that a repeat of a broken run can skip them.

An entry is named after the content of its task, so it can never stand in for a different one. Entries are
pickles, and so live in the user's private cache rather than in a result folder that may be passed around.
"""

import dataclasses
import hashlib
import os
import pickle
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property, partial
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

import platformdirs

from grnfit.errors import notices

_KEPT_SECONDS = 30 * 24 * 3600
_SECONDS_WORTH_RESUMING = 30  # a shorter run writes nothing, unless it breaks off
_current: ContextVar["Journal | None"] = ContextVar("journal", default=None)


class Journal:
    """The checkpoints of one run: a file for each finished task.

    A full disk or a read-only cache costs only the ability to resume, so such errors are let pass.
    """

    def __init__(self) -> None:
        self._begun = time.monotonic()
        self._touched: set[str] = set()
        self._resumed = False

    @cached_property
    def _folder(self) -> Path:
        """It is looked for only by a run that has tasks worth a record."""
        _forget_old(folder := platformdirs.user_cache_path("grnfit") / "unfinished")
        return folder

    @cached_property
    def has_earlier(self) -> bool:
        """Every batch asks before it records anything."""
        with suppress(OSError), os.scandir(self._folder) as entries:
            return any(entries)
        return False

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._begun >= _SECONDS_WORTH_RESUMING

    def recall(self, keys: list[str]) -> dict[int, Any]:
        found = {}
        for index, key in enumerate(keys):
            with suppress(OSError):
                digest, _, content = (self._folder / key).read_bytes().partition(b"\n")
                if digest == _checksum(content):  # a damaged entry's task is run again
                    found[index] = pickle.loads(content)
        if not self._resumed and any(keys[index] not in self._touched for index in found):
            self._resumed = True
            notices.warning("Resuming an earlier run: its finished tasks are not repeated.")
        self._touched.update(keys)
        return found

    def record(self, key: str, outcome: Any) -> None:
        self._touched.add(key)
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            unfinished = self._folder / uuid4().hex
            content = pickle.dumps(outcome)
            unfinished.write_bytes(_checksum(content) + b"\n" + content)
            unfinished.replace(self._folder / key)

    def clear(self) -> None:
        for key in self._touched:
            with suppress(OSError):
                (self._folder / key).unlink()


@cache
def _forget_old(folder: Path) -> None:
    """Once in a process, since one broken run can leave thousands of entries."""
    with suppress(OSError):
        for entry in folder.iterdir():
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                entry.unlink()


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


class TaskBatch:
    """The outcomes of one function's tasks, which go to the journal once it is due or the batch breaks off.

    A batch that ends before then is never saved: its arguments may change afterwards, and would misname it.
    """

    def __init__(self, journal: Journal | None, function: Any, items: list[Any]) -> None:
        self._journal, self._function, self._items = journal, function, items
        self._unsaved: list[int] = []
        self._broken, self._lock = False, Lock()
        self.outcomes = journal.recall(self._keys) if journal and journal.has_earlier else {}

    @cached_property
    def _keys(self) -> list[str]:
        shared = fingerprint((_code_version(), self._function))
        return [fingerprint((shared, item)) for item in self._items]

    def finish(self, index: int, outcome: Any) -> None:
        self.outcomes[index] = outcome
        self._unsaved.append(index)
        self._save()

    def break_off(self) -> None:
        """Tasks that are still running are saved as they end, on their own threads."""
        self._broken = True
        self._save()

    def _save(self) -> None:
        if self._journal and (self._broken or self._journal.is_due):
            with self._lock:
                keys = self._keys
                while self._unsaved:
                    index = self._unsaved.pop()
                    self._journal.record(keys[index], self.outcomes[index])


@contextmanager
def keeping() -> Iterator[Journal]:
    """A journal that is cleared when the outermost such block ends without an error."""
    if outer := _current.get():
        yield outer
        return
    journal = Journal()
    token = _current.set(journal)
    try:
        yield journal
        journal.clear()
    finally:
        _current.reset(token)


def fingerprint(value: Any) -> str:
    """A hash of content alone. A pickle would also reflect caches, and which parts are the same object."""
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[bytes | memoryview]:
    if hasattr(value, "dtype") and hasattr(value, "tobytes"):
        yield from (f"{value.dtype.str}{value.shape}".encode(), value.ravel().data)  # with no copy
    elif isinstance(value, tuple) and all(isinstance(part, str) for part in value):
        yield repr(value).encode()  # at once, since a genome has many names
    elif isinstance(value, tuple | list):
        yield b"(%d" % len(value)
        for part in value:
            yield from _pieces(part)
    elif isinstance(value, str | int | float | None):
        yield f"{value!r},".encode()
    else:
        yield from _pieces(_parts(value))


def _parts(value: Any) -> tuple[Any, ...]:
    if dataclasses.is_dataclass(value):
        return tuple(getattr(value, field.name) for field in dataclasses.fields(value))
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, Mapping):
        return tuple(value.items())
    if hasattr(value, "indptr"):
        return value.indptr, value.indices, value.data
    # A function pickles as its name. Lambdas and closures fail here, as they would on a cluster.
    return (hashlib.sha256(pickle.dumps(value)).hexdigest(),)


@cache
def _code_version() -> str:
    return fingerprint([path.stat().st_mtime_ns for path in sorted(Path(__file__).parents[1].rglob("*.py"))])
