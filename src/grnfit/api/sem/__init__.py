"""`grnfit.sem`: structural equation models, with unmeasured proteins between measured genes."""

from grnfit.api.sem.fit import SemFit, fit

__all__ = ["SemFit", "fit"]
