"""The model of one type of loop as a fitting problem, with the parameters of Cao and Zhao (2008).

dY/dt = beta_y f(X, K_xy) - alpha_y Y,    dZ/dt = beta_z gate(f(X, K_xz), f(Y, K_yz)) - alpha_z Z

Here f(u, K) = u^n / (K^n + u^n) for a positive edge, and 1 - f for a negative one.
"""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import InputError
from grnfit.expression import Expression
from grnfit.expression.parameters import INITIAL, Parameter
from grnfit.expression.scales import LINEAR, LOG2
from grnfit.expression.study import Study
from grnfit.inference.cost import Cost, build_cost
from grnfit.inference.observation import Observation
from grnfit.inference.posing import pose
from grnfit.inference.problem import Problem
from grnfit.loops.types import AND, Gate, LoopFamily, LoopType
from grnfit.network import Network
from grnfit.numerics import Flags, Floats

EDGES = {"K_xy": (0, 1), "K_xz": (0, 2), "K_yz": (1, 2)}
KINETIC = ("alpha_y", "alpha_z", "beta_y", "beta_z", *EDGES)
PAPER_KNOTS, PAPER_LAMBDA = 40, 1000.0
_PAPER_SMOOTHING, _PAPER_BOUNDS = 10.0, (1e-3, 100.0)
_SATURATED = 1000.0  # at a bound of K, the Hill function is within one part in this of its limit
_SLOWEST, _FASTEST = 0.01, 30.0  # alpha, times the longest course and the shortest step


@dataclass(frozen=True, eq=False)
class LoopModel:
    """The least-squares problem of one loop type. Arrays have an entry per row of the parameter table."""

    kind: LoopType
    gate: Gate
    paper: bool
    problem: Problem  # each course's time counts from its first sample
    cost: Cost  # of the solved equations, with no prior; its constant is the scatter of the replicates
    rows: dict[str, int]  # by the parameter's name
    power: Floats  # a row's value is plus or minus (parameter / unit) ** power
    unit: Floats

    def parameters(self, point: Floats) -> Floats:
        """Alpha, beta, K and the starting levels, in the data's units."""
        return self.unit * np.abs(self.problem.to_values(point)) ** (1 / self.power)

    def values(self, parameters: Floats) -> Floats:
        return np.copysign((parameters / self.unit) ** self.power, self.problem.table.value)

    def point(self, values: Floats) -> Floats:
        return np.clip(self.problem.to_point(values), self.cost.space.lower, self.cost.space.upper)

    def at_bounds(self, point: Floats) -> tuple[Flags, Flags]:
        """Whether each parameter is at its lower bound, and whether at its upper one."""
        found, free, space = self.parameters(point), self.problem.table.free, self.cost.space
        floor, ceiling = np.sort(self.parameters(np.array([space.lower, space.upper])), axis=0)
        return free & (found <= floor * 1.001), free & (found >= ceiling / 1.001)

    @property
    def residual_df(self) -> int:
        return int(self.problem.scored.sum()) - self.cost.space.lower.size

    @property
    def paper_df(self) -> int:
        """The paper's degrees of freedom, which do not count the starting levels as parameters."""
        return self.residual_df + int(np.sum(self.problem.system.unknown_table.kind == INITIAL))

    def error(self, point: Floats) -> float:
        """The weighted squared error of the solved equations."""
        return self.cost.at(point).cost + self.cost.constant

    def sse(self, values: Floats) -> float:
        """The unweighted squared error of the solved equations."""
        return float(self.problem.squared_errors(values).sum())

    @property
    def paper_start(self) -> Floats:
        """Every rate and threshold at 1."""
        parameters = np.abs(self.problem.table.value)
        parameters[[self.rows[name] for name in KINETIC]] = 1.0
        return self.point(self.values(parameters))

    def random_starts(self, count: int, random: np.random.Generator) -> list[Floats]:
        """Rates that the sampling can see, thresholds about the regulator's range, and beta to suit them."""
        problem, rows, share = self.problem, self.rows, {}
        logs, (step, span) = np.log(measured_levels(problem)), time_scales(problem)
        values = np.tile(problem.table.value, (count, 1))
        for name, (source, _) in EDGES.items():
            threshold = random.uniform(np.nanmin(logs[source]) - 1, np.nanmax(logs[source]) + 1, count)
            values[:, rows[name]] *= np.exp(threshold * self.power[rows[name]])
            sign = problem.table.value[rows[name]]
            share[name] = 1 / (
                1 + np.exp(sign * problem.model.exponent * (threshold - np.nanmean(logs[source])))
            )
        for gene, occupancy in (("y", share["K_xy"]), ("z", self.gate.combine(share["K_xz"], share["K_yz"]))):
            rate = np.exp(random.uniform(np.log(1 / span), np.log(5 / step), count))
            values[:, rows[f"alpha_{gene}"]], values[:, rows[f"beta_{gene}"]] = rate, rate / occupancy
        return [self.point(own) for own in values]


def loop_models(series: Expression, family: LoopFamily, paper: bool = False) -> list[LoopModel]:
    return [loop_model(series, kind, family.gate, family.exponent, paper) for kind in family.types]


