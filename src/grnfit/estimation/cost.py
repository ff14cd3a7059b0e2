"""An objective with its penalty strength and noise levels settled, ready to be minimised."""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.arrays import Floats
from grnfit.estimation.prior import Prior
from grnfit.estimation.problem import Problem
from grnfit.numerics.integrator import FINE, ROUGH
from grnfit.numerics.least_squares import Solution, Space, Stopping
from grnfit.numerics.trajectory_fit import Data, Penalty, Target, minimise


@dataclass(frozen=True)
class Accuracy:
    integrator: float
    stopping: Stopping


EXPLORE = Accuracy(ROUGH, Stopping(1e-6, 300))
POLISH = Accuracy(FINE, Stopping(1e-9, 3000))
_EVALUATE = Accuracy(FINE, Stopping(0.0, 0))


@dataclass(frozen=True, eq=False)
class Cost:
    """The objective less `constant`, in arrays alone, so that it is cheap to send to a worker."""

    target: Target
    space: Space
    prior: Prior
    constant: float  # what no parameter can change, such as the scatter of replicates

    def minimise(self, start: Floats, accuracy: Accuracy = POLISH) -> Solution:
        target = self.target._replace(tolerance=accuracy.integrator)
        return minimise(target, self.space, np.ascontiguousarray(start), accuracy.stopping)

    def at(self, point: Floats) -> Solution:
        """The cost at a point, with its gradient and normal matrix."""
        return self.minimise(point, _EVALUATE)

    def with_means(self, data: Floats, prior: Floats) -> "Cost":
        """The same cost, with other replicate means (in the kernels' layout) and prior means."""
        target = self.target._replace(
            data=self.target.data._replace(mean=data), penalty=self.target.penalty._replace(mean=prior)
        )
        return replace(self, target=target)


def build_cost(problem: Problem, alpha: float, noise: Floats | None = None) -> Cost:
    """`noise` is each gene's standard deviation. Given it, the error term is -2 log likelihood."""
    cells, system, prior = problem.cells, problem.system, problem.prior
    if noise is None:
        per_value = np.full(len(problem.network.genes), value_weight(problem))
        constant = 0.0
    else:
        per_value = noise**-2.0
        constant = float(np.sum(problem.scored * np.log(noise**2)))
    unreachable = (
        np.where(problem.scored > 0, cells.scatter, 0.0) + cells.deleted * problem.scored * cells.mean**2
    )
    constant += float(np.sum(per_value * unreachable))
    order = np.argsort(system.position)
    weight = problem.scored * ~cells.deleted * per_value
    data = Data(np.ascontiguousarray(cells.mean[:, order]), np.ascontiguousarray(weight[:, order]), log2=True)
    terms = prior.terms
    penalty = Penalty(
        terms.indptr.astype(np.int64),
        terms.indices.astype(np.int64),
        terms.data,
        prior.mean,
        prior.precision(alpha),
    )
    return Cost(Target(system.wiring, problem.design, data, penalty, FINE), _space(problem), prior, constant)


def value_weight(problem: Problem) -> float:
    """What `paper` and `grnmap` multiply each squared error by."""
    return 1.0 / max(problem.scored.sum(), 1) if problem.objective == "grnmap" else 1.0


def _space(problem: Problem) -> Space:
    table, system = problem.table, problem.system
    rows = system.unknown_rows
    decay = dict(
        zip(*(column[table.of_kind("degradation")] for column in (table.gene, table.value)), strict=True)
    )
    is_rate = (table.kind[rows] == "production") & ~problem.logged
    typical = np.where(is_rate, [0.1 * decay[gene] for gene in table.gene[rows]], 1.0)
    columns = int(system.place.max(initial=-1)) + 1
    lower, upper = problem.to_point(table.lower), problem.to_point(table.upper)
    return Space(lower, upper, typical, is_rate, system.block_start, system.place, columns)
