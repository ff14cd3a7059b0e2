"""The model that a search hands over, in a form that gives the same answer when it is fitted afresh."""

from dataclasses import replace

import numpy as np

from grnfit.sem.model import Model
from grnfit.sem.scoring import estimate
from grnfit.sem.solution import Estimate


def written_model(fit: Estimate) -> Model:
    """A variance at its floor is fixed there. Starting values are given only where the usual ones stray."""
    values, bound = fit.by_key, fit.at_bound
    rows = [
        row._replace(value=_rounded(values[row.key])) if row in bound else row for row in fit.model.parameters
    ]
    # A fresh fit makes each factor's first loading positive.
    rows.sort(key=lambda row: (0, row.lhs, -values[row.key]) if row.op == "=~" else (1, "", 0.0))
    model = replace(fit.model, parameters=tuple(rows))
    fresh = estimate(model, fit.moments)
    if fresh.proper and np.allclose(fresh.values, [values[key] for key in model.keys], rtol=0.02, atol=1e-3):
        return model
    started = (row._replace(start=_rounded(values[row.key])) if row.free else row for row in rows)
    return replace(model, parameters=tuple(started))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
