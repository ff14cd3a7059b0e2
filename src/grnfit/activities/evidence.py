"""What speaks for a regulator acting on a gene. The gene itself is always left out of the regulon.

There are two kinds of evidence: how well the gene follows the regulator's activity, and whether the genes
most like it are that regulator's targets, as those of one operon or complex are.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from grnfit.activities.constants import CANDIDATES, LIKELIHOOD_POWER, NEIGHBOURS
from grnfit.activities.factors import Factors
from grnfit.numerics import Floats, Ints
from grnfit.tasks import Runner

_GENES_AT_ONCE = 500
_RIDGE = 0.1  # keeps the activity of a regulon with no acting edge at zero
_SHARPNESS = (8.0, 30.0)  # how much more a closer neighbour counts: a broad vote and a narrow one
_NO_REGULATOR = 2.0  # the log odds that a gene follows none of them


@dataclass(frozen=True, eq=False)
class Evidence:
    """The last axis of the features runs over the kinds of evidence."""

    of_edges: Floats  # for each of the factor model's edges
    candidates: Ints  # genes x regulators worth considering for each
    of_candidates: Floats
    correlation: Floats  # of each gene with each candidate's activity, kept one way up


@dataclass(frozen=True, eq=False)
class _Model:
    unit: Floats  # genes x directions, with rows of length 1
    activity: Floats  # regulators x directions
    rest: Floats  # what the activities leave of `unit`
    factors: Factors
    members: sparse.csr_array  # genes x regulators: the real edges


def gather_evidence(white: Floats, factors: Factors, runner: Runner) -> Evidence:
    edges, unit = factors.edges, (white / np.sqrt(white.shape[1])).astype(np.float32)
    loadings = edges.matrix(factors.loading)
    gram = (loadings.T @ loadings).toarray() + _RIDGE * np.eye(len(edges.names))
    activity = np.linalg.solve(gram, loadings.T @ unit)
    members = edges.matrix(factors.real.astype(float))
    members.eliminate_zeros()
    model = _Model(unit, activity, unit - loadings @ activity, factors, members)
    parts = runner.map("Comparing genes", partial(_of_genes, model), range(0, len(unit), _GENES_AT_ONCE))
    rows, of_edges, *of_genes = map(np.concatenate, zip(*parts, strict=True))
    return Evidence(of_edges[np.argsort(rows)], *of_genes)


def _of_genes(model: _Model, first: int) -> tuple[Ints, Floats, Ints, Floats, Floats]:
    edges, genes = model.factors.edges, np.arange(first, min(first + _GENES_AT_ONCE, len(model.unit)))
    own = np.flatnonzero((edges.target >= first) & (edges.target <= genes[-1]))
    pairs = edges.target[own] - first, edges.regulator[own]
    correlation, leaning, size, share = _following(model, genes, own)
    neighbours, likeness = _neighbours(model, genes)
    closeness = -0.5 * np.log1p(-(likeness**2))
    votes = [_vote(model.members, neighbours, np.exp(sharpness * closeness)) for sharpness in _SHARPNESS]
    log_share = np.log(share + 1e-3)
    promise = log_share + 6 * votes[0] + 0.5 * size
    candidates = np.argsort(-promise, axis=1, kind="stable")[:, :CANDIDATES]

    def features(gene: Ints, regulator: Ints) -> Floats:
        theirs = (
            model.members[neighbours[gene].ravel(), regulator.repeat(neighbours.shape[1])]
            if gene.size
            else gene
        )
        nearest = np.max(theirs.reshape(likeness[gene].shape) * likeness[gene], axis=1)
        by_pair = np.abs(correlation), correlation * leaning, size, share, log_share, *votes
        return np.column_stack(
            [*(part[gene, regulator] for part in by_pair), nearest, likeness[gene].max(axis=1)]
        )

    of_candidates = features(np.arange(genes.size).repeat(candidates.shape[1]), candidates.ravel())
    with_candidates = np.take_along_axis(correlation, candidates, axis=1)
    return own, features(*pairs), candidates, of_candidates.reshape(*candidates.shape, -1), with_candidates


def _following(model: _Model, genes: Ints, own: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Genes x regulators: the correlation with its activity, the sign that its weights lean to, its log size,
    and the probability that it is the gene's main regulator."""
    factors, edges, unit = model.factors, model.factors.edges, model.unit[genes]
    gene, regulator, loading = edges.target[own] - genes[0], edges.regulator[own], factors.loading

    def without_the_gene(by_edge: Floats) -> Floats:
        total = np.tile(edges.per_regulator(by_edge), (genes.size, 1))
        total[gene, regulator] -= by_edge[own]
        return total

    correlation = unit @ _directions(model.activity).T
    leverage = loading[own] / (without_the_gene(loading**2)[gene, regulator] + _RIDGE)
    left_out = model.activity[regulator] - leverage[:, None] * model.rest[edges.target[own]]
    correlation[gene, regulator] = np.sum(_directions(left_out) * unit[gene], axis=1)
    leaning = without_the_gene(loading) / (without_the_gene(np.abs(loading)) + 0.3)
    odds = -LIKELIHOOD_POWER * unit.shape[1] / 2 * np.log(np.maximum(1 - correlation**2, 1e-6))
    odds += np.log(
        (np.maximum(without_the_gene(factors.acts), 0) + 0.1) * (1.05 + np.sign(correlation) * leaning)
    )
    total = np.logaddexp(
        logsumexp(odds, axis=1, keepdims=True), np.log(factors.acts.sum() + 1) + _NO_REGULATOR
    )
    return correlation, leaning, np.log(without_the_gene(np.ones(loading.size)) + 0.5), np.exp(odds - total)


def _directions(rows: Floats) -> Floats:
    return rows / np.sqrt(np.sum(rows**2, axis=1, keepdims=True) + 1e-9)


def _neighbours(model: _Model, genes: Ints) -> tuple[Ints, Floats]:
    """The network's targets that are most like each gene, and their correlations with it."""
    targets = np.flatnonzero(np.diff(model.members.indptr))
    likeness = model.unit[genes] @ model.unit[targets].T
    among = np.flatnonzero(np.isin(genes, targets))
    likeness[among, np.searchsorted(targets, genes[among])] = -2.0
    count = min(NEIGHBOURS, targets.size - 1)
    nearest = np.argpartition(likeness, -count, axis=1)[:, -count:]
    return targets[nearest], np.clip(np.take_along_axis(likeness, nearest, axis=1), 0.0, 0.999).astype(float)


def _vote(members: sparse.csr_array, neighbours: Ints, weight: Floats) -> Floats:
    """Genes x regulators: the root of the share of a gene's neighbours that each regulator has."""
    shares, first = weight / weight.sum(axis=1, keepdims=True), np.arange(0, weight.size + 1, weight.shape[1])
    ballots = sparse.csr_array((shares.ravel(), neighbours.ravel(), first), (len(weight), members.shape[0]))
    return np.sqrt((ballots @ members).toarray())
