"""Exploratory factor analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnfit.arrays import Floats
from grnfit.errors import Faults, InputError, listing, notices
from grnfit.old.presented import Presented
from grnfit.reading.provenance import files_among, provenance
from grnfit.reading.tables import Source
from grnfit.sem.factors import (
    Factors,
    above_one,
    chance_eigenvalues,
    correlation,
    eigenvalues,
    principal_axes,
)
from grnfit.sem.moments import Moments
from grnfit.sem.reading.data import MOST_GENES, read_covariance, read_profiles
from grnfit.sem.reading.labels import all_genes
from grnfit.sem.sources import check_sources
from grnfit.tasks import running

_RULES = ("parallel", "eigenvalue")
_FEWEST_GENES = 3


@dataclass(frozen=True, eq=False, repr=False)
class FactorAnalysis(Presented):
    """A summary in words; the tables loadings, unrotated and eigenvalues; and a scree plot."""

    @property
    def loadings(self) -> pd.DataFrame:
        """Genes by factors, after rotation."""
        return self.table.set_index("gene").drop(columns="communality")


def efa(
    data: "Source | None" = None,
    *,
    cov: "Source | None" = None,
    n: int | None = None,
    factors: int | str = "parallel",
    genes: Sequence[str] | None = None,
    names: "Source | None" = None,
    seed: int = 0,
) -> FactorAnalysis:
    """Principal-axis factors of these genes (by default all), rotated by varimax with Kaiser's normalisation.

    `factors` is their number, or the rule that chooses it: "parallel" analysis, or "eigenvalue" (above 1).
    """
    faults = Faults()
    check_sources("--data", data, cov, n, seed, faults)
    if factors not in _RULES and not (str(factors).isdecimal() and int(factors) > 0):
        faults.add(f"--factors is parallel, eigenvalue or a whole number above 0, not {factors}.")
    faults.raise_if_any()
    moments = _moments(data, cov, n, genes, names)
    correlations, size = correlation(moments.covariance), len(moments.genes)
    with running(workers=1):
        seen, chance = eigenvalues(correlations), chance_eigenvalues(size, moments.n, seed)
        rules = {"parallel": int(np.cumprod(seen > chance).sum()), "eigenvalue": above_one(correlations)}
        count = rules[str(factors)] if factors in _RULES else int(factors)
        if count >= size:
            raise InputError(f"--factors must be fewer than the {size} genes, and is {count}.")
        none = Factors(np.empty((size, 0)), np.empty((size, 0)), True)
        found = principal_axes(correlations, count) if count else none

    def table(loadings: Floats) -> pd.DataFrame:
        return pd.DataFrame({"gene": moments.genes} | {f"F{at + 1}": loadings[:, at] for at in range(count)})

    tables = {
        "loadings": table(found.loadings).assign(communality=found.communalities),
        "unrotated": table(found.unrotated),
        "eigenvalues": pd.DataFrame({"factor": np.arange(size) + 1, "eigenvalue": seen, "chance": chance}),
    }
    files = files_among(data, cov, names)
    facts = {
        "n": moments.n,
        "factors": count,
        **rules,
        "converged": found.converged,
        **provenance(files, seed),
    }
    summary = _summary(moments, found, rules)
    return FactorAnalysis("sem-efa", "Exploratory factor analysis", summary, tables, facts, files)


def _moments(
    data: "Source | None",
    cov: "Source | None",
    n: int | None,
    genes: Sequence[str] | None,
    names: "Source | None",
) -> Moments:
    source = cov if data is None else data
    assert source is not None
    genes = [genes] if isinstance(genes, str) else genes
    chosen = list(dict.fromkeys(genes or all_genes(source, square=data is None)))
    if not _FEWEST_GENES <= len(chosen) <= MOST_GENES:
        raise InputError(
            f"Factor analysis takes from {_FEWEST_GENES} to {MOST_GENES} genes, not {len(chosen):,}. "
            "Name each with --gene."
        )
    if n is not None:
        return read_covariance(source, chosen, n, names)
    profiles = read_profiles(source, chosen, names)
    if not profiles.complete:
        notices.warning("Some values are missing, so the correlations were estimated by EM.")
    return profiles.moments()


def _summary(moments: Moments, found: Factors, rules: dict[str, int]) -> str:
    size, count = found.loadings.shape
    lines = [
        f"{size} genes, {moments.n:,} profiles. Factors by parallel analysis: {rules['parallel']}; "
        f"by eigenvalues above 1: {rules['eigenvalue']}.",
        f"Factors extracted: {count}, which explain {found.communalities.mean():.0%} of the variance.",
    ]
    for at, column in enumerate(found.loadings.T):
        largest = np.argsort(-abs(column))[: max(2, (abs(column) >= 0.3).sum())]
        lines.append(
            f"  F{at + 1}: {listing(f'{moments.genes[gene]} {column[gene]:+.2f}' for gene in largest)}"
        )
    if count:
        lines.append("A loading's sign is an association: which way a factor points is a convention.")
    if (size - count) ** 2 < size + count:
        lines.append(
            f"{size} genes cannot determine {count} factors: other loadings fit as well. Ask for fewer."
        )
    if not found.converged:
        lines.append("The loadings did not converge. Ask for fewer factors.")
    if whole := [gene for gene, share in zip(moments.genes, found.communalities, strict=True) if share >= 1]:
        lines.append(
            f"The factors claim all the variance of {listing(whole)}, or more: an improper solution."
        )
    return "\n".join(lines)
