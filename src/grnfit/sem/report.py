"""A fitted model or a factor analysis in a few plain sentences, and the words of its page."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from grnfit.errors import listing
from grnfit.page.parts import ABURATANI
from grnfit.sem.constants import FAIR_CFI, FAIR_RMSEA, GOOD_CFI, GOOD_RMSEA, LARGE_LOADING, NEAR, REJECTED
from grnfit.sem.factors import RULES, FactorSolution
from grnfit.sem.fitting import MultistartFit
from grnfit.sem.moments import Moments
from grnfit.sem.solution import BEYOND_ONE, NEGATIVE, UNCONVERGED, UNIDENTIFIED

if TYPE_CHECKING:
    from grnfit.page.parts import Section

ASSOCIATIONS = (
    "A path's sign is an association, not yet activation or repression: a regulator's activity can fall "
    "while its mRNA rises, and which way a factor points is a convention."
)
_ADVICE = {
    UNCONVERGED: "Estimates that drift without end mean that the data do not support this part of the model.",
    UNIDENTIFIED: "Other values of these fit equally well. Fix or remove one, and give each latent a scale.",
    NEGATIVE: "A negative variance points to a wrong model, or to too few profiles for so weak a signal.",
    BEYOND_ONE: "A correlation beyond 1 often means that two latents are one.",
}
CAPTION = "A dotted path, with its weight in brackets, is not settled."
PATHS = (
    "Each path points the way that the model has it. Its sign is an association: the two ends move together "
    "(positive) or against each other (negative). A pale dotted path, with its weight in brackets, has a 95% "
    "interval that includes zero, or most tied networks lack it: the data do not show that it exists.\n"
    "Key to the words and tables on this page:\n"
    "Factor, or latent: something unmeasured that makes genes move together, such as an active protein. A "
    "search names the factors behind a regulator's targets after it, with _A and _B.\n"
    "Standardised weight: the change in the target, in standard deviations, for one in the source. se is a "
    "weight's standard error.\n"
    "Chi-square, on its degrees of freedom (df): the misfit. A small p-value rejects the model.\n"
    f"CFI (comparative fit index): 1 is a perfect fit, and above {GOOD_CFI} is good.\n"
    f"RMSEA (root mean square error of approximation): 0 is a perfect fit, and below {GOOD_RMSEA} is good.\n"
    "SRMR (standardised root mean square residual): the typical miss of a correlation.\n"
    "BIC (Bayesian information criterion): the misfit plus a penalty for each path, so lower is better. "
    f"Models within {NEAR:g} of each other are near ties, and a path that one of them lacks is not settled.\n"
    "lhs, op, rhs: “F =~ G” means that factor F drives G, “G ~ H” that G depends on H, and “G ~~ H” that "
    "they vary together for reasons outside the model."
)
_RELATIONS = {
    "=~": "a path from {lhs} to {rhs}",
    "~": "a path from {rhs} to {lhs}",
    "~~": "a covariance of {lhs} and {rhs}",
}
SCREE = "Eigenvalues of the correlations. A factor counts while it stands above what chance gives."
_ASSUMPTIONS = (
    "The model assumes linear effects, and profiles that are independent and roughly normal. A factor is "
    "inferred from covariation alone: it need not be a protein, and other models may fit as well. A path "
    "from a measured regulator uses its mRNA in place of its activity, and a factor's direction is a "
    "convention, so the paths' signs are associations."
)


def methods(done: str, version: str, seed: int, key: str = "") -> "Section":
    from grnfit.page.parts import Section

    text = [f"{done} The analysis used grnfit {version}, with seed {seed}.", _ASSUMPTIONS, *key.splitlines()]
    return Section("Methods", text, references=[ABURATANI])


def on_fit(search: MultistartFit, modifications: pd.DataFrame) -> str:
    fit, model = search.best, search.best.model
    latents = f"unmeasured factors: {listing(model.latents)}" if model.latents else "no unmeasured factors"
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
    if found["cfi"] > GOOD_CFI and found["rmsea"] < GOOD_RMSEA:
        lines += ["The test rejects the model, though its misfit is small."]
    elif found["cfi"] > FAIR_CFI and found["rmsea"] < FAIR_RMSEA:
        lines += ["The test rejects the model, and its misfit is moderate."]
    else:
        lines += ["The fit is poor. The weights and their p-values assume a model that the data reject."]
    if len(modifications):
        top = modifications.iloc[0]
        relation = _RELATIONS[top.op].format(lhs=top.lhs, rhs=top.rhs)
        lines += [f"Adding {relation} would improve the fit most (modification index {top.mi:.1f})."]
    return "\n".join(lines)


def on_factors(moments: Moments, found: FactorSolution, rules: dict[str, int]) -> str:
    size, count = found.loadings.shape
    counts = "; ".join(f"by {words}: {rules[rule]}" for rule, words in RULES.items())
    lines = [
        f"{size} genes, {moments.n:,} profiles. Factors {counts}.",
        f"Factors extracted: {count}, which explain {found.communalities.mean():.0%} of the variance.",
    ]
    for at, column in enumerate(found.loadings.T):
        largest = np.argsort(-abs(column))[: max(2, (abs(column) >= LARGE_LOADING).sum())]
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
