"""Threads that Ctrl-C need not wait for.

Nothing can stop a compiled kernel, and Python hears of Ctrl-C only on the main thread. So kernels run
elsewhere while that thread waits, and an interrupt leaves them behind. The threads of `ThreadPoolExecutor`
cannot be left behind: Python joins them before it exits.
"""

import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")

_NAME = "grnfit task"
_GRACE_SECONDS = 0.5  # after an interrupt, for tasks that are about to end and can then be saved
_SECONDS_BETWEEN_LOOKS = 0.2  # on Windows, Ctrl-C does not end a wait


class DaemonPool(Executor):
    """A pool of daemon threads, which are started as tasks arrive."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._threads: list[threading.Thread] = []
        self._waiting: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()

    def submit(self, function: Callable[..., Outcome], /, *args: Any, **kwargs: Any) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        self._waiting.put((future, partial(function, *args, **kwargs)))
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

    def _work(self) -> None:
        while self._run_next():  # in a call of its own, so that an idle thread holds no task's memory
            pass

    def _run_next(self) -> bool:
        if (taken := self._waiting.get()) is None:
            return False
        future, task = taken
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)
        return True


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
    with DaemonPool(1) as thread:
        (finished,) = as_finished([thread.submit(copy_context().run, function, *args)])
    return finished.result()


@contextmanager
def deferring_interrupts() -> Iterator[None]:
    """Hold Ctrl-C back during a brief kernel on the main thread.

    Python acts on a signal in the next Python code that runs. That is Numba's own, as it hands back the
    kernel's result, and an exception there crashes the process.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not (on_main_thread and callable(handler := signal.getsignal(signal.SIGINT))):
        yield
        return
    received = []
    signal.signal(signal.SIGINT, lambda *interrupt: received.append(interrupt))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(*received[0])


def any_left_behind() -> bool:
    return any(thread.name == _NAME for thread in threading.enumerate())
