"""`grnfit.loops`: feed-forward loops, in which X regulates Y, and both regulate Z."""

from grnfit.api.loops.findings import LoopFindings
from grnfit.api.loops.scan import scan

__all__ = ["LoopFindings", "scan"]
