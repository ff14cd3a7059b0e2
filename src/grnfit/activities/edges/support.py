"""The support and the q-value of each edge of the prior, against decoy edges.

A prior errs by whole operons, whose genes would vouch for each other. So a target is compared with its
regulon without its own block, and each other block counts as one witness. A decoy that gave a regulator a
whole block would be scored just like one that gives it a single gene, so the decoys need not be added to the
prior, and there can be many. Nothing that is fitted to a regulon enters a score, since a fit would let the
target's block back in.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from grnfit.activities import constants
from grnfit.activities.edges.coexpression import Neighbours, block_members, gene_parts
from grnfit.activities.edges.logistic import log_odds
from grnfit.activities.regulons import Regulons
from grnfit.expression.design import Experiment
from grnfit.expression.noise import SumsOfSquares
from grnfit.expression.profiles import blocks
from grnfit.expression.statistics import benjamini_hochberg
from grnfit.numerics import Floats, Ints, Packed
from grnfit.tasks import Runner

_SHARPNESS = 8.0
_FEW_VOTES = 0.003  # keeps a ratio finite for a regulon with next to no witness
_FOLDS, _MOST_TO_TRAIN = 5, 20_000  # edges, and as many decoys


def independent_changes(experiment: Experiment) -> tuple[Packed, int]:
    """The changes, turned so that noise has the variance of one sample in each direction; and their number.

    In units of each group's noise, the contrasts are K = I - PQ, where the rank of PQ is at most the number
    of references. Outside their span nothing needs to be turned.
    """
    (weights, _, own), root = experiment.references, np.sqrt(experiment.sizes)
    left, right = (own[:, None] == np.arange(len(weights))) * root[:, None], weights / root
    span = np.linalg.qr(np.hstack([left, right.T])).Q
    axes, size, _ = np.linalg.svd(np.eye(span.shape[1]) - span.T @ left @ (right @ span))
    axes, kept = span @ axes, size**2 > 1e-9
    stretch = kept / np.maximum(size, 1e-9) - 1

    def turned(genes: slice) -> Packed:
        gaps = np.isnan(changes := experiment.changes(genes))
        if gaps.any():
            changes = np.where(gaps, np.ma.array(changes, mask=gaps).mean(axis=1).filled(0)[:, None], changes)
        changes *= root
        return (changes + changes @ axes * stretch @ axes.T).astype(np.float32)

    return experiment.by_genes(turned), root.size - int(np.sum(~kept))


def response_p_values(
    experiment: Experiment, changes: Packed, directions: int, regulons: Regulons, weight: Floats
) -> Floats:
    """Per edge, the larger p-value of two F tests: that its target, and its regulator's activity, change
    by more than the replicates differ. Without replicates there is no such test, and it is 0."""
    if experiment.df <= 1:
        return np.zeros(weight.size)

    def p_values(between: Packed, within: SumsOfSquares) -> Floats:
        noise = within.moderated
        return np.nan_to_num(
            fdtrc(directions, noise.df, np.vecdot(between, between) / directions / noise.variance)
        )

    spread = experiment.by_genes(lambda genes: np.nanstd(experiment.values[genes], axis=1))
    sums = regulons.matrix(weight / (spread[regulons.target] + 1e-30)).T
    parts = blocks(experiment.group.size, spread.size)
    squares = sum((sums @ experiment.deviations(part)) ** 2 @ experiment.noisy[part] for part in parts)
    of_regulators = p_values(sums.astype(np.float32) @ changes, experiment.noise_of(np.asarray(squares)))
    return np.maximum(p_values(changes, experiment.noise)[regulons.target], of_regulators[regulons.regulator])


@dataclass(frozen=True, eq=False)
class _Witnesses:
    """The prior's targets as witnesses for their regulators. Rows are targets, and columns regulators."""

    response: Floats  # whitened
    block: Ints
    blocks: sparse.csr_array
    mutual: sparse.csr_array  # targets x targets: each is among the other's nearest
    weight: sparse.csr_array  # a block's members in a regulon sum to 1
    signed: sparse.csr_array  # that times the known sign
    activity: Floats  # regulators x directions: the signed sum of the responses
    sums: Floats  # per regulator: of `weight`, of `signed`, and of its size


