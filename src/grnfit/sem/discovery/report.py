"""The tables and the summary of a search."""

import numpy as np
import pandas as pd

from grnfit.errors import listing
from grnfit.network.chain import chain_name
from grnfit.numerics import confidence
from grnfit.sem.constants import COVARIANCES_PER_GENE, FLOOR, NEAR, REJECTED, STABLE, TIE
from grnfit.sem.discovery.candidates import spelled
from grnfit.sem.discovery.search import Procedure, SearchResult, is_close, meets_thresholds
from grnfit.sem.factors import above_one, eigenvalues
from grnfit.sem.report import ASSOCIATIONS
from grnfit.sem.solution import MLFit

_MEASURES = ("chisq", "df", "pvalue", "gfi", "agfi", "cfi", "rmsea", "srmr", "bic")
_ROLES = {
    (False, False): "no factor",
    (True, False): "one factor",
    (False, True): "complex",
    (True, True): "both",
}


def tables(found: SearchResult) -> dict[str, pd.DataFrame]:
    fits = {"network": found.network.fit, "network and error covariances": found.final}
    return {
        "paths": _paths(found),
        "targets": _targets(found),
        "stages": _stages(found),
        "steps": pd.DataFrame(found.steps),
        "alternatives": _alternatives(found),
        "fits": pd.DataFrame(
            [{"model": name} | {key: fit.indices[key] for key in _MEASURES} for name, fit in fits.items()]
        ),
    }


def fits_well(fit: MLFit) -> bool:
    """A misfit within chance is no misfit."""
    return fit.indices["pvalue"] > REJECTED or is_close(fit.indices)


def _paths(found: SearchResult) -> pd.DataFrame:
    """Weights are those of the network alone, which error covariances have not yet bent."""
    fit = found.network.fit
    rows = zip(fit.model.keys, fit.values, fit.standard_errors, fit.standardised, strict=True)
    return pd.DataFrame(
        [(source, target, *numbers) for (source, op, target), *numbers in rows if op == "->"],
        columns=["source", "target", "weight", "se", "standardised"],
    )


def _targets(found: SearchResult) -> pd.DataFrame:
    graph, rows = found.network.graph, []
    complexes = found.space.complexes(graph)
    for gene in found.space.genes[1:]:
        parents = sorted(source for source, target in graph if target == gene)
        kinds = any(name not in complexes for name in parents), any(name in complexes for name in parents)
        listed = [stage.regulator for stage in found.space.stages if gene in stage.targets]
        role = "several factors" if kinds == (True, False) and len(parents) > 1 else _ROLES[kinds]
        rows.append((gene, role, "; ".join(parents), "; ".join(listed)))
    return pd.DataFrame(rows, columns=["gene", "under", "factors", "listed_regulators"])


def _stages(found: SearchResult) -> pd.DataFrame:
    present, moments = set(found.space.present(found.network.graph)), found.final.moments
    return pd.DataFrame(
        {
            "regulator": stage.regulator,
            "targets": "; ".join(stage.targets),
            "eigenvalues_above_1": above_one(eigenvalues(moments.select(stage.targets).correlations)),
            "factors": len(present.intersection(pair)),
        }
        for stage, pair in zip(found.space.stages, found.space.factors, strict=True)
    )


def _alternatives(found: SearchResult) -> pd.DataFrame:
    space, own, rows = found.space, found.network, []
    for graph, fit in found.rivals.items():
        change = fit.bic - own.fit.bic
        kind = "equivalent" if abs(change) < TIE and fit.df == own.fit.df else "near tie"
        kind = "lower BIC" if change < -NEAR else kind
        differences = spelled(graph - own.graph), spelled(own.graph - graph)
        rows.append((kind, round(change, 3), fit.chisq, fit.df, bool(space.complexes(graph)), *differences))
    columns = ["kind", "bic_change", "chisq", "df", "has_complex", "added", "deleted"]
    return pd.DataFrame(rows, columns=columns).sort_values(
        ["bic_change", "added", "deleted"], ignore_index=True
    )


