"""Simulating one condition."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from grnfit.arrays import Floats, Ints
from grnfit.expression import Condition
from grnfit.model.system import System
from grnfit.numerics.integrator import PRECISE, integrate
from grnfit.numerics.step import Setting

_MOST_STEPS = 5_000
# A steady state is the level after this many lifetimes of the slowest gene. Steps grow without limit once a
# system settles, so the long wait is cheap, and a system that keeps moving runs out of steps.
_LIFETIMES_TO_SETTLE = 1e5


@dataclass(frozen=True)
class Scenario:
    """What is done to the network."""

    condition: str = ""  # whose own parameters apply
    held: Mapping[str, float] = field(default_factory=dict)  # clamped levels: 0 deletes a gene
    stimulus: tuple[float, float] | None = None

    @classmethod
    def of(cls, condition: Condition) -> "Scenario":
        return cls(condition.name, dict.fromkeys(condition.deleted, 0.0), condition.stimulus)

    def held_levels(self, system: System) -> Floats:
        levels = np.full(len(system.number), np.nan)
        levels[[system.number[gene] for gene in self.held]] = list(self.held.values())
        return levels

    def grid(self, system: System, values: Floats, times: Floats) -> tuple[Floats, Floats, Ints]:
        """The integrator's times (from 0, with the break points), its drive, and where `times` lie in it."""
        start, end = self.stimulus or (0.0, 0.0)
        breaks = [moment for moment in (start, end) if 0 < moment < times.max(initial=0.0)]
        grid = np.unique(np.concatenate([[0.0], breaks, times]))
        drive = ((grid > start) & (grid <= end)).astype(float)
        where = np.searchsorted(grid, times)
        if np.isinf(grid[-1]):
            grid[-1] = grid[-2] + _LIFETIMES_TO_SETTLE / values[system.table.of_kind("degradation")].min()
        return grid, drive, where


def levels(
    system: System, values: Floats, scenario: Scenario, times: Floats, tolerance: float = PRECISE
) -> Floats:
    """Levels as the network's genes x times. A time of `inf` is the steady state; NaN means not reached."""
    return _run(system, values, scenario, times, tolerance, columns=0)[0]


def sensitivities(
    system: System, values: Floats, scenario: Scenario, times: Floats, tolerance: float = PRECISE
) -> tuple[Floats, Floats]:
    """The levels, and their derivatives by each unknown's parameter as genes x times x unknowns."""
    found, by_column = _run(system, values, scenario, times, tolerance, system.columns)
    unknown, wiring = system.slot_unknowns(scenario.condition), system.wiring
    filled = np.flatnonzero(unknown >= 0)
    column = wiring.column[filled]
    owner = system.unknown_gene[unknown[filled]]
    reaches = (column < wiring.core_columns) | (owner == system.position[:, None])
    by_unknown = np.zeros((*found.shape, system.unknown_rows.size))
    by_unknown[:, :, unknown[filled]] = by_column[:, :, column] * reaches[:, None, :]
    return found, by_unknown


def _run(
    system: System, values: Floats, scenario: Scenario, times: Floats, tolerance: float, columns: int
) -> tuple[Floats, Floats]:
    grid, drive, where = scenario.grid(system, values, np.asarray(times, dtype=float))
    filled = system.slot_values(values, scenario.condition)
    setting = Setting(filled, np.ones(filled.size), scenario.held_levels(system))
    found, derivatives, reached = integrate(
        system.wiring, setting, grid, drive, tolerance, _MOST_STEPS, columns
    )
    found[reached:] = np.nan
    return found[where].T[system.position], derivatives[where].transpose(1, 0, 2)[system.position]
