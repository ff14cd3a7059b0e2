"""A fitted model. Whatever a search does not need of every fit is worked out when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtr, chdtrc, chndtrinc, ndtr

from grnfit.errors import listing
from grnfit.numerics import Flags, Floats, confidence
from grnfit.sem.constants import REDUNDANT
from grnfit.sem.model import Key, Model, Parameter
from grnfit.sem.moments import Moments
from grnfit.sem.ram import Cells, Curvature, Implied, precision_products, residual_products

_BLOCK = 2000  # candidates at a time

UNSETTLED, UNIDENTIFIED = "did not converge", "not identified"
NEGATIVE, BEYOND_ONE = "negative variance", "impossible correlation"


@dataclass(frozen=True, eq=False)
class Estimate:
    """Arrays follow the order of `model.parameters`."""

    model: Model
    moments: Moments
    unknowns: Floats
    implied: Implied
    discrepancy: float
    converged: bool
    iterations: int
    lower: Floats | None = None  # bounds on the unknowns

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
        return self.model.layout.values(self.unknowns)

    @cached_property
    def by_key(self) -> dict[Key, float]:
        return dict(zip(self.model.keys, self.values.tolist(), strict=True))

    @cached_property
    def curvature(self) -> Curvature:
        """Of the expected information in one profile."""
        return Curvature.of(self.model.layout.information(self.implied))

    @property
    def scatter(self) -> Floats:
        """The covariance that the scores compare the model's with."""
        return self.moments.covariance

    @property
    def sampling_covariance(self) -> Floats:
        return self.curvature.inverse / self.moments.weight

    def _named(self, unknowns: Flags) -> tuple[Parameter, ...]:
        layout = self.model.layout
        return tuple(self.model.parameters[at] for at in layout.free[unknowns[layout.unknown]])

    @property
    def unidentified(self) -> tuple[Parameter, ...]:
        return self._named(self.curvature.flat)

    @property
    def negative_variances(self) -> tuple[Parameter, ...]:
        negative = (self.model.layout.cells.factor < 1) & (self.values < 0)
        return tuple(self.model.parameters[at] for at in np.flatnonzero(negative))

    @property
    def impossible_covariances(self) -> tuple[Parameter, ...]:
        """Those among errors whose variances are positive, but whose matrix is not a covariance matrix."""
        cells = self.model.layout.cells
        pairs = np.flatnonzero(~cells.is_path & (cells.row != cells.column))
        if not len(pairs) or self.negative_variances:
            return ()
        errors = self.model.layout.matrices(self.unknowns)[1]
        spread = np.sqrt(np.maximum(errors.diagonal(), 1e-100))
        sizes, directions = np.linalg.eigh(errors / spread / spread[:, None])
        involved = (directions[:, sizes < -1e-8] ** 2).sum(axis=1) > 0.01
        pairs = pairs[involved[cells.row[pairs]] & involved[cells.column[pairs]]]
        return tuple(self.model.parameters[at] for at in pairs)

    @property
    def at_bound(self) -> tuple[Parameter, ...]:
        return () if self.lower is None else self._named(self.unknowns <= self.lower)

    @property
    def unsettled(self) -> tuple[Parameter, ...]:
        """If the fit did not converge, the parameters that one more step would move the most."""
        if self.converged:
            return ()
        layout = self.model.layout
        step = self.curvature.inverse @ layout.score(self.implied, self.scatter)
        moves = np.abs(step) * np.sqrt(np.abs(layout.information(self.implied).diagonal()))
        return self._named(~(moves < moves.max() / 3) | self.curvature.flat)

    @cached_property
    def proper(self) -> bool:
        """Converged and identified, with valid variances and covariances."""
        return self.converged and not (
            self.negative_variances or self.impossible_covariances or self.unidentified
        )

    @cached_property
    def problems(self) -> dict[str, tuple[Parameter, ...]]:
        """What makes the fit improper, and the parameters concerned."""
        found = {
            UNSETTLED: self.unsettled,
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
        spreads = np.sqrt(self.sampling_covariance.diagonal())[layout.unknown] if self.proper else np.nan
        errors[layout.free] = spreads
        return errors

    @cached_property
    def standardised(self) -> Floats:
        """lavaan's std.all, in which a covariance becomes the correlation of the two errors."""
        cells = self.model.layout.cells
        errors = self.model.layout.matrices(self.unknowns)[1].diagonal()
        with np.errstate(all="ignore"):
            total, own = np.sqrt(self.implied.covariance.diagonal()), np.sqrt(errors)
            shared = np.where(cells.factor < 1, total[cells.row] ** 2, own[cells.row] * own[cells.column])
            return self.values * np.where(cells.is_path, total[cells.column] / total[cells.row], 1 / shared)

    @property
    def baseline_chisq(self) -> float:
        """Of the model in which all genes are independent, except the covariates among themselves."""
        data, covariates = self.moments, self.model.covariates
        alone = [gene not in covariates for gene in data.genes]
        together = data.select(covariates).log_determinant if covariates else 0.0
        discrepancy = np.log(data.covariance.diagonal()[alone]).sum() + together - data.log_determinant
        return float(data.weight * discrepancy)

    @cached_property
    def indices(self) -> dict[str, float]:
        """Under lavaan's names. An improper fit has no p-value and no interval."""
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
        found = {
            "npar": self.npar,
            "chisq": chisq,
            "df": df,
            "pvalue": chdtrc(df, chisq) if df > 0 and self.proper else np.nan,
            "baseline_chisq": baseline_chisq,
            "baseline_df": baseline_df,
            "gfi": gfi,
            "agfi": 1.0,
            "cfi": 1 - excess / worst if worst > 0 else 1.0,
            "tli": 1.0,
            "rmsea": 0.0,
            "rmsea_ci_lower": 0.0,
            "rmsea_ci_upper": 0.0,
            "srmr": np.sqrt(np.mean(residuals**2)),
            "logl": self.logl,
            "unrestricted_logl": self.unrestricted_logl,
            "aic": 2 * self.npar - 2 * self.logl,
            "bic": self.bic,
        }
        if df > 0:
            null = baseline_chisq / baseline_df if baseline_df else np.nan
            found |= {
                "agfi": 1 - (1 - gfi) * genes * (genes + 1) / (2 * df),
                "tli": (null - chisq / df) / (null - 1),
                "rmsea": np.sqrt(excess / (df * weight)),
                "rmsea_ci_lower": np.sqrt(_noncentrality(chisq, df, 0.95) / (df * weight)),
                "rmsea_ci_upper": np.sqrt(_noncentrality(chisq, df, 0.05) / (df * weight)),
            }
        elif df < 0:
            found |= dict.fromkeys(("agfi", "cfi", "tli", "rmsea"), np.nan)
        if not self.proper:
            found |= dict.fromkeys(("rmsea_ci_lower", "rmsea_ci_upper"), np.nan)
        return {name: value if isinstance(value, int) else float(value) for name, value in found.items()}

    def modification_indices(self, candidates: Sequence[Parameter]) -> tuple[Floats, Floats]:
        """For each, the score test of freeing it and its expected change; NaN if it is not identified."""
        cells = self.model.cells(row.key for row in candidates)
        scores = cells.scores(residual_products(self.implied, self.scatter))
        own, taken = np.empty((2, len(candidates)))
        for first in range(0, len(candidates), _BLOCK):
            block = slice(first, first + _BLOCK)
            own[block], joint = self._candidate_information(cells.take(block))
            joint = self.model.layout.pooled(joint)
            taken[block] = np.einsum("uc,uc->c", self._movable_inverse @ joint, joint)
        left = np.where(own - taken > REDUNDANT * own, own - taken, np.nan)
        return self.moments.n * scores**2 / left, scores / left

    def _candidate_information(self, cells: Cells) -> tuple[Floats, Floats]:
        """Of each candidate alone, and with each free parameter."""
        products = precision_products(self.implied)
        return cells.own_information(products), self.model.layout.free_cells.information(cells, products)

    @cached_property
    def _movable_inverse(self) -> Floats:
        """A variance at its bound counts as fixed."""
        if self.lower is None or (movable := self.unknowns > self.lower).all():
            return self.curvature.inverse
        return Curvature.of(self.model.layout.information(self.implied) * movable * movable[:, None]).inverse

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
    """At which this share of the distribution lies below the chi-square."""
    return float(chndtrinc(chisq, df, share)) if chdtr(df, chisq) > share else 0.0


def wald_columns(values: Floats, errors: Floats) -> dict[str, Floats]:
    errors = np.where(errors > 0, errors, np.nan)
    z, reach = values / errors, confidence.Z * errors
    return {"z": z, "pvalue": 2 * ndtr(-np.abs(z)), "ci_lower": values - reach, "ci_upper": values + reach}
