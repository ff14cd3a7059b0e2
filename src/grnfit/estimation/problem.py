"""A fitting problem: a network, its data, a kinetics, an objective and a parameter table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grnfit.arrays import Flags, Floats, Ints
from grnfit.estimation.prior import Prior, build_prior
from grnfit.estimation.study import Objective
from grnfit.expression import Expression
from grnfit.model.kinetics import find_kinetics
from grnfit.model.parameters import ParameterTable
from grnfit.model.scenario import Scenario, levels
from grnfit.model.system import System, build_system
from grnfit.network import Network
from grnfit.numerics.integrator import PRECISE
from grnfit.numerics.step import NEGLIGIBLE_LEVEL
from grnfit.numerics.trajectory_fit import Design


@dataclass(frozen=True, eq=False)
class Cells:
    """All replicate summaries, as the design's grid points x the network's genes."""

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

    @cached_property
    def system(self) -> System:
        return build_system(self.network, find_kinetics(self.kinetics), self.table)

    @cached_property
    def logged(self) -> Flags:
        """Per unknown: whether it is the logarithm of its parameter."""
        kinds = ["degradation", "initial", *(["production"] if self.objective == "standard" else [])]
        return np.isin(self.table.kind[self.system.unknown_rows], kinds)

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
            Scenario.of(condition).grid(self.system, self.table.value, condition.replicates.times)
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
            summary, points = condition.replicates, first + where
            count[points], mean[points], scatter[points] = summary.count.T, summary.mean.T, summary.scatter.T
            time[points] = summary.times
        which = np.repeat(np.arange(len(self._grids)), np.diff(design.grid_start))
        return Cells(which, time, count, mean, scatter, (design.held == 0)[which][:, self.system.position])

    def fitting_scale(self, levels: Floats) -> Floats:
        """Levels (genes x times) on the scale of `cells`, on which the noise is Gaussian."""
        return np.log2(np.maximum(levels, NEGLIGIBLE_LEVEL))

    def fitting_slope(self, levels: Floats) -> Floats:
        """The derivative of `fitting_scale`."""
        return 1.0 / (np.log(2) * np.maximum(levels, NEGLIGIBLE_LEVEL))

    def observe(
        self, values: Floats, scenario: Scenario, times: Floats, tolerance: float = PRECISE
    ) -> Floats:
        """The model's curves on the data's scale, as genes x times. A deleted gene is at log2 0 = -inf."""
        found = levels(self.system, values, scenario, times, tolerance)
        observed = self.fitting_scale(found)
        for gene in (gene for gene, level in scenario.held.items() if level == 0):
            observed[self.network.genes.index(gene)] = -np.inf
        return observed

    def predict(self, values: Floats) -> Floats:
        """The model's value for each cell. `paper` and `grnmap` score a deleted gene as unchanged."""
        cells = self.cells
        curves = [
            self.observe(values, Scenario.of(condition), cells.time[cells.condition == index]).T
            for index, condition in enumerate(self.expression.conditions)
        ]
        return np.where(cells.deleted, 0.0, np.concatenate(curves))

    @cached_property
    def scored(self) -> Ints:
        """How many values of each cell enter the objective."""
        return self.cells.count * ~self.cells.deleted if self.objective == "standard" else self.cells.count

    def squared_errors(self, values: Floats) -> Floats:
        """Per cell, the sum over its scored values of (model - value)^2."""
        misses = self.scored * (self.predict(values) - self.cells.mean) ** 2
        return np.where(self.scored > 0, misses + self.cells.scatter, 0.0)
