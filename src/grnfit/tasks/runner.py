"""Running tasks on an executor."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

from grnfit.errors import InputError
from grnfit.tasks.journal import Journal, TaskBatch, keeping
from grnfit.tasks.options import Progress
from grnfit.tasks.progress import ProgressDisplay, usual_progress
from grnfit.tasks.threads import DaemonPool, as_finished, interruptibly

if TYPE_CHECKING:
    from numpy.random import Generator as Random

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Runner:
    """An executor of tasks, with their progress and their journal. With none they run here, one by one."""

    executor: Executor | None = None
    progress: Progress | None = None
    journal: Journal | None = None
    guarded: bool = True  # a task that runs here is put on a thread, so that Ctrl-C need not wait for it

    def map(
        self,
        work: str,
        function: Callable[[Item], Outcome],
        items: Iterable[Item],
        *,
        done: int = 0,
        total: int | None = None,
    ) -> list[Outcome]:
        """The outcomes in the items' order. `done` and `total` place this batch in a longer piece of work.

        `function` must be a module's function, or a `partial` of one, that depends on its arguments alone.
        """
        items = list(items)
        batch = TaskBatch(self.journal, function, items)
        self.report(work, done + len(batch.outcomes), total or len(items))
        waiting = {index: item for index, item in enumerate(items) if index not in batch.outcomes}
        try:
            with closing(self._run(function, waiting, batch)) as finishing:
                for _ in finishing:
                    self.report(work, done + len(batch.outcomes), total or len(items))
        except BaseException:
            batch.break_off()
            raise
        return [batch.outcomes[index] for index in range(len(items))]

    @property
    def inline(self) -> "Runner":
        """For a lone task that is too brief to be worth a thread or a record. A cluster still gets it."""
        return Runner(progress=self.progress, guarded=False) if self.threads else self

    @property
    def display(self) -> ProgressDisplay | None:
        """What shows the progress and the time left, unless the caller does that or nobody is watching."""
        return self.progress if isinstance(self.progress, ProgressDisplay) else None

    @property
    def threads(self) -> int | None:
        """None on a cluster or another executor, whose speed cannot be told from this machine's."""
        if isinstance(self.executor, DaemonPool):
            return self.executor.count
        return None if self.executor else 1

    def report(self, work: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(work, done, total)

    def _run(
        self, function: Callable[[Item], Outcome], items: dict[int, Item], batch: TaskBatch
    ) -> Generator[None, None, None]:
        """Yields after each task."""
        if self.executor is None:
            for index, item in items.items():
                batch.finish(index, interruptibly(function, item) if self.guarded else function(item))
                yield
            return

        def salvage(index: int, future: Future[Outcome]) -> None:
            if not future.cancelled() and future.exception() is None:
                batch.finish(index, future.result())

        task = partial(_on_one_thread, function)
        futures = {self.executor.submit(task, item): index for index, item in items.items()}
        try:
            for future in as_finished(list(futures)):
                batch.finish(futures[future], future.result())
                del futures[future]
                yield
        finally:
            for future, index in futures.items():
                future.cancel()
                future.add_done_callback(partial(salvage, index))


SERIAL = Runner()


@contextmanager
def running(
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
) -> Iterator[Runner]:
    """A runner on the executor or the Dask scheduler, or else on threads: by default one per core."""
    if scheduler is not None and (workers is not None or executor is not None):
        other = "an executor" if workers is None else "--workers"
        raise InputError(f"Give --scheduler or {other}, not both: a cluster has its own workers.")
    with _limit_blas(), keeping() as journal, ExitStack() as stack:
        if scheduler is not None:
            from grnfit.tasks.cluster import connected

            executor = stack.enter_context(connected(scheduler))
        elif executor is None and workers != 1:
            executor = stack.enter_context(DaemonPool(workers or _usable_cores()))
        yield Runner(executor, progress or stack.enter_context(usual_progress()), journal)


def _limit_blas() -> AbstractContextManager[object]:
    """BLAS's own threads would fight ours, and would make sums depend on the number of cores."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    """Looking for them takes as long as a small fit."""
    import scipy.linalg  # noqa: F401  (loads the kernels' BLAS, so that the limit reaches it)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _limit_blas_for_good(process: int) -> None:
    """The limit is shared by a worker's threads, so no task may lift it when it ends."""
    _limit_blas()


def _on_one_thread(function: Callable[[Item], Outcome], item: Item) -> Outcome:
    _limit_blas_for_good(os.getpid())
    return function(item)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stream(seed: int, purpose: str, *task: int) -> "Random":
    """A task's own random numbers, so that no result depends on which worker ran what."""
    from numpy.random import default_rng

    return default_rng([seed, int.from_bytes(purpose.encode()), *task])
