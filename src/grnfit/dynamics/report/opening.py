"""A fit in plain words: whether to trust it, what is established or only associated, and what to do next."""

from collections.abc import Iterable, Sequence

import pandas as pd

from grnfit.dynamics.analyze.analysis import Analysis
from grnfit.dynamics.analyze.questions.next_experiment import next_experiment
from grnfit.dynamics.latent.summary import findings, on_drives, on_sources
from grnfit.dynamics.report.checks import Check, Grade, all_checks, verdict
from grnfit.dynamics.verdicts import CALLS, SIGNS, oriented_genes
from grnfit.errors import FitError, InputError, listing, plural
from grnfit.inference.constants import CALL_CONFIDENCE
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.ridge import Regression
from grnfit.page.parts import Page
from grnfit.tasks import running
from grnfit.tasks.progress import unseen

_NAMED, _MANY, _MOST_REASONS = 6, 30, 4
_ESTABLISHED = "What is established?"


def opening(fit: Estimate, edges: pd.DataFrame, analyses: Sequence[Analysis] = ()) -> Page:
    """`edges` has the strongest first. `analyses` are the saved ones of this fit."""
    checks, unsure = all_checks(fit, analyses), edges[edges.verdict == "undetermined"]
    failed = any(check.grade == Grade.FAILED for check in checks)
    cards = {}
    if isinstance(fit, LatentFit) and fit.converged:
        cards["What do the regulators do?"] = [*findings(fit), f"{on_drives(fit)} {on_sources(fit)}".strip()]
    cards["Why this verdict?"] = _reasons(checks)
    if fit.uncertainty and len(edges):
        cards[_ESTABLISHED] = _established(fit, edges, failed)
        if len(unsure) and not isinstance(fit, LatentFit):
            cards["What is only associated?"] = _associated(unsure, failed)
    elif len(edges):
        largest = (f"{edge.regulator} → {edge.target} ({edge.weight:+.2g})" for edge in edges.itertuples())
        cards[_ESTABLISHED] = [
            "Nothing. Without intervals, no edge can be called and no association can be tested.",
            f"The largest weights: {listing(largest, _NAMED)}.",
        ]
    cards["What to do next?"] = _advice(fit, unsure, checks, analyses)
    cards["Why are edges undetermined?"] = _missing(fit, unsure) if len(unsure) else []
    shown = {
        heading: [line.replace(" -> ", " → ") for line in lines] for heading, lines in cards.items() if lines
    }
    unsettled = ["The fit did not converge. Do not rely on these estimates, which have no intervals."]
    return Page(_title(fit, edges), verdict(fit, checks), shown, warnings=[] if fit.converged else unsettled)


def _title(fit: Estimate, edges: pd.DataFrame) -> str:
    files = listing((name for name, _ in fit.checksums), 3)
    conditions = [series.name for series in fit.expression.conditions]
    return (
        f"{f'{files}: a' if files else 'A'} network of {plural(len(fit.network.genes), 'gene')} and "
        f"{plural(len(edges), 'edge')}, against {plural(fit.counts.sum(), 'value')} "
        f"in {plural(len(conditions), 'condition')} ({listing(conditions, _NAMED)})"
    )


def _reasons(checks: Sequence[Check]) -> list[str]:
    lines = [f"{check.grade.label} ({check.name}). {check.finding}" for check in checks]
    return [*lines, *["The worst of these checks decides the verdict."] * (len(lines) > 1)]


def _advice(
    fit: Estimate, unsure: pd.DataFrame, checks: Sequence[Check], analyses: Sequence[Analysis]
) -> list[str]:
    saved = {found.kind: found for found in analyses}
    lines = [*dict.fromkeys(check.remedy for check in checks if check.grade > Grade.PASSED and check.remedy)]
    if checks and not isinstance(fit, Regression) and fit.network.edges and "cross-validation" not in saved:
        lines.append(
            "Whether the network predicts new data has not been checked. Run “grnfit analyze "
            "cross-validation” and then “grnfit report” on this folder, which may change the verdict."
        )
    planned = saved.get("next-experiment")
    return [*lines, *([planned.summary] if planned else _next_steps(fit, unsure))]


def _established(fit: Estimate, edges: pd.DataFrame, failed: bool) -> list[str]:
    given = edges.verdict.isin(["fixed", "sign given"]).sum()
    called, idle = edges[edges.verdict.isin(CALLS)], edges[edges.verdict == "no effect"]
    asked = plural(len(edges) - given, "edge") + " left open" * bool(given)
    if given == len(edges):
        lines = ["No edge's sign was left for the data to decide."]
    elif called.empty:
        lines = [f"No activation or repression is established for any of the {asked}."]
    else:
        counts = zip(
            ((called.verdict == call).sum() for call in CALLS), ("activation", "repression"), strict=True
        )
        kinds = " and ".join(plural(count, noun) for count, noun in counts if count)
        names = called.regulator + " " + called.verdict + " " + called.target
        lines = [f"The sign is called for {len(called):,} of the {asked}: {kinds}.", _named(names, called)]
    if len(idle):
        lines.append(
            f"Shown to have no effect large enough to matter ({plural(len(idle), 'edge')}): "
            f"{listing(_arrows(idle), _NAMED)}."
        )
    if len(decided := pd.concat([called, idle])):
        lines.append(_grounds(decided, len(edges), failed))
    if given:
        lines.append(f"The sign or weight of {plural(given, 'edge')} was given, and is no finding.")
    return lines


