"""Progress as someone who waits sees it: how far the work is, and how long it will take."""

import builtins
import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from time import monotonic

from grnfit.errors import plural
from grnfit.tasks.options import Progress

_REDRAW_SECONDS = 0.2
LONG_SECONDS = 30
_SECONDS_TO_LEARN_PACE = 2


class ProgressDisplay:
    """A `Progress` that keeps track of the time. Nothing that it learns may reach a result.

    `draw` is called after a report, once the work is new or `pause` seconds have passed since the last call.
    `say` is called with a sentence that should stay in view.
    """

    def __init__(
        self, draw: Callable[["ProgressDisplay"], None], say: Callable[[str], None], pause: float = 0
    ) -> None:
        self._draw, self._say, self._pause = draw, say, pause
        self.work, self.done, self.total = "", 0, 0
        self._first: tuple[float, int] | None = None  # when this work first moved on, and to where
        self._work_ends = self._run_ends = self._promised = self._next_draw = -math.inf

    def __call__(self, work: str, done: int, total: int) -> None:
        now = monotonic()
        if (work, total) != (self.work, self.total) or done < self.done:
            self._first, self._work_ends = None, -math.inf
        elif done > self.done:
            # The first task may have waited for a compilation or a cluster, so it sets no pace.
            since, already = self._first = self._first or (now, done)
            if now - since >= _SECONDS_TO_LEARN_PACE:
                self._work_ends = now + (total - done) * (now - since) / (done - already)
                self._announce(f"{work} will take", self._work_ends - now)
        is_due = work != self.work or now >= self._next_draw
        self.work, self.done, self.total = work, done, total
        if is_due:
            self._next_draw = now + self._pause
            self._draw(self)

    def expect(self, seconds: float) -> None:
        """Take this as the time that the whole run still needs."""
        self._run_ends = monotonic() + seconds
        self._announce("This will take", seconds)

    @property
    def time_left(self) -> str:
        """In words. A short run has none."""
        if self._promised == -math.inf:
            return ""
        now = monotonic()
        if self._run_ends > max(now, self._work_ends):
            return f"about {in_words(self._run_ends - now)} left"
        if self._work_ends > now:
            return f"about {in_words(self._work_ends - now)} left in this step"
        return "longer than expected" if self._promised < now and self._run_ends > -math.inf else ""

    def _announce(self, opening: str, seconds: float) -> None:
        """Once, and again only if the wait turns out to be twice as long."""
        now = monotonic()
        if seconds > max(LONG_SECONDS, 2 * (self._promised - now)):
            more = " from now" * (self._promised > -math.inf)
            self._say(f"{opening} roughly {in_words(seconds)}{more}.")
            self._promised = now + seconds


def in_words(seconds: float) -> str:
    if seconds < 85:
        return plural(10 * max(round(seconds / 10), 1), "second")
    if seconds < 90 * 60:
        return plural(max(round(seconds / 60), 2), "minute")
    return plural(round(seconds / 3600), "hour")


def unseen(work: str, done: int, total: int) -> None:
    """The `progress` of work that is never shown."""


def counting(progress: Progress | None, work: str, total: int) -> Callable[[int], None]:
    """Report the start of some work, and return what is told the size of each finished part."""
    done = 0

    def add(count: int) -> None:
        nonlocal done
        (progress or unseen)(work, done := done + count, total)

    add(0)
    return add


def usual_progress() -> AbstractContextManager[Progress | None]:
    """A bar in a terminal, a line in a notebook, and nothing where the output goes to a file or a pipe."""
    from rich.console import Console

    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    if hasattr(builtins, "get_ipython") and Console().is_jupyter:  # the first is far quicker to ask
        return _notebook_line()
    return bar() if all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr)) else nullcontext()


@contextmanager
def bar() -> Iterator[Progress]:
    """It appears with the first report, and leaves nothing behind."""
    from rich import progress
    from rich.console import Console

    class TimeLeft(progress.ProgressColumn):
        """The column of the time left, which counts down between reports too."""

        def render(self, task: progress.Task) -> str:
            return display.time_left

    def draw(display: ProgressDisplay) -> None:
        shown.update(task, description=display.work, completed=display.done, total=display.total or None)
        if not shown.live.is_started:
            stack.enter_context(shown)

    display = ProgressDisplay(draw, say=lambda sentence: shown.console.out(sentence, highlight=False))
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
    width = 0

    def draw(display: ProgressDisplay) -> None:
        nonlocal width
        count = f"{display.work}: {display.done:,} of {display.total:,}"
        line = ", ".join(filter(None, [count, display.time_left])).ljust(width)
        print(f"\r{line}", end="", flush=True)
        width = len(line)

    try:
        yield ProgressDisplay(draw, lambda line: print(f"\r{line.ljust(width)}", flush=True), _REDRAW_SECONDS)
    finally:
        if width:
            print(f"\r{' ' * width}\r", end="", flush=True)
