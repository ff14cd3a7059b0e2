"""Proposals: edges that the prior lacks.

There are two kinds of evidence: how well a gene follows the regulator's activity, and whether the genes most
like it are that regulator's targets. The gene itself is always left out of the regulon. What each kind is
worth is learnt from the user's network.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from grnfit.activities.constants import (
    CANDIDATES,
    LEAST_PROBABILITY,
    LIKELIHOOD_POWER,
    NEIGHBOURS,
    OMITTED_SHARE,
    PROPOSALS,
)
from grnfit.activities.edges.coexpression import Neighbours, block_members, gene_parts, largest, unit_rows
from grnfit.activities.edges.logistic import log_odds
from grnfit.activities.regulons import Regulons
from grnfit.numerics import Flags, Floats, Ints, Packed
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
    unit_activity: Packed  # with rows of length 1
    edges: Regulons
    loading: Floats  # per edge
    # Of each regulon, and then of each edge's regulon without that edge: the sign that its weights lean to,
    # its log size, how many of its edges act, and the sum of its squared weights.
    traits: Floats
    acting: float  # edges in all
    targets: Ints
    of_targets: Floats  # their rows of `unit`
    rest: Floats  # what the activities leave of those
    block: Ints  # per target
    blocks: sparse.csr_array
    members: sparse.csr_array  # targets x regulators


def gather_evidence(
    unit: Floats, edges: Regulons, weights: WeightPosterior, block: Ints, runner: Runner
) -> Evidence:
    def totals(by_edge: Floats) -> Floats:
        whole = edges.per_regulator(by_edge)
        return np.append(whole, whole[edges.regulator] - by_edge)

    loading, acts, targets = weights.mean, weights.up + weights.down, np.unique(edges.target)
    loadings, of_targets = edges.matrix(loading)[targets], unit[targets]
    gram = (loadings.T @ loadings).toarray() + _RIDGE * np.eye(len(edges.names))
    activity = np.linalg.solve(gram, loadings.T @ of_targets)
    leaning, size = totals(loading) / (totals(np.abs(loading)) + 0.3), totals(np.ones(loading.size))
    traits = np.array([leaning, np.log(size + 0.5), np.maximum(totals(acts), 0), totals(loading**2)])
    rest, members = of_targets - loadings @ activity, edges.matrix()[targets]
    model = _Model(
        *(unit, activity, unit_rows(activity).astype(np.float32), edges, loading, traits, float(acts.sum())),
        *(targets, of_targets, rest, block, block_members(block), members.astype(np.float32)),
    )
    parts = runner.map("Comparing genes", partial(_of_genes, model), gene_parts(len(unit), targets.size))
    candidates, features, apart, correlation, *neighbours = map(np.concatenate, zip(*parts, strict=True))
    return Evidence(candidates, features, apart, correlation, Neighbours(*neighbours))


def _of_genes(model: _Model, part: slice) -> tuple[Ints, Floats, Floats, Floats, Ints, Floats]:
    genes = np.arange(part.start, part.stop)
    correlation, leaning, size, share = _following(model, genes)
    row = np.arange(*np.searchsorted(model.targets, [part.start, part.stop]))
    among, likeness = model.targets[row] - part.start, model.unit[genes] @ model.of_targets.T
    likeness[among, row] = 0.0
    near = Neighbours.among(likeness, NEIGHBOURS)
    # Most genes have no other gene of their block among their neighbours.
    further = Neighbours(*(one[among] for one in near))
    again = (model.block[further.gene] == model.block[row, None]).any(axis=1)
    likeness = likeness[among[again]]
    likeness[model.blocks[model.block[row[again]]].nonzero()] = 0.0
    further.gene[again], further.correlation[again] = Neighbours.among(likeness, NEIGHBOURS)
    log_share, votes = np.log(share + 1e-3), _voting(near, model.members)
    candidates = largest(log_share + 6 * votes[0] + 0.5 * size, CANDIDATES)

    def chosen(kinds: Iterable[Floats], places: Ints) -> Floats:
        return np.dstack([np.take_along_axis(kind, places, axis=1) for kind in kinds])

    following = chosen([np.abs(correlation), correlation * leaning, size, share, log_share], candidates)
    features = np.dstack([following, chosen(votes, candidates)])
    apart = np.dstack([following[among], chosen(_voting(further, model.members), candidates[among])])
    return candidates, features, apart, np.take_along_axis(correlation, candidates, axis=1), *near


def _voting(near: Neighbours, members: sparse.csr_array) -> list[Floats]:
    """Genes x regulators: the votes, and the correlation of its nearest target and of anyone's."""
    theirs, correlation = near.regulators(members), near.correlation.astype(np.float32)
    votes = [np.sqrt(near.votes(theirs, one)) for one in _SHARPNESS]
    neighbour, nearest = np.arange(correlation.size).repeat(np.diff(theirs.indptr)), np.zeros_like(votes[0])
    places = neighbour // correlation.shape[1] * nearest.shape[1] + theirs.indices
    np.maximum.at(nearest.reshape(-1), places, correlation.take(neighbour))
    return [*votes, nearest, np.broadcast_to(correlation[:, :1], nearest.shape)]


def _following(model: _Model, genes: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Genes x regulators: the correlation with its activity, the sign that its weights lean to, its log size,
    and the probability that it is the gene's main regulator."""
    edges, unit, regulators = model.edges, model.unit[genes], len(model.activity)
    own = np.flatnonzero((edges.target >= genes[0]) & (edges.target <= genes[-1]))
    pair, without = (edges.target[own] - genes[0], edges.regulator[own]), model.traits[:, regulators + own]
    leaning, size, acts = traits = (
        model.traits[:3, None, :regulators].astype(np.float32).repeat(genes.size, axis=1)
    )
    traits[:, *pair] = without[:3]
    correlation = unit @ model.unit_activity.T
    leverage = model.loading[own] / (without[3] + _RIDGE)
    rest = model.rest[np.searchsorted(model.targets, edges.target[own])]
    correlation[pair] = np.vecdot(
        unit_rows(model.activity[pair[1]] - leverage[:, None] * rest), unit[pair[0]]
    )
    odds = -LIKELIHOOD_POWER * unit.shape[1] / 2 * np.log(np.maximum(1 - correlation**2, 1e-6))
    odds += np.log((acts + 0.1) * (1.05 + np.sign(correlation) * leaning))
    top = odds.max(axis=1, keepdims=True)
    share = np.exp(np.maximum(odds - top, -60))  # smaller numbers are slow in single precision
    share /= share.sum(axis=1, keepdims=True) + (model.acting + 1) * np.exp(_NO_REGULATOR - top)
    return correlation, leaning, size, share


def propose(regulons: Regulons, evidence: Evidence) -> tuple[Ints, Ints, Floats]:
    """The gene, the place among its candidates and the probability of each proposal, the likeliest first.

    The network's own targets show how often such evidence goes with an edge.
    """
    candidates, features = evidence.candidates, evidence.features
    pairs = np.arange(regulons.genes).repeat(candidates.shape[1]), candidates.ravel()
    listed = regulons.matrix()[pairs].reshape(candidates.shape) > 0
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
