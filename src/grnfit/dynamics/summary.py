"""A fit in a few words, the finding first; and its diagnostics."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from grnfit.dynamics.latent import summary as latent
from grnfit.dynamics.report.checks import all_checks, verdict
from grnfit.dynamics.tables import edge_table, level_table
from grnfit.dynamics.verdicts import (
    CALLS,
    SIGNS,
    edge_reasons,
    edge_verdicts,
    fit_quality,
    how_found,
    objective_name,
    parameter_warnings,
    whole_verdict,
    without_genome,
)
from grnfit.errors import plural
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.ridge import Regression

_LEADING, _EDGES_SHOWN = 4, 8
_ROUNDED = dict.fromkeys(("seconds", "mse", "mae"), "{:.3g}".format)


def summary(fit: Estimate, folder: Path = Path("DIR")) -> str:
    """The finding, a short table, what is left open, the verdict and the next command."""
    table, checks = leading(fit), all_checks(fit)
    rows = [] if table.empty else fit.common_names.in_table(table).to_string(index=False).splitlines()
    before, after = (
        [headline(fit)],
        [*open_questions(fit), verdict(fit, checks) if checks and fit.network.edges else ""],
    )
    before, after = fit.common_names.within([before, after])
    return "\n".join(filter(None, [*before, *(f"  {row}" for row in rows), *after, next_step(fit, folder)]))


def headline(fit: Estimate) -> str:
    if not fit.converged:
        return "The fit DID NOT CONVERGE: do not rely on these estimates."
    if not fit.was_estimated or not fit.network.edges:
        return verdict(fit, [])
    count, edges = pd.Series(edge_verdicts(fit)).value_counts(), plural(len(fit.network.edges), "edge")
    signs = f"Of {edges}, {' and '.join(_counted(count.get(verb, 0), verb) for verb in CALLS)}."
    if not fit.uncertainty:
        signs = f"The weights of {edges} were fitted with no intervals, so no sign is tested."
    elif count.index.isin(["fixed", "sign given"]).all():
        signs = f"The weights of {edges} were fitted, with the signs that were given."
    elif count.index.intersection(CALLS).empty:
        signs = f"The data do not show whether any of the {edges} activates or represses."
    return f"{latent.headline(fit)} {signs}" if isinstance(fit, LatentFit) else signs


def _counted(count: int, verb: str) -> str:
    plural_verb = {"activates": "activate", "represses": "repress"}[verb]
    return f"{count:,} {plural_verb}" if count > 1 else f"{count or 'none'} {verb}"


def leading(fit: Estimate) -> pd.DataFrame:
    """The regulators that carry most or, through mRNA, the clearest edges, with their cells as text."""
    if not fit.converged:
        return pd.DataFrame()
    if isinstance(fit, LatentFit):
        return latent.leading(fit).head(_LEADING)
    edges = edge_table(fit).sort_values("weight", key=abs, ascending=False)
    moves = edges.association.map({"positive": "follows its mRNA", "negative": "opposes its mRNA"})
    edges["effect"] = edges.verdict.where(edges.verdict.isin(CALLS), moves)
    clear = edges.dropna(subset="effect").sort_values(
        "effect", key=lambda one: ~one.isin(CALLS), kind="stable"
    )
    shown = (clear if fit.uncertainty else edges).head(_LEADING)
    table = shown[["regulator", "target"]].assign(weight=shown.weight.map(_signed))
    if fit.uncertainty:
        table["95% interval"] = [
            f"[{_signed(low)},{_signed(high)}]" for low, high in shown[["lower", "upper"]].to_numpy()
        ]
        table["effect"] = shown.effect
    return table


def open_questions(fit: Estimate) -> list[str]:
    if not (fit.converged and fit.uncertainty):
        return []
    if isinstance(fit, LatentFit):
        return latent.open_questions(fit)
    reasons = pd.Series(edge_reasons(fit)[edge_verdicts(fit) == "undetermined"]).value_counts()
    lines = [f"For {plural(count, 'edge')}, {reason}." for reason, count in reasons.head(1).items()]
    return lines + [
        "A change of the whole cell could pass for regulation: fit the whole genome's table."
    ] * bool(without_genome(fit))


def next_step(fit: Estimate, folder: Path = Path("DIR")) -> str:
    place = shlex.quote(str(folder))
    if not (fit.converged and fit.was_estimated and fit.network.edges) or isinstance(fit, Regression):
        return ""
    if isinstance(fit, LatentFit) and (gene := latent.first_knockout(fit)):
        gene = shlex.quote(fit.common_names.get(gene, gene))
        return f"Next: grnfit simulate {place} --knockout {gene} -o knockout.csv"
    return f"Next: grnfit analyze next-experiment {place}"


def diagnostics(fit: Estimate) -> str:
    return fit.common_names.in_text(_diagnostics(fit))


def _diagnostics(fit: Estimate) -> str:
    if isinstance(fit, LatentFit):
        return "\n".join(filter(None, _with_activities(fit)))
    lines = [
        f"{len(fit.network.genes):,} genes, {len(fit.network.edges):,} edges, {fit.counts.sum():,} values "
        f"in {plural(len(fit.expression.conditions), 'condition')}; "
        f"{fit.table.free.sum():,} free parameters.",
        f"Objective ({objective_name(fit)}, alpha {fit.alpha:.3g}): {fit.objective:.6g}. "
        f"Mean squared error {fit.lse:.4g}.",
        how_found(fit),
    ]
    if isinstance(fit, Fit):
        lines += [*_on_search(fit), *parameter_warnings(fit), *fit_quality(fit), whole_verdict(fit)]
    else:
        lines += parameter_warnings(fit)
    if checks := all_checks(fit):
        lines.append(f"Verdict, before any further analysis. {verdict(fit, checks)}")
    return "\n".join(filter(None, [*lines, *_edge_lines(fit), without_genome(fit)]))


def _with_activities(fit: LatentFit) -> list[str]:
    if not fit.converged:
        return [f"The fit DID NOT CONVERGE in {fit.iterations:,} iterations: do not rely on these estimates."]
    lines = [*latent.findings(fit), *_edge_lines(fit), latent.on_half_lives(fit), latent.on_drives(fit)]
    return [*lines, latent.on_sources(fit), f"Verdict. {verdict(fit, all_checks(fit))}"]


def _on_search(fit: Fit) -> Iterator[str]:
    if delay := fit.problem.model.delay:
        yield f"Regulators act with a delay of {delay:.3g} {fit.expression.time_unit or 'units of time'}."
    if fit.staged:
        levels = level_table(fit, fit.staged)
        yield levels.to_string(index=False, na_rep="", float_format="{:.6g}".format, formatters=_ROUNDED)
    if not fit.converged:
        count = fit.minima[0].iterations
        yield f"The fit DID NOT CONVERGE in {count:,} iterations: do not rely on these estimates."
    elif (lowest := min(minimum.objective for minimum in fit.minima)) < fit.objective:
        yield f"Some starts went lower ({lowest:.6g}) without ever settling, and were set aside."


def _edge_lines(fit: Estimate) -> list[str]:
    edges = edge_table(fit).sort_values("weight", key=abs, ascending=False)
    if edges.empty:
        return []
    if not fit.uncertainty:
        return ["Largest weights, with no intervals:", *_listed(edges, None)]
    count, called = edges.verdict.value_counts(), edges.verdict.isin(CALLS)
    others = {"no effect": "with no effect", "sign given": "with a given sign", "fixed": "fixed"}
    lines = [
        f"Edges: {count.get('activates', 0):,} activate, {count.get('represses', 0):,} repress, "
        f"{count.get('undetermined', 0):,} undetermined"
        + "".join(f", {count[kind]:,} {words}" for kind, words in others.items() if kind in count)
        + f" (95% intervals from {fit.uncertainty.method}).",
        *_listed(edges[called], "verdict"),
    ]
    associated = edges[edges.association.isin(SIGNS) & (edges.verdict == "undetermined")]
    if len(associated) and not isinstance(fit, LatentFit):
        lines += [
            f"Associations to test: {len(associated):,} of the undetermined edges. The target moves with or "
            "against the regulator's mRNA, which need not mean activation or repression.",
            *_listed(associated, "association"),
        ]
    if len(reasons := edges.reason[edges.verdict == "undetermined"].value_counts()):
        lines.append(f"The commonest reason for no call ({reasons.iloc[0]:,} of them): {reasons.index[0]}.")
    return lines


def _listed(edges: pd.DataFrame, finding: str | None) -> list[str]:
    shown = edges.head(_EDGES_SHOWN)
    names = [f"{edge.regulator} -> {edge.target}" for edge in shown.itertuples()]
    lines = [
        f"  {name:<{max(map(len, names))}}  {_signed(edge.weight)}"
        + (f"  [{_signed(edge.lower)}, {_signed(edge.upper)}]  {getattr(edge, finding)}" if finding else "")
        for name, edge in zip(names, shown.itertuples(), strict=True)
    ]
    more = [f"  and {len(edges) - len(shown):,} more in edges.csv"] if len(edges) > len(shown) else []
    return [*lines, *more]


def _signed(weight: float) -> str:
    """Linear kinetics has weights in the data's units, which two decimals can round to nothing."""
    return f"{weight:+.2g}" if 0 < abs(weight) < 0.01 else f"{weight:+.2f}"
