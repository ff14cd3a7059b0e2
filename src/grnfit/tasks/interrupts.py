"""Ctrl-C during a compiled kernel.

Python acts on the signal in the next Python code that runs. That is Numba's own, as it hands back the
kernel's result, and an exception there crashes the process. So the interrupt waits until grnfit's code runs
again.
"""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_HANDING_BACK = ("numba.core.serialize", "namedtuple_")


@contextmanager
def safe_interrupts() -> Iterator[None]:
    """A handler that the caller installed is left alone."""
    usual = signal.default_int_handler
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) != usual:
        yield
        return
    signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not any(_module(caller).startswith(_HANDING_BACK) for caller, _ in traceback.walk_stack(frame)):
        raise KeyboardInterrupt
    sys.setprofile(_interrupt_once_back)


def _interrupt_once_back(frame: FrameType, event: str, argument: object) -> None:
    if _module(frame).startswith("grnfit.") and _module(frame) != __name__:
        raise KeyboardInterrupt  # which also removes this hook


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
