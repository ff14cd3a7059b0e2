"""The first screen of a fit: its finding, picture, checks and next step, with the details folded below."""

from collections.abc import Iterator, Sequence

import pandas as pd

from grnfit.dynamics import summary
from grnfit.dynamics.analyze.analysis import Analysis
from grnfit.dynamics.analyze.questions.next_experiment import next_experiment
from grnfit.dynamics.report.checks import Check, Grade, all_checks, verdict
from grnfit.dynamics.report.pictures import finding_picture
from grnfit.dynamics.verdicts import CALLS, SIGNS, oriented_genes
from grnfit.errors import FitError, InputError, listing, plural
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.ridge import Regression
from grnfit.page.parts import CheckLine, Page
from grnfit.results import is_simulated
from grnfit.tasks import running
from grnfit.tasks.progress import unseen

_NAMED, _MANY, _MOST_REASONS = 6, 90, 4
_MARKS = {Grade.PASSED: True, Grade.FAILED: False}


def opening(fit: Estimate, edges: pd.DataFrame, analyses: Sequence[Analysis] = ()) -> Page:
    """`edges` has the strongest first. `analyses` are the saved ones of this fit."""
    checks, table = all_checks(fit, analyses), summary.leading(fit)
    failed = any(check.grade == Grade.FAILED for check in checks)
    step, *advice = _advice(fit, edges, checks, analyses)
    cards = {
        "The checks in full": [f"{check.grade.label} ({check.name}). {check.finding}" for check in checks],
        "What is known of the edges": list(_on_edges(fit, edges, failed)) if fit.uncertainty else [],
        "Further steps": advice,
    }
    lines = [CheckLine(_MARKS.get(check.grade), check.line) for check in checks if check.grade]
    warnings = {
        "The fit did not converge. Do not rely on these estimates.": not fit.converged,
        "Do not rely on this network as a whole: it fails a check below.": failed,
    }
    figure, caption = finding_picture(fit)
    return Page(
        _title(fit),
        summary.headline(fit) if fit.converged else verdict(fit, checks),
        {heading: [one.replace(" -> ", " → ") for one in text] for heading, text in cards.items() if text},
        warnings=[warning for warning, holds in warnings.items() if holds],
        figure=figure,
        caption=caption,
        leading=None if table.empty else table,
        checks=[*dict.fromkeys(lines), *(CheckLine(None, line) for line in summary.open_questions(fit))],
        next_step=step,
    )


def _title(fit: Estimate) -> str:
    data, network = fit.expression, fit.network
    names = [series.name for series in data.conditions]
    source = "Simulated data: " * is_simulated(" ".join(digest for _, digest in fit.checksums))
    source = source or "".join(f"{name}: " for name, _ in fit.checksums if len(fit.checksums) == 1)
    where = f" in {listing(names) if len(names) <= 3 else plural(len(names), 'condition')}" * (len(names) > 1)
    return f"{source}{plural(len(network.genes), 'gene')} and {plural(len(network.edges), 'edge')}{where}"


