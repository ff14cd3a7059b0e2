"""Where a strain starts if it was grown for generations with some genes deleted or overexpressed.

The fitted equations describe the cells after time 0. Before it they are taken to have had the same weights,
with each gene's activation shifted by just enough to hold the unperturbed strain at its starting levels.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from grnfit.experiment.parameters import DEGRADATION, INITIAL, PRODUCTION, THRESHOLD
from grnfit.model.system import System, slots_of
from grnfit.numerics import Floats
from grnfit.numerics.integrator import FINE, ROUGH, integrate
from grnfit.numerics.rates import productions
from grnfit.numerics.step import Setting

_LIFETIMES, _MOST_STEPS = 30.0, 5_000  # few enough that an oscillating network gives a start too
_MOST_OCCUPANCY = 0.9  # a gene that starts above its fitted ceiling is still open to regulation
_TINY = 1e-12


def with_settled_start(
    system: System, setting: Setting, unperturbed: Setting, genes: Sequence[str]
) -> Setting:
    """`genes` are those that the perturbation reaches. All others keep their starting levels."""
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
