"""The one way to run many independent tasks: in parallel, with progress, and resuming after an interrupt."""

from grnfit.tasks.options import Progress
from grnfit.tasks.runner import SERIAL, Runner, running, stream

__all__ = ["SERIAL", "Progress", "Runner", "running", "stream"]
