"""The page of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import pandas as pd

from grnfit.dynamics import tables
from grnfit.dynamics.analyze.analysis import Analysis
from grnfit.dynamics.figures import (
    BRIEF_COLUMNS,
    activities_figure,
    fitted_network_figure,
    ranked_edges,
    stripes_of,
)
from grnfit.dynamics.latent.summary import on_drives, on_half_lives
from grnfit.dynamics.latent.tables import regulator_table
from grnfit.dynamics.report.checks import failure
from grnfit.dynamics.report.genes import gene_data
from grnfit.dynamics.report.methods import fit_methods
from grnfit.dynamics.report.opening import opening
from grnfit.dynamics.report.pictures import KnockoutPrediction, leading_knockout
from grnfit.dynamics.verdicts import (
    error_units,
    fitted_label,
    how_found,
    noise_by_gene,
    parameter_warnings,
)
from grnfit.errors import FitError, InputError, listing
from grnfit.expression.parameters import BASELINE
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.page.layout import MOST_GENES
from grnfit.page.parts import Page, PageTable, Section, notebook_html
from grnfit.page.style import ASSOCIATIONS, EDGE_STYLES, edge_kinds

_NOTES = {
    "levels": "The work and the errors at each level. mae is the median absolute error.",
    "stimulus": "How strongly the stimulus acts on each gene.",
}


def fit_page(
    fit: Estimate, more: Mapping[str, pd.DataFrame], analyses: Sequence[Analysis], left_out: Sequence[str]
) -> Page:
    """`more` has further tables by name, and `left_out` a sentence on each analysis that is not shown."""
    fit = _if_converged(fit)
    edges, genes = ranked_edges(fit).drop(columns="kind"), tables.gene_table(fit)
    data, no_room = gene_data(fit)
    sections = [_activities(fit)] if isinstance(fit, LatentFit) and fit.converged else []
    if (gene := leading_knockout(fit)) and not failure(fit, analyses):
        sections.append(_knockout(fit, gene))
    sections.append(_network(fit))
    if len(genes) > MOST_GENES and len(edges):
        note = "Each regulator's targets, by what the data say of the edge. Choose one to see them."
        sections.append(Section("Regulators", tables=[PageTable("By regulator", _by_regulator(edges), note)]))
    if len(edges):
        sections.append(_weights(fit, edges))
    sections += [
        Section("Curves", [*_on_curves(fit, len(data["courses"]), bool(data["steady"])), *no_room], "curves"),
        _diagnostics(fit, genes, more),
        *(found._section() for found in analyses),
    ]
    if left_out:
        sections.append(Section("Analyses left out", left_out))
    return replace(opening(fit, edges, analyses), sections=[*sections, fit_methods(fit)], data=data)


def fit_in_notebook(fit: Estimate) -> str:
    fit = _if_converged(fit)
    edges = ranked_edges(fit).drop(columns="kind")
    table = _filled(fit, regulator_table(fit) if isinstance(fit, LatentFit) else edges)
    return notebook_html(opening(fit, edges).named(fit.common_names), None, fit.common_names.in_table(table))


def _if_converged(fit: Estimate) -> Estimate:
    unsettled = isinstance(fit, Fit) and not fit.converged
    return replace(cast(Fit, fit), uncertainty=None, adequacy=None, calls=None) if unsettled else fit


def _filled(fit: Estimate, table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that do not apply to this fit. A lone condition is only named after its file."""
    table = table.drop(columns=["condition"] * (len(fit.expression.conditions) == 1), errors="ignore")
    return table.loc[:, (table.notna() & (table != "")).any()]


def _activities(fit: LatentFit) -> Section:
    regulators = regulator_table(fit)
    text = "Each activity has a unit of its own, so compare shapes and not heights." + (
        " A dotted line marks the sampled time at which it has changed most. Each target lags behind it by "
        "about its own half-life."
    ) * bool(fit.expression.courses)
    note = (
        "share_of_response is the part of all the targets' response that is credited to the regulator, "
        "where it carries most. activates and represses count its edges whose sign is shown."
    )
    return Section(
        "Activities",
        list(filter(None, [text, on_drives(fit), on_half_lives(fit)])),
        figure=activities_figure(fit) if (regulators.direction != "none").sum() > BRIEF_COLUMNS else None,
        tables=[PageTable("What each regulator does", _filled(fit, regulators), note)],
    )


def _knockout(fit: Estimate, gene: str) -> Section:
    try:
        found = KnockoutPrediction.of(fit, gene)
    except (InputError, FitError) as error:
        return Section("Knockout", [f"The loss of {gene} could not be simulated. {error}"])
    caveats = (one.removesuffix(" Choose another with --condition.") for one in found.caveats)
    return Section("Knockout", [" ".join([found.finding, *caveats])], figure=found.plot())


def _network(fit: Estimate) -> Section:
    stripes = stripes_of(fit)
    text = "Regulators stand above their targets. Choose a gene to see its curves, data and edges."
    figure = fitted_network_figure(fit, stripes)
    return Section("Network", [text, stripes.caption] if stripes else [text], "genes", figure)


