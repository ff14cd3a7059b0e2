"""Linear values that are too often negative to be levels."""

import numpy as np

from grnfit.errors import InputError, listing
from grnfit.experiment.measurements import Expression


def require_levels(expression: Expression, advice: str) -> None:
    """Noise, or subtracting a background, takes some levels below zero, but not over a quarter of them."""
    if expression.scale.logged or expression.scale.counted:
        return
    counts: dict[str, np.ndarray] = {}
    for series in expression.conditions:
        values = series.values[~np.isin(expression.genes, series.deleted)]
        # One knockout may have too few values to judge.
        name = series.name if np.isfinite(series.times).any() else "the steady states"
        counts[name] = counts.get(name, 0) + np.array([np.sum(values < 0), np.isfinite(values).sum()])
    found = [f"{name} ({below:,} of {seen:,})" for name, (below, seen) in counts.items() if 4 * below > seen]
    if found:
        raise InputError(f"Too many values are negative for linear levels, in {listing(found, 3)}. {advice}")
