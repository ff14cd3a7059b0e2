"""Cross-validation of a fit with activities, in which each gene lacks a time or a strain of its own.

The other genes show the activities there. Free activities fit any genes that change together, so the network
is set against its own edges with the targets shuffled, as well as against no edges.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from grnfit.dynamics.analyze.refits import Fold
from grnfit.expression import Expression
from grnfit.expression.parameters import DEGRADATION
from grnfit.expression.scales import Scale
from grnfit.expression.study import Study
from grnfit.inference.latent.estimator import fit_activities
from grnfit.inference.latent.fit import LatentFit
from grnfit.numerics import Flags, Floats, Ints
from grnfit.tasks import Runner, stream

_FEWEST_GROUPS = 6  # of genes. With few folds most genes then stay whole, and tie the folds together.
_ENOUGH = 400  # predicted genes: the groups move on by one fold until there are so many, or all were tried
SHUFFLES = [f"shuffle {number}" for number in range(6)]


def scored_genes(fit: LatentFit) -> Ints:
    """The measured targets. A regulator's mRNA that drives the prediction is no part of it."""
    rows = np.unique(fit.ends[0][fit.table.free[: len(fit.network.edges)]])
    return rows[~fit.follows_data[rows]]


def latent_folds(fit: LatentFit, by: str, most: int) -> list[Fold]:
    knots = fit.knots
    sampled = knots.cells(fit.logged)[0][scored_genes(fit)].any(axis=0) & (knots.time > 0)
    names = [fit.expression.conditions[number].name for number in np.unique(knots.condition[sampled])]
    return Fold.dealt(by, np.unique(knots.time[sampled]).tolist() if by == "time" else names, most)


def can_shuffle(fit: LatentFit) -> bool:
    """Whether two targets, drawn at random, differ in their regulators or signs at least one time in five."""
    wiring = fit.by_gene(fit.signs + 2)[scored_genes(fit)].toarray()
    return bool(np.sum((np.unique(wiring, axis=0, return_counts=True)[1] / len(wiring)) ** 2) <= 0.8)


def held_out_errors(fit: LatentFit, ways: list[list[Fold]], seed: int, runner: Runner) -> pd.DataFrame:
    """The sums of squared errors, with a row for each gene and fold that were tried together."""
    tasks, genes = [], scored_genes(fit).size
    for folds in ways:
        groups = max(len(folds), _FEWEST_GROUPS)
        rounds = min(-(-_ENOUGH * groups // (genes * len(folds))), groups)
        tasks += [
            (folds, (stream(seed, "folds").permutation(genes) + turn) % groups) for turn in range(rounds)
        ]
    return pd.concat(runner.map("Cross-validating", partial(_round, fit, seed), tasks), ignore_index=True)


def _round(fit: LatentFit, seed: int, task: tuple[list[Fold], Ints]) -> pd.DataFrame:
    """The task has the folds, and each scored gene's group. A group beyond the folds lacks nothing."""
    (folds, group), data, knots = task, fit.logged, fit.knots
    genes, own = scored_genes(fit)[group < len(folds)], group[group < len(folds)]
    names = np.array([series.name for series in data.conditions])[knots.condition]
    in_fold = np.array([np.isin(knots.time, one.times) | np.isin(names, one.strains) for one in folds])
    count, mean = knots.cells(data)
    hidden = np.zeros(count.shape, dtype=bool)
    hidden[genes] = in_fold[own] & (knots.time > 0)
    hidden &= (count * ~hidden) @ knots.same_start > 0  # a gene's level has to be known from somewhere
    at = [
        np.searchsorted(knots.condition, number) + np.searchsorted(knots.times_of[number], series.times)
        for number, series in enumerate(data.conditions)
    ]
    values, left_out = np.hstack([one.values for one in data.conditions]), hidden[:, np.concatenate(at)]
    left_out &= np.isfinite(values)

    def squares(levels: Floats) -> Floats:
        return np.sum((levels[:, np.concatenate(at)] - values) ** 2, axis=1, where=left_out)[genes]

    study = _study(fit, _masked(fit, [hidden[:, places] for places in at]))
    studies = {"error": study, "error_without_edges": replace(study, inputs=study.network.genes)}
    if can_shuffle(fit):
        studies |= {name: _shuffled(study, scored_genes(fit), stream(seed, name)) for name in SHUFFLES}
    fits = {name: fit_activities(one, intervals=False) for name, one in studies.items()}
    errors = {
        name: squares(np.hstack([found.log_levels(*place) for place in enumerate(knots.times_of)]))
        for name, found in (fits | {"error_when_fitted": fit}).items()
    }
    rows = {"by": folds[0].by, "fold": own, "left_out": [folds[one].label for one in own], "gene": genes}
    table = pd.DataFrame(rows | {"count": left_out.sum(axis=1)[genes]} | errors | {"floor": squares(mean)})
    if can_shuffle(fit):
        table["error_shuffled"] = table[SHUFFLES].mean(axis=1)
    return table[table["count"] > 0].assign(converged=all(one.converged for one in fits.values()))


def _masked(fit: LatentFit, hidden: list[Flags]) -> Expression:
    """Linear levels stay logged as the fit logged them, since their offset depends on the values."""
    data = fit.expression
    data = data if data.scale.log_noise else replace(fit.logged, scale=Scale.named("log2"))
    conditions = zip(data.conditions, hidden, strict=True)
    masked = [replace(one, values=np.where(cells, np.nan, one.values)) for one, cells in conditions]
    return replace(data, conditions=tuple(masked))


def _study(fit: LatentFit, data: Expression) -> Study:
    """With what was known before the fit, and nothing that it estimated."""
    genes, edges = np.array(fit.network.genes), fit.network.edges
    rates = fit.table.lower[fit.table.of_kind(DEGRADATION)]
    return Study(
        fit.network,
        data,
        inputs=tuple(np.delete(genes, fit.ends[0][fit.table.free[: len(edges)]]).tolist()),
        deletion=fit.knots.deletion,
        signs={edge: int(sign) for edge, sign in zip(edges, fit.signs, strict=True) if sign},
        latent=fit.latent,
        rates=dict(zip(genes[rates > 0].tolist(), rates[rates > 0].tolist(), strict=True)),
        half_life=fit.typical.half_lives[0] if fit.typical.source == "given" else None,
    )


def _shuffled(study: Study, genes: Ints, random: np.random.Generator) -> Study:
    """Each of these genes gets the regulators and signs of another."""
    names = np.array(study.network.genes)[genes]
    other = dict(zip(names.tolist(), random.permutation(names).tolist(), strict=True))
    moved = {edge: (edge[0], other.get(edge[1], edge[1])) for edge in study.network.edges}
    signs = {moved[edge]: sign for edge, sign in study.signs.items()}
    return replace(study, network=replace(study.network, edges=tuple(moved.values())), signs=signs)
