"""The page of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import pandas as pd

from grnfit.dynamics import tables
from grnfit.dynamics.analyze.analysis import Analysis
from grnfit.dynamics.figures import activities_figure, fitted_network_figure, stripes_of
from grnfit.dynamics.latent.summary import on_half_lives
from grnfit.dynamics.latent.tables import regulator_table
from grnfit.dynamics.report.genes import gene_data
from grnfit.dynamics.report.methods import call_rule, fit_methods
from grnfit.dynamics.report.opening import opening
from grnfit.dynamics.verdicts import (
    CALLS,
    error_units,
    fitted_label,
    how_found,
    noise_by_gene,
    parameter_warnings,
)
from grnfit.errors import listing
from grnfit.expression.parameters import BASELINE
from grnfit.inference.constants import CALL_CONFIDENCE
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
_OTHER_SIGN = {
    "sign_confidence": "the regulation may well have the opposite sign to the weight",
    "association_confidence": "most other plausible fits give the weight the opposite sign",
}
_LINES = (
    (
        CALLS,
        "Bold solid edges are established: red ones activate, blue ones repress, and wider ones have "
        "larger weights.",
    ),
    (
        ASSOCIATIONS,
        "Dashed coloured edges are associations, whose true sign is not known: the target moves with the "
        "regulator (amber) or against it (light blue).",
    ),
    (["sign given", "fixed"], "Solid grey edges had their sign or weight given."),
    (["no effect"], "Dotted grey edges have no effect large enough to matter."),
    (["undetermined"], "Thin dashed grey edges are undetermined: not even their heads are sure."),
    (["not tested"], "No sign has been tested. Wider edges have larger weights."),
)


def fit_page(
    fit: Estimate, more: Mapping[str, pd.DataFrame], analyses: Sequence[Analysis], left_out: Sequence[str]
) -> Page:
    """`more` has further tables by name, and `left_out` a sentence on each analysis that is not shown."""
    fit = _if_converged(fit)
    edges, genes = _strongest_first(fit), tables.gene_table(fit)
    data, no_room = gene_data(fit)
    sections = [*([_activities(fit)] if isinstance(fit, LatentFit) else []), _network(fit, edges)]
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
    edges = _strongest_first(fit)
    if isinstance(fit, LatentFit):
        return notebook_html(opening(fit, edges), activities_figure(fit), _filled(regulator_table(fit)))
    figure = fitted_network_figure(fit) if len(fit.network.genes) <= MOST_GENES else None
    return notebook_html(opening(fit, edges), figure, _edges_shown(edges))


def _if_converged(fit: Estimate) -> Estimate:
    unsettled = isinstance(fit, Fit) and not fit.converged
    return replace(cast(Fit, fit), uncertainty=None, adequacy=None, calls=None) if unsettled else fit


def _strongest_first(fit: Estimate) -> pd.DataFrame:
    edges = tables.edge_table(fit).sort_values("weight", key=abs, ascending=False, kind="stable")
    rank = dict.fromkeys(CALLS, 0) | dict.fromkeys(ASSOCIATIONS, 1) | {"undetermined": 3}
    kinds = _kinds(edges)
    # The size of an undetermined weight means little.
    distance = (1 - edges.association_confidence.fillna(0)).where(kinds == "undetermined", 0)
    return edges.loc[(kinds.map(rank).fillna(2) + distance).sort_values(kind="stable").index]


def _kinds(edges: pd.DataFrame) -> pd.Series:
    return pd.Series(edge_kinds(edges.verdict, edges.association), edges.index)


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that do not apply to this fit."""
    return table.loc[:, (table.notna() & (table != "")).any()]


def _edges_shown(edges: pd.DataFrame) -> pd.DataFrame:
    """A probability below a half is evidence for the other sign, so the reason puts it in words."""
    shown = edges.copy()
    for column, words in _OTHER_SIGN.items():
        against = edges[column] < 0.5 - 1e-9
        notes = (f"; {words} (probability {1 - p:.2f})" for p in edges[column][against])
        shown.loc[against, "reason"] = [
            one + note for one, note in zip(shown.reason[against], notes, strict=True)
        ]
        shown[column] = edges[column].mask(against)
    return _filled(shown)


