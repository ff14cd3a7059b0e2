"""Each edge's verdict, with the probability that its sign is right and what that rests on."""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, ndtr, softmax

from grnfit.expression.parameters import WEIGHT
from grnfit.inference.constants import (
    AGREES,
    CALL_CONFIDENCE,
    DISAGREES,
    NEGLIGIBLE_EFFECT,
    NO_BETTER_THAN_SHUFFLED,
    ORDERLY,
    SHARE_RIGHT,
    SURELY_NEGLIGIBLE,
    USUAL_KINDS,
)
from grnfit.inference.estimate import Calls
from grnfit.inference.fit import Fit
from grnfit.inference.laplace import LaplaceCovariance
from grnfit.inference.mutants import direct_effects
from grnfit.inference.residuals import LackOfFit
from grnfit.inference.uncertainty import posterior_cost
from grnfit.model.parameters import GeneNumbers, Rows
from grnfit.numerics import Flags, Floats


def right_way(standard: Fit, usable: Flags) -> dict[str, float]:
    """For each regulator with a known sign on a `usable` edge: the probability that an association is right.

    All regulators together show whether mRNA often misleads in this study. If it does, a few agreeing signs
    may be luck, and an anchor takes some 30.
    """
    table = standard.problem.table
    rows = table.of_kind(WEIGHT)
    rows = rows[usable & table.signed[rows] & (table.regulator[rows] != table.gene[rows])]
    if not rows.size:
        return {}
    agrees = _agreement(standard, rows)[:, None]
    names, owner = np.unique(table.regulator[rows], return_inverse=True)
    right, usual = np.array(SHARE_RIGHT), np.array(USUAL_KINDS)
    evidence = np.zeros((names.size, right.size))
    # Only clear associations are called, so only those show how far a call can be trusted.
    np.add.at(evidence, owner, (agrees >= AGREES) * np.log(right) + (agrees <= DISAGREES) * np.log1p(-right))
    joint = evidence + np.log(usual)[:, None]  # kinds of study x regulators x kinds of regulator
    study = softmax(logsumexp(joint, axis=2).sum(axis=1) + np.log([ORDERLY, 1 - ORDERLY]))
    return dict(zip(names.tolist(), (study @ (softmax(joint, axis=2) @ right)).tolist(), strict=True))


def _agreement(standard: Fit, rows: Rows) -> Floats:
    """The probability that the data alone would give each of these weights its known sign.

    A weight that its bound holds at zero is taken to where the slope there would carry it.
    """
    problem, cost = standard.problem, posterior_cost(standard)
    here, unknowns = cost.at(standard.minima[0].point), problem.system.unknowns_of(rows)
    variance = LaplaceCovariance.of(cost, here).variances(
        sparse.eye_array(here.point.size, format="csr")[unknowns]
    )
    weight, sign = standard.values[rows], np.where(problem.table.lower[rows] >= 0, 1.0, -1.0)
    at_zero = np.abs(weight) < 1e-3 * np.sqrt(variance)
    return ndtr(sign * (weight - at_zero * here.gradient[unknowns] * variance) / np.sqrt(variance))


