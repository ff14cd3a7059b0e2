"""The control of a whole fit: does this wiring explain the data better than the same wiring on other genes?

Genes with no edges can only glide to a new level, so any network beats them. A fair rival is as flexible as
the network: here genes trade their regulators. With the regulators at their smoothed measurements, each gene
can be fitted on its own, so one fit of each gene under each set of regulators scores every shuffle.
"""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from grnfit.errors import FitError
from grnfit.inference.constants import CONTROL_BLOCK, CONTROL_GENES, SHUFFLES, SIGNIFICANT
from grnfit.inference.cost import EXPLORE
from grnfit.inference.fit import Adequacy, Fit
from grnfit.inference.hierarchical import cost_by_gene
from grnfit.inference.hyperparameters import informed_shares, initial_hyperparameters
from grnfit.inference.laplace import occam_factors
from grnfit.inference.posing import known_rates, pose_model
from grnfit.inference.problem import Problem
from grnfit.inference.residuals import LackOfFit, lack_of_fit
from grnfit.model.kinetics import SIGMOID
from grnfit.model.sources import EQUATION
from grnfit.network import Network
from grnfit.numerics import Floats, Ints
from grnfit.tasks import stream

_ROUGHLY = EXPLORE.at_most(60)
_SWAPS_PER_GENE = 10
_MOST_UPLIFT = 2.0
_TIE = 0.01  # two fits of the same wiring may end this far apart