def _by_regulator(edges: pd.DataFrame) -> pd.DataFrame:
    sizes = edges.weight.abs().groupby(edges.regulator)
    counts = (
        pd.get_dummies(pd.Series(edge_kinds(edges.verdict, edges.association), edges.index))
        .groupby(edges.regulator)
        .sum()
    )
    verdicts = counts[[kind for kind in EDGE_STYLES if kind in counts and kind != "not tested"]]
    if set(ASSOCIATIONS) & set(verdicts):  # elsewhere these count as undetermined too
        verdicts = verdicts.rename(columns={"undetermined": "other undetermined"})
    table = pd.concat(
        [sizes.size().rename("targets"), verdicts, sizes.median().rename("median |weight|")], axis=1
    )
    return table.sort_values("targets", ascending=False, kind="stable").reset_index()


def _weights(fit: Estimate, edges: pd.DataFrame) -> Section:
    source = "activity" if isinstance(fit, LatentFit) else "mRNA"
    text = [f"A weight is positive if the target moves with its regulator's {source}."]
    if fit.uncertainty:
        text[0] += (
            " The line is its 95% interval. association_confidence is the probability of that sign within "
            "the model, and sign_confidence that the regulation itself has it: 0.5 says nothing, and less "
            "favours the opposite sign."
        )
    note = "Click a heading to sort, or a gene to see it."
    return Section("Weights", text, tables=[PageTable("Edges", _filled(fit, edges), note, role="edges")])


def _on_curves(fit: Estimate, courses: int, steady: bool) -> list[str]:
    text = []
    if courses and fit.table.of_kind(BASELINE).size:
        text.append("The lines include the estimated error of time 0, so they need not start at 0.")
    if steady:
        text.append(
            f"Steady states are drawn as measured against {fitted_label(fit)}. The diagonal is a perfect fit."
        )
    if isinstance(fit, LatentFit):
        text.append(
            "A gene's fit includes any drive that the network lacks, so its closeness to the points is no "
            "evidence for the gene's edges."
        )
    elif fit.follows_data.any():
        text.append(
            "Where a gene is marked “follows its data”, its smoothed measurements stand in for the model."
        )
    return text


def _typical_miss(fit: Estimate) -> str:
    shifted = bool(fit.was_estimated and fit.table.of_kind(BASELINE).size)
    return (
        f"Single values lie {fit.lse**0.5:.2g} from the model (root mean square, in {error_units(fit)}), "
        f"which is a mean squared error of {fit.lse:.3g}."
        + " That is after allowing for the error of time 0."
        * shifted
    )


def _diagnostics(fit: Estimate, genes: pd.DataFrame, more: Mapping[str, pd.DataFrame]) -> Section:
    worst = genes.dropna(subset="rmse").nlargest(min(5, len(genes) // 2), "rmse")
    text = [how_found(fit), *parameter_warnings(fit, most=8), _typical_miss(fit)]
    genes = genes.assign(noise=noise_by_gene(fit))
    if len(worst):
        misses = ", ".join(f"{gene.gene} ({gene.rmse:.2g})" for gene in worst.itertuples())
        text.append(f"The largest misses (root mean square) are in {misses}.")
    if unscored := genes.gene[genes.rmse.isna()].tolist():
        text.append(f"No values were fitted for {listing(unscored)}.")
    note = "rmse is the root mean square distance of a gene's single values from the model."
    if genes.noise.notna().any():
        note += " noise is the standard deviation between its replicates, most of which rmse includes."
    if isinstance(fit, Fit) and (genes.follows_data & genes.rmse.notna()).any():
        note += " For a gene that follows its data, these are of its equation, which is not drawn."
    if isinstance(fit, Fit):  # these keep their starting values, which are no estimates
        genes.loc[fit.problem.is_unfitted, ["production", "degradation", "threshold"]] = float("nan")
    brief = ["gene", "rmse", "noise", "production", "degradation", "threshold"]
    brief += [flag for flag in ("follows_data", "badly_fitted") if genes[flag].any()]
    parameters = tables.parameter_table(fit).query("kind != 'weight'")
    if isinstance(fit, LatentFit):  # its only other parameters are the rates, which take a course to show
        genes, parameters = genes.rename(columns={"follows_data": "acts_through_mrna"}), parameters[:0]
        brief = [*brief[:3], *["acts_through_mrna"] * bool(fit.follows_data.any())]
        if fit.expression.courses:
            brief += ["half_life", "half_life_lower", "half_life_upper", *fit.expression.unit_column]
            note += " The bounds of a half-life are its 95% interval." * bool(fit.uncertainty)
    shown = [
        PageTable("Genes", _filled(fit, genes[brief]), note),
        PageTable(
            "Other parameters",
            _filled(fit, parameters),
            "informed is the share of the prior's variance that the data remove." * bool(fit.uncertainty),
            folded=True,
        ),
        *(
            PageTable(name.capitalize(), _filled(fit, table), _NOTES[name], folded=True)
            for name, table in more.items()
        ),
    ]
    if len(minima := tables.minimum_table(fit)) > 1:
        note = (
            "Local optima that fit nearly as well as the best, the starts that reached each, and how many "
            "signs differ from the best."
        )
        shown.append(PageTable("Local optima", minima, note, folded=True))
    return Section("Diagnostics", text, tables=[table for table in shown if len(table.frame)])
