"""The same local fit in other tools. Each returns a function that fits, and returns the objective."""

import numpy as np
from scipy.optimize import least_squares

PEER_TOLERANCE = 1e-6


class Statement:
    """A sigmoid problem under `paper` or `grnmap` in plain arrays. The unknowns are its free parameters."""

    def __init__(self, problem, alpha):
        table, genes = problem.table, problem.network.genes
        self.table, self.size, self.free = table, len(genes), np.flatnonzero(table.free)
        self.edges = [(genes.index(source), genes.index(target)) for source, target in problem.network.edges]
        self.start, self.bounds = table.value[self.free], (table.lower[self.free], table.upper[self.free])
        means = problem.objective == "grnmap"
        per_value = 1 / problem.cells.count.sum() if means else 1.0
        self.ridge = np.sqrt(alpha / self.free.size if means else alpha)
        self.constant, self.conditions = 0.0, []
        for condition in problem.expression.conditions:
            summary = condition.replicates
            present = np.array([gene not in condition.deleted for gene in genes], dtype=float)
            moving = present[:, None] * (summary.times > 0)
            self.constant += per_value * np.sum(
                summary.scatter + (1 - moving) * summary.count * summary.mean**2
            )
            later = summary.times > 0
            root = np.sqrt(per_value * summary.count * moving)
            self.conditions.append((present, summary.times[later], summary.mean[:, later], root[:, later]))

    def rates(self, level, unknowns, present, exp):
        """dx/dt as a list, for numbers or for symbols."""
        values = list(self.table.value)
        for index, row in enumerate(self.free):
            values[row] = unknowns[index]
        w, b, p, d = (
            [values[row] for row in self.table.of_kind(kind)]
            for kind in ("weight", "threshold", "production", "degradation")
        )
        activation = [-threshold for threshold in b]
        for weight, (source, target) in zip(w, self.edges, strict=True):
            activation[target] += weight * level[source]
        return [present[i] * p[i] / (1 + exp(-activation[i])) - d[i] * level[i] for i in range(self.size)]

    def solve(self, residuals, jacobian):
        found = least_squares(residuals, self.start, jacobian, self.bounds)
        return 2 * found.cost + self.constant


def casadi_fit(statement):
    """CVODES with CasADi's forward sensitivities, under SciPy's trust-region least squares."""
    import casadi as ca

    level, symbols = ca.SX.sym("x", statement.size), ca.SX.sym("p", statement.free.size)
    unknowns = ca.MX.sym("p", statement.free.size)
    parts = [statement.ridge * unknowns]
    for present, times, mean, root in statement.conditions:
        system = {
            "x": level,
            "p": symbols,
            "ode": ca.vertcat(*statement.rates(level, symbols, present, ca.exp)),
        }
        options = {"reltol": PEER_TOLERANCE, "abstol": 1e-8}
        levels = ca.integrator("levels", "cvodes", system, 0, list(times), options)(x0=present, p=unknowns)[
            "xf"
        ]
        parts.append(
            ca.vec(root * (ca.log(levels + ca.repmat(1 - present, 1, times.size)) / np.log(2) - mean))
        )
    stacked = ca.vertcat(*parts)
    residuals = ca.Function("residuals", [unknowns], [stacked])
    jacobian = ca.Function("jacobian", [unknowns], [ca.jacobian(stacked, unknowns)])
    return lambda: statement.solve(lambda p: residuals(p).full().ravel(), lambda p: jacobian(p).full())
