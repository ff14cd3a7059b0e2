"""Fitting one given model: several starts, missing values, and what might be added to it."""

from dataclasses import fields
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from grnfit.sem.fiml import full_information
from grnfit.sem.means import WithMeans
from grnfit.sem.model import Model, Parameter
from grnfit.sem.moments import Moments, Profiles
from grnfit.sem.scoring import estimate
from grnfit.sem.solution import Estimate
from grnfit.tasks import stream

REJECTED = 0.05  # the p-value of chi-square below which a model is said not to fit
_MOST_STARTS, _ENOUGH_AT_BEST = 10, 4  # unless the user gives a number
_SAME = 1e-3  # in chi-square
MODIFICATION_COLUMNS = ["lhs", "op", "rhs", "mi", "epc"]


class Search(NamedTuple):
    best: Estimate
    starts: int
    starts_at_best: int
    worse_proper: float | None  # the chi-square of a proper local minimum, where the best is improper


def fit_model(
    model: Model, data: Moments | Profiles, starts: int | None = None, seed: int = 0, wishart: bool = False
) -> Search:
    """Profiles must hold the model's genes, in its order."""
    search = _search(model, data if isinstance(data, Moments) else data.moments(wishart), starts, seed)
    if isinstance(data, Moments):
        return search
    if not data.complete:
        return search._replace(best=full_information(search.best, data), worse_proper=None)
    if not model.intercepts:
        return search
    found, means = (getattr(search.best, field.name) for field in fields(Estimate)), data.values.mean(axis=0)
    return search._replace(best=WithMeans(*found, means=means, sample_means=means))


def _search(model: Model, moments: Moments, starts: int | None, seed: int) -> Search:
    """Unasked, further starts are tried only if the first fit is improper or rejected."""
    fits = [estimate(model, moments)]
    while True:
        least = min(fit.chisq for fit in fits)
        tied = [fit for fit in fits if fit.chisq < least + _SAME]
        best = max(tied, key=lambda fit: (fit.proper, fit.converged))
        accepted = best.proper and (best.chisq < _SAME or chdtrc(best.df, best.chisq) > REJECTED)
        agreed = sum(fit.converged for fit in tied) >= _ENOUGH_AT_BEST
        if len(fits) == (starts or _MOST_STARTS) or (starts is None and (accepted or agreed)):
            break
        fits.append(estimate(model, moments, random=stream(seed, "sem start", len(fits))))
    worse = None if best.proper else min((fit.chisq for fit in fits if fit.proper), default=None)
    return Search(best, len(fits), len(tied), worse)


def modification_table(fit: Estimate) -> pd.DataFrame:
    """Each path and covariance that could be freed, the most promising first."""
    model = fit.model
    regulators = {source for source, op, _ in model.keys if op == "->"}.union(model.latents)
    variables = model.observed + model.latents
    pairs = [*combinations(model.observed, 2), *combinations(model.latents, 2)]
    paths = [
        *product((name for name in variables if name in regulators), variables),
        *product((gene for gene in model.observed if gene not in regulators), model.latents),
    ]
    # As in lavaan, only a path to a gene that is an indicator already is written as a loading.
    indicators = {row.rhs for row in model.parameters if row.op == "=~"}
    absent = [Parameter(a, "~~", b) for a, b in pairs]
    absent += [model.path(a, b) if b in indicators else Parameter(b, "~", a) for a, b in paths if a != b]
    present = set(model.keys)
    rows = [row for row in model.parameters if not row.free] + [r for r in absent if r.key not in present]
    indices, changes = fit.modification_indices(rows)
    order = np.argsort(-indices, kind="stable")[: np.isfinite(indices).sum()]
    names = zip(*(rows[at][:3] for at in order), strict=True) if len(order) else ((), (), ())
    return pd.DataFrame(
        dict(zip(MODIFICATION_COLUMNS, (*names, indices[order], changes[order]), strict=True))
    )
