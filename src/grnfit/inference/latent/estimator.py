"""From a study to a fit with activities: the search, then the intervals, the curves and the calls."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from grnfit.expression.parameters import DEGRADATION, WEIGHT
from grnfit.expression.study import Study
from grnfit.inference.constants import NEGLIGIBLE_EFFECT, NO_BETTER_THAN_SHUFFLED
from grnfit.inference.estimate import Calls, Uncertainty
from grnfit.inference.latent import constants
from grnfit.inference.latent.evidence import TargetScores
from grnfit.inference.latent.fit import ActivityCurves, LatentFit, TypicalRate
from grnfit.inference.latent.knots import between_knots
from grnfit.inference.latent.problem import UNKNOWN_LEVEL, LatentProblem
from grnfit.inference.latent.search import Optimum, search
from grnfit.inference.latent.targets import LinearisedTargets, diagonals, times
from grnfit.model.parameters import ParameterTable
from grnfit.numerics import Floats, Ints, confidence
from grnfit.tasks import SERIAL, Runner

_LAST_WORK = "Testing the targets"
_LAST_STEPS, _SHARED_ERROR = 5, 0.7


class TargetEstimates(NamedTuple):
    """Every edge's weight and then every gene's log rate, with each gene's curve at the knots."""

    value: Floats
    variance: Floats
    prior_variance: Floats
    modelled: Floats
    rest: Floats
    curve_variance: Floats


def fit_activities(study: Study, seed: int = 0, intervals: bool = True, runner: Runner = SERIAL) -> LatentFit:
    problem = LatentProblem.of(study)
    point, equations, covariances, iterations, converged = best = search(problem, runner)
    evidence, network = TargetScores(point, equations, covariances), study.network
    genes, edges = len(network.genes), len(network.edges)
    # A mutant outranks the known signs. Weights and activities change sign together, so the fit stays.
    turned = np.where(evidence.by_mutant < 0, -1.0, 1.0)
    typical = TypicalRate(
        point.typical,
        equations.typical_step(point)[1],
        "given" if study.half_life else "measured" if np.isfinite(problem.log_rates).any() else "data",
    )
    runner.report(_LAST_WORK, 0, 2)
    found = _targets(best, typical)
    runner.report(_LAST_WORK, 1, 2)
    own = np.append(np.arange(edges), len(problem.edges) + np.arange(genes))
    value, spread = found.value[own], np.sqrt(found.variance[own])
    stands_out = evidence.stands_out[(value[:edges] < 0) * 1, np.arange(edges)]
    value[:edges] *= turned[problem.regulator[:edges]]

    def natural(values: Floats) -> Floats:
        return np.append(values[:edges], np.exp(values[edges:]))

    acted_on = np.bincount(problem.target, problem.is_testable, len(problem.genes)) > 0
    free = np.append(problem.is_testable[:edges], (np.isnan(problem.log_rates) & acted_on)[:genes])
    regulators, targets = zip(*network.edges, strict=True)
    rows = [
        ParameterTable.rows(WEIGHT, targets, 0.0, regulator=list(regulators)),
        ParameterTable.rows(
            DEGRADATION,
            network.genes,
            np.exp(value[edges:]),
            lower=np.nan_to_num(np.exp(problem.log_rates[:genes])),
        ),
    ]
    uncertainty, p_wiring = None, np.nan
    if intervals and converged:
        outward = np.append(np.sign(value[:edges]), np.zeros(genes))
        down, up = (
            confidence.Z * spread * np.where(outward == side, constants.OUTWARD, 1) for side in (-1, 1)
        )
        uncertainty = Uncertainty(
            "the curvature of the likelihood",
            natural(value - down)[free],
            natural(value + up)[free],
            np.append(ndtr(np.abs(value[:edges]) / np.maximum(spread[:edges], 1e-300)), np.ones(genes))[free],
            np.maximum(1 - spread[free] ** 2 / found.prior_variance[own][free], 0.0),
            np.zeros((0, free.sum()), np.float32),
        )
        p_wiring = evidence.wiring_p(seed)
    calls = _calls(evidence, value[:edges], confidence.Z * spread[:edges], stands_out, p_wiring)
    expression = study.genome.for_genes(network.genes)
    return LatentFit(
        network=network,
        expression=expression,
        table=replace(ParameterTable.join(rows), free=free),
        values=natural(value),
        observation=problem.observation.select(np.zeros(genes, dtype=np.int64)),
        knots=replace(problem.knots, data=expression),
        acting=tuple(problem.regulators),
        latent=study.latent,
        curves=_curves(best, turned),
        typical=typical,
        rest=found.rest[:genes],
        curve_variance=found.curve_variance[:genes],
        noise=np.sqrt(point.shares[-1] * problem.targets.noise + point.shares[-2] * problem.size)[:genes],
        signs=np.array([study.signs.get(edge, 0.0) for edge in network.edges], dtype=float),
        stands_out=stands_out * evidence.own_share[problem.regulator[:edges]],
        calls=calls,
        p_wiring=p_wiring,
        explained=_explained(problem, found.modelled, np.flatnonzero(acted_on[:genes])),
        genome=problem.outside.size,
        prior_targets=len(problem.edges) - edges,
        iterations=iterations,
        converged=converged,
        seed=seed,
        uncertainty=uncertainty,
        trusted=study.trusted,
    )