def wiring_p(problem: Problem, seed: int) -> float:
    """The share of shuffles that score as well. It is NaN if too few wirings differ for any to pass."""
    random, regulators = stream(seed, "control"), problem.network.regulators
    genes = np.sort(np.array(problem.network.genes)[problem.is_measured & ~problem.is_input])
    genes = random.permutation(genes)[:CONTROL_GENES]
    mutants = (
        series
        for series in problem.expression.conditions
        if problem.model.deletion.can_compare(problem.expression, series)
    )
    deleted = {gene for series in mutants for gene in series.perturbed}
    place: dict[tuple[str, frozenset[str]], int] = {}
    parts = []
    for block in map(np.ndarray.tolist, np.array_split(genes, -(-genes.size // CONTROL_BLOCK) or 1)):
        sets = [frozenset(regulators[gene]) - {gene} for gene in block]
        # No gene may explain itself. A deleted gene lacks its most telling strain, and trades with its like.
        trades = [
            [
                -1
                if gene in names or (gene in deleted) != (giver in deleted)
                else place.setdefault((gene, names), len(place))
                for giver, names in zip(block, sets, strict=True)
            ]
            for gene in block
        ]
        parts.append(_shuffles(np.array(trades, dtype=np.int64).reshape(len(block), len(block)), random))
    wirings = np.hstack(parts)
    if np.mean((wirings == wirings[0]).all(axis=1)) > SIGNIFICANT:
        return np.nan
    try:
        scores = _scores(problem, list(place))[wirings].sum(axis=1)
    except FitError:
        return np.nan
    return float(np.mean(scores <= scores[0] + _TIE))


def _shuffles(trades: Ints, random: np.random.Generator) -> Ints:
    """The real wiring and then each shuffle, as a row of each gene's entry of `trades` (genes x givers).

    Pairs swap at random, where neither gets an entry of -1. One walk leads away from the real wiring, and
    all shuffles walk on from its end, which makes the test exact (Besag and Clifford 1989).
    """
    genes = np.arange(len(trades))

    def walk(givers: Ints) -> Ints:
        rows = np.arange(len(givers))
        for a, b in random.integers(genes.size or 1, size=(_SWAPS_PER_GENE * genes.size, 2, rows.size)):
            mine, yours = givers[rows, a], givers[rows, b]
            allowed = (trades[a, yours] >= 0) & (trades[b, mine] >= 0)
            givers[rows, a], givers[rows, b] = np.where(allowed, [yours, mine], [mine, yours])
        return givers

    return trades[genes, np.vstack([genes, walk(walk(genes[None].copy()).repeat(SHUFFLES, axis=0))])]


def _scores(problem: Problem, trades: list[tuple[str, frozenset[str]]]) -> Floats:
    """-2 log evidence for each gene under each set of regulators. Nothing here comes from the real fit."""
    apart = _apart(problem, trades)
    hyperparameters = initial_hyperparameters(apart, None)
    noise = np.fmin(np.sqrt(apart.noise.variance), hyperparameters.noise)
    cost = hyperparameters.with_noise(noise).cost(apart)
    solution = cost.minimise(apart.to_point(apart.table.value), _ROUGHLY)
    charge = occam_factors(cost, solution)
    scores = (cost_by_gene(apart, cost, solution.point) + apart.system.per_gene(charge))[: len(trades)]
    # A gene that no wiring fits would otherwise outvote all the others.
    misfit = LackOfFit.of(apart, apart.to_values(solution.point)).overall
    excess = (misfit.missed[0] / np.maximum(misfit.means[0], 1) / noise**2)[: len(trades)]
    owner = np.unique([gene for gene, _ in trades], return_inverse=True)[1]
    scores /= np.maximum(np.bincount(owner, excess) / np.bincount(owner), 1.0)[owner]
    # A regulator lacks its own mutant's values. Counting it for less would favour wirings that spare it.
    values = np.maximum(misfit.values[0, : len(trades)], 1)
    return scores * np.minimum(np.median(values) / values, _MOST_UPLIFT)


def _apart(problem: Problem, trades: list[tuple[str, frozenset[str]]]) -> Problem:
    """A copy of the gene for each trade, and after those the regulators, which follow their data."""
    regulators = sorted({name for _, names in trades for name in names})
    sources = [*(gene for gene, _ in trades), *regulators]
    names = tuple(map(str, range(len(sources))))
    node = dict(zip(regulators, names[len(trades) :], strict=True))
    edges = tuple(
        (node[name], names[index]) for index, trade in enumerate(trades) for name in sorted(trade[1])
    )

    def copies(genes: object) -> tuple[str, ...]:
        return tuple(np.array(names)[np.isin(sources, np.array(genes, dtype=str))].tolist())

    expression, model = problem.expression.for_genes(sources), problem.model
    conditions = tuple(
        replace(
            series,
            deleted=copies(series.deleted),
            forced=tuple(replace(one, gene=name) for one in series.forced for name in copies([one.gene])),
        )
        for series in expression.conditions
    )
    originals, rates = dict(zip(names, sources, strict=True)), problem.table.known_rates
    model = replace(
        model,
        network=Network(names, edges),
        # Kinetics with a corner at zero would need a search for each trade.
        kinetics=SIGMOID if problem.kinetics.kinked else problem.kinetics,
        sources={name: model.sources[gene].with_mrna(EQUATION) for name, gene in originals.items()},
        stimulated=copies(model.stimulated),
    )
    settings = known_rates({name: rates[gene] for name, gene in originals.items() if gene in rates})
    return pose_model(model, replace(expression, genes=names, conditions=conditions), settings).following(
        node.values()
    )


def find_adequacy(fit: Fit) -> Adequacy:
    """The test against the replicates is an F test on effective degrees of freedom, and so approximate."""
    problem, informed = fit.problem, _informed(fit)
    predicted, misfit = problem.predict(fit.values), LackOfFit.of(problem, fit.values)
    scatter = problem.scatter
    misses = lack_of_fit(problem, predicted, problem.system.per_gene(informed))
    ratio = misses.pooled / scatter.pooled if scatter.pooled > 1e-12 else np.nan
    return Adequacy(
        effective_parameters=float(informed.sum()),
        lack_of_fit=float(ratio),
        p_lack_of_fit=float(fdtrc(misses.df.sum(), scatter.df.sum(), ratio)),
        explained=float(1 - misfit.missed.sum() / (misfit.varied.sum() or np.nan)),
        p_wiring=wiring_p(problem, fit.seed),
    )


def _informed(fit: Fit) -> Floats:
    if fit.uncertainty and fit.effort.large:
        return fit.uncertainty.informed  # nearly the same, and already paid for
    return informed_shares(fit.hyperparameters.cost(fit.problem.with_squared_loss), fit.minima[0].point)