def _activities(fit: LatentFit) -> Section:
    text = (
        "The leading regulators are drawn in the conditions where they do most. An activity is inferred "
        "from all of a regulator's targets, in a unit of its own, so compare its shape and not its height "
        "with another's."
    ) + (
        " A dotted line marks the sampled time at which it has changed most. Each target lags behind it by "
        "about its own half-life."
    ) * bool(fit.expression.courses)
    note = (
        "share_of_response is the part of all the targets' response that is credited to the regulator. The "
        "direction and times are those of the condition where it carries most. activates and represses "
        "count its called edges."
    )
    table = PageTable("What each regulator does", _filled(regulator_table(fit)), note)
    return Section("Activities", [text, on_half_lives(fit)], figure=activities_figure(fit), tables=[table])


def _network(fit: Estimate, edges: pd.DataFrame) -> Section:
    stripes, kinds = stripes_of(fit), set(_kinds(edges))
    lines = (sentence for some, sentence in _LINES if kinds.intersection(some))
    text = [
        "Regulators stand above their targets. A pointed head is a positive weight and a blunt one a "
        "negative weight. " + " ".join([*lines, "Choose a gene to see its curves, data and edges."])
    ]
    figure = fitted_network_figure(fit, stripes)
    return Section("Network", [*text, stripes.caption] if stripes else text, "genes", figure)


def _by_regulator(edges: pd.DataFrame) -> pd.DataFrame:
    sizes = edges.weight.abs().groupby(edges.regulator)
    counts = pd.get_dummies(_kinds(edges)).groupby(edges.regulator).sum()
    verdicts = counts[[kind for kind in EDGE_STYLES if kind in counts and kind != "not tested"]]
    if set(ASSOCIATIONS) & set(verdicts):  # elsewhere these count as undetermined too
        verdicts = verdicts.rename(columns={"undetermined": "other undetermined"})
    table = pd.concat(
        [sizes.size().rename("targets"), verdicts, sizes.median().rename("median |weight|")], axis=1
    )
    return table.sort_values("targets", ascending=False, kind="stable").reset_index()


def _weights(fit: Estimate, edges: pd.DataFrame) -> Section:
    source = "activity (or mRNA, if it acts through that)" if isinstance(fit, LatentFit) else "mRNA"
    text = [
        f"A weight is positive if, within the model, the target moves with its regulator's {source}, and "
        "negative if it moves against it. "
        + (
            "The line from lower to upper is its 95% interval. Where that excludes zero there is an "
            "association, and association confidence is the probability of the weight's sign within the "
            "model."
            if fit.uncertainty
            else "This result has no intervals."
        )
    ]
    if fit.uncertainty:
        rule = (
            f". {call_rule(fit)}"
            if isinstance(fit, LatentFit)
            else f", and a call takes {CALL_CONFIDENCE}. A mutant can settle a verdict even where the "
            "interval includes zero. A confidence is left empty where the opposite sign is the likelier, "
            "and the reason then says so."
        )
        text.append(
            "The verdict is on regulation itself, and the reason says what it rests on or lacks. Sign "
            "confidence is the probability that the regulation has the weight's sign: it is 0.5 where "
            f"nothing shows that{rule} Calls come first, then associations, then the "
            "undetermined edges that come nearest to one. These have a hollow dot."
        )
    note = "Click a heading to sort, or a gene to see it."
    return Section("Weights", text, tables=[PageTable("Edges", _edges_shown(edges), note, role="edges")])


def _on_curves(fit: Estimate, courses: int, steady: bool) -> list[str]:
    text = []
    if courses and fit.table.of_kind(BASELINE).size:
        text.append(
            "All the ratios of a series share the error of their time 0. The lines are moved by the "
            "estimate of that error, so they need not start at 0."
        )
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
        PageTable("Genes", _filled(genes[brief]), note),
        PageTable(
            "Other parameters",
            _filled(parameters),
            "informed is the share of the prior's variance that the data remove." * bool(fit.uncertainty),
            folded=True,
        ),
        *(
            PageTable(name.capitalize(), _filled(table), _NOTES[name], folded=True)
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
