"""How well `simulate` reproduces the mutants that were measured, beside a guess of no change."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.dynamics.bands import perturbed_curves
from grnfit.errors import plural
from grnfit.experiment import Condition
from grnfit.experiment.design import wild_types_of
from grnfit.experiment.measurements import Replicates
from grnfit.inference.fit import Fit
from grnfit.model.scenario import Scenario
from grnfit.numerics import Floats

_MOST_MUTANTS = 200


@dataclass(frozen=True)
class MutantCheck:
    """The root mean squared errors of simulated knockouts, over the genes downstream of each deletion."""

    mutants: int
    error: float
    error_of_no_change: float

    def __str__(self) -> str:
        verdict = "better" if self.error < self.error_of_no_change else "no better"
        return (
            f"On {plural(self.mutants, 'mutant')} in the data, simulated knockouts do {verdict} than "
            f"a guess of no change: they miss the genes downstream by {self.error:.3g}, against "
            f"{self.error_of_no_change:.3g}. Those mutants were fitted, so expect less of a new one."
        )


def check_on_mutants(fit: Fit) -> MutantCheck | None:
    """None if no deletion was measured that reaches another gene."""
    strains = zip(fit.expression.conditions, fit.problem.measured, strict=True)
    mutants = [(series, measured) for series, measured in strains if series.deleted and not series.forced]
    found = [misses for mutant in mutants[:_MOST_MUTANTS] if (misses := _misses(fit, *mutant)).size]
    if not found:
        return None
    return MutantCheck(len(found), *np.sqrt(np.mean(np.hstack(found) ** 2, axis=1)).tolist())


def _misses(fit: Fit, series: Condition, measured: Replicates) -> Floats:
    """A row for the simulated knockout, and one for the wild type's curves."""
    problem, observation = fit.problem, fit.observation
    wild_types = wild_types_of(problem.expression, series)
    usual = Scenario.of(wild_types[0]) if wild_types else replace(Scenario.of(series), held={})
    times, held = np.append(0.0, measured.times), dict.fromkeys(series.deleted, 0.0)
    curves = [
        perturbed_curves(fit, usual, times, problem.model.deletion.settled, some) for some in (held, {})
    ]
    guesses = np.array([observation.fitting_values(curve) for curve in curves])
    downstream = problem.model.reached_by(series.deleted)
    rows = np.isin(problem.network.genes, list(downstream))
    guesses = guesses[:, rows]
    own_start = problem.expression.against_own_start(series) and series.is_course
    guesses = guesses[:, :, 1:] - guesses[:, :, :1] * own_start
    misses = (guesses - measured.mean[rows]) * observation.error_unit[rows, None]
    return misses[:, (measured.count[rows] > 0) & np.isfinite(misses).all(axis=0)]
