"""A fitting problem: a network, its data, a kinetics, an objective and a parameter table."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grnfit.arrays import Flags, Floats, Ints
from grnfit.dynamics.estimation.observation import Observation
from grnfit.dynamics.estimation.prior import Prior, build_prior
from grnfit.dynamics.model.inputs import Input
from grnfit.dynamics.model.kinetics import USUAL_EXPONENT, find_kinetics
from grnfit.dynamics.model.parameters import ParameterTable
from grnfit.dynamics.model.scenario import Scenario, levels, seen_levels
from grnfit.dynamics.model.system import System, build_system
from grnfit.errors import InputError
from grnfit.expression import Expression
from grnfit.expression.measurements import Replicates
from grnfit.network import Network
from grnfit.numerics.integrator import PRECISE
from grnfit.numerics.terms import Design
from grnfit.numerics.wiring import BASELINE, SLOTS_PER_GENE
from grnfit.study import Deletion, Loss, Objective

_EXACT = 1e6  # replicates: a ratio to time 0 is 1 there by definition
_ROUNDING, _FAR_BELOW_NOISE = 0.01, 0.35  # means this near zero were made so


@dataclass(frozen=True, eq=False)
class Cells:
    """All replicate summaries on the fitting scale, as the design's grid points x the network's genes."""

    condition: Ints  # per grid point
    time: Floats  # per grid point
    count: Ints
    mean: Floats
    scatter: Floats
    deleted: Flags  # the gene is deleted in that condition


@dataclass(frozen=True, eq=False)
class Problem:
    """`expression.genes` equals `network.genes`. The cached properties arrange the fields for the kernels."""

    network: Network
    expression: Expression
    kinetics: str
    objective: Objective
    table: ParameterTable
    observation: Observation
    loss: Loss = "squared"
    exponent: float = USUAL_EXPONENT
    inputs: tuple[str, ...] = ()  # genes that follow their smoothed measurements, and are not fitted
    input_smoothing: tuple[float | None, int | None] = (None, None)  # the penalty and knots of `Input`
    deletion: Deletion = "settled"
    followed: tuple[str, ...] = ()  # regulators whose targets see their smoothed measurements
    smoothed: tuple[Input, ...] = ()  # curves that are already made, and need not be made again

    @cached_property
    def with_squared_loss(self) -> "Problem":
        """Noise, curvature and intervals are defined for this, whatever loss the estimate minimises."""
        return self if self.loss == "squared" else replace(self, loss="squared")

    def following(self, genes: Collection[str]) -> "Problem":
        """The same parameters, with just these regulators followed."""
        followed = tuple(gene for gene in self.network.genes if gene in genes)
        if followed == self.followed:
            return self
        return replace(self, followed=followed, smoothed=(*self.smoothed, *self.curves))

    @cached_property
    def system(self) -> System:
        kinetics, log2 = find_kinetics(self.kinetics), self.observation.logarithmic
        followed = frozenset(self.followed).intersection(self.network.genes)
        return build_system(self.network, kinetics, self.table, self.exponent, self.curves, log2, followed)

    @cached_property
    def measured(self) -> tuple[Replicates, ...]:
        """Each condition's values on the fitting scale, those of given and deleted genes included."""
        return tuple(
            replace(series, values=self.observation.fitting_values(series.values)).replicates
            for series in self.expression.conditions
        )

    @cached_property
    def curves(self) -> tuple[Input, ...]:
        """Of each given or followed gene, in each condition that has it."""
        genes, rows = self.network.genes, np.flatnonzero(self.is_input | self.is_followed).tolist()
        made = {(curve.gene, curve.condition): curve for curve in self.smoothed}
        return tuple(
            made.get((genes[row], series.name)) or self._smooth(index, row)
            for index, series in enumerate(self.expression.conditions)
            for row in rows
            if genes[row] not in series.deleted
        )

    def _smooth(self, condition: int, row: int) -> Input:
        series, summary = self.expression.conditions[condition], self.measured[condition]
        gene, observation = self.network.genes[row], self.observation
        # A steady state sets the level only where there is no time course.
        seen = (summary.count[row] > 0) & (np.isfinite(summary.times) | np.isinf(summary.times[0]))
        times = np.nan_to_num(summary.times[seen], posinf=0.0)
        count, mean = summary.count[row, seen] * 1.0, summary.mean[row, seen]
        if not times.size:
            if self.is_input[row]:
                raise InputError(f"The input {gene} has no values in the condition {series.name}.")
            # Nothing says that it leaves its reference level here.
            usual = observation.fitting_scale(observation.typical[:, None])[row]
            times, count, mean = np.zeros(1), np.ones(1), usual
        if observation.scale == "log2-ratio" and series.baseline == "own" and times[0] > 0:
            times, count, mean = np.append(0.0, times), np.append(_EXACT, count), np.append(0.0, mean)
        scaling = float(observation.typical[row]), float(observation.offset[row])
        followed = not self.is_input[row]
        return Input(gene, series.name, times, count, mean, *scaling, *self.input_smoothing, followed)

    @cached_property
    def is_input(self) -> Flags:
        return np.isin(self.network.genes, self.inputs)

    @cached_property
    def is_measured(self) -> Flags:
        return np.any([summary.count.any(axis=1) for summary in self.measured], axis=0)

    @cached_property
    def is_followed(self) -> Flags:
        return np.isin(self.network.genes, self.followed)

    @cached_property
    def is_unfitted(self) -> Flags:
        """Given genes, and followed ones on which nothing acts, so that their equation has no use."""
        driven = self.table.gene[np.isin(self.table.kind, ("weight", "stimulus"))]
        return self.is_input | (self.is_followed & ~np.isin(self.network.genes, driven))

    def _fitted_values(self, measured: Floats) -> Floats:
        return np.where(self.is_unfitted[:, None], np.nan, self.observation.fitting_values(measured))

    @cached_property
    def own_starts(self) -> Ints:
        """The rows of the starting levels that a settled mutant's ratios are against."""
        if self.observation.scale != "log2-ratio" or not self.table.of_kind("baseline").size:
            return np.zeros(0, dtype=np.int64)
        own = [series.name for series in self.expression.conditions if series.baseline == "own"]
        return np.flatnonzero((self.table.kind == "initial") & np.isin(self.table.condition, own))

    @cached_property
    def logged(self) -> Flags:
        """Per unknown: whether it is the logarithm of its parameter."""
        kinds, rows = ["degradation"], self.system.unknown_rows
        if not find_kinetics(self.kinetics).additive:
            kinds += ["initial", "production"] if self.objective == "standard" else ["initial"]
        return np.isin(self.table.kind[rows], kinds) | np.isin(rows, self.own_starts)

    @cached_property
    def units(self) -> Floats:
        """Per unknown, what to divide it by to make it free of units. Only additive kinetics needs to."""
        table, rows = self.table, self.system.unknown_rows
        if not find_kinetics(self.kinetics).additive:
            return np.ones(rows.size)
        level = dict(zip(self.network.genes, self.observation.typical, strict=True)) | {"": 1.0}
        own, regulator = (
            np.array([level[gene] for gene in names[rows]]) for names in (table.gene, table.regulator)
        )
        kind = table.kind[rows]
        unit_free = np.isin(kind, ("degradation", "baseline"))
        return np.select([unit_free, kind == "initial"], [1.0, own], self.decay * own / regulator)

    @cached_property
    def decay(self) -> Floats:
        """Per unknown, the given or starting degradation rate of its gene."""
        rows, rates = self.table.of_kind("degradation"), np.zeros(len(self.system.number))
        rates[self.system.row_gene[rows]] = self.table.value[rows]
        return rates[self.system.unknown_gene]

    @cached_property
    def prior(self) -> Prior:
        return build_prior(self)

    def to_point(self, values: Floats) -> Floats:
        """The unknowns, from a value for each row of the table."""
        point = values[self.system.unknown_rows]
        point[self.logged] = np.log(np.maximum(point[self.logged], 1e-300))
        return point

    def to_values(self, point: Floats) -> Floats:
        """A value for each row of the table. Leading axes of `point` carry over."""
        values = np.tile(self.table.value, (*point.shape[:-1], 1))
        natural = point.copy()
        natural[..., self.logged] = np.exp(point[..., self.logged])
        values[..., self.system.unknown_rows] = natural
        return values

    @cached_property
    def _grids(self) -> list[tuple[Floats, Floats, Ints]]:
        return [
            Scenario.of(condition).grid(self.system, self.table.value, np.unique(condition.times))
            for condition in self.expression.conditions
        ]

    @cached_property
    def design(self) -> Design:
        system, conditions = self.system, self.expression.conditions
        return Design(
            grid_start=np.cumsum([0, *(times.size for times, _, _ in self._grids)]),
            times=np.concatenate([times for times, _, _ in self._grids]),
            drive=np.concatenate([drive for _, drive, _ in self._grids]),
            held=np.array([Scenario.of(condition).held_levels(system) for condition in conditions]),
            curve=np.array([Scenario.of(condition).curve_numbers(system) for condition in conditions]),
            curves=system.curves,
            values=np.array(
                [system.slot_values(self.table.value, condition.name) for condition in conditions]
            ),
            unknown=np.array([system.slot_unknowns(condition.name) for condition in conditions]),
            logged=self.logged,
            place=system.place,
            columns=system.columns,
        )

    @cached_property
    def cells(self) -> Cells:
        design, shape = self.design, (self.design.times.size, len(self.network.genes))
        count, mean, scatter = np.zeros(shape, dtype=np.int64), np.zeros(shape), np.zeros(shape)
        time = design.times.copy()
        for first, (_, _, where), condition in zip(
            design.grid_start, self._grids, self.expression.conditions, strict=False
        ):
            values = self._fitted_values(condition.values)
            summary, points = replace(condition, values=values).replicates, first + where
            count[points], mean[points], scatter[points] = summary.count.T, summary.mean.T, summary.scatter.T
            time[points] = summary.times
        which = np.repeat(np.arange(len(self._grids)), np.diff(design.grid_start))
        return Cells(which, time, count, mean, scatter, (design.held == 0)[which][:, self.system.position])

    def fitting_scale(self, levels: Floats) -> Floats:
        """Levels (genes x times) on the scale of `cells`, on which the noise is Gaussian."""
        return self.observation.fitting_scale(levels)

    def fitting_slope(self, levels: Floats) -> Floats:
        """The derivative of `fitting_scale`."""
        return self.observation.fitting_slope(levels)

    def observe(
        self, values: Floats, scenario: Scenario, times: Floats, tolerance: float = PRECISE
    ) -> Floats:
        """The model's curves on the data's scale, as genes x times. A deleted gene is at 0, or log2 -inf."""
        return self.as_measured(
            seen_levels(self.system, values, scenario, times, tolerance), values, scenario
        )

    def as_measured(self, levels: Floats, values: Floats, scenario: Scenario) -> Floats:
        found = levels.copy()
        for row in self.own_starts[self.table.condition[self.own_starts] == scenario.condition].tolist():
            if (gene := self.table.gene[row]) not in self.followed:
                found[self.network.genes.index(gene)] /= values[row]
        observed = self.observation.measured_values(self.fitting_scale(found))
        for gene in (gene for gene, level in scenario.held.items() if level == 0):
            observed[self.network.genes.index(gene)] = -np.inf if "log2" in self.observation.scale else 0.0
        return observed

    def predict(self, values: Floats) -> Floats:
        """The model's value for each cell, on the fitting scale. A deleted gene is at 0."""
        cells = self.cells
        curves = [
            self.fitting_scale(
                levels(self.system, values, Scenario.of(condition), cells.time[cells.condition == index])
            ).T
            for index, condition in enumerate(self.expression.conditions)
        ]
        return np.where(cells.deleted, 0.0, np.concatenate(curves) - self.baselines(values))

    def baselines(self, values: Floats) -> Floats:
        """Per cell, the log2 level that its ratios were divided by."""
        system = self.system
        slots = system.wiring.regulator.size + SLOTS_PER_GENE * system.position + BASELINE
        found = [system.slot_values(values, series.name)[slots] for series in self.expression.conditions]
        return np.array(found)[self.cells.condition]

    @cached_property
    def is_divisor(self) -> Flags:
        """Cells at time 0 that were divided by themselves, so that their mean is no measurement."""
        cells, found = self.cells, np.zeros(self.cells.count.shape, dtype=bool)
        if not self.table.of_kind("baseline").size:
            return found
        noise = np.sqrt(cells.scatter.sum() / max(np.sum(np.maximum(cells.count - 1, 0)), 1))
        for point in np.flatnonzero((cells.time == 0) & cells.count.any(axis=1)).tolist():
            count, mean = (part[point, ~cells.deleted[point]] for part in (cells.count, cells.mean))
            spread = np.sqrt(count @ mean**2 / max(np.count_nonzero(count), 1))
            series = self.expression.conditions[cells.condition[point]]
            if series.baseline == "own" or not series.deleted:
                found[point] = spread < max(_ROUNDING, _FAR_BELOW_NOISE * noise)
        return found

    @property
    def scores_deleted(self) -> bool:
        """`paper` and `grnmap` score a deleted gene's ratios against "unchanged"."""
        return self.objective != "standard" and self.observation.scale == "log2-ratio"

    @cached_property
    def scored(self) -> Ints:
        """How many values of each cell enter the objective."""
        return self.cells.count if self.scores_deleted else self.cells.count * ~self.cells.deleted

    @cached_property
    def samples(self) -> tuple[Floats, Ints]:
        """Every value on the fitting scale, as samples x genes, and each sample's grid point."""
        conditions = self.expression.conditions
        points = [
            first + where[np.unique(series.times, return_inverse=True)[1]]
            for first, (_, _, where), series in zip(
                self.design.grid_start, self._grids, conditions, strict=False
            )
        ]
        values = self._fitted_values(np.hstack([series.values for series in conditions]))
        return values.T, np.concatenate(points)

    def squared_errors(self, values: Floats) -> Floats:
        """Per cell, the sum over its scored values of (model - value)^2."""
        misses = self.scored * ~self.is_divisor * (self.predict(values) - self.cells.mean) ** 2
        return np.where(self.scored > 0, misses + self.cells.scatter, 0.0)
