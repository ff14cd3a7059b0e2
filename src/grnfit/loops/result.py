"""What the functions of `grnfit.loops` return."""

from dataclasses import dataclass

from grnfit.old.presented import Presented


@dataclass(frozen=True, eq=False, repr=False)
class LoopFindings(Presented):
    """A summary in words, tables (`table` is the main one), headline `facts` and a figure."""
