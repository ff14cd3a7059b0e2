"""Fitting a model that the user has written."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from grnfit.errors import Faults, InputError, notices
from grnfit.old.presented import Presented
from grnfit.reading.provenance import files_among, provenance
from grnfit.reading.tables import Source
from grnfit.sem.fiml import MOST_GENES_FOR_INDICES, FullInformation
from grnfit.sem.fitting import MODIFICATION_COLUMNS, fit_model, modification_table
from grnfit.sem.model import Model
from grnfit.sem.moments import Moments, Profiles
from grnfit.sem.reading.data import read_covariance, read_profiles
from grnfit.sem.reading.models import model_path, read_model
from grnfit.sem.saved import write_results
from grnfit.sem.solution import Estimate
from grnfit.sem.sources import check_sources
from grnfit.sem.verdict import verdict
from grnfit.sem.writing import lavaan_syntax
from grnfit.tasks import running

MOST_STARTS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class SemFit(Presented):
    """A summary in words, `parameters`, `modification_indices`, and fit indices among the `facts`."""

    syntax: str = field(kw_only=True)  # the model, with lavaan's defaults written out

    @property
    def parameters(self) -> pd.DataFrame:
        return self.tables["parameters"]

    @property
    def modification_indices(self) -> pd.DataFrame:
        return self.tables["modification_indices"]

    def _write_tables(self, folder: Path) -> None:
        write_results(self, self.syntax, folder)


def fit(
    model: str | PathLike[str],
    data: "Source | None" = None,
    *,
    cov: "Source | None" = None,
    n: int | None = None,
    names: "Source | None" = None,
    likelihood: str = "normal",
    starts: int | None = None,
    seed: int = 0,
) -> SemFit:
    """Fit a model in lavaan's syntax (a file, or the text itself) by maximum likelihood.

    Give either `data`, with the genes in rows or in columns, or `cov` (with divisor N - 1) and its `n`.
    `likelihood` is "normal" (chi-square is N F, as in lavaan) or "wishart" (N - 1, as in AMOS).
    Unless `starts` is given, up to 10 are tried if the first fit is improper or rejected.
    """
    faults = Faults()
    check_sources("--data", data, cov, n, seed, faults)
    if likelihood not in ("normal", "wishart"):
        faults.add(f"--likelihood is normal or wishart, not {likelihood}.")
    if starts is not None and starts not in range(1, MOST_STARTS + 1):
        faults.add(f"--starts must be a whole number from 1 to {MOST_STARTS:,}, not {starts}.")
    with faults.collecting():
        parsed = read_model(model)
    faults.raise_if_any()
    wishart = likelihood == "wishart"
    sample: Moments | Profiles
    if data is not None:
        sample = _profiles(data, parsed, names, wishart)
    elif parsed.intercepts:
        raise InputError(
            "A covariance matrix has no means. Delete the model's intercepts (~ 1), or give --data."
        )
    else:
        assert cov is not None and n is not None
        sample = read_covariance(cov, parsed.observed, n, names, wishart=wishart)

    with running(workers=1):
        search = fit_model(parsed, sample, starts, seed, wishart)
        best = search.best
        tables = {"parameters": best.table(), "modification_indices": _modifications(best)}
    files = files_among(model_path(model), data, cov, names)
    effort = {"iterations": best.iterations, "starts": search.starts, "starts_at_best": search.starts_at_best}
    facts = fit_facts(best, likelihood) | effort | provenance(files, seed)
    summary = verdict(search, tables["modification_indices"])
    title = "Structural equation model"
    return SemFit("sem-fit", title, summary, tables, facts, syntax=lavaan_syntax(parsed), inputs=files)


def fit_facts(estimate: Estimate, likelihood: str) -> dict[str, float | str]:
    return {
        **estimate.indices,
        "n": estimate.moments.n,
        "converged": estimate.converged,
        "proper": estimate.proper,
        "problems": estimate.diagnosis,
        "estimator": "FIML" if isinstance(estimate, FullInformation) else "ML",
        "likelihood": likelihood,
    }


def _profiles(data: Source, model: Model, names: "Source | None", wishart: bool) -> Profiles:
    profiles = read_profiles(data, model.observed, names)
    if gaps := int(np.isnan(profiles.values).sum()):
        if wishart:
            raise InputError(f"--likelihood wishart needs complete data, and {gaps:,} values are missing.")
        notices.warning(
            f"{gaps:,} of {profiles.values.size:,} values are missing. Every profile counts with the values "
            "that it has (full-information likelihood)."
        )
    return profiles


def _modifications(fit: Estimate) -> pd.DataFrame:
    """They are tests, so an improper fit has none."""
    if fit.proper and isinstance(fit, FullInformation) and len(fit.means) > MOST_GENES_FOR_INDICES:
        notices.warning(
            f"With missing values, modification indices are given for at most {MOST_GENES_FOR_INDICES} genes."
        )
    elif fit.proper:
        return modification_table(fit)
    return pd.DataFrame(columns=MODIFICATION_COLUMNS)
