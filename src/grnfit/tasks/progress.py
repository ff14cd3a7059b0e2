"""Showing progress to someone who is watching."""

import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from grnfit.tasks.options import Progress

_SECONDS_BETWEEN_REDRAWS = 0.2


def unseen(work: str, done: int, total: int) -> None:
    """The `progress` of work that is never shown."""


def usual_progress() -> AbstractContextManager[Progress | None]:
    """A bar in a terminal, a line in a notebook, and nothing where the output goes to a file or a pipe."""
    from rich.console import Console

    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    if Console().is_jupyter:
        return _notebook_line()
    return bar() if all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr)) else nullcontext()


@contextmanager
def bar() -> Iterator[Progress]:
    """It appears with the first report, and leaves nothing behind."""
    from rich import progress
    from rich.console import Console

    shown = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # what goes to a file or a pipe must not be drawn above the bar
    )
    task = shown.add_task("", total=None)
    with ExitStack() as stack:

        def show(work: str, done: int, total: int) -> None:
            shown.update(task, description=work, completed=done, total=total or None)
            if not shown.live.is_started:
                stack.enter_context(shown)

        yield show


@contextmanager
def _notebook_line() -> Iterator[Progress]:
    """Plain text, since Rich's bar needs widgets that a notebook may lack."""
    drawn, last_work, width = -math.inf, "", 0

    def show(work: str, done: int, total: int) -> None:
        nonlocal drawn, last_work, width
        if work != last_work or time.monotonic() - drawn > _SECONDS_BETWEEN_REDRAWS:
            line = f"{work}: {done:,} of {total:,}".ljust(width)
            print(f"\r{line}", end="", flush=True)
            drawn, last_work, width = time.monotonic(), work, len(line)

    try:
        yield show
    finally:
        if width:
            print(f"\r{' ' * width}\r", end="", flush=True)