def loop_model(
    series: Expression, kind: LoopType, gate: Gate = AND, exponent: float = 2.0, paper: bool = False
) -> LoopModel:
    """`series` is from `loop_series`. Outside the paper's settings, a level of 1 is the geometric mean."""
    genes, measured = series.genes, np.hstack([course.values for course in series.conditions])
    courses = tuple(replace(course, times=course.times - course.times.min()) for course in series.conditions)
    study = Study(
        Network(genes, tuple((genes[source], genes[target]) for source, target in EDGES.values())),
        replace(series, conditions=courses, scale=LINEAR if paper else LOG2),
        kinetics=gate.kinetics,
        exponent=exponent,
        inputs=genes[:1],
    )
    problem = pose(study)
    if paper:
        levels = Observation(LINEAR, np.ones(3), np.ones(3))
        problem = replace(problem, observation=levels).smoothed(_PAPER_SMOOTHING, PAPER_KNOTS)
    table, reference = problem.table, problem.observation.reference
    settings = _settings(problem, paper)
    rows = {name: table.matching(setting)[0] for name, setting in settings.items()}
    power, unit = np.ones(len(table)), np.ones(len(table))
    for name, row in rows.items():
        if not name.startswith("alpha"):
            unit[row] = reference[genes.index(table.regulator[row] or table.gene[row])]
    for name, sign in zip(EDGES, (kind.xy, kind.xz, kind.yz), strict=True):
        power[rows[name]] = exponent * sign * (1 if name == "K_xy" else gate.power)
        bounds = np.array([settings[name].lower, settings[name].upper])
        lower, upper = np.sort(sign * bounds ** power[rows[name]])
        settings[name] = replace(settings[name], value=float(sign), lower=lower, upper=upper)
    problem = replace(problem, table=table.with_settings(settings.values()))

    count, unknown = int(problem.scored.sum()), problem.system.unknown_rows
    if count <= unknown.size:
        raise InputError(
            f"{genes[1]} and {genes[2]} have {count} values, and the loop has {unknown.size} parameters. "
            "It needs more values than parameters."
        )
    spread = np.nanstd(measured, axis=1, ddof=1) if paper else np.ones(3)
    cost = build_cost(problem, 1.0, spread).with_prior_precision(np.zeros(unknown.size))
    # A weight acts by its ratio to others, however small it is.
    smallest = np.minimum(np.abs(cost.space.lower), np.abs(cost.space.upper))
    space = cost.space._replace(typical=np.where(problem.logged, cost.space.typical, smallest))
    cost = replace(cost, space=space, constant=float(np.sum(problem.cells.scatter / spread**2)))
    return LoopModel(kind, gate, paper, problem, cost, rows, power, unit)


def measured_levels(problem: Problem) -> Floats:
    """Genes x samples, in the model's units."""
    values = np.hstack([course.values for course in problem.expression.conditions])
    fitting = problem.observation.fitting_values(values)
    return 2**fitting if problem.observation.logarithmic else np.maximum(fitting, 1e-6)


def time_scales(problem: Problem) -> tuple[float, float]:
    """The shortest step between samples, and the longest course."""
    times = [np.unique(course.times) for course in problem.expression.conditions]
    return float(min(np.diff(own).min() for own in times)), float(max(own[-1] for own in times))


def _settings(problem: Problem, paper: bool) -> dict[str, Parameter]:
    """Each parameter's bounds, beyond which the curves no longer change. Those of a weight are of its K."""
    genes, courses, levels = problem.network.genes, problem.expression.conditions, measured_levels(problem)
    least, most, (step, span) = np.nanmin(levels, axis=1), np.nanmax(levels, axis=1), time_scales(problem)
    slowest, fastest = _PAPER_BOUNDS if paper else (_SLOWEST / span, _FASTEST / step)
    found = {}
    for name, gene in (("alpha_y", 1), ("alpha_z", 2)):
        found[name] = Parameter("degradation", genes[gene], lower=slowest, upper=fastest)
    for name, gene in (("beta_y", 1), ("beta_z", 2)):
        lower, upper = (1.0, 1.0) if paper else (slowest * least[gene], fastest * most[gene] * _SATURATED**3)
        found[name] = Parameter("production", genes[gene], lower=lower, upper=upper)
    margin = _SATURATED ** (1 / problem.model.exponent)
    for name, (source, target) in EDGES.items():
        lower, upper = _PAPER_BOUNDS if paper else (least[source] / margin, most[source] * margin)
        found[name] = Parameter("weight", genes[target], genes[source], lower=lower, upper=upper)
    for course in courses:
        fitting = problem.observation.fitting_values(course.values)[:, np.argsort(course.times)]
        for name, gene in (("Y0", 1), ("Z0", 2)):
            if genes[gene] not in course.deleted:
                first = fitting[gene][~np.isnan(fitting[gene])][0]
                found[name if len(courses) == 1 else f"{name} in {course.name}"] = Parameter(
                    "initial",
                    genes[gene],
                    condition=course.name,
                    value=max(first if paper else 2**first, least[gene]),
                    lower=least[gene] / _SATURATED,
                    upper=most[gene] * _SATURATED,
                )
    return found
