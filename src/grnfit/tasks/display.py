"""What someone who waits is told: how far the work is, and how long it will take."""

import math
from collections.abc import Callable
from time import monotonic

from grnfit.errors import plural

LONG_SECONDS = 30
_SECONDS_TO_LEARN_PACE = 2


class Display:
    """A `Progress` that keeps track of the time. Nothing that it learns may reach a result.

    `draw` is called after each report, and `say` with a sentence that should stay in view.
    """

    def __init__(self, draw: Callable[["Display"], None], say: Callable[[str], None]) -> None:
        self._draw, self._say = draw, say
        self.work, self.done, self.total = "", 0, 0
        self._first: tuple[float, int] | None = None  # when this work first moved on, and to where
        self._work_ends = self._run_ends = self._promised = -math.inf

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
        self.work, self.done, self.total = work, done, total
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
