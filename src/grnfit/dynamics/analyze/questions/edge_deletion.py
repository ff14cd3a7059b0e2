"""Edge deletion: the loss of fit, in units of chi-square, when each edge in turn is left out."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis, Drawing
from grnfit.dynamics.analyze.refits import check_work, effective_noise, mean_squared_error
from grnfit.errors import InputError, listing
from grnfit.expression.parameters import THRESHOLD, WEIGHT
from grnfit.inference.fit import Fit
from grnfit.inference.hyperparameters import Hyperparameters
from grnfit.inference.posing import without_edge
from grnfit.inference.problem import Problem
from grnfit.inference.search import Minimum, search
from grnfit.inference.uncertainty import as_standard
from grnfit.numerics import Floats, confidence
from grnfit.tasks import SERIAL, Runner

_NEEDED = round(confidence.Z**2, 2)  # the 95% point of chi-square with one degree of freedom
_WARM_MINIMA = 4
_MOST_EDGES = 40


class EdgeDeletion(Analysis):
    """The rise in the objective when each edge is deleted and all else is refitted."""

    kind, heading = "edge-deletion", "Each edge deleted in turn"

    def _fill(self, figure: Drawing) -> None:
        """The loss of fit from deleting each edge."""
        from grnfit.dynamics.analyze.panels import height, ranked_bars, shown
        from grnfit.page.style import GREY, PALETTE

        table, threshold = self.table[:_MOST_EDGES], self.facts["threshold"]
        figure.set_size_inches(7, height(len(table)))
        axes = figure.subplots()
        axes.set_xscale("symlog", linthresh=1.0, linscale=0.5)
        names = [f"{edge.regulator} → {edge.target}" for edge in table.itertuples()]
        colours = [PALETTE[0] if loss > threshold else GREY for loss in table.loss]
        ranked_bars(axes, names, table.loss, colours, (f"{loss:z.1f}" for loss in table.loss))
        axes.axvline(threshold, color=PALETTE[1], linestyle=":", zorder=0)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlim(min(table.loss.min(), 0.0), 3 * max(table.loss.max(), threshold))
        axes.set_xlabel("loss of fit (chi-square); beyond the dotted line, more than chance")
        axes.set_title(f"Each edge deleted in turn{shown(len(table), len(self.table))}")


def edge_deletion(fit: Fit, *, starts: int, seed: int, runner: Runner) -> EdgeDeletion:
    edges = fit.network.edges
    if not edges:
        raise InputError("The network has no edge to delete.")
    remedy = "Lower --starts, or fit a part of the network."
    check_work(fit.problem, len(edges) * (starts + _WARM_MINIMA), remedy)
    standard = as_standard(fit, runner)
    problem = standard.problem
    hyperparameters = standard.hyperparameters.with_noise(effective_noise(standard))
    hyperparameters = replace(
        hyperparameters, alpha=hyperparameters.alpha * hyperparameters.widening(problem), chosen=False
    )
    cost = hyperparameters.cost(problem)
    warm = [minimum.point for minimum in standard.minima[:_WARM_MINIMA]]
    delete = partial(
        _refit_without, problem, hyperparameters, problem.to_values(np.array(warm)), starts, seed
    )
    refits = runner.map("Deleting edges", delete, range(len(edges)))
    # A deletion may find a better valley than the fit did, so the whole network gets to try each of them.
    back = [*warm, *(problem.to_point(values) for _, values, _ in refits)]
    whole = search(problem, cost, back, len(back), seed, runner)[0]
    whole_lse = mean_squared_error(problem, problem.to_values(whole.point))

    table = pd.DataFrame(edges, columns=["regulator", "target"])
    table["weight"] = fit.values[problem.table.of_kind(WEIGHT)]
    table["loss"] = [minimum.objective - whole.objective for minimum, _, _ in refits]
    table["needed"] = table.loss > _NEEDED
    table["lse"] = [lse for _, _, lse in refits]
    table["converged"] = [minimum.converged for minimum, _, _ in refits]
    table = table.sort_values("loss", ascending=False, kind="stable", ignore_index=True)
    needed = (table.regulator + " -> " + table.target)[table.needed].tolist()
    summary = (
        f"Deleting {len(needed)} of the {len(edges)} edges, one at a time, worsens the fit by more than "
        f"chance would. By loss: {listing(needed, 5)}."
        if needed
        else "No single edge is needed: without any one, the rest fit as well to within chance."
    )
    if unfinished := int((~table.converged).sum()):
        summary += f" {unfinished} of the refits did not converge, so their loss may be too high."
    facts = {"needed": len(needed), "threshold": _NEEDED, "lse": whole_lse, "starts": starts, "seed": seed}
    return EdgeDeletion._about(fit, summary, {"deletions": table}, facts)


def _refit_without(
    problem: Problem, hyperparameters: Hyperparameters, minima: Floats, starts: int, seed: int, edge: int
) -> tuple[Minimum, Floats, float]:
    """The best minimum, its values in the whole network's table, and its mean squared error."""
    table, row = problem.table, problem.table.of_kind(WEIGHT)[edge]
    less = without_edge(problem, problem.network.edges[edge])
    # The target's threshold takes over what the edge gave it at rest.
    is_threshold = (table.kind == THRESHOLD) & (table.gene == table.gene[row])
    taken_over = is_threshold * less.kinetics.resting_input
    warm = [less.to_point(np.delete(values - values[row] * taken_over, row)) for values in minima]
    best = search(less, hyperparameters.cost(less), warm, len(warm) + starts, seed, SERIAL)[0]
    values = less.to_values(best.point)
    return best, np.insert(values, row, 0.0), mean_squared_error(less, values)
