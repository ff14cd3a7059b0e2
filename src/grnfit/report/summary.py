"""A fit in a few lines of text."""

from grnfit.analysis.tables import edge_table, minimum_table
from grnfit.estimation.fit import Fit

_EDGES_SHOWN = 8


def summary(fit: Fit) -> str:
    problem, best = fit.problem, fit.minima[0]
    conditions = len(problem.expression.conditions)
    floor = f" ({fit.lse / fit.min_lse:.2f} times the replicates' floor)" if fit.min_lse > 1e-12 else ""
    lines = [
        f"{len(problem.network.genes):,} genes, {len(problem.network.edges):,} edges, "
        f"{problem.scored.sum():,} values "
        f"in {conditions} condition{'s' * (conditions > 1)}; {problem.table.free.sum():,} free parameters.",
        f"Objective ({problem.objective}, alpha {fit.alpha:.3g}): {fit.objective:.6g}. "
        f"Mean squared error {fit.lse:.4g}{floor}.",
        f"{best.hits} of {fit.starts} starts reached the best minimum.{_other_minima(fit)}"
        if fit.starts
        else "Nothing was fitted: these are the given values.",
    ]
    if not fit.converged:
        lines.append(
            f"The fit DID NOT CONVERGE in {best.iterations:,} iterations: do not rely on these estimates."
        )
    elif (lowest := min(minimum.objective for minimum in fit.minima)) < fit.objective:
        lines.append(f"Some starts went lower ({lowest:.6g}) without ever settling, and were set aside.")
    edges = edge_table(fit).sort_values("weight", key=abs, ascending=False).head(_EDGES_SHOWN)
    names = [f"{edge.regulator} -> {edge.target}" for edge in edges.itertuples()]
    if names:
        lines.append("Largest weights:")
        width = max(map(len, names))
        lines += [
            f"  {name:<{width}}  {weight:+.2f}" for name, weight in zip(names, edges.weight, strict=True)
        ]
    return "\n".join(lines)


def _other_minima(fit: Fit) -> str:
    if len(fit.minima) == 1:
        return ""
    changed = minimum_table(fit).signs_changed.max()
    return f" Other good minima kept: {len(fit.minima) - 1}, with up to {changed} signs changed."
