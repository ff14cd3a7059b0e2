"""Each edge's verdict, with the probability that its sign is right and what that rests on."""

import numpy as np

from grnfit.expression import Expression
from grnfit.expression.parameters import WEIGHT
from grnfit.inference.constants import (
    CALL_CONFIDENCE,
    DESPITE_DOUBTFUL_LABELS,
    NEGLIGIBLE_EFFECT,
    NO_BETTER_THAN_SHUFFLED,
    SURELY_NEGLIGIBLE,
)
from grnfit.inference.estimate import Calls
from grnfit.inference.fit import Fit
from grnfit.inference.mutants import direct_effects
from grnfit.inference.residuals import LackOfFit
from grnfit.model.parameters import GeneNumbers
from grnfit.numerics import Flags

BY_MUTANT = "the regulator's mutant against the wild type"


def find_calls(fit: Fit, standard: Fit, genome: Expression | None = None) -> Calls:
    """`standard` is the fit that the intervals come from, and `genome` has every measured gene."""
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
    trusted = np.isin(genes, fit.trusted) & measured
    by_mrna = np.where(trusted[regulator], associated, 0.5)

    effects = direct_effects(problem, fit.seed, genome)
    has_mutant = np.isfinite(effects.activates)
    by_mutant = np.where(weight > 0, effects.activates, 1 - effects.activates)
    # As far as an effect is one that any gene might show, it says nothing of the edge's sign.
    by_mutant = 0.5 + (by_mutant - 0.5) * np.nan_to_num(effects.stands_out, nan=1.0)
    contradicted = by_mutant <= 1 - CALL_CONFIDENCE
    # The association has seen the mutant too, so the two are never added up.
    from_mutant = has_mutant & (~trusted[regulator] | contradicted)
    # An anchor says little in a network that does no better than a shuffled one. The user's word stands.
    p_wiring = fit.adequacy.p_wiring if fit.adequacy else np.nan
    mislabelled = effects.labels_in_doubt and p_wiring > DESPITE_DOUBTFUL_LABELS
    discredited = ~trusted[regulator] & (mislabelled or p_wiring > NO_BETTER_THAN_SHUFFLED)
    anchored = np.where(sound, np.where(from_mutant, by_mutant, by_mrna), 0.5)
    confidence = np.where(discredited, 0.5, anchored)
    called = confidence >= CALL_CONFIDENCE
    shown_idle = effects.negligible >= SURELY_NEGLIGIBLE
    # An effect that the mutant does show is not negligible, whatever the weight says.
    shown = np.abs(effects.activates - 0.5) >= CALL_CONFIDENCE - 0.5
    weighed_idle = trusted[regulator] & _is_negligible(fit, regulator) & ~shown
    idle = sound & ~discredited & ~called & (shown_idle | weighed_idle)

    deleted = np.isin(genes, [gene for series in problem.expression.conditions for gene in series.perturbed])
    withheld = discredited & ((anchored >= CALL_CONFIDENCE) | shown_idle)
    reasons = {
        "the target was not measured": ~measured[target],
        "the target is badly fitted": bad_target,
        "the regulator is badly fitted": bad_regulator,
        "the whole fit fails its control": withheld & (p_wiring > NO_BETTER_THAN_SHUFFLED),
        "the deleted genes' mRNAs did not fall, so the labels are in doubt": withheld,
        f"{BY_MUTANT}, and against other genes": called & from_mutant & np.isfinite(effects.stands_out),
        BY_MUTANT: (called & from_mutant) | (idle & shown_idle),
        "the regulator's mRNA is trusted": called | idle,
        "the regulator's mutant contradicts the weight's sign": contradicted,
        "genes that are no targets change as much in the mutant": from_mutant & shown,
        "the regulator's mutant shows no clear direct effect": from_mutant,
        "the weight's sign is not clear enough": trusted[regulator],
        "the regulator was not measured, and no mutant shows its direction": ~measured[regulator],
        "a mutant cannot show what a gene does to itself": deleted[regulator] & (regulator == target),
        "the regulator's mutant was not measured against a wild type": deleted[regulator],
    }
    verdicts = {"activates": called & (weight > 0), "represses": called, "no effect": idle}
    oriented = trusted.copy()
    # A mutant gives no direction if its effects are those of any gene, or were set aside.
    oriented[regulator[called]] = True
    oriented[regulator[has_mutant & np.isnan(effects.stands_out) & ~discredited]] = True
    oriented[regulator[contradicted]] = False
    return Calls(
        verdict=np.select(list(verdicts.values()), list(verdicts), "undetermined"),
        confidence=confidence,
        reason=np.select(
            list(reasons.values()), list(reasons), "nothing shows which way the regulator's activity moves"
        ),
        oriented=oriented,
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
