"""A fit in plain words: how good it is, which edges it determines, and what to measure next."""

import pandas as pd

from grnfit.analysis.findings import Findings
from grnfit.analysis.questions.next_experiment import next_experiment
from grnfit.analysis.verdicts import fit_quality
from grnfit.errors import FitError, InputError, listing
from grnfit.estimation.effort import effort_for
from grnfit.estimation.fit import Fit
from grnfit.estimation.uncertainty import CALL_CONFIDENCE
from grnfit.report.page.parts import Page
from grnfit.tasks import running

_NAMED, _MANY, _SIGNIFICANT = 6, 30, 0.05
DETERMINED = ["activates", "represses"]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def opening(fit: Fit, edges: pd.DataFrame, planned: Findings | None = None) -> Page:
    """`edges` has the strongest first. `planned` is a saved ranking of experiments."""
    problem = fit.problem
    title = (
        f"A network of {plural(len(problem.network.genes), 'gene')} and {plural(len(edges), 'edge')}, "
        f"against {plural(problem.scored.sum(), 'value')} "
        f"in {plural(len(problem.expression.conditions), 'condition')}"
    )
    cards = {"How good is the fit?": _quality(fit)}
    if fit.uncertainty and len(edges):
        cards["Which edges are determined?"] = _determined(edges)
        cards["Which are not?"] = _undetermined(edges)
    elif len(edges):
        largest = (f"{edge.regulator} → {edge.target} ({edge.weight:+.2g})" for edge in edges.itertuples())
        cards["Which edges are determined?"] = [
            "Without intervals, no edge can be called an activator or a repressor.",
            f"The largest weights: {listing(largest, _NAMED)}.",
        ]
    cards["What to measure next?"] = [
        (planned.summary if planned else _next_step(fit)).replace(" -> ", " → ")
    ]
    return Page(title, _headline(fit, edges), cards, warnings=_warnings(fit))


def _headline(fit: Fit, edges: pd.DataFrame) -> str:
    if not fit.starts:
        return "Nothing was fitted: this is the model with the values that were given."
    if not fit.converged:
        return "No conclusion can be drawn from this fit."
    if not fit.uncertainty:
        return "The weights were estimated without intervals, so how sure they are is unknown."
    up, down, unsure = ((edges.verdict == verdict).sum() for verdict in (*DETERMINED, "undetermined"))
    if not up + down + unsure:
        return "No edge's sign was left for the data to decide."
    asked = plural(up + down + unsure, "edge") + " left open" * int(up + down + unsure < len(edges))
    if not up + down:
        return f"The data do not determine the sign of any of the {asked}."
    kinds = [plural(count, noun) for count, noun in ((up, "activation"), (down, "repression")) if count]
    return f"The data determine the sign of {up + down:,} of the {asked}: {' and '.join(kinds)}."


def _warnings(fit: Fit) -> list[str]:
    if not fit.converged:
        return ["The fit did not converge. Do not rely on these estimates, which have no intervals."]
    if fit.adequacy and fit.problem.network.edges and fit.adequacy.p_wiring >= _SIGNIFICANT:
        return ["The same genes with no edges fit about as well: the data give no evidence for the edges."]
    return []


def _quality(fit: Fit) -> list[str]:
    unit = "log2 units" if fit.problem.observation.logarithmic else "the data's units"
    miss = (
        f"The model typically misses by {fit.lse**0.5:.2g} in {unit}: a mean squared error of {fit.lse:.3g}."
    )
    if fit.min_lse > 1e-12 * fit.lse:
        miss += f" The replicates' scatter sets a floor of {fit.min_lse:.3g}, which no curve can beat."
    return [miss, *fit_quality(fit)]


def _determined(edges: pd.DataFrame) -> list[str]:
    called = edges[edges.verdict.isin(DETERMINED)]
    if called.empty:
        lines = ["None. An edge is determined when the data put its whole 95% interval on one side of zero."]
        if (nearest := edges.dropna(subset="sign_confidence").nlargest(1, "sign_confidence")).size:
            edge = nearest.iloc[0]
            lines.append(
                f"The nearest is {edge.regulator} → {edge.target}, whose sign is right with a probability of "
                f"{edge.sign_confidence:.2f}. A call takes {CALL_CONFIDENCE}."
            )
        return lines
    names = called.regulator + " " + called.verdict + " " + called.target
    leading = (f"{gene} ({count:,})" for gene, count in called.regulator.value_counts().items())
    return [
        f"{'Strongest first: ' * (len(called) > 1)}{listing(names, _NAMED)}."
        + f" By regulator: {listing(leading, 4)}." * (len(called) > _MANY),
        "Each one's 95% interval excludes zero. That holds if the network is right, and if a regulator's "
        "mRNA stands for its activity."
        + " Among so many edges, some calls will be wrong by chance."
        * (len(edges) > 3 * _MANY),
    ]


def _undetermined(edges: pd.DataFrame) -> list[str]:
    unsure, lines = edges[edges.verdict == "undetermined"], ["None is undetermined."]
    if len(unsure):
        lines = [
            f"{plural(len(unsure), 'edge')} could activate, repress or do nothing: "
            f"{listing(unsure.regulator + ' → ' + unsure.target, _NAMED)}.",
            "The data cannot tell, which is no evidence that such an edge is absent.",
        ]
    if given := edges.verdict.isin(["fixed", "sign given"]).sum():
        lines.append(f"The sign or weight of {plural(given, 'edge')} was given, and is no finding.")
    return lines


def _next_step(fit: Fit) -> str:
    if not fit.starts:
        return "Fit the model first: experiments are ranked by what they would add to a fit."
    if not fit.converged:
        return "Fit again first, with more --starts or a larger --alpha."
    if fit.method == "ridge":
        return "Experiments are not ranked for a regression. With knockouts, try --method joint."
    if not fit.uncertainty:
        return "Fit with intervals, or run “grnfit analyze next-experiment” on the result folder."
    if effort_for(fit.problem).large:
        return (
            "This fit is too large to rank experiments here. Run “grnfit analyze next-experiment” on it "
            "or, for thousands of parameters, on a fit of the part that interests you."
        )
    try:
        with running(workers=1) as runner:
            return next_experiment(fit, runner=runner).summary
    except (InputError, FitError) as error:
        return f"Experiments could not be ranked. {error}"
