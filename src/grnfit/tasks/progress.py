"""Showing progress to someone who is watching."""

import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from grnfit.tasks.display import Display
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

    class TimeLeft(progress.ProgressColumn):
        """It counts down between reports too."""

        def render(self, task: progress.Task) -> str:
            return display.time_left

    def draw(display: Display) -> None:
        shown.update(task, description=display.work, completed=display.done, total=display.total or None)
        if not shown.live.is_started:
            stack.enter_context(shown)

    display = Display(draw, say=lambda sentence: shown.console.out(sentence, highlight=False))
    shown = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        TimeLeft(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # what goes to a file or a pipe must not be drawn above the bar
    )
    task = shown.add_task("", total=None)
    with ExitStack() as stack:
        yield display


@contextmanager
def _notebook_line() -> Iterator[Progress]:
    """Plain text, since Rich's bar needs widgets that a notebook may lack."""
    drawn, last_work, width = -math.inf, "", 0

    def draw(display: Display) -> None:
        nonlocal drawn, last_work, width
        if display.work != last_work or time.monotonic() - drawn > _SECONDS_BETWEEN_REDRAWS:
            count = f"{display.work}: {display.done:,} of {display.total:,}"
            line = ", ".join(filter(None, [count, display.time_left])).ljust(width)
            print(f"\r{line}", end="", flush=True)
            drawn, last_work, width = time.monotonic(), display.work, len(line)

    try:
        yield Display(draw, say=lambda sentence: print(f"\r{sentence.ljust(width)}", flush=True))
    finally:
        if width:
            print(f"\r{' ' * width}\r", end="", flush=True)
