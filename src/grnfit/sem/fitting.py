"""The fit of one given model: several starts, missing values, and modification indices."""

from dataclasses import fields, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from grnfit.errors import notices
from grnfit.numerics.multistart import multistart
from grnfit.sem.constants import ENOUGH_AT_BEST, REJECTED, TIE, USUAL_STARTS
from grnfit.sem.fiml import MOST_GENES_FOR_INDICES, FIMLFit, MeanStructureFit, full_information
from grnfit.sem.model import SemModel, SemParameter
from grnfit.sem.moments import Moments, ProfileMatrix
from grnfit.sem.scoring import estimate
from grnfit.sem.solution import MLFit
from grnfit.tasks import SERIAL, stream


class MultistartFit(NamedTuple):
    """The best fit from several starts, and how many of them reached it."""

    best: MLFit
    starts: int
    starts_at_best: int
    worse_proper: float | None  # the chi-square of a proper local minimum, where the best is improper


def fit_model(
    model: SemModel,
    data: Moments | ProfileMatrix,
    starts: int | None = None,
    seed: int = 0,
    wishart: bool = False,
) -> MultistartFit:
    """Profiles must hold the model's genes, in its order."""
    search = _from_starts(model, data if isinstance(data, Moments) else data.moments(wishart), starts, seed)
    if isinstance(data, Moments):
        return search
    if not data.complete:
        return search._replace(best=full_information(search.best, data), worse_proper=None)
    if not model.intercepts:
        return search
    found, means = (getattr(search.best, field.name) for field in fields(MLFit)), data.values.mean(axis=0)
    return search._replace(best=MeanStructureFit(*found, means=means, sample_means=means))


def _from_starts(model: SemModel, moments: Moments, starts: int | None, seed: int) -> MultistartFit:
    """Unasked, further starts are tried only if the first fit is improper or rejected."""
    fits = multistart(
        lambda random: estimate(model, moments, random=random),
        lambda number, _: stream(seed, "sem start", number) if number else None,
        starts or USUAL_STARTS,
        per_round=1,
        enough=None if starts else _enough,
        runner=SERIAL.inline,
    )
    best, tied = _best(fits)
    worse = None if best.proper else min((fit.chisq for fit in fits if fit.proper), default=None)
    return MultistartFit(best, len(fits), len(tied), worse)


def _best(fits: list[MLFit]) -> tuple[MLFit, list[MLFit]]:
    """The soundest of the fits with the least chi-square, and all of those."""
    least = min(fit.chisq for fit in fits)
    tied = [fit for fit in fits if fit.chisq < least + TIE]
    return max(tied, key=lambda fit: (fit.proper, fit.converged)), tied


def _enough(fits: list[MLFit]) -> bool:
    best, tied = _best(fits)
    accepted = best.proper and (best.chisq < TIE or chdtrc(best.df, best.chisq) > REJECTED)
    return accepted or sum(fit.converged for fit in tied) >= ENOUGH_AT_BEST


def modification_table(fit: MLFit) -> pd.DataFrame:
    """Each path and covariance that could be freed, the most promising first. An improper fit has none."""
    model, table = fit.model, pd.DataFrame(columns=["lhs", "op", "rhs", "mi", "epc"])
    if not fit.proper:
        return table
    if isinstance(fit, FIMLFit) and len(fit.means) > MOST_GENES_FOR_INDICES:
        notices.warning(
            f"With missing values, modification indices are given for at most {MOST_GENES_FOR_INDICES} genes."
        )
        return table
    regulators = {source for source, op, _ in model.keys if op == "->"}.union(model.latents)
    variables = model.observed + model.latents
    pairs = [*combinations(model.observed, 2), *combinations(model.latents, 2)]
    paths = [
        *product((name for name in variables if name in regulators), variables),
        *product((gene for gene in model.observed if gene not in regulators), model.latents),
    ]
    # As in lavaan, only a path to a gene that is an indicator already is written as a loading.
    indicators = {row.rhs for row in model.parameters if row.op == "=~"}
    absent = [SemParameter(a, "~~", b) for a, b in pairs]
    absent += [model.path(a, b) if b in indicators else SemParameter(b, "~", a) for a, b in paths if a != b]
    present = set(model.keys)
    rows = [row for row in model.parameters if not row.free] + [r for r in absent if r.key not in present]
    indices, changes = fit.modification_indices(rows)
    order = np.argsort(-indices, kind="stable")[: np.isfinite(indices).sum()]
    return pd.DataFrame([(*rows[at][:3], indices[at], changes[at]) for at in order], columns=table.columns)


def written_model(fit: MLFit) -> SemModel:
    """The model in a form that gives the same answer when it is fitted afresh.

    A variance at its floor is fixed there. Starting values are given only where the usual ones stray.
    """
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
