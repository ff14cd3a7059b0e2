"""Simulating one condition."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logit

from grnfit.expression import Condition
from grnfit.expression.parameters import DEGRADATION, INITIAL, PRODUCTION, THRESHOLD
from grnfit.model.parameters import Values
from grnfit.model.system import System, slots_of
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.integrator import FINE, PRECISE, ROUGH, integrate
from grnfit.numerics.kinetics import productions
from grnfit.numerics.step import ConditionEquations

_LIFETIMES, _MOST_STEPS = 30.0, 5_000  # few enough that an oscillating network gives a start too
_MOST_OCCUPANCY = 0.9  # a gene that starts above its fitted ceiling is still open to regulation
_TINY = 1e-12
# A steady state is the level after this many lifetimes of the slowest gene. Steps grow without limit once a
# system settles, so the long wait is cheap, and a system that keeps moving runs out of steps.
LIFETIMES_TO_SETTLE = 1e5


def with_settled_start(
    system: System, setting: ConditionEquations, unperturbed: ConditionEquations, genes: Sequence[str]
) -> ConditionEquations:
    """Where a strain starts if it was grown for generations with some genes deleted or overexpressed.

    Before time 0 the cells are taken to have had the fitted weights, with each gene's activation shifted by
    just enough to hold the unperturbed strain at its starting levels. `genes` are those that the perturbation
    reaches. All others keep their starting levels.
    """
    wiring, values = system.wiring, setting.values.copy()
    usual = integrate(wiring, unperturbed, np.zeros(1), np.zeros(1), ROUGH, _MOST_STEPS, 0)[0][0]
    moving = system.numbers(genes) + system.seen_numbers(genes)
    held = np.where(wiring.is_protein, np.nan, usual)
    held[moving] = setting.held[moving]
    before = setting._replace(values=_at_rest(system, values, usual), held=held, curve=np.full(held.size, -1))
    slowest = values[slots_of(wiring, DEGRADATION)[system.numbers(genes)]].min()
    times = np.array([0.0, _LIFETIMES * (1 / slowest + system.model.delay)])
    levels, _, reached = integrate(wiring, before, times, np.zeros(2), FINE, _MOST_STEPS, 0)
    values[slots_of(wiring, INITIAL)[moving]] = levels[1, moving] if reached == times.size else np.nan
    return setting._replace(values=values)


def _at_rest(system: System, values: Floats, levels: Floats) -> Floats:
    """The slots' values, changed so that these levels are a steady state."""
    wiring, values = system.wiring, values.copy()
    rates, made = slots_of(wiring, PRODUCTION), productions(wiring, values, levels)
    needed = values[slots_of(wiring, DEGRADATION)] * levels
    if system.kinetics.additive:
        values[rates] += needed - made
        return values
    if system.kinetics.has_threshold:
        ceiling = np.maximum(values[rates], _TINY)
        occupancy = np.clip(made / ceiling, _TINY, 1 - _TINY)
        wanted = np.clip(needed / ceiling, _TINY, np.maximum(occupancy, _MOST_OCCUPANCY))
        values[slots_of(wiring, THRESHOLD)] += logit(occupancy) - logit(wanted)
        made = productions(wiring, values, levels)
    values[rates] *= needed / np.maximum(made, 1e-300)
    return values


