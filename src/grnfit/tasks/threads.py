"""Threads that Ctrl-C need not wait for.

Nothing can stop a compiled kernel, and Python hears of Ctrl-C only on the main thread. So kernels run
elsewhere while that thread waits, and an interrupt leaves them behind. The threads of `ThreadPoolExecutor`
cannot be left behind: Python joins them before it exits.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_NAME = "grnfit task"
_GRACE_SECONDS = 0.5  # after an interrupt, for tasks that are about to end and can then be saved
_SECONDS_BETWEEN_LOOKS = 0.2  # on Windows, Ctrl-C does not end a wait
_lender: ContextVar["Threads | None"] = ContextVar("lender", default=None)


class Threads(Executor):
    def __init__(self, count: int) -> None:
        self.count = count
        self._starting = threading.Lock()
        self.busy: set[int] = set()
        self._threads: list[threading.Thread] = []
        self._waiting: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()

    def submit(self, function: Callable[..., Outcome], /, *args: Any, **kwargs: Any) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        self._waiting.put((future, partial(function, *args, **kwargs)))
        with self._starting:  # tasks submit their parts too
            if len(self._threads) < self.count:
                thread = threading.Thread(target=self._work, name=_NAME, daemon=True)
                thread.start()
                self._threads.append(thread)
        return future

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        for _thread in range(self.count):
            self._waiting.put(None)
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0) if kind is KeyboardInterrupt else None)

    @contextmanager
    def lending(self) -> Iterator[None]:
        """Lend idle threads to `side_by_side`. The threads' own tasks may always borrow them."""
        token = _lender.set(self)
        try:
            yield
        finally:
            _lender.reset(token)

    def _work(self) -> None:
        _lender.set(self)
        while self._run_next():  # in a call of its own, so that an idle thread holds no task's memory
            pass

    def _run_next(self) -> bool:
        if (taken := self._waiting.get()) is None:
            return False
        future, task = taken
        if future.set_running_or_notify_cancel():
            self.busy.add(threading.get_ident())
            try:
                finish = partial(future.set_result, task())
            except BaseException as error:
                finish = partial(future.set_exception, error)
            self.busy.remove(threading.get_ident())
            finish()
        return True


def threads_at_hand() -> int:
    """This thread, and those that it could borrow now."""
    lender = _lender.get()
    return max(lender.count - len(lender.busy - {threading.get_ident()}), 1) if lender else 1


def side_by_side(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """The parts of one task, on the threads at hand. Unlike tasks, they may share memory."""
    waiting, outcomes, lender = deque(enumerate(items)), {}, _lender.get()

    def work() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            outcomes[index] = function(item)

    helpers = [lender.submit(work) for _ in range(min(threads_at_hand(), len(waiting)) - 1) if lender]
    try:
        work()
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [outcomes[index] for index in range(len(outcomes))]


def as_finished(futures: Collection[Future[Outcome]]) -> Iterator[Future[Outcome]]:
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left = len(futures)
    while left:
        with suppress(Empty):
            yield finished.get(timeout=_SECONDS_BETWEEN_LOOKS)
            left -= 1


def interruptibly(function: Callable[..., Outcome], *args: Any) -> Outcome:
    """Call a function that may stay in compiled code for long, and that changes none of its arguments."""
    if threading.current_thread() is not threading.main_thread():
        return function(*args)
    with Threads(1) as thread:
        (finished,) = as_finished([thread.submit(copy_context().run, function, *args)])
    return finished.result()


def any_left_behind() -> bool:
    return any(thread.name == _NAME for thread in threading.enumerate())
