"""The edges: a sparse factor model with decoys, the evidence for each edge, and its calibration.

There are two kinds of evidence: how well a gene follows the regulator's activity, and whether the genes most
like it are that regulator's targets. The gene itself is always left out of the regulon. What each kind is
worth is learnt from the user's network.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logsumexp

from grnfit.activities import constants
from grnfit.activities.constants import (
    CANDIDATES,
    LEAST_PROBABILITY,
    LIKELIHOOD_POWER,
    NEIGHBOURS,
    OMITTED_SHARE,
    PROPOSALS,
)
from grnfit.activities.regulons import Regulons
from grnfit.expression.design import Experiment
from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.confidence import LOWER, UPPER
from grnfit.numerics.factor_sampler import FactorDraws, FactorHyperparameters, PriorEdges, sample_factors
from grnfit.tasks import Runner, stream
from grnfit.tasks.threads import interruptibly

_DECOY_TRIES = 10
_BELIEFS = FactorHyperparameters(constants.LIKELIHOOD_POWER, constants.WEIGHT_SIZE, constants.SIGN_TRUST)
_TRIAL_SWEEPS, _SHARE_OF_RUN = 2, 0.8  # the chains are about this much of a long run
_DISPUTED = 0.8  # two chains dispute an edge if their probabilities that it acts are this far apart
_GENES_AT_ONCE = 500
_RIDGE = 0.1  # keeps the activity of a regulon with no acting edge at zero
_SHARPNESS = (8.0, 30.0)  # how much more a closer neighbour counts: a broad vote and a narrow one
_NO_REGULATOR = 2.0  # the log odds that a gene follows none of them
_FOLDS, _NEWTON_STEPS, _PENALTY = 3, 15, 1.0
_SURE = 0.85
_MOST_ACTING = 0.5  # before its own evidence, no edge is taken to act at better than even odds


@dataclass(frozen=True, eq=False)
class Factors:
    """The posterior of the sparse factor model. Arrays have an entry for each edge of `edges`."""

    edges: Regulons  # the decoys too
    real: Flags
    loading: Floats  # the mean weight, with each regulator kept one way up
    facing: Floats  # per regulator: from 1 if that way is surely the true one, to -1 if it is the reverse
    draws: Floats  # of the true weights, as draws x edges
    acts: Floats
    positive: Floats
    disputed: float  # the share of the real edges on which the chains disagree


def whitened(values: Floats) -> Floats:
    """Rows with variance 1, in directions along which the genome varies evenly.

    Growth and general stress move thousands of genes together, and would otherwise support any edge.
    """
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    variance = centred.var(axis=1, keepdims=True)
    scaled = centred / np.sqrt(variance + np.median(variance))
    spread, directions = np.linalg.eigh(scaled.T @ scaled)
    kept = np.flatnonzero(spread > 1e-9 * spread[-1])[-constants.MOST_DIRECTIONS :]
    white = centred @ (
        directions[:, kept] / np.sqrt(spread[kept] + constants.WHITENING_FLOOR * spread[kept].mean())
    )
    return white / np.sqrt(np.mean(white**2, axis=1, keepdims=True) + 1e-300)


def fit_factors(white: Floats, regulons: Regulons, seed: int, runner: Runner) -> Factors:
    edges, real = with_decoys(regulons, stream(seed, "decoys"))
    rows, target = np.unique(edges.target, return_inverse=True)
    links = PriorEdges(np.searchsorted(edges.regulator, np.arange(len(edges.names) + 1)), target, edges.known)
    if runner.display and runner.threads:  # the chains are too few to set a pace
        one_after_another = -(-constants.CHAINS // runner.threads)
        runner.display.expect(
            one_after_another * interruptibly(_chain_seconds, white[rows], links) / _SHARE_OF_RUN
        )
    chains = runner.map("Weighing edges", partial(_chain, white[rows], links, seed), range(constants.CHAINS))
    loadings = np.array([chain.weight.mean(axis=0) for chain in chains])
    turns = np.array([np.where(edges.per_regulator(own * loadings[0]) < 0, -1, 1) for own in loadings])
    acts = np.array([chain.acts for chain in chains])
    return Factors(
        edges,
        real,
        loading=np.mean(loadings * turns[:, edges.regulator], axis=0),
        facing=np.mean(turns * [chain.facing.mean(axis=0) for chain in chains], axis=0),
        draws=np.vstack(
            [chain.weight * chain.facing[:, edges.regulator] for chain in chains], dtype=np.float32
        ),
        acts=acts.mean(axis=0),
        positive=np.mean([chain.positive for chain in chains], axis=0),
        disputed=float(np.mean(np.ptp(acts, axis=0)[real] > _DISPUTED)),
    )


def _chain(white: Floats, links: PriorEdges, seed: int, chain: int) -> FactorDraws:
    return sample_factors(
        white, links, _BELIEFS, constants.SWEEPS, constants.KEPT_DRAWS, stream(seed, "chain", chain)
    )


def _chain_seconds(white: Floats, links: PriorEdges) -> float:
    sample_factors(white, links, _BELIEFS, 0, 1, stream(0, "trial"))  # which may compile, or load the kernel
    began = time.perf_counter()
    sample_factors(white, links, _BELIEFS, _TRIAL_SWEEPS, 1, stream(0, "trial"))
    return (time.perf_counter() - began) * constants.SWEEPS / _TRIAL_SWEEPS


def with_decoys(regulons: Regulons, random: np.random.Generator) -> tuple[Regulons, Flags]:
    """A decoy has the regulator and sign of one edge, and the target of another. Flags mark real edges."""
    edges, genes = regulons.target.size, regulons.genes
    count = min(edges, max(constants.FEWEST_DECOYS, int(constants.DECOY_SHARE * edges)))
    waiting, keys, known = (
        random.permutation(edges)[:count],
        regulons.regulator * genes + regulons.target,
        regulons.known,
    )
    for _ in range(_DECOY_TRIES):
        tried = regulons.regulator[waiting] * genes + random.choice(regulons.target, waiting.size)
        new = np.unique(tried, return_index=True)[1]
        new = new[~np.isin(tried[new], keys)]
        keys, known = np.append(keys, tried[new]), np.append(known, regulons.known[waiting[new]])
        waiting = np.delete(waiting, new)
    # Real edges keep their order among themselves.
    order = np.argsort(keys // genes, kind="stable")
    regulator, target = np.divmod(keys[order], genes)
    return Regulons(regulons.names, genes, regulator, target, known[order]), order < edges


@dataclass(frozen=True, eq=False)
class Evidence:
    """The last axis of the features runs over the kinds of evidence."""

    of_edges: Floats  # for each of the factor model's edges
    candidates: Ints  # genes x regulators worth considering for each
    of_candidates: Floats
    correlation: Floats  # of each gene with each candidate's activity, kept one way up


@dataclass(frozen=True, eq=False)
class _Model:
    """The fitted factors, arranged for scoring every regulator against every gene."""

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


@dataclass(frozen=True, eq=False)
class Support:
    """The support for each real edge, and its q-value against the decoys."""

    probability: Floats
    q_value: Floats


def edge_support(factors: Factors, evidence: Evidence) -> Support:
    """Real edges against decoys, which went through all the same steps and so show what chance gives."""
    real, features, fold = factors.real, evidence.of_edges, factors.edges.target % _FOLDS
    if real.all():  # every regulator has every target
        return Support(np.zeros(real.size), np.ones(real.size))
    score = np.zeros(real.size)
    for held in (fold == index for index in range(_FOLDS)):
        score[held] = log_odds(features[~held], real[~held])(features[held])
    edges, decoys = score[real], np.sort(score[~real])
    # Among the weaker half of the decoys, nearly all real edges are idle too.
    idle = float(np.clip(2 * np.mean(edges <= np.median(decoys)), 0.05, 1 - 1 / (edges.size + 1)))
    ratio, acting = np.exp(np.minimum(edges, 30.0)) * decoys.size / edges.size, min(1 - idle, _MOST_ACTING)
    odds = np.maximum(ratio - idle, 0.01 * ratio) / (1 - idle) * acting / (1 - acting)

    order = np.argsort(-edges, kind="stable")
    by_chance = (1 + decoys.size - np.searchsorted(decoys, edges[order])) * edges.size / decoys.size
    q_value = np.ones(edges.size)
    q_value[order] = np.minimum.accumulate((by_chance / np.arange(1, edges.size + 1))[::-1])[::-1]
    return Support(odds / (1 + odds), np.minimum(q_value, 1.0))


def propose(regulons: Regulons, evidence: Evidence) -> tuple[Ints, Ints, Floats]:
    """The gene, the place among its candidates and the probability of each proposal, the likeliest first.

    The network's own targets show how often such evidence goes with an edge.
    """
    candidates, features = evidence.candidates, evidence.of_candidates
    keys = candidates * regulons.genes + np.arange(regulons.genes)[:, None]
    listed = np.isin(keys, regulons.regulator * regulons.genes + regulons.target)
    studied = np.bincount(regulons.target, minlength=regulons.genes) > 0
    odds = log_odds(features[studied].reshape(-1, features.shape[-1]), listed[studied].ravel())(features)
    # A logistic curve reaches 1, but the surest pairs of a real network fall short of that.
    surest = expit(odds[studied]) > _SURE
    ceiling = min(listed[studied][surest].sum() / (expit(odds[studied])[surest].sum() + 1), 1.0)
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


def log_odds(features: Floats, outcome: Flags) -> Callable[[Floats], Floats]:
    """A logistic regression. A slight penalty keeps it finite where the outcomes can be separated."""
    centre, spread = (features.mean(axis=0), features.std(axis=0) + 1e-9) if len(features) else (0.0, 1.0)
    design = np.column_stack([np.ones(len(features)), (features - centre) / spread])
    weights = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = expit(design @ weights)
        curvature = (design.T * (chance * (1 - chance))) @ design + _PENALTY * np.eye(weights.size)
        weights += np.linalg.solve(curvature, design.T @ (outcome - chance) - _PENALTY * weights)
    return lambda others: weights[0] + (others - centre) / spread @ weights[1:]


class EdgeFindings(NamedTuple):
    """The tables of the prior's edges and of those that it lacks."""

    edges: pd.DataFrame
    proposals: pd.DataFrame
    disputed: float  # the share of the edges on which the sampler's chains disagree


