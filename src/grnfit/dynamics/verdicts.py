"""What a fit shows, in plain words."""

import numpy as np

from grnfit.errors import listing
from grnfit.expression.parameters import BASELINE, WEIGHT
from grnfit.inference.calls import BY_MUTANT
from grnfit.inference.constants import CALL_CONFIDENCE, SIGNIFICANT, UNINFORMED
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Adequacy, Fit
from grnfit.inference.hyperparameters import searched_rows
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.methods import RIDGE, method_of
from grnfit.inference.objectives import STANDARD
from grnfit.inference.ridge import Regression
from grnfit.numerics import Floats, Names

_NEAR_NOISE = 1.5
CALLS, SIGNS = ["activates", "represses"], ["positive", "negative"]


def associations(fit: Estimate) -> Names:
    """Per edge: positive, negative or undetermined, or empty with no intervals."""
    signs = np.where(fit.weights > 0, "positive", "negative")
    clear = fit.association_confidence >= CALL_CONFIDENCE
    if isinstance(fit, LatentFit):  # an activity of unknown direction may as well be turned over
        arbitrary = set(fit.latent) - oriented_genes(fit)
        clear &= np.array([regulator not in arbitrary for regulator, _ in fit.network.edges])
    return _unless_given(fit, np.where(clear, signs, "undetermined"))


def edge_verdicts(fit: Estimate) -> Names:
    """Per edge: activates, represses, no effect or undetermined, or empty with no intervals."""
    return _unless_given(fit, fit.verdicts.verdict)


def edge_reasons(fit: Estimate) -> Names:
    return _unless_given(fit, fit.verdicts.reason, "the weight was given", "the sign was given")


def sign_confidence(fit: Estimate) -> Floats:
    return np.where(np.isnan(fit.association_confidence), np.nan, fit.verdicts.confidence)


def _unless_given(
    fit: Estimate, found: Names | str, fixed: str = "fixed", signed: str = "sign given"
) -> Names:
    """What the user decided is no finding."""
    table = fit.table
    rows = table.of_kind(WEIGHT)
    held = ~table.free[rows] & (not isinstance(fit, LatentFit))  # there, such an edge could not be tested
    return np.select([held, table.signed[rows]], [fixed, signed], found if fit.uncertainty else "")


def oriented_genes(fit: Estimate) -> set[str]:
    """Those for which something fixes the direction of their activity."""
    return set(np.array(fit.network.genes)[fit.verdicts.oriented].tolist())


def at_bounds(fit: Estimate) -> list[int]:
    """Rows of the parameter table whose estimate lies on a bound."""
    table = fit.table
    # A weight may stop a rounding error short of a bound of zero.
    margin = np.zeros(len(table))
    margin[fit.unknown_rows] = 1e-12 * (
        fit.problem.units * ~fit.problem.logged if isinstance(fit, Fit) else 1
    )
    pressed = [np.isclose(fit.values, bound, rtol=1e-9, atol=margin) for bound in (table.lower, table.upper)]
    return np.flatnonzero(table.free & np.any(pressed, axis=0)).tolist() if fit.was_estimated else []


def uninformed(fit: Estimate) -> list[int]:
    """Rows of the parameter table about which the data say next to nothing."""
    if fit.uncertainty is None:
        return []
    # Priors hold most searched stimuli and baselines at zero, because the data show none.
    rows, idle = fit.unknown_rows, fit.table.kind == BASELINE
    if isinstance(fit, Fit):
        idle |= searched_rows(fit.problem) | np.isin(
            fit.table.gene, np.array(fit.network.genes)[fit.problem.is_unfitted]
        )
    return sorted(rows[(fit.uncertainty.informed < UNINFORMED) & ~idle[rows]].tolist())


def is_supported(fit: Estimate) -> bool | None:
    return None if np.isnan(p := fit.p_wiring) else bool(p <= SIGNIFICANT)


def whole_verdict(fit: Estimate) -> str:
    """The outcome of the control of the whole fit, or nothing for a fit that was not tested."""
    if not fit.uncertainty or not fit.network.edges:
        return ""
    if isinstance(fit, Fit) and not fit.calls:
        return "The whole fit has not been tested against shuffled wiring. Fit again to test it."
    if (supported := is_supported(fit)) is None:
        return "The whole fit cannot be tested against shuffled wiring: too few genes differ in regulators."
    if supported:
        return (
            "The whole fit passes its control: the wiring explains the data better than shuffled wiring "
            f"({_p(fit.p_wiring)})."
        )
    return (
        "The whole fit fails its control: the data do not tell its wiring from shuffled wiring "
        f"({_p(fit.p_wiring)})."
    )


def without_genome(fit: Estimate) -> str:
    """What is left open by calls from a mutant that no other genes were compared with."""
    if not np.any(np.isin(edge_verdicts(fit), CALLS) & (fit.verdicts.reason == BY_MUTANT)):
        return ""
    return (
        "The mutants' effects were not compared with genes outside the network, so a change of the whole "
        "cell could pass for regulation. Fit the whole genome's table to rule that out."
    )


def noise_by_gene(fit: Estimate) -> Floats:
    """What a report calls noise: the standard deviation between replicates. It is NaN with none."""
    return np.sqrt(fit.scatter.unshrunk) * fit.observation.error_unit


def error_units(fit: Estimate) -> str:
    return "log2 units" if fit.observation.logarithmic else "the data's units"


def fit_quality(fit: Fit) -> list[str]:
    """How much the equations explain, how their misses compare with the noise, and where they failed."""
    found, sentences = fit.adequacy, []
    if found and np.isfinite(found.lack_of_fit):
        df = fit.scatter.df
        pooled = np.sqrt(np.nansum(noise_by_gene(fit) ** 2 * df) / df.sum())
        sentences.append(
            f"The noise, or standard deviation between replicates, is {pooled:.2g} in {error_units(fit)}."
        )
    if found and np.isfinite(found.explained):
        share = f"{found.explained:.0%}" if found.explained > 0 else "none"
        sentences.append(f"The equations account for {share} of the variation between times and conditions.")
    if found:
        sentences.append(_against_noise(found))
    if fit.calls and (bad := np.array(fit.network.genes)[fit.calls.badly_fitted].tolist()):
        sentences.append(f"Badly fitted, so that no edge into them is given a sign: {listing(bad, 5)}.")
    if followed := fit.problem.model.followed:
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


def how_found(fit: Estimate) -> str:
    if isinstance(fit, Fit):
        return method_of(fit).summary(fit)
    if isinstance(fit, LatentFit):
        return f"The activities and their targets were fitted together, in {fit.iterations} steps."
    summed = np.nansum(fit.rmse**2)
    return f"Each gene was regressed on its regulators. Their mean squared errors add up to {summed:.4g}."


def fitted_label(fit: Estimate) -> str:
    return "fitted from the measured regulators" if isinstance(fit, Regression) else "fitted"


def objective_name(fit: Estimate) -> str:
    return (
        fit.problem.objective if isinstance(fit, Fit) else STANDARD if isinstance(fit, LatentFit) else RIDGE
    )


def parameter_warnings(fit: Estimate, most: int = 4) -> list[str]:
    kinds = {"At a bound": at_bounds(fit), "Not informed by the data": uninformed(fit)}
    return [f"{what}: {listing(map(fit.table.name, rows), most)}." for what, rows in kinds.items() if rows]


def _p(value: float) -> str:
    return "p <= 0.001" if value <= 0.001 else f"p = {value:.2g}"
