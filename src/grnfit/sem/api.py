"""`grnfit.sem`: structural equation models, with unmeasured proteins between measured genes."""

from grnfit.sem.api_discover import Discovery, discover
from grnfit.sem.api_efa import FactorAnalysis, efa
from grnfit.sem.api_fit import SemFit, fit

__all__ = ["Discovery", "FactorAnalysis", "SemFit", "discover", "efa", "fit"]
