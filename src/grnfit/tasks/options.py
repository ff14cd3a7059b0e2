"""The options of whatever runs many tasks."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Annotated, TypedDict

from grnfit.options import Option

# Called with the name of the work, the number of its tasks that are done, and their total.
Progress = Callable[[str, int, int], None]
RUNNING = "Running"
Seed = Annotated[int, Option("The same seed gives the same result.", 0, least=0, panel=RUNNING)]


class Running(TypedDict, total=False):
    """The options that say where tasks run, and who hears of their progress."""

    workers: Annotated[
        int | None,
        Option(
            "Threads to use. The result does not depend on it.", least=1, shown="one per core", panel=RUNNING
        ),
    ]
    executor: Annotated[Executor | None, Option("Runs the tasks in place of threads.", python_only=True)]
    scheduler: Annotated[str | None, Option("Run on this Dask cluster.", metavar="ADDRESS", panel=RUNNING)]
    progress: Annotated[
        Progress | None,
        Option(
            "Called with the name of the current work, the tasks done and their total. "
            "Without it, a terminal or a notebook shows the progress.",
            python_only=True,
        ),
    ]