def _on_edges(fit: Estimate, edges: pd.DataFrame, failed: bool) -> Iterator[str]:
    edges = edges.assign(arrow=edges.regulator + " → " + edges.target)
    signed, idle = edges[edges.verdict.isin(CALLS)], edges[edges.verdict == "no effect"]
    unsure = edges[edges.verdict == "undetermined"]
    if len(signed):
        names = signed.regulator + " " + signed.verdict + " " + signed.target
        yield f"The sign is shown for {plural(len(signed), 'edge')}: {listing(names, _NAMED)}."
    if len(idle):
        yield f"Too weak to matter ({plural(len(idle), 'edge')}): {listing(idle.arrow, _NAMED)}."
    if len(reasons := pd.concat([signed, idle]).reason.value_counts()):
        trusted = any("trusted" in why for why in reasons.index)
        yield (
            f"The evidence: {'; '.join(f'{why} ({count:,})' for why, count in reasons.items())}."
            + " Trust is your word and was not tested: if it is misplaced, a sign can be reversed." * trusted
            + " The whole fit fails a check, so each stands on that evidence alone." * failed
            + " Among so many edges, some will be wrong by chance." * (len(edges) > _MANY)
        )
    if given := edges.verdict.isin(["fixed", "sign given"]).sum():
        yield f"The sign or weight of {plural(given, 'edge')} was given, and is no finding."
    if len(moving := unsure[unsure.association.isin(SIGNS)]) and not isinstance(fit, LatentFit):
        moves = moving.association.map({"positive": " moves with ", "negative": " moves against "})
        yield (
            f"Worth testing ({plural(len(moving), 'edge')}): "
            f"{listing(moving.target + moves + moving.regulator, _NAMED)}. A protein's activity can fall "
            "while its mRNA rises, and then the true sign is the opposite."
            + " Wrong wiring could have given these too."
            * failed
        )
    if len(unsure):
        yield f"{plural(len(unsure), 'edge')} could still activate, repress or do nothing."
    for reason, count in unsure.reason.value_counts().head(_MOST_REASONS).items():
        yield f"For {count:,} ({listing(unsure.arrow[unsure.reason == reason], 2)}): {reason}."
    if not set(unsure.regulator) <= oriented_genes(fit) and not isinstance(fit, Regression):
        yield (
            "A sign needs the direction of the regulator's activity: from its mutant measured against the "
            "wild type, from known signs of five targets (--signs), or from your word that its mRNA shows "
            "it (--trust GENE)."
        )


def _advice(
    fit: Estimate, edges: pd.DataFrame, checks: Sequence[Check], analyses: Sequence[Analysis]
) -> list[str]:
    """The most pressing step first, in one sentence."""
    saved = {found.kind: found for found in analyses}
    lines = [*dict.fromkeys(check.remedy for check in checks if check.grade > Grade.PASSED and check.remedy)]
    planned = saved.get("next-experiment")
    lines.append(planned.summary if planned else _experiment(fit, edges))
    if checks and not isinstance(fit, Regression) and fit.network.edges and "cross-validation" not in saved:
        lines.append(
            "Whether the network predicts new data has not been checked. Run “grnfit analyze "
            "cross-validation” and then “grnfit report” on this folder."
        )
    first, stop, rest = lines[0].replace("Best next experiment: d", "D").partition(". ")
    return list(filter(None, [first + stop.strip(), rest, *lines[1:]]))


def _experiment(fit: Estimate, edges: pd.DataFrame) -> str:
    if not fit.was_estimated:
        return "Fit the model, to test these values against the data."
    if not fit.converged:
        how = (
            "more --starts or a larger --alpha" if isinstance(fit, Fit) else "fewer regulators or --half-life"
        )
        return f"Fit again first, with {how}."
    if not isinstance(fit, Fit | LatentFit):
        return f"{_worth_deleting(fit, edges)}With knockouts, try --method joint."
    if not fit.uncertainty:
        return "Fit with intervals, or run “grnfit analyze next-experiment” on the result folder."
    if not fit.calls:
        return "Fit again first: this result was saved before signs were tested."
    if isinstance(fit, Fit) and fit.effort.large:
        return f"{_worth_deleting(fit, edges)}Run “grnfit analyze next-experiment” to rank experiments."
    try:
        with running(workers=1, progress=unseen) as runner:
            return next_experiment(fit, runner=runner).summary
    except (InputError, FitError) as error:
        return f"No experiment could be ranked. {error}"


def _worth_deleting(fit: Estimate, edges: pd.DataFrame) -> str:
    """Where experiments are not ranked, a count still shows which mutant would test the most."""
    moving = edges[edges.association.isin(SIGNS) & (edges.regulator != edges.target)]
    counts = moving.regulator[~moving.regulator.isin(oriented_genes(fit))].value_counts().head(1)
    return "".join(
        f"Measure a mutant of {gene} against the wild type, to test {plural(count, 'edge')}. "
        for gene, count in counts.items()
    )
