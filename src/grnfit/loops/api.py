"""`grnfit.loops`: feed-forward loops, in which X regulates Y, and both regulate Z."""

from grnfit.loops.api_fit import fit
from grnfit.loops.api_scan import scan
from grnfit.loops.api_test import test
from grnfit.loops.result import LoopFindings

__all__ = ["LoopFindings", "fit", "scan", "test"]