def _grounds(decided: pd.DataFrame, edges: int, failed: bool) -> str:
    reasons = (
        f"{reason} ({plural(count, 'edge')})" for reason, count in decided.reason.value_counts().items()
    )
    text = f"The evidence: {'; '.join(reasons)}."
    if decided.reason.str.contains("trusted").any():
        text += " Trust is your word and was not tested: where it is misplaced, a sign can be reversed."
    if failed:
        text += " The whole fit lends these verdicts no support, so each stands on that evidence alone."
    return text + " Among so many edges, some verdicts will be wrong by chance." * (edges > 3 * _MANY)


def _associated(unsure: pd.DataFrame, failed: bool) -> list[str]:
    found = unsure[unsure.association.isin(SIGNS)]
    if found.empty:
        nearest = unsure.nlargest(1, "association_confidence")
        return [
            "None is clear: no undetermined edge has its whole 95% interval on one side of zero.",
            f"The nearest is {_arrows(nearest).iloc[0]}, with an association confidence of "
            f"{nearest.association_confidence.iloc[0]:.3f}. An association takes {CALL_CONFIDENCE}.",
        ]
    moves = found.association.map({"positive": " moves with ", "negative": " moves against "})
    counts = ((sign, (found.association == sign).sum()) for sign in SIGNS)
    return [
        f"There {'is' if len(found) == 1 else 'are'} {plural(len(found), 'association')} to test, among "
        f"{plural(len(unsure), 'undetermined edge')}: "
        f"{' and '.join(f'{count:,} {sign}' for sign, count in counts if count)}.",
        _named(found.target + moves + found.regulator, found),
        "An association says how a target moves with its regulator's mRNA, within the model. It is a "
        "hypothesis: a protein's activity can fall while its mRNA rises, and then the true sign is the "
        "opposite." + " As the whole fit fails a check, wrong wiring could have given these too." * failed,
    ]


def _missing(fit: Estimate, unsure: pd.DataFrame) -> list[str]:
    reasons = unsure.reason.value_counts()
    lines = [
        f"{plural(len(unsure), 'edge')} could still activate, repress or do nothing. "
        "That is no evidence that such an edge is absent."
    ]
    for reason, count in reasons.head(_MOST_REASONS).items():
        examples = listing(_arrows(unsure[unsure.reason == reason]), 2)
        lines.append(f"For {plural(count, 'edge')} ({examples}): {reason}.")
    if others := reasons.iloc[_MOST_REASONS:].sum():
        lines.append(f"The table of edges gives the reason for the other {plural(others, 'edge')}.")
    if not set(unsure.regulator) <= oriented_genes(fit):
        lines.append(
            "A call needs an anchor, which fixes the direction of the regulator's activity: its mutant "
            "measured against the wild type, or your word that its mRNA stands for its activity (--trust "
            "GENE), which also needs an interval that excludes zero."
            + " A regression uses neither." * isinstance(fit, Regression)
            + " For a regulator with an activity, known signs of its targets serve too (--signs, --prior)."
            * isinstance(fit, LatentFit)
        )
    return lines


def _arrows(edges: pd.DataFrame) -> pd.Series:
    return edges.regulator + " → " + edges.target


def _named(names: Iterable[str], edges: pd.DataFrame) -> str:
    leading = (f"{gene} ({count:,})" for gene, count in edges.regulator.value_counts().items())
    text = f"{'Strongest first: ' * (len(edges) > 1)}{listing(names, _NAMED)}."
    return text + f" By regulator: {listing(leading, 4)}." * (len(edges) > _MANY)


def _next_steps(fit: Estimate, unsure: pd.DataFrame) -> list[str]:
    if not fit.was_estimated:
        return ["Fit the model first: experiments are ranked by what they would add to a fit."]
    if not fit.converged:
        how = (
            "more --starts or a larger --alpha" if isinstance(fit, Fit) else "fewer regulators or --half-life"
        )
        return [f"Fit again first, with {how}."]
    if not isinstance(fit, Fit | LatentFit):
        unranked = "Experiments are not ranked for a regression. With knockouts, try --method joint."
        return [*_worth_deleting(fit, unsure), unranked]
    if not fit.uncertainty:
        return ["Fit with intervals, or run “grnfit analyze next-experiment” on the result folder."]
    if not fit.calls:
        return [
            "Fit again first: this result was saved before anchors were looked for, and its data may hold "
            "some."
        ]
    if isinstance(fit, Fit) and fit.effort.large:
        return [
            *_worth_deleting(fit, unsure),
            "This fit is too large to rank experiments here. Run “grnfit analyze next-experiment” on it "
            "or, for thousands of parameters, on a fit of the part that interests you.",
        ]
    try:
        with running(workers=1, progress=unseen) as runner:
            return [next_experiment(fit, runner=runner).summary]
    except (InputError, FitError) as error:
        return [f"Experiments could not be ranked. {error}"]


def _worth_deleting(fit: Estimate, unsure: pd.DataFrame) -> list[str]:
    """Where experiments are not ranked, a count still shows which mutants would test the most."""
    testable = unsure.association.isin(SIGNS) & (unsure.regulator != unsure.target)
    counts = unsure.regulator[testable & ~unsure.regulator.isin(oriented_genes(fit))].value_counts()
    if counts.empty:
        return []
    leading = listing((f"{gene} ({count:,})" for gene, count in counts.items()), 4)
    return [
        "A regulator's mutant, measured against the wild type, tests its associations with other genes. "
        f"The regulators with the most of these and no anchor: {leading}."
    ]
