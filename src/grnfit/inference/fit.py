"""The outcome of fitting the differential equations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from grnfit.expression import Expression
from grnfit.expression.noise import SumsOfSquares
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.effort import Effort, effort_for
from grnfit.inference.estimate import Calls, Estimate
from grnfit.inference.hyperparameters import Hyperparameters
from grnfit.inference.observation import Observation
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum
from grnfit.model.parameters import ByGene, ParameterTable, Rows, Values
from grnfit.network import Network
from grnfit.numerics import Flags, Floats, Ints
from grnfit.reading.workbook import WorkbookSettings


@dataclass(frozen=True)
class Adequacy:
    """Goodness of fit: against the replicates' noise, and the wiring against shuffled ones."""

    effective_parameters: float
    lack_of_fit: float  # the misses' variance over the replicates'; NaN without replicates
    p_lack_of_fit: float
    explained: float  # the share of the replicate means' variation that the equations account for
    p_wiring: float  # NaN where the control cannot be run

    @property
    def unexplained(self) -> float:
        """The share of the reproducible variation that is missed: noise is taken off both sums of squares."""
        missed = 1 - self.explained
        noise = missed / max(self.lack_of_fit, 1.0)
        return (missed - noise) / (1 - noise) if noise < 1 else 0.0


@dataclass(frozen=True)
class LevelWork:
    """The work that one level of a hierarchical fit took, over all passes."""

    iterations: int
    seconds: float


@dataclass(frozen=True, eq=False)
class JointComparison:
    """The joint fit, beside a hierarchical one."""

    minimum: Minimum
    seconds: float


@dataclass(frozen=True, eq=False)
class HierarchicalDetails:
    """The details of a hierarchical fit."""

    levels: tuple[LevelWork, ...]
    joint: JointComparison | None = None


@dataclass(frozen=True, eq=False)
class FittedSplines:
    """The splines of one condition, as genes x times, in the model's units. NaN for a gene that has none."""

    times: Floats
    level: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class ProfilingDetails:
    """The details of generalised profiling. Errors are the delta method's, and NaN unless asked for."""

    smoothing: float  # lambda, in the data's unit of time
    knots: tuple[int, ...]  # per condition
    errors: Floats  # per unknown, in the parameter's own units
    curves: tuple[FittedSplines, ...]  # per condition
    given: Mapping[str, float] = field(default_factory=dict)  # `smoothing` and `knots`, if the user set them

    @property
    def has_errors(self) -> bool:
        return not np.isnan(self.errors).all()

    def __str__(self) -> str:
        return f"lambda {self.smoothing:.3g} and up to {max(self.knots)} knots a series"


@dataclass(frozen=True, eq=False)
class LCurve:
    """The L-curve of error against penalty, with an entry per alpha, from the strongest to the weakest."""

    alpha: Floats
    lse: Floats
    penalty: Floats
    points: Floats

    @property
    def corner(self) -> int:
        """Where the curve bends most sharply, with both axes scaled to its extent, as in a plot."""
        along = -np.log(self.alpha)
        error, penalty = (
            np.gradient(axis / (np.ptp(axis) or 1.0), along) for axis in (self.lse, self.penalty)
        )
        speed = np.hypot(error, penalty)
        turning = np.gradient(np.arctan2(error, penalty), along)
        # Where the fit hardly moves with alpha, the curve's direction is only rounding.
        return int(np.argmax(turning / np.maximum(speed, 0.25 * speed.mean() + 1e-12)))


@dataclass(frozen=True, eq=False)
class Fit(Estimate):
    """An estimate of the differential equations."""

    problem: Problem
    hyperparameters: Hyperparameters
    minima: tuple[Minimum, ...]  # the good ones, best first
    starts: int  # with none, the values were given
    method: str = "joint"
    details: HierarchicalDetails | ProfilingDetails | None = None  # the method's own
    drawn_from: Problem | None = None  # the standard form, whose unknowns the draws are of
    adequacy: Adequacy | None = None
    calls: Calls | None = None
    sweep: LCurve | None = None  # if the L-curve chose alpha
    simulation_times: tuple[float, ...] = ()  # where the user wants curves
    workbook: WorkbookSettings | None = None  # if the input was one

    why_no_call = "fit again to test the signs"

    @property
    def network(self) -> Network:
        return self.problem.network

    @property
    def expression(self) -> Expression:
        return self.problem.expression

    @property
    def observation(self) -> Observation:
        return self.problem.observation

    @property
    def table(self) -> ParameterTable:
        return self.problem.table

    @property
    def unknown_rows(self) -> Rows:
        return self.problem.system.unknown_rows

    @property
    def drawn(self) -> Problem:
        return self.drawn_from or self.problem

    @property
    def profiled(self) -> ProfilingDetails | None:
        return self.details if isinstance(self.details, ProfilingDetails) else None

    @property
    def staged(self) -> HierarchicalDetails | None:
        return self.details if isinstance(self.details, HierarchicalDetails) else None

    @property
    def effort(self) -> Effort:
        return effort_for(self.problem)

    @property
    def objective(self) -> float:
        return self.minima[0].objective

    @property
    def converged(self) -> bool:
        return self.minima[0].converged

    @property
    def p_wiring(self) -> float:
        return self.adequacy.p_wiring if self.adequacy else np.nan

    @property
    def was_estimated(self) -> bool:
        return bool(self.starts)

    @property
    def alpha(self) -> float:
        return self.hyperparameters.alpha

    @property
    def noise(self) -> ByGene:
        return self.hyperparameters.noise

    @property
    def scatter(self) -> SumsOfSquares:
        return self.problem.scatter

    @property
    def counts(self) -> Ints:
        return self.problem.scored.sum(axis=0)

    @property
    def follows_data(self) -> Flags:
        return self.problem.follows_data

    @property
    def verdicts(self) -> Calls:
        return self.calls or super().verdicts

    @cached_property
    def values(self) -> Values:
        """The estimate, for each row of the parameter table."""
        return self.minima[0].values(self.problem)

    @cached_property
    def plausible_values(self) -> Floats:
        """Draws x rows of the table of `drawn`. There are none without `uncertainty`."""
        return self._with_draws(self.drawn.table, self.drawn.system.unknown_rows)

    @property
    def signs_changed(self) -> Ints:
        """Per minimum: how many edges take another sign there than at the best."""
        signs = np.sign([minimum.values(self.problem)[self.table.of_kind(WEIGHT)] for minimum in self.minima])
        return np.sum(signs * signs[0] < 0, axis=1)

    @cached_property
    def squared_errors(self) -> ByGene:
        return self.problem.squared_errors(self.values).sum(axis=0)

    @property
    def min_lse(self) -> float:
        return self._mean(np.sum(self.problem.cells.scatter * (self.problem.scored > 0), axis=0))

    @property
    def penalty(self) -> float:
        """What alpha multiplies in the objective."""
        prior = self.problem.prior
        return float(
            np.sum((prior.base_precision * prior.deviations(self.minima[0].point) ** 2)[prior.scaled])
        )

    def steady_states(self) -> tuple[Floats, Floats, Flags]:
        cells, (values, at) = self.problem.cells, self.problem.samples
        steady = np.isinf(cells.time[at])
        measured, fitted = (
            self.observation.measured_values(np.where(cells.deleted[at], np.nan, part)[steady].T)
            for part in (values, self.problem.predict(self.values)[at])
        )
        return measured, fitted, cells.deleted[at[steady]].sum(axis=1) > 0
