"""From evidence to probabilities. What each kind of evidence is worth is learnt from the user's network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from grnfit.activities.constants import LEAST_PROBABILITY, OMITTED_SHARE, PROPOSALS
from grnfit.activities.evidence import Evidence
from grnfit.activities.factors import Factors
from grnfit.activities.regulons import Regulons
from grnfit.numerics import Flags, Floats, Ints

_FOLDS, _NEWTON_STEPS, _PENALTY = 3, 15, 1.0
_SURE = 0.85
_MOST_ACTING = 0.5  # before its own evidence, no edge is taken to act at better than even odds


@dataclass(frozen=True, eq=False)
class Support:
    """Per real edge."""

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
