"""The outcome of a fit with activities, and its curves on the log2 scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from grnfit.expression import Expression
from grnfit.expression.noise import SumsOfSquares, replicate_scatter
from grnfit.expression.parameters import DEGRADATION
from grnfit.inference.estimate import Calls, Estimate
from grnfit.inference.latent.knots import Knots, between_knots
from grnfit.inference.observation import Observation
from grnfit.model.lag import Lag
from grnfit.model.parameters import ByGene, ParameterTable, Rows, Values
from grnfit.network import Network
from grnfit.numerics import Flags, Floats, Ints, confidence

ALL = slice(None)


@dataclass(frozen=True, eq=False)
class ActivityCurves:
    """The regulators' activities, as regulators x knots. For one that acts by its mRNA, that is its log2."""

    value: Floats
    variance: Floats
    bridge: Floats  # a share s of the way from the knot before, s (1 - s) times this adds to the variance
    by_typical: Floats  # the slope by the typical log degradation rate


@dataclass(frozen=True, eq=False)
class TypicalRate:
    """The logarithm of the typical target's degradation rate."""

    log_rate: float
    variance: float
    source: str  # "given", "measured" or "data"

    @property
    def half_lives(self) -> Floats:
        """The estimate, and the ends of its interval."""
        return np.log(2) / np.exp(self.log_rate + confidence.Z * self.variance**0.5 * np.array([0, 1, -1]))


@dataclass(frozen=True, eq=False)
class Course:
    """One condition on a grid that holds its knots and the times that are wanted."""

    grid: Floats
    wanted: Ints  # places in the grid
    own: Ints  # its knots
    between: Floats  # the grid x those. Curves stay level after the last.

    def at(self, by_knot: Floats) -> Floats:
        return by_knot[:, self.own] @ self.between.T


@dataclass(frozen=True, eq=False)
class LatentFit(Estimate):
    """An estimate in which regulators act through unmeasured activities.

    For each gene,  dx/dt = d (2^(weights x activities) - x),  and its log2 level is  log2 x + `rest`.
    """

    network: Network
    expression: Expression
    table: ParameterTable  # the weights, and then the degradation rates
    values: Values
    observation: Observation
    knots: Knots
    acting: tuple[str, ...]  # all regulators, those of `latent` first
    latent: tuple[str, ...]
    curves: ActivityCurves
    typical: TypicalRate
    rest: Floats  # genes x knots: the gene's own level, and the drive that the network lacks
    curve_variance: Floats  # genes x knots, of the fitted log2 level
    noise: ByGene  # the standard deviation of one value about its curve
    signs: Floats  # per edge, as they were known, or 0
    stands_out: Floats  # per edge: the probability that the target's change is the regulator's doing
    calls: Calls
    p_wiring: float  # NaN where the control cannot be run
    explained: float  # the share of the targets' variation that the regulators account for
    genome: int  # how many genes outside the regulons showed the drives and chance, or 0
    prior_targets: int  # how many edges of a prior helped to show the activities
    iterations: int
    converged: bool = True

    alpha, penalty = np.nan, np.nan

    @property
    def follows_data(self) -> Flags:
        return np.isin(self.network.genes, self.acting[len(self.latent) :])

    @property
    def verdicts(self) -> Calls:
        return self.calls

    @property
    def unknown_rows(self) -> Rows:
        return np.flatnonzero(self.table.free)

    @property
    def plausible_values(self) -> Floats:
        """Bands come from variances, so there are no draws."""
        return np.zeros((0, len(self.table)))

    @cached_property
    def rates(self) -> ByGene:
        return self.values[self.table.of_kind(DEGRADATION)]

    @cached_property
    def logged(self) -> Expression:
        """The values that were fitted."""
        return self.expression.transformed(
            lambda one: self.observation.fitting_values(one.values)
        ).without_perturbed()

    @cached_property
    def scatter(self) -> SumsOfSquares:
        return replicate_scatter(self.logged)

    @cached_property
    def counts(self) -> Ints:
        return np.sum([series.replicates.count.sum(axis=1) for series in self.logged.conditions], axis=0)

    @cached_property
    def squared_errors(self) -> ByGene:
        misses = [
            self.log_levels(number, series.times) - series.values
            for number, series in enumerate(self.logged.conditions)
        ]
        return np.nansum(np.hstack(misses) ** 2, axis=1)

    @property
    def objective(self) -> float:
        return self.lse

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """Each edge's row among the genes, and among the regulators."""
        genes, regulators = (
            {name: row for row, name in enumerate(names)} for names in (self.network.genes, self.acting)
        )
        rows = [(genes[target], regulators[regulator]) for regulator, target in self.network.edges]
        return tuple(np.array(rows).T)  # type: ignore[return-value]

    def by_gene(self, by_edge: Floats) -> sparse.csr_array:
        """Genes x regulators."""
        return sparse.csr_array((by_edge, self.ends), (len(self.network.genes), len(self.acting)))

    def course(self, condition: int, times: Floats) -> Course:
        own, known = np.flatnonzero(self.knots.condition == condition), self.knots.times_of[condition]
        grid = np.union1d(known, times)
        return Course(grid, np.searchsorted(grid, times), own, between_knots(grid, known))

    def response(self, course: Course, production: Floats, genes: Ints | slice = ALL) -> Floats:
        """The genes' log2 levels on the course's grid, where this is their log2 production there."""
        return Lag.of(production, self.rates[genes], np.diff(course.grid, prepend=-np.inf)).levels

    def log_levels(self, condition: int, times: Floats) -> Floats:
        """The fitted log2 levels, as genes x times. They are NaN for a gene that was not measured."""
        course = self.course(condition, times)
        production = self.by_gene(self.weights) @ course.at(self.curves.value)
        return (self.response(course, production) + course.at(self.rest))[:, course.wanted]

    def level_errors(self, condition: int, times: Floats) -> Floats:
        course = self.course(condition, times)
        return np.sqrt(course.at(self.curve_variance))[:, course.wanted] * (1 if self.uncertainty else np.nan)

    def activity_band(self, condition: int, times: Floats) -> Floats:
        """The activities, and the lower and upper ends of their bands, as 3 x regulators x times.

        Between knots a band is wider, as a Brownian bridge's is. It also reaches to what a slower or faster
        typical mRNA would imply, since an activity is its targets' level plus their lifetime times its slope.
        """
        course, curves = self.course(condition, times), self.curves
        shares = course.between[:, 1:] * course.between[:, :-1]
        variance = course.at(curves.variance) + curves.bridge[:, course.own[1:]] @ shares.T
        reach = confidence.Z * self.typical.variance**0.5
        shifts = -np.expm1([reach, -reach])[:, None, None] * course.at(curves.by_typical)
        value, spread = course.at(curves.value), confidence.Z * np.sqrt(np.maximum(variance, 0.0))
        spread *= 1 if self.uncertainty else np.nan
        ends = value - np.hypot(spread, shifts.min(axis=0)), value + np.hypot(spread, shifts.max(axis=0))
        return np.array([value, *ends])[..., course.wanted]

    def steady_states(self) -> tuple[Floats, Floats, Flags]:
        measured, fitted, mutant = [], [], []
        for number, series in enumerate(self.logged.conditions):
            measured.append(series.values[:, steady := np.isinf(series.times)])
            fitted.append(
                np.where(np.isnan(measured[-1]), np.nan, self.log_levels(number, series.times[steady]))
            )
            mutant += [bool(series.deleted)] * steady.sum()
        restored = self.observation.measured_values
        return restored(np.hstack(measured)), restored(np.hstack(fitted)), np.array(mutant, dtype=bool)
