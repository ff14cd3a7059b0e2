"""A fitted model in a few plain sentences."""

import pandas as pd

from grnfit.errors import listing
from grnfit.sem.fitting import REJECTED, Search
from grnfit.sem.solution import BEYOND_ONE, NEGATIVE, UNIDENTIFIED, UNSETTLED

ASSOCIATIONS = (
    "A path's sign is an association, not yet activation or repression: a regulator's activity can fall "
    "while its mRNA rises, and which way a factor points is a convention."
)
_ADVICE = {
    UNSETTLED: "Estimates that drift without end mean that the data do not support this part of the model.",
    UNIDENTIFIED: "Other values of these fit equally well. Fix or remove one, and give each latent a scale.",
    NEGATIVE: "A negative variance points to a wrong model, or to too few profiles for so weak a signal.",
    BEYOND_ONE: "A correlation beyond 1 often means that two latents are one.",
}
_GOOD_CFI, _GOOD_RMSEA, _POOR_RMSEA = 0.95, 0.05, 0.08


def verdict(search: Search, modifications: pd.DataFrame) -> str:
    return f"{_on_fit(search, modifications)}\n{ASSOCIATIONS}"


def _on_fit(search: Search, modifications: pd.DataFrame) -> str:
    fit, model = search.best, search.best.model
    latents = f"latents: {listing(model.latents)}" if model.latents else "no latents"
    lines = [f"{len(model.observed)} genes in {fit.moments.n:,} profiles; {latents}."]
    if not fit.proper:
        lines += [f"The fit is improper, so it has no standard errors or p-values. {fit.diagnosis}"]
        if fit.df < 0:
            lines += [
                f"The model has {model.npar} parameters, and the data can settle only {model.npar + fit.df}."
            ]
        lines += [_ADVICE[problem] for problem in fit.problems]
        if search.worse_proper is not None:
            lines += [
                f"Another start ended properly, but fits worse: chi-square {search.worse_proper:.2f} "
                f"against {fit.chisq:.2f}."
            ]
        return "\n".join(lines)
    if not fit.df:
        return "\n".join([*lines, "The model has no degrees of freedom, so its fit cannot be tested."])
    found = fit.indices
    p_value = f"p = {found['pvalue']:.2g}" if found["pvalue"] > 1e-15 else "p < 1e-15"
    lines += [
        f"Chi-square {fit.chisq:.2f} on {fit.df} df ({p_value}), CFI {found['cfi']:.3f}, "
        f"RMSEA {found['rmsea']:.3f} (90% interval {found['rmsea_ci_lower']:.3f} to "
        f"{found['rmsea_ci_upper']:.3f}), SRMR {found['srmr']:.3f}."
    ]
    if found["pvalue"] > REJECTED:
        return "\n".join([*lines, "The data do not reject the model. Other models may fit as well."])
    if found["cfi"] > _GOOD_CFI and found["rmsea"] < _GOOD_RMSEA:
        lines += ["The test rejects the model, though its misfit is small."]
    elif found["cfi"] > 0.9 and found["rmsea"] < _POOR_RMSEA:
        lines += ["The test rejects the model, and its misfit is moderate."]
    else:
        lines += ["The fit is poor. The weights and their p-values assume a model that the data reject."]
    if len(modifications):
        top = modifications.iloc[0]
        lines += [f"The largest modification index is {top.mi:.1f}, for {top.lhs} {top.op} {top.rhs}."]
    return "\n".join(lines)