def summary(found: SearchResult, procedure: Procedure) -> list[str]:
    space, fit, graph = found.space, found.network.fit, found.network.graph
    verdict = "fits well" if fits_well(fit) else "has a poor fit, so treat its paths as leads at best"
    lines = [
        f"Chain {chain_name(space.stages)}: {len(space.genes)} genes, {fit.moments.n:,} profiles. "
        f"Factors found: {len(space.present(graph))}; paths: {len(graph)}.",
        f"The network {verdict}: {_measures(fit)}.",
        "A factor is something unmeasured, such as an active protein, and is named after its regulator. "
        "Each is listed with what it drives, and the standardised weights:",
        *(_factor(found, factor) for factor in space.present(graph)),
        ASSOCIATIONS,
        _complexes(found),
    ]
    kinds = _alternatives(found)["kind"]
    if len(kinds):
        lines.append(
            "Other networks that fit about as well or better "
            f"(within {NEAR:g} in BIC, a score of fit and size): "
            f"{len(kinds)}, of which {(kinds == 'equivalent').sum()} fit exactly as well. "
            "alternatives.csv lists the paths in which they differ."
        )
    paths = _paths(found)
    if len(unsure := paths[paths.weight.abs() < confidence.Z * paths.se]):
        lines.append(f"The 95% interval includes zero for {listing(unsure.source + ' -> ' + unsure.target)}.")
    outgoing = [source for source, _ in graph]
    if thin := [factor for factor in space.present(graph) if outgoing.count(factor) == 2]:
        lines.append(
            f"With only two targets, direct paths and a covariance would fit as well as {listing(thin)}."
        )
    if bound := dict.fromkeys(row.lhs for row in (*fit.at_bound, *found.final.at_bound)):
        lines.append(
            f"The error variance of {listing(bound)} is at its floor, {FLOOR:.1%} of the gene's own: "
            "the data do not tell the gene from its factors."
        )
    count = len(found.covariances)
    capped = " (the most allowed)" * (count == COVARIANCES_PER_GENE * len(space.genes))
    lines.append(
        f"Error covariances added: {count}{capped}, giving {_measures(found.final)}. "
        "They are no support for the network."
        if count
        else "No error covariance was added."
    )
    if procedure.uses_thresholds:
        indices = found.final.indices
        lines.append(
            f"The final model {'meets' if meets_thresholds(indices) else 'misses'} the paper's "
            f"four thresholds (GFI {indices['gfi']:.3f}, AGFI {indices['agfi']:.3f}). "
            "With enough error covariances, a model with no paths meets them too."
        )
    return lines


def _measures(fit: MLFit) -> str:
    return (
        "chi-square {chisq:.1f} on {df} degrees of freedom, comparative fit index (CFI) {cfi:.3f} where 1 is "
        "perfect, error of approximation (RMSEA) {rmsea:.3f} where 0 is perfect"
    ).format_map(fit.indices)


def _factor(found: SearchResult, factor: str) -> str:
    paths = _paths(found)
    parents = paths.loc[paths["target"] == factor, "source"]
    own = paths[paths["source"] == factor].sort_values("standardised", key=np.abs, ascending=False)
    targets = [
        f"{name} {weight:+.2f}" for name, weight in zip(own["target"], own["standardised"], strict=True)
    ]
    origin = f"from {' and '.join(parents)}" if len(parents) else "tied to no regulator's mRNA"
    return f"  {factor}, {origin}: {listing(targets)}"


def _complexes(found: SearchResult) -> str:
    space = found.space
    complexes, bic = space.complexes(found.network.graph), found.network.fit.bic
    other = [
        fit.bic for graph, fit in found.rivals.items() if bool(space.complexes(graph)) != bool(complexes)
    ]
    named = "; ".join(f"{factor}, of {' and '.join(genes)}" for factor, genes in complexes.items())
    line = f"Complex (a factor that two regulators drive): {named}." if complexes else "No complex was found."
    if complexes and not fits_well(found.network.fit):
        line += " In a model that fits so poorly, a shared response can look the same."
    if other:
        line += (
            f" This is not settled: a model {'without' if complexes else 'with'} one "
            f"differs by {min(other) - bic:+.1f} in BIC."
        )
    return line


def facts(found: SearchResult) -> dict[str, float | str]:
    graph, fit = found.network.graph, found.network.fit
    return {
        "chain": chain_name(found.space.stages),
        "factors": len(found.space.present(graph)),
        "complexes": "; ".join(" + ".join(genes) for genes in found.space.complexes(graph).values()),
        "error_covariances": len(found.covariances),
        "models_fitted": found.fitted,
        "network_fit": "good" if fits_well(fit) else "poor",
        **{f"network_{key}": fit.indices[key] for key in _MEASURES},
    }


def on_bootstrap(table: pd.DataFrame, complex_share: float, by_experiment: bool) -> str:
    own = table.loc[table["in_model"] & (table["kind"] == "path"), "frequency"]
    return (
        f"Resampling {'experiments' if by_experiment else 'profiles'}: {(own >= STABLE).sum()} of the "
        f"{len(own)} paths came back in at least {STABLE:.0%} of searches, "
        f"and a complex in {complex_share:.0%}."
    )


def on_held_out(table: pd.DataFrame) -> str:
    sums = table.assign(total=table["deviance"] * table["profiles"]).groupby("model", sort=False).sum()
    means = sums["total"] / sums["profiles"]
    each = "; ".join(f"{model} {mean:.2f}" for model, mean in means.items())
    return f"Deviance per profile of held-out experiments (lower is better): {each}."