def edge_support(
    response: Floats, block: Ints, near: Neighbours, regulons: Regulons, response_p: Floats, runner: Runner
) -> tuple[Floats, Floats]:
    """The probability that each edge acts in the response, and its q-value.

    `response` has the whitened changes of the prior's targets, and `block` their blocks.
    """
    targets, row = np.unique(regulons.target, return_inverse=True)
    describe = partial(_features, _witnesses(response, block, near, targets, regulons), row, regulons)
    parts = runner.map("Weighing edges", describe, gene_parts(targets.size, targets.size))
    edge, labels, features = map(np.concatenate, zip(*parts, strict=True))
    real, fold, score = edge >= 0, np.unique(labels, return_inverse=True)[1] % _FOLDS, np.zeros(edge.size)
    if real.all():  # every regulator has every target
        return np.zeros(edge.size), np.ones(edge.size)
    for held in (fold == index for index in range(_FOLDS)):  # no block has a say in how it is scored
        true, false = (features[kind & ~held] for kind in (real, ~real))
        true, false = (rows[:: len(rows) // _MOST_TO_TRAIN + 1] for rows in (true, false))
        model = log_odds(np.vstack([true, false]), np.arange(len(true) + len(false)) < len(true))
        score[held] = model(features[held]) + np.log((len(false) + 1) / (len(true) + 1))
    edges, decoys = score[real][np.argsort(edge[real])], np.sort(score[~real])
    # An edge counts against itself as often as its pair would have been a decoy. A large regulon has few
    # other genes to draw on, and one of its edges would otherwise top them all by chance.
    itself = np.bincount(row)[row] * regulons.per_regulator()[regulons.regulator] / row.size**2
    p_value = np.minimum(itself + (1 + decoys.size - np.searchsorted(decoys, edges)) / (1 + decoys.size), 1.0)
    # Storey's estimate of the share of idle edges: among the larger p-values nearly all are idle.
    idle = float(np.clip(2 * np.mean(p_value > 0.5), 0.05, 1 - 1 / (edges.size + 1)))
    ratio, acting = np.exp(np.minimum(edges, 30.0)), min(1 - idle, constants.MOST_ACTING)
    odds = np.maximum(ratio - idle, 0.01 * ratio) / (1 - idle) * acting / (1 - acting)
    q_value = benjamini_hochberg(np.maximum(p_value, response_p)) * max(idle, constants.LEAST_IDLE)
    return odds / (1 + odds) * (1 - benjamini_hochberg(response_p)), q_value


def _witnesses(
    response: Floats, block: Ints, near: Neighbours, targets: Ints, regulons: Regulons
) -> _Witnesses:
    # Clustering can split an operon, so a gene's very nearest are left out wherever they fell.
    other = near.gene[targets, : constants.MUTUAL_NEIGHBOURS]
    pairs = np.arange(targets.size).repeat(other.shape[1]), other.ravel()
    chosen = sparse.csr_array((np.ones(other.size), pairs), (targets.size,) * 2)
    keys = block[np.searchsorted(targets, regulons.target)] * len(regulons.names) + regulons.regulator
    _, key, count = np.unique(keys, return_inverse=True, return_counts=True)
    weight, signed = (
        regulons.matrix((part / count[key]).astype(np.float32))[targets] for part in (1, regulons.known)
    )
    mutual, sums = (
        chosen.multiply(chosen.T),
        np.array([one.sum(axis=0) for one in (weight, signed, abs(signed))]),
    )
    return _Witnesses(
        response, block, block_members(block), mutual, weight, signed, signed.T @ response, sums
    )


def _features(given: _Witnesses, row: Ints, regulons: Regulons, part: slice) -> tuple[np.ndarray, ...]:
    """The edges of some targets and their decoys (numbered -1), with the block and the evidence of each."""
    first, edges = part.start, row.size
    own = np.flatnonzero((row >= first) & (row < part.stop))
    # A decoy has the target of one edge, and the regulator of another. Even steps through the edges
    # give each regulator its share of them with no random draw.
    count = np.clip(constants.MOST_DECOYS // edges, 1, constants.DECOYS_PER_EDGE) + 1
    other = (own + (np.arange(count) * edges // count)[:, None]).ravel() % edges
    gene, regulator = np.tile(row[own] - first, count), regulons.regulator[other]
    kept = (np.arange(gene.size) < own.size) | (given.weight[part].toarray()[gene, regulator] == 0)
    pair = gene[kept], regulator[kept]

    correlation = given.response[part] @ given.response.T
    alike = given.blocks[given.block[part]] + given.mutual[part]
    mate = alike.nonzero()
    alike.data, correlation[mate] = correlation[mate], 0.0

    # Sizes are those of the whole regulon. Without the target's block they would be one less for an edge than
    # for a decoy, and give it away. The edge's own sign is not used, or it could never be contradicted.
    size = given.sums[0, pair[1]]
    leaning = given.sums[1, pair[1]] / (size + 1)
    # How the target follows the regulon's signed sum.
    z = given.response[part] @ given.activity.T - (alike @ given.signed).toarray()
    z /= np.sqrt(given.sums[2] + 1)
    # The regulon's share of the genes most like the target, or most opposed to it, which needs no signs.
    near = Neighbours.among(correlation, constants.WITNESSES, either_way=True)
    theirs = near.regulators(given.weight)
    like, opposed = (near.votes(theirs, _SHARPNESS, side) for side in (1, -1))
    enrichment = np.log((like[pair] + opposed[pair] + _FEW_VOTES) / (size / given.block.size + _FEW_VOTES))
    # Evidence counts for less where another regulator has more.
    strengths = np.abs(z), np.sqrt(like)
    kinds = [*(one[pair] for one in strengths), *(one.max(axis=1)[pair[0]] for one in strengths)]
    kinds += z[pair] * leaning, np.log(size), np.sqrt(opposed[pair]), enrichment
    edge = np.append(own, np.full(size.size - own.size, -1))
    return edge, given.block[first + pair[0]], np.array(kinds, np.float32).T
