"""A fitted model, with its standard errors, fit indices and modification indices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtr, chdtrc, chndtrinc, ndtr

from grnfit.errors import listing
from grnfit.numerics import Flags, Floats, confidence
from grnfit.sem.constants import REDUNDANT
from grnfit.sem.model import Key, SemModel, SemParameter
from grnfit.sem.moments import Moments
from grnfit.sem.ram import ImpliedMoments, InverseInformation, RamEntries

_BLOCK = 2000  # candidates at a time

UNCONVERGED, UNIDENTIFIED = "did not converge", "not identified"
NEGATIVE, BEYOND_ONE = "negative variance", "impossible correlation"


@dataclass(frozen=True, eq=False)
class MLFit:
    """A maximum-likelihood fit of a structural equation model. Arrays follow `model.parameters`.

    Whatever a search does not need of every fit is worked out when it is asked for.
    """

    model: SemModel
    moments: Moments
    theta: Floats
    implied: ImpliedMoments
    discrepancy: float
    converged: bool
    iterations: int
    lower: Floats | None = None  # bounds on theta

    @property
    def chisq(self) -> float:
        return self.moments.weight * self.discrepancy

    @property
    def df(self) -> int:
        return self.model.df

    @property
    def npar(self) -> int:
        return self.model.npar

    @property
    def unrestricted_logl(self) -> float:
        """With divisor N under either convention, since only that maximises the normal likelihood."""
        data, genes = self.moments, len(self.moments.genes)
        constant = genes * np.log(2 * np.pi * np.e * data.weight / data.n)
        return float(-data.n / 2 * (data.log_determinant + constant))

    @property
    def logl(self) -> float:
        return self.unrestricted_logl - self.moments.n * self.discrepancy / 2

    @property
    def bic(self) -> float:
        return float(-2 * self.logl + self.npar * np.log(self.moments.n))

    @cached_property
    def values(self) -> Floats:
        return self.model.layout.values(self.theta)

    @cached_property
    def by_key(self) -> dict[Key, float]:
        return dict(zip(self.model.keys, self.values.tolist(), strict=True))

    @cached_property
    def inverse_information(self) -> InverseInformation:
        """The inverse of the expected information in one profile."""
        return InverseInformation.of(self.model.layout.information(self.implied))

    @property
    def scatter(self) -> Floats:
        """The covariance that the scores compare the model's with."""
        return self.moments.covariance

    @property
    def sampling_covariance(self) -> Floats:
        return self.inverse_information.inverse / self.moments.weight

    def _named(self, chosen: Flags) -> tuple[SemParameter, ...]:
        layout = self.model.layout
        return tuple(self.model.parameters[at] for at in layout.free[chosen[layout.theta_index]])

    @property
    def unidentified(self) -> tuple[SemParameter, ...]:
        return self._named(self.inverse_information.flat)

    @property
    def negative_variances(self) -> tuple[SemParameter, ...]:
        negative = self.model.layout.entries.is_variance & (self.values < 0)
        return tuple(self.model.parameters[at] for at in np.flatnonzero(negative))

    @property
    def impossible_covariances(self) -> tuple[SemParameter, ...]:
        """Those among errors whose variances are positive, but whose matrix is not a covariance matrix."""
        entries = self.model.layout.entries
        pairs = np.flatnonzero(~entries.is_path & (entries.row != entries.column))
        if not len(pairs) or self.negative_variances:
            return ()
        errors = self.model.layout.matrices(self.theta)[1]
        spread = np.sqrt(np.maximum(errors.diagonal(), 1e-100))
        sizes, directions = np.linalg.eigh(errors / spread / spread[:, None])
        involved = (directions[:, sizes < -1e-8] ** 2).sum(axis=1) > 0.01
        pairs = pairs[involved[entries.row[pairs]] & involved[entries.column[pairs]]]
        return tuple(self.model.parameters[at] for at in pairs)

    @property
    def at_bound(self) -> tuple[SemParameter, ...]:
        return () if self.lower is None else self._named(self.theta <= self.lower)

    @property
    def unconverged(self) -> tuple[SemParameter, ...]:
        """If the fit did not converge, the parameters that one more step would move the most."""
        if self.converged:
            return ()
        layout = self.model.layout
        step = self.inverse_information.inverse @ layout.score(self.implied, self.scatter)
        moves = np.abs(step) * np.sqrt(np.abs(layout.information(self.implied).diagonal()))
        return self._named(~(moves < moves.max() / 3) | self.inverse_information.flat)

    @cached_property
    def proper(self) -> bool:
        """Converged and identified, with valid variances and covariances."""
        return self.converged and not (
            self.negative_variances or self.impossible_covariances or self.unidentified
        )

    @cached_property
    def problems(self) -> dict[str, tuple[SemParameter, ...]]:
        """What makes the fit improper, and the parameters concerned."""
        found = {
            UNCONVERGED: self.unconverged,
            UNIDENTIFIED: self.unidentified if self.converged or self.df < 0 else (),
            NEGATIVE: self.negative_variances,
            BEYOND_ONE: self.impossible_covariances,
        }
        return {problem: rows for problem, rows in found.items() if rows}

    @property
    def diagnosis(self) -> str:
        """The problems in words; empty for a proper fit."""
        return " ".join(
            f"{problem.capitalize()}: {listing(row.name for row in rows)}."
            for problem, rows in self.problems.items()
        )

    @cached_property
    def standard_errors(self) -> Floats:
        """Zero for a fixed parameter. NaN for every free one of an improper fit."""
        layout = self.model.layout
        errors = np.zeros(len(self.values))
        spreads = np.sqrt(self.sampling_covariance.diagonal())[layout.theta_index] if self.proper else np.nan
        errors[layout.free] = spreads
        return errors

    @cached_property
    def standardised(self) -> Floats:
        """lavaan's std.all, in which a covariance becomes the correlation of the two errors."""
        layout = self.model.layout
        row, column, errors = layout.entries.row, layout.entries.column, layout.matrices(self.theta)[1]
        with np.errstate(all="ignore"):
            total, own = np.sqrt(self.implied.covariance.diagonal()), np.sqrt(errors.diagonal())
            shared = np.where(layout.entries.is_variance, total[row] ** 2, own[row] * own[column])
            return self.values * np.where(layout.entries.is_path, total[column] / total[row], 1 / shared)

    @property
    def baseline_chisq(self) -> float:
        """The chi-square of independent genes, where only the covariates covary."""
        data, covariates = self.moments, self.model.covariates
        alone = [gene not in covariates for gene in data.genes]
        together = data.select(covariates).log_determinant if covariates else 0.0
        discrepancy = np.log(data.covariance.diagonal()[alone]).sum() + together - data.log_determinant
        return float(data.weight * discrepancy)

    @cached_property
    def indices(self) -> dict[str, float]:
        """The fit indices, under lavaan's names. An improper fit has no p-value and no interval.

        With M = Sigma^-1 S and the excess d = max(chisq - df, 0): GFI = 1 - tr((M - I)^2) / tr(M^2) (Joreskog
        and Sorbom), CFI = 1 - d / d_baseline (Bentler 1990), and RMSEA = sqrt(d / (df N)) (Steiger and Lind).
        """
        chisq, df, weight = self.chisq, self.df, self.moments.weight
        baseline_chisq, baseline_df = self.baseline_chisq, self.model.baseline_df
        sample, genes = self.moments.covariance, len(self.moments.genes)
        ratio = self.implied.precision @ sample
        misfit = ratio - np.eye(genes)
        gfi = 1 - np.vdot(misfit, misfit.T) / np.vdot(ratio, ratio.T)
        spread = np.sqrt(sample.diagonal())
        residuals = ((sample - self.implied.sigma) / spread / spread[:, None])[np.tril_indices(genes)]
        excess = max(chisq - df, 0.0) if df else 0.0 if chisq < 1e-6 else chisq
        worst = max(baseline_chisq - baseline_df, excess)
        tli, agfi, cfi = 1.0, 1.0, 1 - excess / worst if worst > 0 else 1.0
        rmsea = lower = upper = 0.0
        if df > 0:
            null = baseline_chisq / baseline_df if baseline_df else np.nan
            tli, agfi = (null - chisq / df) / (null - 1), 1 - (1 - gfi) * genes * (genes + 1) / (2 * df)
            noncentralities = excess, _noncentrality(chisq, df, 0.95), _noncentrality(chisq, df, 0.05)
            rmsea, lower, upper = np.sqrt(np.array(noncentralities) / (df * weight))
        elif df < 0:
            tli = agfi = cfi = rmsea = np.nan
        found = {
            "npar": self.npar,
            "chisq": chisq,
            "df": df,
            "pvalue": chdtrc(df, chisq) if df > 0 and self.proper else np.nan,
            "baseline_chisq": baseline_chisq,
            "baseline_df": baseline_df,
            "gfi": gfi,
            "agfi": agfi,
            "cfi": cfi,
            "tli": tli,
            "rmsea": rmsea,
            "rmsea_ci_lower": lower if self.proper else np.nan,
            "rmsea_ci_upper": upper if self.proper else np.nan,
            "srmr": np.sqrt(np.mean(residuals**2)),
            "logl": self.logl,
            "unrestricted_logl": self.unrestricted_logl,
            "aic": 2 * self.npar - 2 * self.logl,
            "bic": self.bic,
        }
        return {name: value if isinstance(value, int) else float(value) for name, value in found.items()}

    def modification_indices(self, candidates: Sequence[SemParameter]) -> tuple[Floats, Floats]:
        """The score test of freeing each candidate, and its expected change (Sorbom 1989).

        With score g, and the information v left once the free parameters are allowed for, they are N g^2 / v
        and g / v. Both are NaN where the candidate would not be identified.
        """
        entries = self.model.entries(row.key for row in candidates)
        scores = entries.scores(self.implied.residual_products(self.scatter))
        own, taken = np.empty((2, len(candidates)))
        for first in range(0, len(candidates), _BLOCK):
            block = slice(first, first + _BLOCK)
            own[block], joint = self._candidate_information(entries.take(block))
            joint = self.model.layout.pooled(joint)
            taken[block] = np.einsum("uc,uc->c", self._movable_inverse @ joint, joint)
        left = np.where(own - taken > REDUNDANT * own, own - taken, np.nan)
        return self.moments.n * scores**2 / left, scores / left

    def _candidate_information(self, entries: RamEntries) -> tuple[Floats, Floats]:
        """The information of each candidate alone, and with each free parameter."""
        products, free = self.implied.precision_products(), self.model.layout.free_entries
        return entries.own_information(products), free.information(entries, products)

    @cached_property
    def _movable_inverse(self) -> Floats:
        """A variance at its bound counts as fixed."""
        if self.lower is None or (movable := self.theta > self.lower).all():
            return self.inverse_information.inverse
        information = self.model.layout.information(self.implied)
        return InverseInformation.of(information * movable * movable[:, None]).inverse

    def table(self) -> pd.DataFrame:
        """A row for each parameter, under lavaan's column names."""
        rows = self.model.parameters
        problem = {row: name for name, concerned in self.problems.items() for row in concerned}
        return pd.DataFrame(
            {name: [getattr(row, name) for row in rows] for name in ("lhs", "op", "rhs")}
            | {"est": self.values, "se": self.standard_errors, "std_all": self.standardised}
            | wald_columns(self.values, self.standard_errors)
            | {"free": [row.free for row in rows], "label": [row.label for row in rows]}
            | {"problem": [problem.get(row, "") for row in rows]}
        )


def _noncentrality(chisq: float, df: int, share: float) -> float:
    """The noncentrality at which this share of the distribution lies below the chi-square."""
    return float(chndtrinc(chisq, df, share)) if chdtr(df, chisq) > share else 0.0


def wald_columns(values: Floats, errors: Floats) -> dict[str, Floats]:
    errors = np.where(errors > 0, errors, np.nan)
    z, reach = values / errors, confidence.Z * errors
    return {"z": z, "pvalue": 2 * ndtr(-np.abs(z)), "ci_lower": values - reach, "ci_upper": values + reach}
