"""`grnfit.loops`: feed-forward loops, in which X regulates Y, and both regulate Z."""

from grnfit.api.loops.evidence import test
from grnfit.api.loops.findings import LoopFindings
from grnfit.api.loops.fit import fit
from grnfit.api.loops.scan import scan

__all__ = ["LoopFindings", "fit", "scan", "test"]
