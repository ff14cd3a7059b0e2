"""The outcome of estimation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from grnfit.experiment.parameters import DEGRADATION, WEIGHT
from grnfit.experiment.study import OtherNames
from grnfit.inference.effort import Effort, effort_for
from grnfit.inference.methods import JOINT, Method
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum
from grnfit.inference.weighting import Weighting
from grnfit.numerics import Flags, Floats, Ints, Names, Packed
from grnfit.reading.workbook import WorkbookSettings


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
class Comparison:
    """The joint fit, beside a hierarchical one."""

    minimum: Minimum
    seconds: float


@dataclass(frozen=True, eq=False)
class Staged:
    """What the hierarchical fit adds."""

    levels: tuple[LevelWork, ...]
    joint: Comparison | None = None


@dataclass(frozen=True, eq=False)
class Smooth:
    """The splines of one condition, as genes x times, in the model's units. NaN for a gene that has none."""

    times: Floats
    level: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class Profiled:
    """What generalised profiling adds. Errors are the delta method's, and NaN unless they were asked for."""

    smoothing: float  # lambda, in the data's unit of time
    knots: tuple[int, ...]  # per condition
    errors: Floats  # per unknown, in the parameter's own units
    curves: tuple[Smooth, ...]  # per condition
    given: Mapping[str, float] = field(default_factory=dict)  # `smoothing` and `knots`, if the user set them

    @property
    def has_errors(self) -> bool:
        return not np.isnan(self.errors).all()

    def __str__(self) -> str:
        return f"lambda {self.smoothing:.3g} and up to {max(self.knots)} knots a series"


@dataclass(frozen=True, eq=False)
class LCurve:
    """One entry per alpha, from the strongest penalty to the weakest."""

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
class Estimate:
    """What a fit of the equations and a regression have in common."""

    problem: Problem
    weighting: Weighting
    minima: tuple[Minimum, ...]  # the good ones, best first
    starts: int
    seed: int
    simulation_times: tuple[float, ...] = ()  # where the user wants curves
    checksums: tuple[tuple[str, str], ...] = ()  # (file name, SHA-256) of each input
    uncertainty: Uncertainty | None = None
    trusted: tuple[str, ...] = ()  # regulators whose mRNA stands for their activity, on the user's word
    constants: dict[str, Any] | None = None  # of a loaded result, as they were when it was fitted
    versions: dict[str, str] | None = None  # of grnfit and its libraries, likewise
    other_names: OtherNames = ()

    # Any estimate can be asked for these, but only a `Fit` can be given them.
    method: Method = field(init=False)
    details: Staged | Profiled | None = field(init=False, default=None)  # the method's own
    adequacy: Adequacy | None = field(init=False, default=None)
    calls: Calls | None = field(init=False, default=None)
    sweep: LCurve | None = field(init=False, default=None)  # if the L-curve chose alpha
    workbook: WorkbookSettings | None = field(init=False, default=None)  # if the input was one

    predicted_from: ClassVar[str] = ""  # in words, if not from the equations
    why_no_call: ClassVar[str] = "fit again to look for an anchor"  # if there are intervals but no `calls`

    @property
    def profiled(self) -> Profiled | None:
        return self.details if isinstance(self.details, Profiled) else None

    @property
    def staged(self) -> Staged | None:
        return self.details if isinstance(self.details, Staged) else None

    @property
    def effort(self) -> Effort:
        return effort_for(self.problem)

    @property
    def objective_name(self) -> str:
        return self.problem.objective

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

    def by_row(self, quantity: str) -> Floats:
        """Part of the uncertainty for each row of the table: NaN where it is held, or there is none."""
        found = np.full(len(self.problem.table), np.nan)
        if self.uncertainty:
            found[self.problem.system.unknown_rows] = getattr(self.uncertainty, quantity)
        return found

    @property
    def association_confidence(self) -> Floats:
        """Per edge: the probability that the weight has its sign within the model. NaN if it was given."""
        table = self.problem.table
        return np.where(table.signed, np.nan, self.by_row("sign_confidence"))[table.of_kind(WEIGHT)]

    @property
    def signs_changed(self) -> Ints:
        """Per minimum: how many edges take another sign there than at the best."""
        weights = self.problem.table.of_kind(WEIGHT)
        signs = np.sign([self.problem.to_values(minimum.point)[weights] for minimum in self.minima])
        return np.sum(signs * signs[0] < 0, axis=1)

    @property
    def has_levels(self) -> bool:
        """Whether zero stands for the absence of a gene, as a deletion needs."""
        return True

    @property
    def has_time_scale(self) -> bool:
        table = self.problem.table
        timed = any(np.isfinite(series.times).any() for series in self.problem.expression.conditions)
        return timed or not table.free[table.of_kind(DEGRADATION)].any()

    @property
    def typical_levels(self) -> Floats:
        """Each gene's reference, in the model's units."""
        return self.problem.observation.typical

    def sample_predictions(self) -> Floats:
        """Samples x genes, on the fitting scale."""
        return self.problem.predict(self.values)[self.problem.samples[1]]

    @cached_property
    def squared_errors(self) -> Floats:
        return self.problem.squared_errors(self.values)

    @property
    def rmse(self) -> Floats:
        """Per gene, and NaN where nothing is scored."""
        count, unit = self.problem.scored.sum(axis=0), self.problem.observation.error_unit
        return np.sqrt(self.squared_errors.sum(axis=0) / np.where(count > 0, count, np.nan)) * unit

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


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Estimate):
    """An estimate of the differential equations."""

    method: Method = JOINT
    details: Staged | Profiled | None = None
    adequacy: Adequacy | None = None
    calls: Calls | None = None
    sweep: LCurve | None = None
    workbook: WorkbookSettings | None = None