def _targets(best: Optimum, typical: TypicalRate) -> TargetEstimates:
    """Each gene once more, with no regard to its known signs, and with the doubt of the activities."""
    point = replace(best.point, weights=best.point.weights.copy())
    problem, edges_count = point.problem, len(point.weights)
    describe = partial(
        _batch_estimates,
        best.equations.weights,
        best.covariances,
        best.equations.by_typical,
        point.shares,
        typical,
    )
    variances, *curves = zip(
        *point.improve_targets(np.zeros(edges_count), describe, _LAST_STEPS), strict=True
    )
    variance, prior_variance = both = np.zeros((2, edges_count + len(problem.genes)))
    for batch, own in zip(problem.batches, variances, strict=True):
        rows, real = np.c_[batch.edges, edges_count + batch.genes], np.c_[batch.edges >= 0, batch.genes >= 0]
        both[:, rows[real]] = own[:, real]
    modelled, rest, curve_variance = map(problem.in_order, curves)
    rest += problem.trend
    rest[~problem.targets.count.any(axis=1)] = np.nan
    return TargetEstimates(
        np.append(point.weights, point.log_rates),
        variance,
        prior_variance,
        modelled,
        rest @ _filling(problem).T,
        curve_variance,
    )


def _batch_estimates(
    weights: sparse.csr_array,
    covariances: Floats,
    activities_by_typical: Floats,
    shares: Floats,
    typical: TypicalRate,
    fit: LinearisedTargets,
) -> tuple[Floats, Floats, Floats, Floats]:
    """The variances of a batch's point and of its prior, and then its rows of the three curves."""
    batch, prior_variance = fit.targets.batch, fit.targets.variance
    slopes, sizes, weights = fit.lag.by_production(), batch.scales * shares[:-1], weights[batch.genes]
    doubt = (weights.power(2) @ covariances.reshape(len(covariances), -1)).reshape(slopes.shape)
    tied = slopes.mT @ fit.weighted @ fit.covariance
    by_typical = fit.covariance[:, -1] / constants.RATE_SPREAD**2
    by_typical -= times(tied.mT, weights @ activities_by_typical)
    # A gene may seem to fix its own rate, but it shares the model's error in the typical one.
    by_typical[:, -1] = np.maximum(by_typical[:, -1], _SHARED_ERROR) * (prior_variance[:, -1] > 0)
    variance = diagonals(fit.covariance) + np.sum(tied * (doubt @ tied), 1) + typical.variance * by_typical**2

    rest = np.einsum("gj,jgk->gk", sizes[:, :-1], fit.pull @ batch.drives[:-1])
    rest += UNKNOWN_LEVEL * fit.pull @ batch.same_start
    # The curve is the data less the errors that the misses imply, so it is as doubtful as those are.
    errors, precision = shares[-1] * batch.errors + sizes[:, -1:], fit.free_precision()
    passed, seen = precision @ slopes, batch.count > 0
    left = diagonals(precision) - np.sum(passed * (passed @ doubt), axis=2)
    known = np.clip(errors * (1 - errors * left), 0, errors) * seen
    curve_variance = np.where(seen, known, known.max(axis=1, keepdims=True))
    return np.array([variance, prior_variance]), fit.lag.levels, rest, curve_variance


def _filling(problem: LatentProblem) -> Floats:
    """Knots x knots: a knot with no sample takes its drive from those beside it."""
    knots, found = problem.knots, np.eye(problem.knots.time.size)
    sampled = problem.targets.count.any(axis=0)
    for knot in np.flatnonzero(~sampled).tolist():
        if (own := np.flatnonzero(sampled & (knots.condition == knots.condition[knot]))).size:
            found[knot] = 0.0
            found[knot, own] = between_knots(knots.time[[knot]], knots.time[own])[0]
    return found


