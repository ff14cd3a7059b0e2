"""Simulated stress experiments with deletion strains, integrated by SciPy. They can break grnfit's model.

Each strain first runs to its own steady state. The stress then shifts every gene's threshold.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import expit

from grnfit import Condition, Expression, Network

TIMES = np.array([0.0, 10, 20, 40, 70, 120])
GENES, REGULATORS, EDGES, IDLE, MUTANTS = 8, 4, 12, 3, 3
_LAG = 30.0  # of a protein behind its mRNA, in minutes


@dataclass(frozen=True)
class Stress:
    network: Network
    weights: np.ndarray  # per edge, and zero where it is idle
    threshold: np.ndarray
    shift: np.ndarray  # of the thresholds, by the stress
    degradation: np.ndarray
    swing: np.ndarray  # the log of what the stress multiplies each protein's activity by, in the end
    deleted: tuple[str, ...]  # each in a strain of its own
    lagging: bool = False

    @property
    def rates(self):
        return dict(zip(self.network.genes, self.degradation, strict=True))

    def levels(self, times, deleted=(), folds=(0.0, 0.0)):
        """Genes x times. The wild type rests at 1. `folds` has `deleted` genes before and after time 0."""
        genes, size = self.network.genes, len(self.network.genes)
        matrix = np.zeros((size, size))
        for (regulator, target), weight in zip(self.network.edges, self.weights, strict=True):
            matrix[genes.index(target), genes.index(regulator)] = weight
        present = ~np.isin(genes, deleted)
        ceiling = present / expit(matrix.sum(axis=1) - self.threshold)

        def rate(time, state, stressed):
            level, protein = state[:size], state[size:]
            activity = (protein if self.lagging else level) * np.exp(
                stressed * self.swing * -np.expm1(-time / 15)
            )
            made = ceiling * expit(matrix @ activity - self.threshold - stressed * self.shift)
            made = np.where(present, made, folds[stressed])
            return np.append(self.degradation * (made - level), (level - protein) / _LAG)

        solve = {"method": "LSODA", "rtol": 1e-7, "atol": 1e-10}
        rest = solve_ivp(rate, (0, 3000), np.tile(present * 1.0, 2), args=(0,), **solve).y[:, -1]
        return solve_ivp(rate, (0, times[-1]), rest, t_eval=times, args=(1,), **solve).y[:size]

    def measure(self, random, baseline, noise=0.15, replicates=3):
        """Log2 ratios, against one noisy sample at time 0: the wild type's, or each strain's own."""
        conditions, shared = [], noise * random.normal(size=(len(self.network.genes), 1))
        for deleted in [(), *((gene,) for gene in self.deleted)]:
            logs = np.log2(np.maximum(self.levels(TIMES, deleted), 1e-9))
            logs[np.isin(self.network.genes, deleted)] = np.nan
            own = logs[:, :1] + noise * random.normal(size=shared.shape)
            values = logs.repeat(replicates, axis=1) - (own if baseline == "own" else shared)
            values += noise * random.normal(size=values.shape)
            name, against = (f"d{deleted[0]}", baseline) if deleted else ("wt", "own")
            conditions.append(Condition(name, TIMES.repeat(replicates), values, deleted, baseline=against))
        return Expression(self.network.genes, tuple(conditions))


def random_stress(random, activity="mrna"):
    """`activity` is "mrna", "own" (each has a course of its own too) or "lagging"."""
    genes = tuple(f"G{index + 1}" for index in range(GENES))
    # Each regulator has a target, and each gene that regulates nothing has a regulator.
    pairs = {(index, REGULATORS + index) for index in range(REGULATORS)}
    while len(pairs) < EDGES:
        pair = int(random.integers(REGULATORS)), int(random.integers(GENES))
        pairs |= {pair} if pair[0] != pair[1] else set()
    source, target = np.array(sorted(pairs)).T
    weights = random.uniform(1.0, 2.5, EDGES) * random.choice([-1, 1], EDGES)
    weights[random.choice(EDGES, IDLE, replace=False)] = 0.0
    return Stress(
        Network(genes, tuple((genes[i], genes[j]) for i, j in zip(source, target, strict=True))),
        weights,
        threshold=np.bincount(target, weights, GENES) + random.uniform(-0.5, 1.0, GENES),
        shift=random.uniform(0.5, 1.5, GENES) * random.choice([-1, 1], GENES),
        degradation=np.exp(random.uniform(np.log(0.03), np.log(0.15), GENES)),
        swing=random.normal(0, 0.8, GENES) * (activity == "own"),
        deleted=tuple(genes[index] for index in sorted(random.choice(REGULATORS, MUTANTS, replace=False))),
        lagging=activity == "lagging",
    )


def with_shuffled_labels(random, data):
    """Each gene gets another's values. A deleted gene's gap is filled with noise, as in an assay."""
    order = random.permutation(len(data.genes))
    conditions = tuple(
        replace(
            series,
            values=np.where(
                np.isnan(series.values), 0.15 * random.normal(size=series.values.shape), series.values
            )[order],
        )
        for series in data.conditions
    )
    return replace(data, conditions=conditions)


def without_time_zero(data):
    conditions = tuple(
        replace(series, times=series.times[series.times > 0], values=series.values[:, series.times > 0])
        for series in data.conditions
    )
    return replace(data, conditions=conditions)
