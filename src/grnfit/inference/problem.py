"""A model on its data, arranged for the kernels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from grnfit.expression import Condition, Expression, Scale
from grnfit.expression.measurements import Replicates
from grnfit.expression.noise import SumsOfSquares, Variances, measurement_noise, replicate_scatter
from grnfit.expression.parameters import BASELINE, DEGRADATION, INITIAL, Kind
from grnfit.inference.objectives import SQUARED, Loss, Objective
from grnfit.inference.observation import Observation, smooth
from grnfit.inference.prior import Prior, plain_prior, prior_means, standard_prior
from grnfit.model.kinetics import Kinetics
from grnfit.model.model import Model
from grnfit.model.parameters import ByUnknown, ParameterTable, Point, Rows, Values, among
from grnfit.model.scenario import Scenario, levels, seen_levels
from grnfit.model.sources import EQUATION, FollowedCurve, MeasuredCurve, Source
from grnfit.model.system import System, build_system, slots_of
from grnfit.network import Network
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.integrator import PRECISE
from grnfit.numerics.terms import SimulationSchedule

_ROUNDING, _FAR_BELOW_NOISE = 0.01, 0.35  # means this near zero were made so


def lay_out(
    system: System, conditions: Sequence[Condition], logged: Flags
) -> tuple[SimulationSchedule, list[Ints]]:
    """The schedule, and the grid point of each distinct time of each condition."""
    values = system.table.value
    held, curve = zip(*(Scenario.of(series).clamps(system) for series in conditions), strict=True)
    grids = (Scenario.of(series).grid(system, values, np.unique(series.times)) for series in conditions)
    times, drives, places = zip(*grids, strict=True)
    schedule = SimulationSchedule(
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
    return schedule, [first + where for first, where in zip(schedule.grid_start, places, strict=False)]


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
    def of(
        cls, system: System, schedule: SimulationSchedule, places: list[Ints], fitted: Sequence[Condition]
    ) -> "Cells":
        which = np.repeat(np.arange(len(fitted)), np.diff(schedule.grid_start))
        deleted, time = system.from_kernels(schedule.held == 0)[which], schedule.times.copy()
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


@dataclass(frozen=True, eq=False)
class Problem:
    """An estimation problem: a model, its data and parameters, and what is to be minimised.

    `expression.genes` equals `network.genes`. The cached properties arrange the fields for the kernels.
    """

    model: Model
    expression: Expression
    table: ParameterTable
    observation: Observation
    objective: Objective
    loss: Loss = SQUARED

    @property
    def network(self) -> Network:
        return self.model.network

    @property
    def kinetics(self) -> Kinetics:
        return self.model.kinetics

    def rewired(self, network: Network, table: ParameterTable) -> "Problem":
        return replace(self, model=replace(self.model, network=network), table=table)

    def with_delay(self, lifetime: float) -> "Problem":
        return replace(self, model=self.model.with_delay(lifetime))

    @property
    def with_squared_loss(self) -> "Problem":
        """Noise, curvature and intervals are defined for this, whatever loss the estimate minimises."""
        return self if self.loss.squared else self._squared

    @cached_property
    def _squared(self) -> "Problem":
        """Apart, since a problem that kept itself would be freed only by a search for garbage."""
        return replace(self, loss=SQUARED)

    def following(self, genes: Collection[str]) -> "Problem":
        """The same parameters, with just these regulators followed."""
        before, wanted = set(self.model.followed), set(genes).intersection(self.network.genes)
        if wanted == before:
            return self
        released = self.model.with_mrnas(dict.fromkeys(before - wanted, EQUATION))
        return replace(
            self, model=released.with_mrnas(self._smoothed(dict.fromkeys(wanted - before, FollowedCurve())))
        )

    def smoothed(self, penalty: float | None = None, knots: int | None = None) -> "Problem":
        """With every measured curve made anew from these data."""
        measured = self.model.measured
        return (
            replace(self, model=self.model.with_mrnas(self._smoothed(measured, penalty, knots)))
            if measured
            else self
        )

    def _smoothed(self, sources: Mapping[str, MeasuredCurve], *smoothing: Any) -> dict[str, Source]:
        rows = {gene: row for row, gene in enumerate(self.network.genes)}
        return {
            gene: smooth(source, rows[gene], self.measurements, self.observation, *smoothing)
            for gene, source in sources.items()
        }

    @property
    def forced(self) -> set[str]:
        """No equation knows what the experimenter did to these genes, so a fit always follows them."""
        genes = {gene for series in self.expression.conditions for gene in series.forced_genes}
        return genes.intersection(self.network.genes).difference(self.model.given)

    @cached_property
    def system(self) -> System:
        return build_system(self.model, self.table, self.expression.conditions, self.observation.logarithmic)

    @cached_property
    def measurements(self) -> Expression:
        """The data on the fitting scale, those of given and deleted genes included."""
        return self.expression.transformed(lambda series: self.observation.fitting_values(series.values))

    @property
    def measured(self) -> list[Replicates]:
        return [series.replicates for series in self.measurements.conditions]

    @cached_property
    def fitted(self) -> Expression:
        """`measurements`, without the values that are not fitted."""
        if not (self.is_unfitted.any() or any(series.forced for series in self.expression.conditions)):
            return self.measurements
        return self.measurements.transformed(
            lambda one: np.where(self.unfitted_in(one)[:, None], np.nan, one.values)
        )

    @cached_property
    def scatter(self) -> SumsOfSquares:
        """Between the replicates of the fitted values."""
        return replicate_scatter(self.fitted)

    @cached_property
    def noise(self) -> Variances:
        """Of every measured gene, whatever the model."""
        return measurement_noise(self.measurements)

    @cached_property
    def is_input(self) -> Flags:
        return among(self.network.genes, self.model.given)

    @cached_property
    def is_measured(self) -> Flags:
        return np.any([summary.count.any(axis=1) for summary in self.measured], axis=0)

    @cached_property
    def is_followed(self) -> Flags:
        return among(self.network.genes, self.model.followed)

    @property
    def follows_data(self) -> Flags:
        return self.is_input | self.is_followed

    @cached_property
    def is_unfitted(self) -> Flags:
        """Given genes, and followed ones on which nothing acts, so that their equation has no use."""
        return self.is_input | (self.is_followed & ~among(self.network.genes, self.table.driven))

    @cached_property
    def own_starts(self) -> Rows:
        """The rows of the starting levels that a settled mutant's ratios are against."""
        if not self.table.of_kind(BASELINE).size:
            return np.zeros(0, dtype=np.int64)
        own = [
            series.name for series in filter(self.expression.against_own_start, self.expression.conditions)
        ]
        return np.flatnonzero((self.table.kind == INITIAL) & np.isin(self.table.condition, own))

    @cached_property
    def logged(self) -> Flags:
        """Per unknown: whether it is the logarithm of its parameter."""
        additive, likelihood = self.kinetics.additive, self.objective.likelihood
        logged = self.system.unknown_table.by_kind(lambda kind: kind.logged(additive, likelihood))
        unknowns = self.system.unknowns_of(self.own_starts)
        logged[unknowns[unknowns >= 0]] = True
        return logged

    @cached_property
    def units(self) -> ByUnknown:
        """What to divide each unknown by to make it free of units. Only additive kinetics needs to."""
        table = self.system.unknown_table
        if not self.kinetics.additive:
            return np.ones(len(table))
        level = dict(zip(self.network.genes, self.observation.typical, strict=True)) | {"": 1.0}
        rows = zip(table.kind, table.gene, table.regulator, self.decay, strict=True)
        return np.array(
            [Kind.named(kind).unit(level[gene], level[by], rate) for kind, gene, by, rate in rows]
        )

    @cached_property
    def decay(self) -> ByUnknown:
        """The given or starting degradation rate of each unknown's gene."""
        rows, rates = self.table.of_kind(DEGRADATION), np.zeros(len(self.network.genes))
        rates[self.system.row_gene[rows]] = self.table.value[rows]
        return rates[self.system.unknown_gene]

    @cached_property
    def prior(self) -> Prior:
        system, objective, observation = self.system, self.objective, self.observation
        mean = prior_means(system, objective, self.expression.typical_rate, self.units, self.logged)
        if not objective.likelihood:
            return plain_prior(mean, objective)
        highest = self.cells.highest_levels(observation.scale)
        return standard_prior(system, mean, self.units, self.own_starts, highest)

    def to_point(self, values: Values) -> Point:
        """The unknowns, from a value for each row of the table."""
        point = values[self.system.unknown_rows]
        point[self.logged] = np.log(np.maximum(point[self.logged], 1e-300))
        return point

    def to_values(self, point: Point) -> Values:
        """A value for each row of the table. Leading axes of `point` carry over."""
        values = np.tile(self.table.value, (*point.shape[:-1], 1))
        natural = point.copy()
        natural[..., self.logged] = np.exp(point[..., self.logged])
        values[..., self.system.unknown_rows] = natural
        return values

    @cached_property
    def _layout(self) -> tuple[SimulationSchedule, list[Ints]]:
        return lay_out(self.system, self.expression.conditions, self.logged)

    @property
    def schedule(self) -> SimulationSchedule:
        return self._layout[0]

    def unfitted_in(self, series: Condition) -> Flags:
        return self.is_unfitted | among(self.network.genes, series.forced_genes)

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.system, *self._layout, self.fitted.conditions)

    def observe(
        self, values: Values, scenario: Scenario, times: Floats, tolerance: float = PRECISE
    ) -> Floats:
        """The model's curves on the data's scale, as genes x times. A deleted gene is at 0, or log2 -inf.

        `values` may have a leading axis of draws, which carries over.
        """
        return self.as_measured(
            seen_levels(self.system, values, scenario, times, tolerance), values, scenario
        )

    def as_measured(self, levels: Floats, values: Values, scenario: Scenario) -> Floats:
        found = levels.copy()
        for row in self.own_starts[self.table.condition[self.own_starts] == scenario.condition].tolist():
            if (gene := self.table.gene[row]) not in self.model.followed:
                found[..., self.network.genes.index(gene), :] /= values[..., row, None]
        observed = self.observation.measured_values(self.observation.fitting_scale(found))
        absent = -np.inf if self.observation.scale.logged else 0.0
        for gene in (gene for gene, level in scenario.held.items() if level == 0):
            observed[..., self.network.genes.index(gene), :] = absent
        return observed

    def predict(self, values: Values) -> Floats:
        """The model's value for each cell, on the fitting scale. A deleted gene is at 0."""
        cells = self.cells
        curves = [
            self.observation.fitting_scale(
                levels(self.system, values, Scenario.of(condition), cells.time[cells.condition == index])
            ).T
            for index, condition in enumerate(self.expression.conditions)
        ]
        return np.where(cells.deleted, 0.0, np.concatenate(curves) - self.baselines(values))

    def baselines(self, values: Values) -> Floats:
        """Per cell, the log2 level that its ratios were divided by."""
        system = self.system
        slots = system.from_kernels(slots_of(system.wiring, BASELINE))
        found = [system.slot_values(values, series.name)[slots] for series in self.expression.conditions]
        return np.array(found)[self.cells.condition]

    @cached_property
    def is_divisor(self) -> Flags:
        """Cells at time 0 that were divided by themselves, so that their mean is no measurement."""
        if not self.table.of_kind(BASELINE).size:
            return np.zeros(self.cells.count.shape, dtype=bool)
        return self.cells.divisors(self.expression, self.scatter.pooled**0.5)

    @property
    def scores_deleted(self) -> bool:
        """`paper` and `grnmap` score a deleted gene's ratios against "unchanged"."""
        return not self.objective.likelihood and self.observation.scale.relative

    @cached_property
    def scored(self) -> Ints:
        """How many values of each cell enter the objective."""
        return self.cells.count if self.scores_deleted else self.cells.count * ~self.cells.deleted

    @cached_property
    def samples(self) -> tuple[Floats, Ints]:
        """Every value on the fitting scale, as samples x genes, and each sample's grid point."""
        fitted = self.fitted.conditions
        points = [
            places[np.unique(series.times, return_inverse=True)[1]]
            for places, series in zip(self._layout[1], fitted, strict=True)
        ]
        return np.hstack([series.values for series in fitted]).T, np.concatenate(points)

    def squared_errors(self, values: Values) -> Floats:
        """Per cell, the sum over its scored values of (model - value)^2."""
        misses = self.scored * ~self.is_divisor * (self.predict(values) - self.cells.mean) ** 2
        return np.where(self.scored > 0, misses + self.cells.scatter, 0.0)
