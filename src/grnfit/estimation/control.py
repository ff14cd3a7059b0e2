"""The control of a whole fit: does this wiring explain the data better than the same wiring on other genes?

Genes with no edges can only glide to a new level, so any network beats them. A fair rival is as flexible as
the network: here each gene gets the regulators of another gene. Refitting hundreds of these would take too
long, so the network and its rivals are all scored by a linear form of the model, which needs no search.
"""

import numpy as np

from grnfit.arrays import Floats
from grnfit.estimation.problem import Problem
from grnfit.tasks import stream

SHUFFLES, SIGNIFICANT = 999, 0.05
_SPEEDS = (0.5, 2.0, 8.0)  # degradation rates to average over, relative to the one that suits the sampling
_SIGNALS = (1.0, 10.0, 100.0)  # a regulator's variance in its target, over the noise, likewise
_MOST_GENES = 1_000  # of a larger network, so many are drawn: more would not change the answer


def wiring_p(problem: Problem, seed: int) -> float:
    """The share of shuffles that score as well. It is NaN if too few wirings differ for any to pass."""
    random, network = stream(seed, "control"), problem.network
    values, weight, present = _samples(problem)
    column = {gene: index for index, gene in enumerate(network.genes)}
    seen = np.any([summary.count.any(axis=1) for summary in problem.measured], axis=0)
    genes = [
        gene for gene in sorted(network.genes) if seen[column[gene]] and not problem.is_input[column[gene]]
    ]
    genes = random.permutation(genes)[:_MOST_GENES].tolist()
    sets = [tuple(column[name] for name in network.regulators[gene] if name != gene) for gene in genes]
    distinct = {members: index for index, members in enumerate(dict.fromkeys(sets))}
    own, targets = (
        np.array([distinct[members] for members in sets]),
        np.array([column[gene] for gene in genes]),
    )
    shuffles = random.permuted(np.tile(own, (SHUFFLES, 1)), axis=1)
    if np.mean((shuffles == own).all(axis=1)) > SIGNIFICANT:
        return np.nan
    scores = _scores(problem, values, weight, present, list(distinct), targets)
    real, rivals = (scores[np.arange(own.size), wiring].sum(axis=-1) for wiring in (own, shuffles))
    return float(1 + np.sum(rivals >= real - 1e-9)) / (1 + SHUFFLES)


def _samples(problem: Problem) -> tuple[Floats, Floats, Floats]:
    """The means as times x genes, with gaps filled along time; each time's weight; and 0 where deleted."""
    values, weight, present = [], [], []
    for series, summary in zip(problem.expression.conditions, problem.measured, strict=True):
        mean, seen, order = summary.mean.copy(), summary.count > 0, np.arange(summary.times.size)
        for row in np.flatnonzero(seen.any(axis=1) & ~seen.all(axis=1)).tolist():
            mean[row] = np.interp(order, order[seen[row]], mean[row, seen[row]])
        mean[~seen.any(axis=1)] = not problem.observation.logarithmic
        values.append(mean.T)
        weight.append(summary.count.max(axis=0))
        present.append(np.tile(~np.isin(problem.network.genes, series.deleted), (order.size, 1)))
    return np.vstack(values), np.concatenate(weight) * 1.0, np.vstack(present) * 1.0


def _scores(
    problem: Problem,
    values: Floats,
    weight: Floats,
    present: Floats,
    sets: list[tuple[int, ...]],
    targets: Floats,
) -> Floats:
    """The log evidence for each target (rows) under each set of regulators (columns)."""
    root, scores = np.sqrt(weight)[:, None], np.full((targets.size, len(sets)), -np.inf)
    change = np.tanh(values * np.log(2) if problem.observation.logarithmic else values - 1)
    for speed in _SPEEDS:
        common, effects = _responses(problem, change, present, speed * problem.expression.typical_rate)
        basis = np.linalg.svd(common * root, full_matrices=False)
        basis = basis.U[:, 1e-9 * basis.S[0] < basis.S]
        effects = [part * root - basis @ (basis.T @ (part * root)) for part in effects]
        # A deleted gene's own values are background, so it is given what the common course predicts.
        responses = values[:, targets] * root
        for index in np.flatnonzero((present[:, targets] == 0).any(axis=0)).tolist():
            kept = present[:, targets[index]] > 0
            course = basis @ np.linalg.lstsq(basis[kept], responses[kept, index], rcond=1e-6)[0]
            responses[~kept, index] = course[~kept]
        responses -= basis @ (basis.T @ responses)
        freedom = max(np.count_nonzero(weight) - basis.shape[1], 0)
        for index, members in enumerate(sets):
            found = _evidence(effects, members, responses, freedom)
            # No gene may explain itself.
            for row in np.flatnonzero(np.isin(targets, members)).tolist():
                others = tuple(member for member in members if member != targets[row])
                found[row] = _evidence(effects, others, responses[:, [row]], freedom)[0]
            scores[:, index] = np.logaddexp(scores[:, index], found)
    return scores


def _evidence(effects: list[Floats], members: tuple[int, ...], responses: Floats, freedom: int) -> Floats:
    """Of a linear regression with Gaussian coefficients and unknown noise, against one with no regulator."""
    design = np.hstack([part[:, list(members)] for part in effects])
    sizes = np.linalg.norm(design, axis=0)
    left, singular, _ = np.linalg.svd(design[:, sizes > 1e-9] / sizes[sizes > 1e-9], full_matrices=False)
    shares = (left.T @ responses) ** 2 / (np.sum(responses**2, axis=0) + 1e-12)
    gain = np.outer(_SIGNALS, singular**2) * freedom
    unexplained = np.maximum(1 - (gain / (1 + gain)) @ shares, 1e-12)
    found = -0.5 * (np.log1p(gain).sum(axis=1, keepdims=True) + freedom * np.log(unexplained))
    return np.logaddexp.reduce(found, axis=0)


def _responses(problem: Problem, change: Floats, present: Floats, rate: float) -> tuple[Floats, list[Floats]]:
    """What a gene can do with no regulator, as times x terms; and what each one adds, as times x genes.

    A regulator adds its change, followed with a lag. Where a settled mutant's ratios hide the level, its
    deletion can still alter the size of the response, which is a second term.
    """
    ratios, first = problem.observation.scale == "log2-ratio", 0
    lagged, altered, common = np.zeros(change.shape), np.zeros(change.shape), []
    for series, summary in zip(problem.expression.conditions, problem.measured, strict=True):
        times, rows = summary.times, slice(first, first + summary.times.size)
        settled = problem.deletion == "settled"
        hidden = ratios and series.baseline == "own" and settled and np.isfinite(times[0])
        drive = np.where(present[rows] > 0, change[rows], 0.0 if hidden else -1.0)
        before = drive[0] * (present[first] == 0) if ratios and series.baseline == "own" else drive[0]
        level = before * (settled | (present[first] > 0))
        for index, step in enumerate(rate * np.diff(times, prepend=0.0)):
            if step > 0:  # exact for a drive that is linear between samples
                mean_decay = -np.expm1(-step) / step
                level = drive[index] + (level - before) * np.exp(-step) - (drive[index] - before) * mean_decay
            lagged[first + index], before = level, drive[index]
        glide = -np.expm1(-rate * times)
        altered[rows] = hidden * (present[rows] == 0) * glide[:, None]
        common.append(np.column_stack([np.ones(times.size), glide]))
        first = rows.stop
    return np.vstack(common), [lagged, altered]
