"""What the fitted network does when genes are deleted."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from grnfit.analysis.tables import curve_table, curve_times
from grnfit.errors import Faults, InputError, listing, notices
from grnfit.estimation.fit import Fit
from grnfit.model.scenario import Scenario


def simulate(
    fit: Fit,
    knockout: str | Iterable[str] = (),
    *,
    each_knockout: bool = False,
    steady_state: bool = False,
    times: Sequence[float] | None = None,
) -> pd.DataFrame:
    """Curves of the unperturbed network, and of the network with all genes in `knockout` deleted together."""
    problem, faults = fit.problem, Faults()
    deleted = []
    for name in [knockout] if isinstance(knockout, str) else knockout:
        with faults.collecting():
            deleted.append(problem.network.find(name))
    faults.raise_if_any()
    moments = (
        np.array([] if steady_state else curve_times(fit)) if times is None else np.array(times, dtype=float)
    )
    if not np.all(moments >= 0):
        raise InputError("Times to simulate must be zero or later.")
    moments = np.union1d(moments, [np.inf] if steady_state else [])
    strains = [[], deleted, *([gene] for gene in problem.network.genes if each_knockout)]
    parts = {}
    for genes in strains:
        value = problem.observe(fit.values, Scenario(held=dict.fromkeys(genes, 0.0)), moments)
        parts["+".join(dict.fromkeys(genes))] = curve_table(problem.network.genes, moments, value=value)
    if unsettled := [
        name or "the unperturbed network" for name, part in parts.items() if part.value.isna().any()
    ]:
        notices.warning(f"These do not settle, so their late values are left empty: {listing(unsettled)}.")
    return pd.concat(parts, names=["knockout"]).reset_index(level=0).reset_index(drop=True)
