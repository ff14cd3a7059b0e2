"""Proposals: edges that the prior lacks.

There are two kinds of evidence: how well a gene follows the regulator's activity, and whether the genes most
like it are that regulator's targets. The gene itself is always left out of the regulon. What each kind is
worth is learnt from the user's network.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp

from grnfit.activities.constants import (
    CANDIDATES,
    LEAST_PROBABILITY,
    LIKELIHOOD_POWER,
    NEIGHBOURS,
    OMITTED_SHARE,
    PROPOSALS,
)
from grnfit.activities.edges.coexpression import GENES_AT_ONCE, Neighbours, unit_rows
from grnfit.activities.edges.logistic import log_odds
from grnfit.activities.regulons import Regulons
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.factor_model import WeightPosterior
from grnfit.tasks import Runner

_RIDGE = 0.1  # keeps the activity of a regulon with no acting edge at zero
_SHARPNESS = (8.0, 30.0)  # how much more a closer neighbour counts: a broad vote and a narrow one
_NO_REGULATOR = 2.0  # the log odds that a gene follows none of them
_SURE = 0.85


@dataclass(frozen=True, eq=False)
class Evidence:
    """The evidence that each gene is a target of each of its likeliest regulators."""

    candidates: Ints  # genes x regulators worth considering for each
    features: Floats  # genes x candidates x kinds of evidence
    apart: Floats  # the same for the prior's targets as if it lacked the rest of their blocks
    correlation: Floats  # of each gene with each candidate's activity
    neighbours: Neighbours  # among the prior's targets, by their place among those


@dataclass(frozen=True, eq=False)
class _Model:
    """The fitted factors, arranged for scoring every regulator against every gene."""

    unit: Floats  # genes x directions, with rows of length 1
    activity: Floats  # regulators x directions
    rest: Floats  # what the activities leave of `unit`
    edges: Regulons
    weights: WeightPosterior
    targets: Ints
    block: Ints  # per target
    members: sparse.csr_array  # targets x regulators


def gather_evidence(
    unit: Floats, edges: Regulons, weights: WeightPosterior, block: Ints, runner: Runner
) -> Evidence:
    loadings, targets = edges.matrix(weights.mean), np.unique(edges.target)
    gram = (loadings.T @ loadings).toarray() + _RIDGE * np.eye(len(edges.names))
    activity = np.linalg.solve(gram, loadings.T @ unit)
    model = _Model(
        unit, activity, unit - loadings @ activity, edges, weights, targets, block, edges.matrix()[targets]
    )
    parts = runner.map("Comparing genes", partial(_of_genes, model), range(0, len(unit), GENES_AT_ONCE))
    candidates, features, apart, correlation, *neighbours = map(np.concatenate, zip(*parts, strict=True))
    return Evidence(candidates, features, apart, correlation, Neighbours(*neighbours))


def _of_genes(model: _Model, first: int) -> tuple[Ints, Floats, Floats, Floats, Ints, Floats]:
    edges, genes = model.edges, np.arange(first, min(first + GENES_AT_ONCE, len(model.unit)))
    own = np.flatnonzero((edges.target >= first) & (edges.target <= genes[-1]))
    correlation, leaning, size, share = _following(model, genes, own)
    likeness = model.unit[genes] @ model.unit[model.targets].T
    among = np.flatnonzero(np.isin(genes, model.targets))
    row = np.searchsorted(model.targets, genes[among])
    likeness[among, row] = 0.0
    near = Neighbours.among(likeness, likeness, NEIGHBOURS)
    likeness = likeness[among] * (model.block[row, None] != model.block)
    further = Neighbours.among(likeness, likeness, NEIGHBOURS)
    log_share = np.log(share + 1e-3)
    promise = log_share + 6 * np.sqrt(near.votes(model.members, _SHARPNESS[0])) + 0.5 * size
    candidates = np.argsort(-promise, axis=1, kind="stable")[:, :CANDIDATES].copy()
    by_pair = np.abs(correlation), correlation * leaning, size, share, log_share
    following = np.dstack([np.take_along_axis(part, candidates, axis=1) for part in by_pair])
    features = np.dstack([following, _voting(near, model.members, candidates)])
    apart = np.dstack([following[among], _voting(further, model.members, candidates[among])])
    return candidates, features, apart, np.take_along_axis(correlation, candidates, axis=1), *near


def _voting(near: Neighbours, members: sparse.csr_array, candidates: Ints) -> Floats:
    """Per gene and candidate: its votes, and the correlation of its nearest target and of anyone's."""
    votes = [np.take_along_axis(near.votes(members, one), candidates, axis=1) for one in _SHARPNESS]
    gene, regulator = np.broadcast_arrays(near.gene[:, None], candidates[..., None])
    theirs = members[gene.ravel(), regulator.ravel()].reshape(gene.shape) if gene.size else gene
    nearest = np.max(theirs * near.correlation[:, None], axis=2)
    return np.dstack([*np.sqrt(votes), nearest, np.broadcast_to(near.correlation[:, :1], nearest.shape)])


