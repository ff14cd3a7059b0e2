"""How well a model fits, as lavaan defines and names the measures."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import chdtr, chdtrc, chndtrinc

if TYPE_CHECKING:
    from grnfit.sem.solution import Estimate


class Baseline(NamedTuple):
    chisq: float
    df: int


def fit_indices(fit: "Estimate") -> dict[str, float]:
    chisq, df, baseline, weight = fit.chisq, fit.df, fit.baseline, fit.moments.weight
    sample, genes = fit.moments.covariance, len(fit.moments.genes)
    ratio = fit.implied.precision @ sample
    misfit = ratio - np.eye(genes)
    gfi = 1 - np.vdot(misfit, misfit.T) / np.vdot(ratio, ratio.T)
    spread = np.sqrt(sample.diagonal())
    residuals = ((sample - fit.implied.sigma) / spread / spread[:, None])[np.tril_indices(genes)]
    excess = max(chisq - df, 0.0) if df else 0.0 if chisq < 1e-6 else chisq
    worst = max(baseline.chisq - baseline.df, excess)
    found = {
        "npar": fit.npar,
        "chisq": chisq,
        "df": df,
        "pvalue": chdtrc(df, chisq) if df > 0 and fit.proper else np.nan,
        "baseline_chisq": baseline.chisq,
        "baseline_df": baseline.df,
        "gfi": gfi,
        "agfi": 1.0,
        "cfi": 1 - excess / worst if worst > 0 else 1.0,
        "tli": 1.0,
        "rmsea": 0.0,
        "rmsea_ci_lower": 0.0,
        "rmsea_ci_upper": 0.0,
        "srmr": np.sqrt(np.mean(residuals**2)),
        "logl": fit.logl,
        "unrestricted_logl": fit.unrestricted_logl,
        "aic": 2 * fit.npar - 2 * fit.logl,
        "bic": fit.bic,
    }
    if df > 0:
        null = baseline.chisq / baseline.df if baseline.df else np.nan
        found |= {
            "agfi": 1 - (1 - gfi) * genes * (genes + 1) / (2 * df),
            "tli": (null - chisq / df) / (null - 1),
            "rmsea": np.sqrt(excess / (df * weight)),
            "rmsea_ci_lower": np.sqrt(_noncentrality(chisq, df, 0.95) / (df * weight)),
            "rmsea_ci_upper": np.sqrt(_noncentrality(chisq, df, 0.05) / (df * weight)),
        }
    elif df < 0:
        found |= dict.fromkeys(("agfi", "cfi", "tli", "rmsea"), np.nan)
    if not fit.proper:
        found |= dict.fromkeys(("rmsea_ci_lower", "rmsea_ci_upper"), np.nan)
    return {name: value if isinstance(value, int) else float(value) for name, value in found.items()}


def _noncentrality(chisq: float, df: int, share: float) -> float:
    """At which this share of the distribution lies below the chi-square."""
    return float(chndtrinc(chisq, df, share)) if chdtr(df, chisq) > share else 0.0