def _curves(best: Optimum, turned: Floats) -> ActivityCurves:
    point, problem, prior = best.point, best.point.problem, best.point.prior_covariances
    variance, bridge, by_typical = np.zeros((3, *point.activities.shape))
    # What is 0 by definition has only rounding in it.
    moving = np.vstack([diagonals(prior) > 0, np.ones(problem.mrnas.shape, dtype=bool)])
    # An activity has no scale of its own, so once it is clearly not 0, its band is that of its shape.
    free = point.activities[: problem.free]
    unit = free / np.maximum(np.linalg.norm(free, axis=1, keepdims=True), 1e-12)
    across = np.eye(free.shape[1]) - unit[:, :, None] * unit[:, None]
    along = np.sum(unit * times(best.covariances, unit), axis=1) / np.maximum(np.sum(free**2, axis=1), 1e-12)
    shape = np.where(along[:, None, None] < constants.ORIENTED**-2, across, np.eye(free.shape[1]))
    posterior, steps = shape @ best.covariances @ shape, np.diff(np.eye(free.shape[1]), axis=0)
    variance[: problem.free] = diagonals(posterior)
    bridge[: problem.free, 1:] = diagonals(steps @ (constants.ROUGH_SHARE * prior - posterior) @ steps.T)
    early = problem.knots.early
    for later, spread in enumerate(constants.EARLY_SPREAD):
        variance[: problem.free, early + later] += (spread * (free[:, early] - free[:, early - 1])) ** 2
    by_typical[: problem.free] = times(shape, best.equations.by_typical)
    sign = turned[:, None] * moving
    return ActivityCurves(sign * point.activities + 0.0, moving * variance, bridge, sign * by_typical)


def _explained(problem: LatentProblem, modelled: Floats, genes: Ints) -> float:
    seen = problem.targets.count[genes] > 0
    varied = problem.knots.centred(problem.targets.mean[genes] + problem.trend, seen)
    missed = varied - problem.knots.centred(modelled[genes], seen)
    return max(float(1 - np.sum(missed**2) / max(np.sum(varied**2), 1e-12)), 0.0)


def _calls(
    evidence: TargetScores, weights: Floats, reach: Floats, stands_out: Floats, p_wiring: float
) -> Calls:
    """`reach` is half the width of each weight's interval."""
    problem, own = evidence.problem, slice(weights.size)
    regulator, names = problem.regulator[own], problem.regulators
    trusted = names.isin(problem.study.trusted)
    known = np.bincount(problem.regulator, np.abs(problem.sign) * problem.is_testable, len(names))
    has_mutant, signed = evidence.by_mutant != 0, known > 0
    discredited = ~trusted[regulator] & (p_wiring > NO_BETTER_THAN_SHUFFLED)
    anchored = (trusted | has_mutant)[regulator] | evidence.signs_agree[own]
    clear, testable = stands_out >= constants.STANDS_OUT, problem.is_testable[own]
    sound = anchored & ~discredited & testable
    called = sound & clear & (np.abs(weights) > reach)
    lost = [
        np.abs(rows @ one).max(initial=0)
        for rows, one in zip(evidence.contrasts, evidence.point.activities, strict=True)
    ]
    deleted = names.isin([gene for series in problem.logged.conditions for gene in series.deleted])
    idle = sound & ~clear & (has_mutant & deleted)[regulator]
    idle &= (np.abs(weights) + reach) * np.take(lost, regulator) < NEGLIGIBLE_EFFECT
    reasons = {
        "the target was not measured": ~problem.targets.count[problem.target[own]].any(axis=1),
        "a gene's own mRNA cannot show what acts on it": ~testable,
        "the regulator's mutant against the wild type": (called | idle) & has_mutant[regulator],
        "the regulator's mRNA is trusted": called & trusted[regulator],
        "the target follows the activity that the regulator's other targets show": called,
        "the regulator acts through its mRNA, which is not trusted": ~anchored & (regulator >= problem.free),
        "nothing shows which way the regulator's activity moves": ~(trusted | has_mutant | signed)[regulator],
        "the target does not stand out from other genes": ~clear & evidence.has_controls[regulator],
        "the target's change could be its own drive or noise": ~clear,
        "the regulator's other targets do not follow their known signs": ~anchored,
        "the whole fit fails its control": discredited,
    }
    genes = problem.study.network.genes
    return Calls(
        verdict=np.select(
            [called & (weights > 0), called, idle], ["activates", "represses", "no effect"], "undetermined"
        ),
        confidence=np.where(sound, (1 + stands_out) / 2, 0.5),
        reason=np.select(list(reasons.values()), list(reasons), "the weight's interval includes zero"),
        oriented=np.isin(genes, names[trusted | has_mutant | signed]),
        badly_fitted=np.zeros(len(genes), dtype=bool),
    )
