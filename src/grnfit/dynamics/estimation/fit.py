"""The outcome of estimation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnfit.arrays import Flags, Floats, Names, Packed
from grnfit.dynamics.estimation.problem import Problem
from grnfit.dynamics.estimation.search import Minimum
from grnfit.dynamics.estimation.weighting import Weighting


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Arrays have an entry per unknown, in the parameter's own units."""

    method: str
    lower: Floats
    upper: Floats
    sign_confidence: Floats
    informed: Floats  # the share of the prior's variance that the data remove
    draws: Packed  # plausible values, as draws x the unknowns of `problem`
    problem: Problem  # the one that was drawn from: the fit's own, or its standard form


@dataclass(frozen=True, eq=False)
class Calls:
    """What may be said of regulation itself, beyond association. The first three have an entry per edge."""

    verdict: Names
    confidence: Floats  # the probability that the weight's sign is that of the regulation
    reason: Names
    oriented: Flags  # per gene: something fixes the direction of its activity
    badly_fitted: Flags  # per gene


@dataclass(frozen=True)
class Adequacy:
    """The fit against the replicates' noise, and its wiring against shuffled ones."""

    effective_parameters: float
    lack_of_fit: float  # the misses' variance over the replicates'; NaN without replicates
    p_lack_of_fit: float
    explained: float  # the share of the replicate means' variation that the equations account for
    p_wiring: float  # NaN where the control cannot be run


@dataclass(frozen=True)
class LevelWork:
    """What one level of a hierarchical fit took, over all passes."""

    iterations: int
    seconds: float


@dataclass(frozen=True, eq=False)
class Smooth:
    """The splines of one condition, as genes x times, in the model's units. NaN for a gene that has none."""

    times: Floats
    level: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class Profiled:
    """What generalised profiling adds. Errors are the delta method's."""

    smoothing: float  # lambda, in the data's unit of time
    knots: tuple[int, ...]  # per condition
    errors: Floats  # per unknown, in the parameter's own units
    curves: tuple[Smooth, ...]  # per condition


@dataclass(frozen=True, eq=False)
class Fit:
    problem: Problem
    weighting: Weighting
    minima: tuple[Minimum, ...]  # the good ones, best first
    starts: int
    seed: int
    method: str = "joint"
    level_work: tuple[LevelWork, ...] = ()
    profiled: Profiled | None = None
    regression_errors: Floats | None = None  # per cell, where measured regulators stood in for simulated ones
    simulation_times: tuple[float, ...] = ()  # where the user wants curves
    checksums: tuple[tuple[str, str], ...] = ()  # (file name, SHA-256) of each input
    uncertainty: Uncertainty | None = None
    adequacy: Adequacy | None = None
    trusted: tuple[str, ...] = ()  # regulators whose mRNA stands for their activity, on the user's word
    calls: Calls | None = None

    @property
    def objective(self) -> float:
        return self.minima[0].objective

    @property
    def converged(self) -> bool:
        return self.minima[0].converged

    @property
    def alpha(self) -> float:
        return self.weighting.alpha

    @cached_property
    def values(self) -> Floats:
        """The estimate, for each row of the parameter table."""
        return self.problem.to_values(self.minima[0].point)

    @cached_property
    def plausible_values(self) -> Floats:
        """Draws x rows of the table of `uncertainty.problem`. There are none without `uncertainty`."""
        if self.uncertainty is None:
            return np.zeros((0, self.values.size))
        problem = self.uncertainty.problem
        values = np.tile(problem.table.value, (len(self.uncertainty.draws), 1))
        values[:, problem.system.unknown_rows] = self.uncertainty.draws
        return values

    @property
    def association_confidence(self) -> Floats:
        """Per edge: the probability that the weight has its sign within the model. NaN if it was given."""
        table = self.problem.table
        found = np.full(len(table), np.nan)
        if self.uncertainty:
            found[self.problem.system.unknown_rows] = self.uncertainty.sign_confidence
        return np.where(table.signed, np.nan, found)[table.of_kind("weight")]

    @cached_property
    def squared_errors(self) -> Floats:
        if self.regression_errors is not None:
            return self.regression_errors
        return self.problem.squared_errors(self.values)

    @property
    def lse(self) -> float:
        """The mean squared error over the scored values."""
        return self._mean(self.squared_errors)

    @property
    def min_lse(self) -> float:
        """The lowest mean squared error that any model could reach, given how the replicates scatter."""
        return self._mean(self.problem.cells.scatter * (self.problem.scored > 0))

    def _mean(self, squares: Floats) -> float:
        return float(np.sum(squares * self.problem.observation.error_unit**2) / self.problem.scored.sum())

    @property
    def penalty(self) -> float:
        """What alpha multiplies in the objective."""
        prior = self.problem.prior
        return float(
            np.sum((prior.base_precision * prior.deviations(self.minima[0].point) ** 2)[prior.scaled])
        )
