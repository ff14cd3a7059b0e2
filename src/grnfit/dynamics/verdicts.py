"""What a fit shows, in plain words."""

import numpy as np

from grnfit.errors import listing
from grnfit.experiment.parameters import BASELINE, WEIGHT
from grnfit.inference.constants import CALL_CONFIDENCE, SIGNIFICANT, UNINFORMED
from grnfit.inference.fit import Adequacy, Estimate
from grnfit.inference.noise import replicate_scatter
from grnfit.inference.stimulus import searched_rows
from grnfit.numerics import Floats, Names

_NEAR_NOISE = 1.5
CALLS, SIGNS = ["activates", "represses"], ["positive", "negative"]


def associations(fit: Estimate) -> Names:
    """Per edge: positive, negative or undetermined, or empty with no intervals."""
    signs = np.where(fit.values[fit.problem.table.of_kind(WEIGHT)] > 0, "positive", "negative")
    return _unless_given(fit, np.where(fit.association_confidence >= CALL_CONFIDENCE, signs, "undetermined"))


def edge_verdicts(fit: Estimate) -> Names:
    """Per edge: activates, represses, no effect or undetermined, or empty with no intervals."""
    return _unless_given(fit, fit.calls.verdict if fit.calls else "undetermined")


def edge_reasons(fit: Estimate) -> Names:
    return _unless_given(
        fit, fit.calls.reason if fit.calls else fit.why_no_call, "the weight was given", "the sign was given"
    )


def sign_confidence(fit: Estimate) -> Floats:
    """With nothing to fix a regulator's direction, either sign is as likely as the other."""
    return np.where(np.isnan(fit.association_confidence), np.nan, fit.calls.confidence if fit.calls else 0.5)


def _unless_given(
    fit: Estimate, found: Names | str, fixed: str = "fixed", signed: str = "sign given"
) -> Names:
    """What the user decided is no finding."""
    table = fit.problem.table
    rows = table.of_kind(WEIGHT)
    return np.select(
        [~table.free[rows], table.signed[rows]], [fixed, signed], found if fit.uncertainty else ""
    )


def oriented_genes(fit: Estimate) -> set[str]:
    """Those for which something fixes the direction of their activity."""
    return set(np.array(fit.problem.network.genes)[fit.calls.oriented].tolist() if fit.calls else fit.trusted)


def at_bounds(fit: Estimate) -> list[int]:
    """Rows of the parameter table whose estimate lies on a bound."""
    table = fit.problem.table
    # A weight may stop a rounding error short of a bound of zero.
    margin = np.zeros(len(table))
    margin[fit.problem.system.unknown_rows] = 1e-12 * fit.problem.units * ~fit.problem.logged
    pressed = [np.isclose(fit.values, bound, rtol=1e-9, atol=margin) for bound in (table.lower, table.upper)]
    return np.flatnonzero(table.free & np.any(pressed, axis=0)).tolist() if fit.starts else []


def uninformed(fit: Estimate) -> list[int]:
    """Rows of the parameter table about which the data say next to nothing."""
    if fit.uncertainty is None:
        return []
    problem, rows = fit.problem, fit.problem.system.unknown_rows
    # Priors hold most searched stimuli and baselines at zero, because the data show none.
    idle = searched_rows(problem) | (problem.table.kind == BASELINE)
    idle |= np.isin(problem.table.gene, np.array(problem.network.genes)[problem.is_unfitted])
    return sorted(rows[(fit.uncertainty.informed < UNINFORMED) & ~idle[rows]].tolist())


def is_supported(fit: Estimate) -> bool | None:
    if fit.adequacy is None or np.isnan(fit.adequacy.p_wiring):
        return None
    return bool(fit.adequacy.p_wiring <= SIGNIFICANT)


def whole_verdict(fit: Estimate) -> str:
    """The outcome of the control of the whole fit, or nothing for a fit that was not tested."""
    if fit.adequacy is None or not fit.problem.network.edges:
        return ""
    if not fit.calls:
        return "The whole fit has not been tested against shuffled wiring. Fit again to test it."
    if (supported := is_supported(fit)) is None:
        return "The whole fit cannot be tested against shuffled wiring: too few genes differ in regulators."
    if supported:
        return (
            "The whole fit passes its control: the wiring explains the data better than shuffled wiring "
            f"({_p(fit.adequacy.p_wiring)})."
        )
    return (
        "The whole fit fails its control: the data do not tell its wiring from shuffled wiring "
        f"({_p(fit.adequacy.p_wiring)})."
    )


def noise_by_gene(fit: Estimate) -> Floats:
    """What a report calls noise: the standard deviation between replicates. It is NaN with none."""
    scatter = replicate_scatter(fit.problem)
    variance = scatter.squares / np.where(scatter.df > 0, scatter.df, np.nan)
    return np.sqrt(variance) * fit.problem.observation.error_unit


def error_units(fit: Estimate) -> str:
    return "log2 units" if fit.problem.observation.logarithmic else "the data's units"


def fit_quality(fit: Estimate) -> list[str]:
    """How much the equations explain, how their misses compare with the noise, and where they failed."""
    found, sentences = fit.adequacy, []
    if found and np.isfinite(found.lack_of_fit):
        df = replicate_scatter(fit.problem).df
        pooled = np.sqrt(np.nansum(noise_by_gene(fit) ** 2 * df) / df.sum())
        sentences.append(
            f"The noise, or standard deviation between replicates, is {pooled:.2g} in {error_units(fit)}."
        )
    if found and np.isfinite(found.explained):
        share = f"{found.explained:.0%}" if found.explained > 0 else "none"
        sentences.append(f"The equations account for {share} of the variation between times and conditions.")
    if found:
        sentences.append(_against_noise(found))
    if fit.calls and (bad := np.array(fit.problem.network.genes)[fit.calls.badly_fitted].tolist()):
        sentences.append(f"Badly fitted, so that no edge into them is called: {listing(bad, 5)}.")
    if followed := fit.problem.followed:
        sentences.append(f"These regulators act through their smoothed measurements: {listing(followed, 5)}.")
    return sentences


def _against_noise(found: Adequacy) -> str:
    if np.isnan(found.lack_of_fit):
        return "Without replicates, the data cannot show whether the misses are noise or the model's fault."
    misses = f"They miss the replicates' means by {found.lack_of_fit**0.5:.1f} times what noise would explain"
    if found.p_lack_of_fit < SIGNIFICANT:
        return f"{misses}, so the model lacks something ({_p(found.p_lack_of_fit)})."
    if found.lack_of_fit > _NEAR_NOISE**2:
        return f"{misses}, but there are too few values to tell whether that is chance."
    return f"{misses}, which is within chance."


def parameter_warnings(fit: Estimate, most: int = 4) -> list[str]:
    kinds = {"At a bound": at_bounds(fit), "Not informed by the data": uninformed(fit)}
    return [
        f"{what}: {listing(map(fit.problem.table.name, rows), most)}." for what, rows in kinds.items() if rows
    ]


def _p(value: float) -> str:
    return "p <= 0.001" if value <= 0.001 else f"p = {value:.2g}"
