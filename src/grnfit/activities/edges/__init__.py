"""The edges: which of the prior's act in the response, with what weight and sign, and which it lacks."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnfit.activities import constants
from grnfit.activities.edges.coexpression import blocks_of, whitened
from grnfit.activities.edges.proposals import Evidence, gather_evidence, propose
from grnfit.activities.edges.support import edge_support, independent_changes, response_p_values
from grnfit.activities.regulons import Regulons
from grnfit.expression.design import Experiment
from grnfit.expression.profiles import without_gaps
from grnfit.numerics import Floats, Packed
from grnfit.numerics.confidence import LOWER, UPPER
from grnfit.numerics.factor_model import FactorHyperparameters, PriorEdges, WeightPosterior, fit_weights
from grnfit.tasks import Runner

_BELIEFS = FactorHyperparameters(constants.LIKELIHOOD_POWER, constants.WEIGHT_SIZE, constants.SIGN_TRUST)
_PROPOSAL_COLUMNS = {"regulator": object, "target": object, "sign": "Int64", "probability": float}


class EdgeFindings(NamedTuple):
    """The tables of the prior's edges and of those that it lacks."""

    edges: pd.DataFrame
    proposals: pd.DataFrame
    directions: int  # the independent changes that the design has; too few leave every edge undetermined


def find_edges(
    given: pd.DataFrame, experiment: Experiment, regulons: Regulons, runner: Runner
) -> EdgeFindings:
    """`given` has the prior's regulator, target and known_sign. Nothing here is drawn at random."""
    changes, directions = independent_changes(experiment)
    found: dict[str, Floats | float]
    if directions < constants.FEWEST_DIRECTIONS:
        positive, unknown = 0.5 + regulons.known * (constants.SIGN_TRUST - 0.5), np.nan
        found = {"weight": unknown, "lower": unknown, "upper": unknown, "support": 0.0, "q_value": 1.0}
        proposals = pd.DataFrame(columns=list(_PROPOSAL_COLUMNS)).astype(_PROPOSAL_COLUMNS)
    else:
        profiles = whitened(experiment.by_genes(partial(_centred, experiment)))
        weights = _fit(profiles, regulons, runner)
        response = whitened(changes)[np.unique(regulons.target)]
        block = blocks_of(response, runner)
        evidence = gather_evidence(profiles, regulons, weights, block, runner)
        response_p = response_p_values(experiment, changes, directions, regulons, weights.mean)
        support, q_value = edge_support(response, block, evidence.neighbours, regulons, response_p, runner)
        positive, found = _either_way_up(weights, regulons)
        found |= {"support": support, "q_value": q_value}
        proposals = _proposal_table(experiment, regulons, weights, evidence)
    edges = _edge_table(given, experiment, regulons, pd.DataFrame(found, range(positive.size)), positive)
    return EdgeFindings(edges, proposals, directions)


def _centred(experiment: Experiment, genes: slice) -> Packed:
    return without_gaps(experiment.values[genes] - experiment.levels[genes, None]).astype(np.float32)


def _fit(profiles: Floats, regulons: Regulons, runner: Runner) -> WeightPosterior:
    targets, row = np.unique(regulons.target, return_inverse=True)
    first = np.searchsorted(regulons.regulator, np.arange(len(regulons.names) + 1))
    standard = profiles[targets] * profiles.shape[1] ** 0.5
    links, swept = PriorEdges(first, row, regulons.known), partial(runner.report, "Fitting weights")
    return fit_weights(
        standard, links, _BELIEFS, constants.SWEEPS, lambda done: swept(done, constants.SWEEPS)
    )


def _either_way_up(weights: WeightPosterior, regulons: Regulons) -> tuple[Floats, dict[str, Floats | float]]:
    """The probability of a positive sign, and the weight with its interval, allowing for the mirror image."""
    upright, idle = weights.upright[regulons.regulator], 1 - weights.up - weights.down
    prior = np.where(regulons.known, weights.prior, 0.5 + (2 * upright - 1) * (weights.prior - 0.5))
    lower, upper, unsure = weights.quantile(LOWER), weights.quantile(UPPER), upright < UPPER
    return upright * weights.up + (1 - upright) * weights.down + idle * prior, {
        "weight": (2 * upright - 1) * weights.mean,
        "lower": np.where(unsure, np.minimum(lower, -upper), lower),
        "upper": np.where(unsure, np.maximum(upper, -lower), upper),
    }


def _edge_table(
    given: pd.DataFrame, experiment: Experiment, regulons: Regulons, found: pd.DataFrame, positive: Floats
) -> pd.DataFrame:
    """A row for each edge of `given` (regulator, target, known_sign), in its order."""
    confidence, acts = np.maximum(positive, 1 - positive), found.q_value <= constants.SIGNIFICANT
    called = acts & (confidence >= constants.CALL_CONFIDENCE)
    found = found.assign(
        regulator=np.array(regulons.names, dtype=object)[regulons.regulator],
        target=np.array(experiment.genes, dtype=object)[regulons.target],
        sign_confidence=confidence,
        verdict=np.select(
            [called & (positive > 0.5), called, acts], ["activates", "represses", "acts"], "undetermined"
        ),
        # The data must outweigh the trust in a known sign.
        contradicts_known_sign=acts & (regulons.known * (positive - 0.5) < 0),
    )
    table = given.merge(found, how="left", on=["regulator", "target"]).fillna({"verdict": "not measured"})
    return table.assign(contradicts_known_sign=table.contradicts_known_sign.eq(True))


def _proposal_table(
    experiment: Experiment, regulons: Regulons, weights: WeightPosterior, evidence: Evidence
) -> pd.DataFrame:
    gene, place, probability = propose(regulons, evidence)
    regulator = evidence.candidates[gene, place]
    oriented, sign = weights.upright >= UPPER, np.sign(evidence.correlation[gene, place])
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