def _following(model: _Model, genes: Ints, own: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Genes x regulators: the correlation with its activity, the sign that its weights lean to, its log size,
    and the probability that it is the gene's main regulator."""
    edges, unit, acts = model.edges, model.unit[genes], model.weights.up + model.weights.down
    gene, regulator, loading = edges.target[own] - genes[0], edges.regulator[own], model.weights.mean

    def without_the_gene(by_edge: Floats) -> Floats:
        total = np.tile(edges.per_regulator(by_edge), (genes.size, 1))
        total[gene, regulator] -= by_edge[own]
        return total

    correlation = unit @ unit_rows(model.activity).T
    leverage = loading[own] / (without_the_gene(loading**2)[gene, regulator] + _RIDGE)
    left_out = model.activity[regulator] - leverage[:, None] * model.rest[edges.target[own]]
    correlation[gene, regulator] = np.sum(unit_rows(left_out) * unit[gene], axis=1)
    leaning = without_the_gene(loading) / (without_the_gene(np.abs(loading)) + 0.3)
    odds = -LIKELIHOOD_POWER * unit.shape[1] / 2 * np.log(np.maximum(1 - correlation**2, 1e-6))
    odds += np.log((np.maximum(without_the_gene(acts), 0) + 0.1) * (1.05 + np.sign(correlation) * leaning))
    total = np.logaddexp(logsumexp(odds, axis=1, keepdims=True), np.log(acts.sum() + 1) + _NO_REGULATOR)
    return correlation, leaning, np.log(without_the_gene(np.ones(loading.size)) + 0.5), np.exp(odds - total)


def propose(regulons: Regulons, evidence: Evidence) -> tuple[Ints, Ints, Floats]:
    """The gene, the place among its candidates and the probability of each proposal, the likeliest first.

    The network's own targets show how often such evidence goes with an edge.
    """
    candidates, features = evidence.candidates, evidence.features
    keys = candidates * regulons.genes + np.arange(regulons.genes)[:, None]
    listed = np.isin(keys, regulons.regulator * regulons.genes + regulons.target)
    studied = np.bincount(regulons.target, minlength=regulons.genes) > 0
    model = log_odds(features[studied].reshape(-1, features.shape[-1]), listed[studied].ravel())
    # A logistic curve reaches 1, but the surest pairs of a real network fall short of that, most of all
    # for a gene whose whole operon the network lacks, which is the usual case.
    odds, apart = model(features), expit(model(evidence.apart))
    ceiling = min(listed[studied][apart > _SURE].sum() / (apart[apart > _SURE].sum() + 1), 1.0)
    probability = expit(odds) * max(ceiling, _SURE)
    # The network would probably have this edge already, if it has others for the gene.
    omitted = np.where(studied, OMITTED_SHARE, 1.0)[:, None] * probability
    probability = ~listed * omitted / (omitted + 1 - probability)
    rank = np.argsort(np.argsort(-probability, axis=1, kind="stable"), axis=1)
    gene, place = np.nonzero((rank < PROPOSALS) & (probability >= LEAST_PROBABILITY))
    found = probability[gene, place]
    found = np.where(
        studied[gene], found, found * _having_a_regulator(expit(odds.max(axis=1)), studied, found)
    )
    order = np.argsort(-found, kind="stable")
    return gene[order], place[order], found[order]


def _having_a_regulator(best: Floats, studied: Flags, evidence: Floats) -> Floats:
    """The chance that a gene outside the network, with this much evidence, has any of its regulators.

    The network's targets all have one, but many other genes have none. Those with the strongest evidence are
    taken to have one, and the rest as often as such evidence (`best`, per gene) is that of a known target.
    """
    ratio = log_odds(best[:, None], studied)
    return np.exp(np.minimum(ratio(evidence[:, None]) - ratio(np.array([[_SURE]])), 0.0))