@dataclass(frozen=True)
class Scenario:
    """A scenario to simulate: the genes that are held, and any stimulus."""

    condition: str = ""  # whose own parameters apply
    held: Mapping[str, float] = field(default_factory=dict)  # clamped levels: 0 deletes a gene
    stimulus: tuple[float, float] | None = None
    settled: tuple[str, ...] = ()  # newly held genes and all that they reach, at rest before time 0

    @classmethod
    def of(cls, condition: Condition) -> "Scenario":
        return cls(condition.name, dict.fromkeys(condition.deleted, 0.0), condition.stimulus)

    def clamps(self, system: System) -> tuple[Floats, Ints]:
        """`held` and `curve`, as in a `ConditionEquations`."""
        curve = system.curves_in(self.condition)
        held = np.where(curve >= 0, 1.0, np.nan)
        for gene, level in self.held.items():
            numbers = system.numbers([gene]) + system.seen_numbers([gene])
            held[numbers], curve[numbers] = level, -1
        return held, curve

    def settings(self, system: System, draws: Values) -> Iterator[ConditionEquations]:
        """One for each row of `draws`."""
        filled = system.slot_values(draws, self.condition)
        shared = np.ones(filled.shape[1]), *self.clamps(system), system.curves
        settings = (ConditionEquations(values, *shared) for values in filled)
        if not self.settled:
            return settings
        before = {gene: level for gene, level in self.held.items() if gene not in self.settled}
        pairs = zip(settings, Scenario(self.condition, before).settings(system, draws), strict=True)
        return (with_settled_start(system, *pair, self.settled) for pair in pairs)

    def grid(self, system: System, values: Values, times: Floats) -> tuple[Floats, Floats, Ints]:
        """The integrator's times (from 0, with the break points), its drive, and where `times` lie in it.

        The first has the leading axes of `values`, since the time to settle depends on them.
        """
        start, end = self.stimulus or (0.0, 0.0)
        moments = np.append([start, end], system.curves.breaks)
        breaks = moments[(moments > 0) & (moments < times.max(initial=0.0))]
        grid = np.unique(np.concatenate([[0.0], breaks, times]))
        drive = ((grid > start) & (grid <= end)).astype(float)
        where = np.searchsorted(grid, times)
        grids = np.full((*values.shape[:-1], grid.size), grid)
        if np.isinf(grid[-1]):
            slowest = values[..., system.table.of_kind(DEGRADATION)].min(axis=-1)
            grids[..., -1] = grid[-2] + LIFETIMES_TO_SETTLE / slowest
        return grids, drive, where


def levels(
    system: System, values: Values, scenario: Scenario, times: Floats, tolerance: float = PRECISE
) -> Floats:
    """The equations' levels as genes x times. A time of `inf` is the steady state; NaN means not reached."""
    ((found, _),) = _runs(system, values[None], scenario, times, tolerance)
    return system.from_kernels(found).T


def seen_levels(
    system: System,
    values: Values,
    scenario: Scenario,
    times: Floats,
    tolerance: float = PRECISE,
    wanted: Collection[str] | None = None,
) -> Floats:
    """`levels` as the targets see them, so with a followed regulator at its smoothed measurements.

    `values` may have a leading axis of draws, which carries over. If only some genes are `wanted`, the levels
    of the others mean nothing.
    """
    needed = None if wanted is None else system.upstream(system.seen_numbers(wanted))
    runs = _runs(system, np.atleast_2d(values), scenario, times, tolerance, needed=needed)
    found = np.array([found for found, _ in runs]).mT[:, system.seen]
    return found.reshape(values.shape[:-1] + found.shape[1:])


def sensitivities(
    system: System, values: Values, scenario: Scenario, times: Floats, tolerance: float = PRECISE
) -> tuple[Floats, Floats]:
    """The levels, and their derivatives by each unknown's parameter as genes x times x unknowns."""
    ((found, by_column),) = _runs(system, values[None], scenario, times, tolerance, system.columns)
    return system.from_kernels(found).T, system.by_unknown(by_column, scenario.condition)


def _runs(
    system: System,
    draws: Values,
    scenario: Scenario,
    times: Floats,
    tolerance: float,
    columns: int = 0,
    needed: Flags | None = None,
) -> Iterator[tuple[Floats, Floats]]:
    """The kernels' genes that are not `needed` are clamped, which saves solving their equations."""
    grids, drive, where = scenario.grid(system, draws, np.asarray(times, dtype=float))
    clamps: dict[str, Any] = {}
    if needed is not None:
        held, curve = scenario.clamps(system)
        clamps = {"held": np.where(needed, held, 1.0), "curve": np.where(needed, curve, -1)}
    for grid, setting in zip(grids, scenario.settings(system, draws), strict=True):
        found, derivatives, reached = integrate(
            system.wiring, setting._replace(**clamps), grid, drive, tolerance, _MOST_STEPS, columns
        )
        found[reached:] = np.nan
        yield found[where], derivatives[where].transpose(1, 0, 2)