def find_calls(fit: Fit, standard: Fit) -> Calls:
    """`standard` is the fit that the intervals come from."""
    problem, genes = standard.problem, standard.problem.network.genes
    column = {gene: index for index, gene in enumerate(genes)}
    rows = problem.table.of_kind(WEIGHT)
    regulator, target = (
        np.array([[column[gene] for gene in edge] for edge in problem.network.edges], int).reshape(-1, 2).T
    )
    weight, associated = fit.values[rows], np.nan_to_num(fit.association_confidence, nan=0.5)

    measured = problem.is_measured
    badly_fitted = LackOfFit.of(problem, standard.values).badly_fitted
    # A followed regulator's targets see its data, whatever its own equation does.
    bad_regulator, bad_target = (badly_fitted & ~problem.is_followed)[regulator], badly_fitted[target]
    sound = ~bad_regulator & ~bad_target & measured[target]
    signs = right_way(standard, sound & measured[regulator])
    trusted = np.isin(genes, fit.trusted) & measured
    direction = np.where(trusted, 1.0, [signs.get(gene, 0.5) for gene in genes])
    by_mrna = direction[regulator] * associated + (1 - direction[regulator]) * (1 - associated)
    oriented = direction[regulator] >= CALL_CONFIDENCE

    effects = direct_effects(problem, fit.seed)
    has_mutant = np.isfinite(effects.activates)
    by_mutant = np.where(weight > 0, effects.activates, 1 - effects.activates)
    contradicted = by_mutant <= 1 - CALL_CONFIDENCE
    # The association has seen the mutant too, so the two are never added up.
    from_mutant = has_mutant & (~oriented | contradicted)
    # An anchor says little in a network that does no better than a shuffled one. The user's word stands.
    discredited = ~trusted[regulator] & bool(fit.adequacy and fit.adequacy.p_wiring > NO_BETTER_THAN_SHUFFLED)
    anchored = np.where(sound, np.where(from_mutant, by_mutant, by_mrna), 0.5)
    confidence = np.where(discredited, 0.5, anchored)
    called = confidence >= CALL_CONFIDENCE
    shown_idle = effects.negligible >= SURELY_NEGLIGIBLE
    # An effect that the mutant does show is not negligible, whatever the weight says.
    weighed_idle = (
        oriented & _is_negligible(fit, regulator) & ~(np.abs(by_mutant - 0.5) >= CALL_CONFIDENCE - 0.5)
    )
    idle = sound & ~discredited & ~called & (shown_idle | weighed_idle)

    deleted = np.isin(genes, [gene for series in problem.expression.conditions for gene in series.perturbed])
    reasons = {
        "the target was not measured": ~measured[target],
        "the target is badly fitted": bad_target,
        "the regulator is badly fitted": bad_regulator,
        "the whole fit fails its control": discredited
        & ((anchored >= CALL_CONFIDENCE) | shown_idle | weighed_idle),
        "the regulator's mutant against the wild type": (called & from_mutant) | (idle & shown_idle),
        "the regulator's mRNA is trusted": (called | idle) & trusted[regulator],
        "the regulator's known signs agree with the data": called | idle,
        "the regulator's mutant contradicts the weight's sign": contradicted,
        "the regulator's mutant shows no clear direct effect": from_mutant,
        "the association is not clear enough": oriented,
        "the regulator was not measured, and no mutant anchors it": ~measured[regulator],
        "the regulator's mRNA runs against its known signs": direction[regulator] < 0.5 - 1e-9,
        "too few of the regulator's known signs agree with the data": np.isin(genes, list(signs))[regulator],
        "a mutant cannot show what a gene does to itself": deleted[regulator] & (regulator == target),
        "the regulator's mutant was not measured against a wild type": deleted[regulator],
    }
    verdicts = {"activates": called & (weight > 0), "represses": called, "no effect": idle}
    direction[regulator[has_mutant & ~contradicted]] = 1.0
    direction[regulator[contradicted]] = 0.5
    return Calls(
        verdict=np.select(list(verdicts.values()), list(verdicts), "undetermined"),
        confidence=confidence,
        reason=np.select(
            list(reasons.values()), list(reasons), "nothing shows which way the regulator's activity moves"
        ),
        oriented=direction >= CALL_CONFIDENCE,
        badly_fitted=badly_fitted,
    )


def _is_negligible(fit: Fit, regulator: GeneNumbers) -> Flags:
    """Whether losing the regulator would barely change production, at either end of the weight's interval."""
    problem = fit.problem
    kinetics, rows = problem.kinetics, problem.table.of_kind(WEIGHT)
    if kinetics.kinked or not fit.uncertainty:
        return np.zeros(rows.size, dtype=bool)
    sizes = np.maximum(-fit.uncertainty.lower, fit.uncertainty.upper) / problem.units
    sizes = np.append(sizes, np.inf)[problem.system.unknowns_of(rows)]
    means = np.hstack([np.where(summary.count > 0, summary.mean, 0.0) for summary in problem.measured])
    highest = np.max(2**means if problem.observation.logarithmic else np.abs(means), axis=1)
    slope = 1.0 if kinetics.additive else 1 - kinetics.resting_share
    return sizes * highest[regulator] * slope / np.log(2) < NEGLIGIBLE_EFFECT
