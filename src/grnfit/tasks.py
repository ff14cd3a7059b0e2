"""The one way to run many independent tasks."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Called with the name of the work, the number of its tasks that are done, and their total.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Runner:
    """Where tasks run, and who hears of their progress. With no executor they run here, one by one."""

    executor: Executor | None = None
    progress: Progress | None = None

    def map(
        self,
        work: str,
        function: Callable[[Item], Outcome],
        items: Iterable[Item],
        *,
        done: int = 0,
        total: int | None = None,
    ) -> list[Outcome]:
        """The outcomes in the items' order. `done` and `total` place this batch in a longer piece of work."""
        items = list(items)
        outcomes: dict[int, Outcome] = {}
        self.report(work, done, total or len(items))
        for index, outcome in self._as_they_finish(function, items):
            outcomes[index] = outcome
            self.report(work, done + len(outcomes), total or len(items))
        return [outcomes[index] for index in range(len(items))]

    def report(self, work: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(work, done, total)

    def _as_they_finish(
        self, function: Callable[[Item], Outcome], items: list[Item]
    ) -> Iterator[tuple[int, Outcome]]:
        if self.executor is None or len(items) == 1:
            yield from enumerate(map(function, items))
            return
        futures = {self.executor.submit(function, item): index for index, item in enumerate(items)}
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            for future in futures:
                future.cancel()


SERIAL = Runner()


@contextmanager
def running(
    workers: int | None = None, executor: Executor | None = None, progress: Progress | None = None
) -> Iterator[Runner]:
    """A runner on the given executor, or else on threads: one per core unless `workers` says otherwise."""
    import scipy.linalg  # noqa: F401  (loads the kernels' BLAS, so that the limit below reaches it)
    from threadpoolctl import threadpool_limits

    # BLAS's own threads would fight ours, and would make sums depend on the number of cores.
    with threadpool_limits(1, user_api="blas"):
        if executor is not None or workers == 1:
            yield Runner(executor, progress)
        else:
            with ThreadPoolExecutor(workers or _usable_cores()) as threads:
                yield Runner(threads, progress)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stream(seed: int, purpose: str, *task: int) -> np.random.Generator:
    """A task's own random numbers, so that no result depends on which worker ran what."""
    return np.random.default_rng([seed, int.from_bytes(purpose.encode()), *task])
