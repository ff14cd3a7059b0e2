"""The integrator: adaptive collocation steps along a condition's time grid."""

import math

import numpy as np

from grnfit.numerics import Floats
from grnfit.numerics.collocation import NODES
from grnfit.numerics.compiler import entries, kernel, routine
from grnfit.numerics.quads import put, quad
from grnfit.numerics.step import (
    ConditionEquations,
    StepArrays,
    accept_step,
    new_scratch,
    start_rates,
    step_sensitivities,
    try_step,
)
from grnfit.numerics.terms import curve_level
from grnfit.numerics.wiring import DEGRADATION, INITIAL, Sparsity, Wiring, gene_slot, nonzero_quads

# The error estimate is of order 4 and the scheme of order 7, so true errors lie far below these.
ROUGH, FINE, PRECISE = 1e-2, 1e-4, 1e-6  # for searching, for fitting, and for curves


@routine
def advance(
    wiring: Wiring,
    setting: ConditionEquations,
    times: Floats,
    drive: Floats,
    tolerance: float,
    most_steps: int,
    levels: Floats,
    sensitivities: Floats,
    scratch: StepArrays,
) -> int:
    """Fill `levels` (times x genes) and `sensitivities` (times x genes x columns, perhaps of no columns).

    `drive[k]` is the input between times k - 1 and k. Returns how many of the times were reached: fewer than
    all when an interval needs more than `most_steps`.
    """
    fastest = _start(wiring, setting, scratch.sparsity, times[0], levels[0], sensitivities[0])
    proposal, elapsed = math.inf, 0.0
    for index in range(1, times.size):
        level, sensitivity = levels[index], sensitivities[index]
        for gene in range(level.size):
            level[gene] = levels[index - 1, gene]
            for column in entries(nonzero_quads(scratch.sparsity, gene)):
                put(sensitivity, quad(sensitivities, index - 1, gene, column), gene, column)
        if index == 1 or drive[index] != drive[index - 1]:
            start_rates(wiring, setting, drive[index], level, scratch)
            elapsed = 0.0
        remaining, attempts = times[index] - times[index - 1], 0
        while remaining > 0.0:
            attempts += 1
            if attempts > most_steps:
                return index
            # Sensitivities have a transient even when the levels are at rest, so steps start short.
            longest = min(proposal, max(3.0 / fastest, 3.0 * elapsed))
            # Equal parts keep the mesh fixed under small changes, and so keep the objective smooth.
            step = remaining / np.ceil(remaining / longest)
            now = times[index] - remaining
            error = try_step(wiring, setting, drive[index], level, now, step, tolerance, scratch)
            factor = max(0.1, 0.9 * (error + 1e-30) ** (-1.0 / (NODES + 1)))
            proposal = step * factor
            if error <= 1.0:
                if sensitivity.shape[1] > 0:
                    step_sensitivities(wiring, setting.stretch, sensitivity, step, scratch)
                accept_step(level, step, scratch)
                remaining = remaining - step if remaining > 1.5 * step else 0.0
                elapsed += step
    return times.size


@routine
def _start(
    wiring: Wiring,
    setting: ConditionEquations,
    sparsity: Sparsity,
    time: float,
    level: Floats,
    sensitivity: Floats,
) -> float:
    """Write the starting levels and their sensitivities. Returns the fastest degradation rate."""
    fastest = 0.0
    for gene in range(level.size):
        slot, free = gene_slot(wiring, gene, INITIAL), math.isnan(setting.held[gene])
        level[gene] = setting.values[slot] if free else setting.held[gene]
        if setting.curve[gene] >= 0:
            level[gene] = curve_level(setting.curves, setting.curve[gene], time)
        for column in entries(nonzero_quads(sparsity, gene)):
            put(sensitivity, 0.0, gene, column)
        if free and 0 <= wiring.column[slot] < sensitivity.shape[1]:
            sensitivity[gene, wiring.column[slot]] = setting.stretch[slot]
        fastest = max(fastest, setting.values[gene_slot(wiring, gene, DEGRADATION)])
    for gene in range(level.size):
        if wiring.is_protein[gene]:  # it starts in balance with its mRNA
            source = wiring.regulator[wiring.edge_start[gene]]
            level[gene] = level[source]
            for column in entries(nonzero_quads(sparsity, source)):
                put(sensitivity, quad(sensitivity, source, column), gene, column)
    return fastest


@kernel
def integrate(
    wiring: Wiring,
    setting: ConditionEquations,
    times: Floats,
    drive: Floats,
    tolerance: float,
    most_steps: int,
    columns: int,
) -> tuple[Floats, Floats, int]:
    """The levels, all or no `columns` of their sensitivities, and the times reached: see `advance`."""
    levels = np.zeros((times.size, wiring.genes))
    sensitivities = np.zeros((times.size, wiring.genes, columns))
    scratch = new_scratch(wiring, columns)
    count = advance(wiring, setting, times, drive, tolerance, most_steps, levels, sensitivities, scratch)
    return levels, sensitivities, count
