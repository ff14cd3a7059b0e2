"""What a fit shows, in plain words."""

import numpy as np

from grnfit.arrays import Flags, Names
from grnfit.errors import listing
from grnfit.estimation.fit import Fit
from grnfit.estimation.stimulus import searched_rows
from grnfit.estimation.uncertainty import CALL_CONFIDENCE

_UNINFORMED = 0.1  # the data remove less than this share of the prior's variance
_SIGNIFICANT = 0.05


def given_signs(fit: Fit) -> Flags:
    """Per row of the parameter table: a free weight whose bounds allow one sign only."""
    table = fit.problem.table
    return (table.kind == "weight") & table.free & ((table.lower >= 0) | (table.upper <= 0))


def edge_verdicts(fit: Fit) -> Names:
    """Per edge: activates, represses or undetermined, or empty with no intervals.

    What the user decided is no finding: that edge is "fixed" or "sign given".
    """
    table = fit.problem.table
    verdicts = np.where(table.free, "", "fixed").astype("U12")
    if fit.uncertainty:
        rows = fit.problem.system.unknown_rows
        signs = np.where(fit.values[rows] > 0, "activates", "represses")
        verdicts[rows] = np.where(fit.uncertainty.sign_confidence >= CALL_CONFIDENCE, signs, "undetermined")
    verdicts[given_signs(fit)] = "sign given"
    return verdicts[table.of_kind("weight")]


def at_bounds(fit: Fit) -> list[int]:
    """Rows of the parameter table whose estimate lies on a bound."""
    table = fit.problem.table
    # A weight may stop a rounding error short of a bound of zero.
    margin = np.zeros(len(table))
    margin[fit.problem.system.unknown_rows] = 1e-12 * fit.problem.units * ~fit.problem.logged
    pressed = [np.isclose(fit.values, bound, rtol=1e-9, atol=margin) for bound in (table.lower, table.upper)]
    return np.flatnonzero(table.free & np.any(pressed, axis=0)).tolist() if fit.starts else []


def uninformed(fit: Fit) -> list[int]:
    """Rows of the parameter table about which the data say next to nothing."""
    if fit.uncertainty is None:
        return []
    rows = fit.problem.system.unknown_rows
    # The sparsity prior holds most searched stimuli at zero, because the data show none.
    return sorted(rows[(fit.uncertainty.informed < _UNINFORMED) & ~searched_rows(fit.problem)[rows]].tolist())


def fit_verdicts(fit: Fit) -> list[str]:
    """A sentence each on the replicates' floor and on the model with no edges."""
    if fit.adequacy is None:
        return []
    found = fit.adequacy
    if np.isnan(found.lack_of_fit):
        floor = "Without replicates, the data cannot show whether the misses are noise or the model's fault."
    else:
        floor = f"The error is {fit.lse / fit.min_lse:.2f} times the replicates' floor: " + (
            f"the model misses by more than noise explains ({_p(found.p_lack_of_fit)}). "
            "The intervals allow for that."
            if found.p_lack_of_fit < _SIGNIFICANT
            else "as good as their noise allows."
        )
    errors = f"error {fit.lse:.3g} against {found.lse_without_edges:.3g}, {_p(found.p_edges)}"
    if found.p_edges < _SIGNIFICANT:
        return [floor, f"The network fits better than the same genes with no edges ({errors})."]
    return [
        floor,
        f"The network fits no better than chance would, against the same genes with no edges ({errors}).",
    ]


def parameter_warnings(fit: Fit, most: int = 4) -> list[str]:
    kinds = {"At a bound": at_bounds(fit), "Not informed by the data": uninformed(fit)}
    return [
        f"{what}: {listing(map(fit.problem.table.name, rows), most)}." for what, rows in kinds.items() if rows
    ]


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"
