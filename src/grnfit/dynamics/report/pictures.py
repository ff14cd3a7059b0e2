"""The picture of a fit's finding, and that of a knockout beside the wild type, each with its words."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from grnfit.dynamics import figures, simulation
from grnfit.dynamics.latent.strain import chosen_condition
from grnfit.dynamics.latent.summary import first_knockout
from grnfit.dynamics.tables import edge_table
from grnfit.dynamics.verdicts import CALLS, fitted_label, oriented_genes
from grnfit.errors import InputError, listing, notices
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.page.network import shortened
from grnfit.page.style import PALETTE, short, styled
from grnfit.tasks import running
from grnfit.tasks.progress import unseen

_EDGES, _GENES, _COURSES = 10, 3, 3


def finding_picture(
    fit: Estimate, regulators: Sequence[str] | None = None, conditions: Sequence[str] | None = None
) -> tuple[Figure, str]:
    """The figure and its caption. A fit that shows nothing of its edges has its curves among the data."""
    known = fit.expression.conditions if isinstance(fit, LatentFit) else fit.expression.courses
    names = [series.name for series in known]
    if lacking := [name for name in conditions or () if name not in names]:
        choice = f"Choose from: {listing(names)}." if names else "Steady states are drawn together."
        raise InputError(f"There is no condition {lacking[0]} to draw. {choice}")
    if idle := [gene for gene in regulators or () if not fit.network.targets[gene]]:
        raise InputError(f"{idle[0]} regulates no gene of this network. Use plot_curves().")
    if isinstance(fit, LatentFit) and fit.converged:
        caption = (
            "Each activity is inferred from the regulator's targets, of which the clearest are below it."
        )
        caption += " Bands are 95% intervals." * bool(fit.uncertainty)
        return figures.activities_figure(fit, regulators, conditions, brief=True), caption
    edges = figures.ranked_edges(fit)
    edges = edges[edges.regulator.isin(regulators)] if regulators else edges
    if fit.converged and fit.was_estimated and len(edges):
        caption = "Left: the clearest edges. Right: the genes of the first, as measured (points) and fitted."
        some = not conditions and len(names) > _COURSES
        return _edges_figure(
            fit, edges, conditions
        ), caption + f" {_COURSES} of {len(names)} conditions are drawn." * some
    genes = [*dict.fromkeys([*(regulators or ()), *edges.target])] or list(fit.network.genes)
    caption = "The model's curves among the measurements, for a few of the genes."
    return figures.curves_figure(fit, genes[: 2 * _GENES], conditions), caption


@styled
def _edges_figure(fit: Estimate, edges: pd.DataFrame, conditions: Sequence[str] | None) -> Figure:
    figure = Figure(figsize=(7, 3.7), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(4, 3))[0]
    figures.draw_weights(fit, left, edges[:_EDGES][::-1]).set_title(
        f"{min(len(edges), _EDGES)} of {len(fit.network.edges):,} edges"
    )
    genes, marks = list(dict.fromkeys(edges[["regulator", "target"]].iloc[0])), figures.gene_marks(fit)
    panels = list(zip(genes, right.subplots(len(genes), squeeze=False)[:, 0], strict=True))
    if courses := [one for one in fit.expression.courses if not conditions or one.name in conditions]:
        courses = courses if conditions else courses[:_COURSES]
        keys = dict(
            zip((one.name for one in courses), figures.draw_courses(fit, courses, panels), strict=False)
        )
    else:
        keys = figures.draw_steady_states(fit, panels)
    for gene, panel in panels:
        panel.set_title(", ".join([shortened(gene), *marks[gene]]), size=9)
        panel.set_ylabel(figures.value_label(fit))
    panels[-1][1].set_xlabel(fit.expression.time_label if courses else fitted_label(fit))
    if len(fit.expression.conditions if courses else keys) > 1:
        right.legend(keys.values(), map(short, keys), loc="outside lower center", ncols=3, fontsize=8)
    return figure


def leading_knockout(fit: Estimate) -> str:
    """The leading regulator whose loss can be predicted, if there is one."""
    if isinstance(fit, LatentFit):
        return first_knockout(fit) if fit.uncertainty else ""
    if not isinstance(fit, Fit) or fit.effort.large:
        return ""
    edges = edge_table(fit).query("regulator != target")
    shown = edges.regulator[edges.verdict.isin(CALLS) & edges.regulator.isin(oriented_genes(fit))]
    return str(next(iter(shown.value_counts().index), ""))


@dataclass(frozen=True, eq=False)
class KnockoutPrediction:
    """The simulated loss of one gene in one condition, with what it leaves open."""

    fit: Estimate
    gene: str
    condition: str | None
    table: pd.DataFrame  # as `simulate` returns it
    caveats: list[str]

    @classmethod
    def of(cls, fit: Estimate, gene: str, condition: str | None = None) -> "KnockoutPrediction":
        if not set(fit.network.targets[gene]) - {gene}:
            raise InputError(f"{gene} regulates no other gene of this network, so its loss changes none.")
        options: Any = dict.fromkeys(("times", "steady_state", "overexpress", "deletion", "each_knockout"))
        with _noted() as caveats, running(workers=1, progress=unseen) as runner:
            table = simulation.simulate(fit, [gene], options | {"condition": condition}, runner)
        with _noted():
            if isinstance(fit, LatentFit):
                condition = fit.expression.conditions[chosen_condition(fit, condition, {gene: 0.0})].name
        condition = simulation.usual_scenario(fit, condition).condition
        return cls(fit, gene, condition, table, caveats)

    @property
    def finding(self) -> str:
        return simulation.finding(self.table, self.fit.network.genes).partition(" The largest")[0]

    @styled
    def plot(self) -> Figure:
        """The genes downstream whose change is surest."""
        fit, table = self.fit, self.table
        below = fit.network.with_descendants({self.gene}) - {self.gene}
        rows = table[(table.knockout != "") & table.gene.isin(below)]
        sure = np.fmax(rows.change_lower, -rows.change_upper).fillna(rows.change.abs())
        genes = sure.groupby(rows.gene).max().nlargest(_GENES).index
        figure = Figure(figsize=(7, 2.8), layout="constrained")
        for gene, panel in zip(genes, figure.subplots(1, len(genes), squeeze=False)[0], strict=True):
            strains = {"": "wild type", self.gene: f"without {self.gene}"}
            for place, (strain, label) in enumerate(strains.items()):
                curve = table[(table.knockout == strain) & (table.gene == gene)]
                if timed := np.isfinite(curve.time).any():
                    x, curve = curve.time[np.isfinite(curve.time)], curve[np.isfinite(curve.time)]
                else:
                    x, curve = place + np.array([-0.3, 0.3]), curve.iloc[[0, 0]]
                    panel.set_xticks([])
                panel.fill_between(x, curve.lower, curve.upper, color=PALETTE[place], alpha=0.18, lw=0)
                panel.plot(x, curve.value, "--" if place else "-", color=PALETTE[place], lw=2, label=label)
            panel.set(title=shortened(gene), xlabel=fit.expression.time_label if timed else "steady state")
        figure.axes[0].set_ylabel(figures.value_label(fit))
        figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=2)
        where = f" in {self.condition}" * bool(self.condition and len(fit.expression.conditions) > 1)
        figure.suptitle(f"Predicted loss of {self.gene}{where}" + ", with 95% bands" * bool(fit.uncertainty))
        return figure


@contextmanager
def _noted() -> Iterator[list[str]]:
    """Collect the notices, which then do not reach the terminal."""
    found: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        found.append(record.getMessage())
        return False

    notices.addFilter(keep)
    try:
        yield found
    finally:
        notices.removeFilter(keep)
