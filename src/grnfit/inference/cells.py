"""The data as the objective sees them: a cell for each gene at each point of the integrator's grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grnfit.experiment import Condition, Expression, Scale
from grnfit.model.scenario import Scenario
from grnfit.model.system import System
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.terms import Design

_ROUNDING, _FAR_BELOW_NOISE = 0.01, 0.35  # means this near zero were made so


def lay_out(system: System, conditions: Sequence[Condition], logged: Flags) -> tuple[Design, list[Ints]]:
    """The design, and the grid point of each distinct time of each condition."""
    values = system.table.value
    held, curve = zip(*(Scenario.of(series).clamps(system) for series in conditions), strict=True)
    grids = (Scenario.of(series).grid(system, values, np.unique(series.times)) for series in conditions)
    times, drives, places = zip(*grids, strict=True)
    design = Design(
        grid_start=np.cumsum([0, *map(len, times)]),
        times=np.concatenate(times),
        drive=np.concatenate(drives),
        held=np.array(held),
        curve=np.array(curve),
        curves=system.curves,
        values=np.array([system.slot_values(values, series.name) for series in conditions]),
        unknown=np.array([system.slot_unknowns(series.name) for series in conditions]),
        logged=logged,
        place=system.place,
    )
    return design, [first + where for first, where in zip(design.grid_start, places, strict=False)]


@dataclass(frozen=True, eq=False)
class Cells:
    """Cell means and scatter on the fitting scale, as the integrator's grid points x the network's genes."""

    condition: Ints  # per grid point
    time: Floats  # per grid point
    count: Ints
    mean: Floats
    scatter: Floats
    deleted: Flags  # the gene is deleted in that condition

    @classmethod
    def of(cls, system: System, design: Design, places: list[Ints], fitted: Sequence[Condition]) -> "Cells":
        which = np.repeat(np.arange(len(fitted)), np.diff(design.grid_start))
        deleted, time = system.from_kernels(design.held == 0)[which], design.times.copy()
        count, (mean, scatter) = np.zeros(deleted.shape, dtype=np.int64), np.zeros((2, *deleted.shape))
        for points, series in zip(places, fitted, strict=True):
            summary = series.replicates
            count[points], mean[points], scatter[points] = summary.count.T, summary.mean.T, summary.scatter.T
            time[points] = summary.times
        return cls(which, time, count, mean, scatter, deleted)

    def highest_levels(self, scale: Scale) -> Floats | None:
        """Each gene's top level, or NaN. Not the very highest, which noise inflates. Ratios have none."""
        if scale.relative:
            return None
        seen = (self.count > 0) & ~self.deleted
        measured, top = seen.any(axis=0), np.full(seen.shape[1], np.nan)
        top[measured] = np.nanquantile(np.where(seen, self.mean, np.nan)[:, measured], 0.98, axis=0)
        return 2**top if scale.log_noise else top

    def divisors(self, data: Expression, noise: float) -> Flags:
        """Those at time 0 whose ratios look as if they were divided by themselves."""
        found = np.zeros(self.count.shape, dtype=bool)
        for point in np.flatnonzero((self.time == 0) & self.count.any(axis=1)).tolist():
            count, mean = (part[point, ~self.deleted[point]] for part in (self.count, self.mean))
            spread = np.sqrt(count @ mean**2 / max(np.count_nonzero(count), 1))
            if data.starts_at_zero(data.conditions[self.condition[point]]):
                found[point] = spread < max(_ROUNDING, _FAR_BELOW_NOISE * noise)
        return found
