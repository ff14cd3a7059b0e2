"""The page of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from grnfit.analysis import tables
from grnfit.analysis.findings import Findings
from grnfit.analysis.verdicts import parameter_warnings
from grnfit.errors import listing
from grnfit.estimation.fit import Fit
from grnfit.report.fitted_network import fitted_network_figure, stripes_of
from grnfit.report.layout import MOST_GENES
from grnfit.report.page.findings_section import findings_section
from grnfit.report.page.genes import gene_data
from grnfit.report.page.methods import fit_methods
from grnfit.report.page.opening import opening
from grnfit.report.page.parts import Page, Section, Table, notebook_html
from grnfit.report.summary import how_found

_NOTES = {
    "levels": "The work and the errors at each level. mae is the median absolute error.",
    "stimulus": "How strongly the stimulus acts on each gene.",
}


def fit_page(
    fit: Fit, more: Mapping[str, pd.DataFrame], analyses: Sequence[Findings], left_out: Sequence[str]
) -> Page:
    """`more` has further tables by name, and `left_out` a sentence on each analysis that is not shown."""
    fit = _trusted(fit)
    edges, genes = _strongest_first(fit), tables.gene_table(fit)
    data, no_room = gene_data(fit)
    sections = [_network(fit)]
    if len(genes) > MOST_GENES and len(edges):
        note = "Each regulator's targets, by what the data say of the edge. Choose one to see them."
        sections.append(Section("Regulators", tables=[Table("By regulator", _by_regulator(edges), note)]))
    if len(edges):
        sections.append(_weights(fit, edges))
    sections += [
        Section("Curves", [*_on_curves(fit, len(data["courses"]), bool(data["steady"])), *no_room], "curves"),
        _diagnostics(fit, genes, more),
        *map(findings_section, analyses),
    ]
    if left_out:
        sections.append(Section("Analyses left out", left_out))
    planned = next((found for found in analyses if found.kind == "next-experiment"), None)
    return replace(opening(fit, edges, planned), sections=[*sections, fit_methods(fit)], data=data)


def fit_in_notebook(fit: Fit) -> str:
    fit = _trusted(fit)
    edges = _strongest_first(fit)
    figure = fitted_network_figure(fit) if len(fit.problem.network.genes) <= MOST_GENES else None
    return notebook_html(opening(fit, edges), figure, _filled(edges))


def _trusted(fit: Fit) -> Fit:
    return fit if fit.converged else replace(fit, uncertainty=None, adequacy=None)


def _strongest_first(fit: Fit) -> pd.DataFrame:
    edges = tables.edge_table(fit).sort_values("weight", key=abs, ascending=False, kind="stable")
    return edges.sort_values("verdict", key=lambda verdict: verdict == "undetermined", kind="stable")


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that do not apply to this fit."""
    return table.loc[:, (table.notna() & (table != "")).any()]


def _network(fit: Fit) -> Section:
    stripes = stripes_of(fit)
    text = [
        "Regulators stand above their targets. A pointed head is a positive weight (activation) and a blunt "
        "one a negative weight (repression), and wider edges are stronger. "
        + ("Dashed grey edges are undetermined. " if fit.uncertainty else "No sign has been tested. ")
        + "Choose a gene to see its curves, data and edges."
    ]
    figure = fitted_network_figure(fit, stripes)
    return Section("Network", [*text, stripes.caption] if stripes else text, "genes", figure)


def _by_regulator(edges: pd.DataFrame) -> pd.DataFrame:
    sizes = edges.weight.abs().groupby(edges.regulator)
    verdicts = pd.get_dummies(edges.verdict).drop(columns="", errors="ignore").groupby(edges.regulator).sum()
    table = pd.concat(
        [sizes.size().rename("targets"), verdicts, sizes.median().rename("median |weight|")], axis=1
    )
    return table.sort_values("targets", ascending=False, kind="stable").reset_index()


def _weights(fit: Fit, edges: pd.DataFrame) -> Section:
    text = "A positive weight activates, and a negative one represses. " + (
        "The line from lower to upper is its 95% interval, and sign confidence is the probability that its "
        "sign is right. Undetermined edges have a hollow dot, and come last."
        if fit.uncertainty
        else "This result has no intervals."
    )
    note = "Click a heading to sort, or a gene to see it."
    return Section("Weights", [text], tables=[Table("Edges", _filled(edges), note, role="edges")])


def _on_curves(fit: Fit, courses: int, steady: bool) -> list[str]:
    text = []
    if courses:
        bands = " Shaded bands are 95% intervals of the curves." + (
            " With all conditions shown, only the first has its band: choose one to see its own."
        ) * (courses > 3)
        text.append(f"Points are single measurements, and lines the model.{bands if fit.uncertainty else ''}")
    if steady:
        source = " from the measured regulators" * (fit.method == "ridge")
        text.append(
            f"Steady states are drawn as measured against fitted{source}. The diagonal is a perfect fit."
        )
    return text


def _diagnostics(fit: Fit, genes: pd.DataFrame, more: Mapping[str, pd.DataFrame]) -> Section:
    worst = genes.dropna(subset="rmse").nlargest(min(5, len(genes) // 2), "rmse")
    text = [how_found(fit), *parameter_warnings(fit, most=8)]
    if len(worst):
        misses = ", ".join(f"{gene.gene} ({gene.rmse:.2g})" for gene in worst.itertuples())
        text.append(f"The largest misses (root mean square) are in {misses}.")
    if unscored := genes.gene[genes.rmse.isna()].tolist():
        text.append(f"No values were fitted for {listing(unscored)}.")
    note = "rmse is the root mean square miss, and noise the standard deviation of one value."
    brief = ["gene", "rmse", "noise", "production", "degradation", "threshold"]
    parameters = tables.parameter_table(fit).query("kind != 'weight'")
    shown = [
        Table("Genes", _filled(genes[brief]), note),
        Table(
            "Other parameters",
            _filled(parameters),
            "informed is the share of the prior's variance that the data remove." * bool(fit.uncertainty),
            folded=True,
        ),
        *(
            Table(name.capitalize(), _filled(table), _NOTES[name], folded=True)
            for name, table in more.items()
        ),
    ]
    if len(fit.minima) > 1:
        note = "Each good minimum, the starts that reached it, and how many signs differ from the best."
        shown.append(Table("Minima", tables.minimum_table(fit), note, folded=True))
    return Section("Diagnostics", text, tables=shown)
