"""`grnfit.sem`: structural equation models, with unmeasured proteins between measured genes."""

from grnfit.api.sem.discover import Discovery, discover
from grnfit.api.sem.efa import FactorAnalysis, efa
from grnfit.api.sem.fit import SemFit, fit

__all__ = ["Discovery", "FactorAnalysis", "SemFit", "discover", "efa", "fit"]
