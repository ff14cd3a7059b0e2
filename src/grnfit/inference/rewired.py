"""The same problem with other edges among its genes."""

from dataclasses import replace

import numpy as np

from grnfit.experiment.parameters import BASELINE, INITIAL, PRODUCTION, STIMULUS, THRESHOLD, WEIGHT
from grnfit.inference.posing import standard_form
from grnfit.inference.problem import Problem
from grnfit.model.parameters import ParameterTable
from grnfit.network import Network
from grnfit.numerics import Flags


def with_network(problem: Problem, network: Network, *, keep_weights: bool = True) -> Problem:
    """The user's settings stay for all that remains, unless `keep_weights` is off: then every edge is new.

    A new edge is free, within the widest bounds of the old ones. A threshold is freed with its gene's first
    input, unless the user held all thresholds, and is held at zero once the last one is gone.
    """
    old, kinetics = problem.table, problem.kinetics
    weights, rest = old.select(old.kind == WEIGHT), old.select(old.kind != WEIGHT)
    known = list(zip(weights.regulator.tolist(), weights.gene.tolist(), strict=True)) if keep_weights else []
    row = {edge: index for index, edge in enumerate(known)}
    new = [edge for edge in network.edges if edge not in row]
    row |= {edge: len(weights) + index for index, edge in enumerate(new)}
    lower = weights.lower[weights.free].min() if weights.free.any() else -np.inf
    upper = weights.upper[weights.free].max() if weights.free.any() else np.inf
    fitted = ~np.isin([target for _, target in new], problem.model.given)
    added = ParameterTable.rows(
        WEIGHT,
        [target for _, target in new],
        np.where(fitted, kinetics.neutral_weight, 0.0),
        free=fitted,
        regulator=[regulator for regulator, _ in new],
        # Signs given to the old edges say nothing of a new one.
        lower=-upper if lower == 0 else lower,
        upper=-lower if upper == 0 else upper,
    )
    order = np.array([row[edge] for edge in network.edges], dtype=np.int64)
    weights = ParameterTable.join([weights, added]).select(order)

    before, after = _driven_thresholds(rest, problem.network), _driven_thresholds(rest, network)
    all_held = before.any() and not rest.free[before].any()
    gained = after & ~before & (rest.lower < rest.upper) & (kinetics.has_threshold and not all_held)
    lost = before & ~after & rest.free
    rest = replace(rest, free=(rest.free | gained) & ~lost, value=np.where(lost, 0.0, rest.value))
    network = Network(problem.network.genes, network.edges)
    return problem.rewired(network, ParameterTable.join([weights, rest]))


def for_any_wiring(problem: Problem) -> Problem:
    """The standard form with nothing that its own wiring chose, so that rivals are scored on equal terms.

    Only forced genes are followed, and any gene of a settled mutant may start at a level of its own.
    """
    standard, genes = standard_form(problem), np.array(problem.network.genes)
    table, more = standard.table, []
    for series in standard.expression.conditions:
        own = table.condition == series.name
        if series.deleted and standard.model.deletion.settled and (own & (table.kind == BASELINE)).any():
            lacking = ~np.isin(
                genes, [*table.gene[own & (table.kind == INITIAL)], *series.deleted, *problem.model.given]
            )
            more.append(ParameterTable.rows(INITIAL, genes[lacking], 1.0, condition=series.name, lower=0.0))
    return replace(standard, table=ParameterTable.join([table, *more])).following(standard.forced)


def without_edge(problem: Problem, edge: tuple[str, str]) -> Problem:
    """Only that weight goes. The target keeps its threshold, so that no other freedom is lost with it."""
    table = problem.table
    gone = (table.kind == WEIGHT) & (table.regulator == edge[0]) & (table.gene == edge[1])
    network = replace(problem.network, edges=tuple(other for other in problem.network.edges if other != edge))
    return problem.rewired(network, table.select(~gone))


def without_edges(problem: Problem) -> Problem:
    """Each gene on its own, with a free production rate, since a threshold no longer sets its level."""
    table = problem.table.select(problem.table.kind != WEIGHT)
    is_threshold = table.kind == THRESHOLD
    table = replace(
        table,
        value=np.where(is_threshold, 0.0, table.value),
        free=(table.free & ~is_threshold) | (table.kind == PRODUCTION),
    )
    return problem.rewired(Network(problem.network.genes, ()), table)


def _driven_thresholds(table: ParameterTable, network: Network) -> Flags:
    driven = [*(target for _, target in network.edges), *table.gene[table.kind == STIMULUS]]
    return (table.kind == THRESHOLD) & np.isin(table.gene, driven)