def find_edges(
    given: pd.DataFrame, experiment: Experiment, regulons: Regulons, seed: int, runner: Runner
) -> EdgeFindings:
    """`given` has the prior's regulator, target and known_sign."""
    white = whitened(experiment.values)
    factors = fit_factors(white, regulons, seed, runner)
    evidence = gather_evidence(white, factors, runner)
    edges = _edge_table(given, experiment, factors, edge_support(factors, evidence))
    return EdgeFindings(edges, _proposal_table(experiment, regulons, factors, evidence), factors.disputed)


def _edge_table(
    given: pd.DataFrame, experiment: Experiment, factors: Factors, support: Support
) -> pd.DataFrame:
    """A row for each edge of `given` (regulator, target, known_sign), in its order."""
    edges, real = factors.edges, factors.real
    draws, known = factors.draws[:, real], edges.known[real]
    # With no known sign in a regulon, its mirror image is as likely, whatever the draws happened to be.
    has_sign = (edges.per_regulator(np.abs(edges.known) * real) > 0)[edges.regulator[real]]
    positive = np.where(has_sign, factors.positive[real], 0.5)
    confidence, acts = np.maximum(positive, 1 - positive), support.q_value <= constants.SIGNIFICANT
    called = acts & (confidence >= constants.CALL_CONFIDENCE)
    lower, upper = np.quantile(draws, [LOWER, UPPER], axis=0).astype(float)
    found = pd.DataFrame(
        {
            "regulator": np.array(edges.names, dtype=object)[edges.regulator[real]],
            "target": np.array(experiment.genes, dtype=object)[edges.target[real]],
            "weight": draws.mean(axis=0, dtype=float),
            "lower": lower,
            "upper": upper,
            "support": support.probability,
            "q_value": support.q_value,
            "sign_confidence": confidence,
            "verdict": np.select(
                [called & (positive > 0.5), called, acts], ["activates", "represses", "acts"], "undetermined"
            ),
            # The data must outweigh the trust in a known sign.
            "contradicts_known_sign": acts & (known * (positive - 0.5) < 0),
        }
    )
    table = given.merge(found, how="left", on=["regulator", "target"]).fillna({"verdict": "not measured"})
    return table.assign(contradicts_known_sign=table.contradicts_known_sign.eq(True))


def _proposal_table(
    experiment: Experiment, regulons: Regulons, factors: Factors, evidence: Evidence
) -> pd.DataFrame:
    gene, place, probability = propose(regulons, evidence)
    regulator = evidence.candidates[gene, place]
    oriented = (np.abs(factors.facing) >= constants.SIGN_TRUST) & (
        regulons.per_regulator(np.abs(regulons.known)) > 0
    )
    sign = np.sign(evidence.correlation[gene, place] * factors.facing[regulator])
    table = pd.DataFrame(
        {
            "regulator": np.array(regulons.names, dtype=object)[regulator],
            "target": np.array(experiment.genes, dtype=object)[gene],
            "sign": pd.Series(sign).where(oriented[regulator] & (sign != 0)).astype("Int64"),
            "probability": probability,
        }
    )
    # An activity follows its own mRNA because it is made from it, which is no sign of self-regulation.
    return table[table.regulator != table.target].reset_index(drop=True)
