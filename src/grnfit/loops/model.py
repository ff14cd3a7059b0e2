"""One type of loop as a fitting problem, and its parameters in the paper's terms.

dY/dt = beta_y f(X, K_xy) - alpha_y Y,    dZ/dt = beta_z gate(f(X, K_xz), f(Y, K_yz)) - alpha_z Z
"""

from dataclasses import dataclass, replace

import numpy as np

from grnfit.errors import InputError
from grnfit.experiment import Expression
from grnfit.experiment.parameters import Parameter
from grnfit.experiment.scales import LINEAR, LOG2
from grnfit.experiment.study import Study
from grnfit.inference.cost import Cost, build_cost
from grnfit.inference.observation import Observation
from grnfit.inference.posing import pose
from grnfit.inference.problem import Problem
from grnfit.loops.types import AND, Gate, LoopType
from grnfit.network import Network
from grnfit.numerics import Floats

EDGES = {"K_xy": (0, 1), "K_xz": (0, 2), "K_yz": (1, 2)}
KINETIC = ("alpha_y", "alpha_z", "beta_y", "beta_z", *EDGES)
PAPER_KNOTS, PAPER_LAMBDA = 40, 1000.0
_PAPER_SMOOTHING, _PAPER_BOUNDS = 10.0, (1e-3, 100.0)
_SATURATED = 1000.0  # at a bound of K, the Hill function is within one part in this of its limit
_SLOWEST, _FASTEST = 0.01, 30.0  # alpha, times the longest course and the shortest step


@dataclass(frozen=True, eq=False)
class LoopModel:
    """Each course's clock starts at its first sample. Arrays have an entry per row of the parameter table."""

    kind: LoopType
    gate: Gate
    paper: bool
    problem: Problem
    cost: Cost  # of the solved equations, with no prior
    scatter: float  # the replicates' share of the error, which `cost` leaves out
    rows: dict[str, int]  # by the parameter's name
    power: Floats  # a row's value is plus or minus (term / unit) ** power
    unit: Floats

    def terms(self, point: Floats) -> Floats:
        """Alpha, beta, K and the starting levels, in the data's units."""
        return self.unit * np.abs(self.problem.to_values(point)) ** (1 / self.power)

    def values(self, terms: Floats) -> Floats:
        return np.copysign((terms / self.unit) ** self.power, self.problem.table.value)

    def point(self, terms: Floats) -> Floats:
        space = self.cost.space
        return np.clip(self.problem.to_point(self.values(terms)), space.lower, space.upper)

    @property
    def freedom(self) -> int:
        return int(self.problem.scored.sum()) - self.cost.space.lower.size

    def sse(self, values: Floats) -> float:
        """The unweighted squared error of the solved equations."""
        return float(self.problem.squared_errors(values).sum())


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
        problem = replace(problem, observation=levels, input_smoothing=(_PAPER_SMOOTHING, PAPER_KNOTS))
    table, reference = problem.table, problem.observation.reference
    settings = _settings(problem, paper)
    rows = {name: table.matching(setting)[0] for name, setting in settings.items()}
    power, unit = np.ones(len(table)), np.ones(len(table))
    for name, row in rows.items():
        if not name.startswith("alpha"):
            unit[row] = reference[genes.index(table.regulator[row] or table.gene[row])]
    for name, sign in zip(EDGES, (kind.xy, kind.xz, kind.yz), strict=True):
        power[rows[name]] = exponent * sign * (1 if name == "K_xy" else gate.power)
        lower, upper = np.sort(
            sign * np.array([settings[name].lower, settings[name].upper]) ** power[rows[name]]
        )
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
    scatter = float(np.sum(problem.cells.scatter / spread**2))
    return LoopModel(kind, gate, paper, problem, replace(cost, space=space), scatter, rows, power, unit)


def seen_levels(problem: Problem) -> Floats:
    """Genes x samples, in the model's units."""
    values = np.hstack([course.values for course in problem.expression.conditions])
    fitting = problem.observation.fitting_values(values)
    return 2**fitting if problem.observation.logarithmic else np.maximum(fitting, 1e-6)


def clock(problem: Problem) -> tuple[float, float]:
    """The shortest step between samples, and the longest course."""
    times = [np.unique(course.times) for course in problem.expression.conditions]
    return float(min(np.diff(own).min() for own in times)), float(max(own[-1] for own in times))


def _settings(problem: Problem, paper: bool) -> dict[str, Parameter]:
    """Each parameter's bounds, beyond which the curves no longer change. Those of a weight are of its K."""
    genes, courses, levels = problem.network.genes, problem.expression.conditions, seen_levels(problem)
    least, most, (step, span) = np.nanmin(levels, axis=1), np.nanmax(levels, axis=1), clock(problem)
    slowest, fastest = _PAPER_BOUNDS if paper else (_SLOWEST / span, _FASTEST / step)
    found = {}
    for name, gene in (("alpha_y", 1), ("alpha_z", 2)):
        found[name] = Parameter("degradation", genes[gene], lower=slowest, upper=fastest)
    for name, gene in (("beta_y", 1), ("beta_z", 2)):
        lower, upper = (1.0, 1.0) if paper else (slowest * least[gene], fastest * most[gene] * _SATURATED**3)
        found[name] = Parameter("production", genes[gene], lower=lower, upper=upper)
    margin = _SATURATED ** (1 / problem.exponent)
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
