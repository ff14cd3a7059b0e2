"""The activities of a fit, and what each regulator does, as tables."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from grnfit.dynamics.tables import dense_times, edge_table
from grnfit.dynamics.verdicts import oriented_genes
from grnfit.inference.latent import constants
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.latent.knockouts import Mutants

_REGULATORS: WeakKeyDictionary[LatentFit, pd.DataFrame] = WeakKeyDictionary()


def activity_table(fit: LatentFit) -> pd.DataFrame:
    """Of the regulators with an unmeasured activity, at the times of the trajectories."""
    parts, names = [], np.array(fit.latent, dtype=object)
    for number, series in enumerate(fit.expression.conditions):
        times = dense_times(fit, [series])
        band = fit.activity_band(number, times)[:, : names.size].reshape(3, -1)
        place = {
            "regulator": names.repeat(times.size),
            "condition": series.name,
            "time": np.tile(times, names.size),
        }
        parts.append(pd.DataFrame(place | dict(zip(("activity", "lower", "upper"), band, strict=True))))
    table = pd.concat(parts)
    table = table.sort_values("regulator", kind="stable", key=lambda one: one.map(list(names).index))
    return table.reset_index(drop=True).assign(**fit.expression.unit_column)


def regulator_table(fit: LatentFit) -> pd.DataFrame:
    """Each regulator in the condition where it carries most of the response, the strongest first."""
    if fit not in _REGULATORS:
        conditions, edges = fit.expression.conditions, edge_table(fit)
        moving = [n for n, one in enumerate(conditions) if one.is_course or fit.knots.wild_types[n] != n]
        usual = [number for number in moving if not conditions[number].perturbed] or moving or [0]
        strains = [Mutants(fit, number, fit.knots.times_of[number]) for number in usual]
        carried = np.array([strain.carried_by_each() for strain in strains])
        shares = carried / np.maximum([[strain.whole_response] for strain in strains], 1e-12)
        oriented = oriented_genes(fit)
        table = pd.DataFrame(
            _regulator(strains[best], row, shares[best, row], fit.acting[row] in oriented)
            for row, best in enumerate(carried.argmax(axis=0))
        )
        for verdict in ("activates", "represses"):
            table[verdict] = table.regulator.map((edges.verdict == verdict).groupby(edges.regulator).sum())
        table.insert(2, "targets", table.regulator.map(edges.regulator.value_counts()))
        table = table.iloc[np.argsort(-carried.sum(axis=0), kind="stable")].reset_index(drop=True)
        _REGULATORS[fit] = table.assign(**fit.expression.unit_column)
    return _REGULATORS[fit].copy()


def _regulator(strain: Mutants, row: int, share: float, oriented: bool) -> dict[str, object]:
    fit, gene = strain.fit, strain.fit.acting[row]
    own, times = strain.course.own, strain.times
    change = fit.curves.value[row, own] - fit.curves.value[row, strain.start]
    scores = np.abs(change) / np.sqrt(fit.curves.variance[row, own] + 1e-12)
    clear = scores > constants.ORIENTED
    peak = int(np.argmax(np.abs(change) * clear))
    direction = "up" if change[peak] > 0 else "down"
    if not oriented and gene in fit.latent:
        direction = "unknown"
    # The early knot is held near the first sample's, so the data say no more than "by the first sample".
    sampled = np.isin(times, fit.expression.conditions[strain.condition].times)
    reached = np.flatnonzero(
        sampled & (change * np.sign(change[peak]) >= abs(change[peak]) / 2) & (times > 0)
    )
    moves = clear.any() and reached.size
    timed = moves and np.isfinite(times[reached[0]])
    return {
        "regulator": gene,
        "acts_through": "activity" if gene in fit.latent else "mRNA",
        "share_of_response": share,
        "condition": fit.expression.conditions[strain.condition].name,
        "direction": direction if moves else "none",
        "half_way_by": times[reached[0]] if timed else np.nan,
        "peak_time": max(times[peak], times[reached[0]]) if timed else np.nan,
    }
