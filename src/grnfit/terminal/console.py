"""Notices, progress and errors, all on standard error."""

import atexit
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

import typer

from grnfit.errors import FitError, InputError, notices
from grnfit.tasks.journal import keeping
from grnfit.tasks.progress import ProgressDisplay, bar
from grnfit.tasks.threads import any_left_behind

BAD_INPUT, FAILED = 2, 1
_MOST_FAULTS = 100
_SECONDS_BETWEEN_LINES = 10


class _NoticeHandler(logging.Handler):
    """A logging handler that prints each notice on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        _say(f"Note: {record.getMessage()}")


@contextmanager
def reporting() -> Iterator[None]:
    """Show notices, and turn the errors that we expect into a message and an exit status."""
    handler = _NoticeHandler()
    notices.addHandler(handler)
    try:
        with keeping():  # the journal stays until the results are written
            yield
    except InputError as error:
        for fault in error.faults[:_MOST_FAULTS]:
            _say(f"Error: {fault}")
        if len(error.faults) > _MOST_FAULTS:
            _say(f"... and {len(error.faults) - _MOST_FAULTS:,} more.")
        raise typer.Exit(BAD_INPUT) from None
    except (FitError, MemoryError) as error:
        _say(f"Error: {str(error) or 'Out of memory.'}")
        raise typer.Exit(FAILED) from None
    except KeyboardInterrupt:
        _say("Interrupted. No result was written. Run the same command again to resume.")
        atexit.register(_leave_kernels_behind)
        raise typer.Exit(FAILED) from None
    finally:
        notices.removeHandler(handler)


def _leave_kernels_behind() -> None:
    """An orderly exit would free memory that they still use."""
    if any_left_behind():
        sys.stdout.flush()
        os._exit(FAILED)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal; elsewhere, such as in a log, a line now and then."""
    from rich.console import Console

    if not Console(stderr=True).is_terminal:
        yield ProgressDisplay(_ProgressLines(), _say)
        return
    with bar() as show:
        show("Preparing", 0, 0)
        yield show


class _ProgressLines:
    """A line of progress now and then. A short run has none."""

    def __init__(self) -> None:
        self._due = monotonic() + _SECONDS_BETWEEN_LINES

    def __call__(self, display: ProgressDisplay) -> None:
        if monotonic() >= self._due:
            self._due = monotonic() + _SECONDS_BETWEEN_LINES
            count = f"{display.work}: {display.done:,} of {display.total:,}"
            _say(", ".join(filter(None, [count, display.time_left])))


def _say(line: str) -> None:
    """The stream is looked up each time, since a progress bar replaces it in order to print above itself."""
    print(line, file=sys.stderr)
