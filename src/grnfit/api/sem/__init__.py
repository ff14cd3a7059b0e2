"""`grnfit.sem`: structural equation models, with unmeasured proteins between measured genes."""
