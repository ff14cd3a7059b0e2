"""How much of the response a regulator's mutant would put to the test."""

from functools import cache

import numpy as np
import pandas as pd

from grnfit.dynamics.latent.tables import regulator_table
from grnfit.errors import InputError, listing
from grnfit.expression.profiles import profiles
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.latent.knockouts import Mutants
from grnfit.numerics import Floats


def edge_shares(fit: Fit) -> pd.Series:
    """By edge: its target's share of all targets' variance, divided in proportion to the weights' sizes."""
    edges = pd.MultiIndex.from_tuples(fit.network.edges, names=["regulator", "target"])
    logged = fit.expression.without_perturbed().transformed(
        lambda one: fit.observation.fitting_values(one.values)
    )
    variance = pd.DataFrame(profiles(logged), list(fit.network.genes)).var(axis=1).fillna(0.0)
    sizes = pd.Series(np.abs(fit.weights) + 1e-12, edges)
    parts = sizes / sizes.groupby("target").transform("sum") * variance[edges.get_level_values(1)].to_numpy()
    return parts / max(parts.sum(), 1e-12)


def ranked_mutants(
    fit: LatentFit, genes: list[str], times: Floats | None, samples: int
) -> dict[str, pd.DataFrame]:
    """Each in the condition where it carries most, and at the times when it should lose most."""
    if not genes:
        raise InputError("Every regulator's mutant was measured or is excluded, so there is none to propose.")
    regulators, conditions = regulator_table(fit), {one.name: one for one in fit.expression.conditions}
    regulators = regulators[regulators.regulator.isin(genes) & (regulators.share_of_response > 0)]
    if regulators.empty:
        raise InputError(
            "No regulator that is left to delete carries a response in a wild type's time course."
        )
    unanchored = (fit.verdicts.confidence == 0.5) & fit.table.free[: len(fit.network.edges)]

    @cache
    def losses(name: str) -> tuple[Floats, Floats]:
        series = conditions[name]
        later = np.unique(series.times[series.times > 0]) if times is None else times
        mutants = Mutants(fit, list(conditions).index(name), later)
        return later, mutants.lost_by_edge[:, mutants.course.wanted]

    rows, by_time, lost = [], [], []
    for one in regulators.to_dict("records"):
        gene, (later, by_edge) = one["regulator"], losses(one["condition"])
        own = fit.ends[1] == fit.acting.index(gene)
        change = by_edge[own]
        size = np.sqrt(np.mean(change**2, axis=0))
        best = np.sort(np.argsort(-size, kind="stable")[:samples])
        lost.append(-change[:, best].mean(axis=1))
        rows.append(
            {
                "experiment": f"delete {gene}",
                "knockout": gene,
                "condition": one["condition"],
                "times": "; ".join(f"{time:g}" for time in later[best]),
                "share_of_response": one["share_of_response"],
                "anchors": int(np.sum(unanchored & own)),
            }
        )
        by_time.append(pd.DataFrame({"experiment": f"delete {gene}", "time": later, "lost_response": size}))
    edges = pd.DataFrame(fit.network.edges, columns=["regulator", "target"])
    edges = edges[edges.regulator == rows[0]["knockout"]].assign(lost_response=lost[0])
    return {
        "experiments": pd.DataFrame(rows),
        "times": pd.concat(by_time, ignore_index=True).assign(**fit.expression.unit_column),
        "edges": edges.sort_values(
            "lost_response", key=abs, ascending=False, kind="stable", ignore_index=True
        ),
    }


def advice(fit: LatentFit, tables: dict[str, pd.DataFrame]) -> str:
    best, *others = tables["experiments"].to_dict("records")
    several = sum(not one.perturbed for one in fit.expression.conditions) > 1
    when = f"{best['times'].replace(';', ',')} {fit.expression.time_unit or ''}".rstrip()
    where = f" in {best['condition']}" * several
    text = (
        f"Best next experiment: {best['experiment']}, and measure it beside the wild type{where}, at times "
        f"0, {when}. {best['knockout']} carries {best['share_of_response']:.0%} of the targets' response, "
        f"and the loss should be largest in {listing(tables['edges'].target[:3])}."
    )
    for one in others[:1]:
        where = f", in {one['condition']}" * several
        text += f" Next best: {one['experiment']} ({one['share_of_response']:.0%}{where})."
    return text
