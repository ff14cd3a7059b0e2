"""The same local fit in other tools. Each returns a function that fits, and returns the objective."""

import tempfile

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import least_squares
from scipy.special import expit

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

    def solve(self, residuals, jacobian, **options):
        found = least_squares(residuals, self.start, jacobian, self.bounds, **options)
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


def scipy_fit(statement):
    """LSODA on a vectorised right-hand side, with `least_squares`' own finite differences."""
    table, size = statement.table, statement.size
    source, target = np.array(statement.edges).T
    rows = [table.of_kind(kind) for kind in ("weight", "threshold", "production", "degradation")]

    def residuals(unknowns):
        values, matrix = table.value.copy(), np.zeros((size, size))
        values[statement.free] = unknowns
        matrix[target, source], b, p, d = (values[kind] for kind in rows)
        parts = [statement.ridge * unknowns]
        for present, times, mean, root in statement.conditions:

            def rate(level, _, top=present * p):
                return top * expit(matrix @ level - b) - d * level

            # odeint is LSODA without solve_ivp's Python loop over the steps.
            levels = odeint(rate, present, np.append(0, times), rtol=PEER_TOLERANCE, atol=1e-8)[1:].T
            parts.append((root * (np.log2(np.maximum(levels, 1e-10)) - mean)).ravel())
        return np.concatenate(parts)

    # The step must stand above the integrator's error.
    return lambda: statement.solve(residuals, "2-point", diff_step=PEER_TOLERANCE**0.75)


def amici_fit(statement):
    """A model compiled from SBML, with CVODES' forward sensitivities."""
    import amici
    import sympy
    from amici.importers.antimony import antimony2amici
    from amici.sim import sundials

    genes, unknowns = range(statement.size), [f"p{index}" for index in range(statement.free.size)]
    levels, switches = [f"x{gene}" for gene in genes], [f"on{gene}" for gene in genes]
    rates = statement.rates(*map(sympy.symbols, (levels, unknowns, switches)), sympy.exp)
    text = [f"{name} = 1" for name in (*unknowns, *switches)]
    text += [
        f"species {x} = {on}; {x}' = {rate}" for x, on, rate in zip(levels, switches, rates, strict=True)
    ]
    folder = tempfile.TemporaryDirectory()
    antimony2amici(
        "\n".join(text),
        model_name="network",
        output_dir=folder.name,
        fixed_parameters=switches,
        compute_conservation_laws=False,
    )
    model = amici.import_model_module("network", folder.name).get_model()
    solver = model.create_solver()
    solver.set_relative_tolerance(PEER_TOLERANCE)
    solver.set_absolute_tolerance(1e-8)
    solver.set_sensitivity_method(sundials.SensitivityMethod.forward)

    states = [model.get_state_ids().index(name) for name in levels]
    columns = [model.get_free_parameter_ids().index(name) for name in unknowns]

    def evaluate(point, order):
        solver.set_sensitivity_order(order)
        model.set_free_parameter_by_id(dict(zip(unknowns, point, strict=True)))
        parts, slopes = [statement.ridge * point], [statement.ridge * np.eye(point.size)]
        for present, times, mean, root in statement.conditions:
            model.set_fixed_parameters(
                present[[switches.index(name) for name in model.get_fixed_parameter_ids()]]
            )
            model.set_timepoints(times)
            run = sundials.run_simulation(model, solver)
            found = np.maximum(run.x.T[states], 1e-10)
            parts.append((root * (np.log2(found) - mean)).ravel())
            if order == sundials.SensitivityOrder.first:
                by_unknown = (
                    run.sx[:, columns][:, :, states].transpose(2, 0, 1)
                    * (root / (np.log(2) * found))[..., None]
                )
                slopes.append(by_unknown.reshape(-1, point.size))
        return np.concatenate(parts), np.vstack(slopes)

    orders = sundials.SensitivityOrder
    return lambda keep=folder: statement.solve(
        lambda point: evaluate(point, orders.none)[0], lambda point: evaluate(point, orders.first)[1]
    )
