"""Simulated networks and data, integrated by SciPy so that they owe nothing to grnfit's kernels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import expit

from grnfit import Condition, Expression, Network, Parameter


@dataclass(frozen=True)
class Truth:
    network: Network
    weights: np.ndarray  # per edge
    threshold: np.ndarray
    production: np.ndarray
    degradation: np.ndarray
    logarithmic: bool = False  # weights multiply the logarithms of levels, as in log-sigmoid kinetics
    delay: float = 0.0

    @property
    def rates(self):
        return dict(zip(self.network.genes, self.degradation, strict=True))

    def settings(self):
        """The true values, as starting values."""
        edges = zip(self.network.edges, self.weights, strict=True)
        found = [
            Parameter("weight", target, regulator, value=weight) for (regulator, target), weight in edges
        ]
        for kind in ("threshold", "production", "degradation"):
            values = zip(self.network.genes, getattr(self, kind), strict=True)
            found += [Parameter(kind, gene, value=value) for gene, value in values]
        return tuple(found)

    def levels(self, times, deleted=(), rtol=1e-10):
        """Genes x times, for ascending times."""
        genes = self.network.genes
        matrix = np.zeros((len(genes), len(genes)))
        for (regulator, target), weight in zip(self.network.edges, self.weights, strict=True):
            matrix[genes.index(target), genes.index(regulator)] = weight
        present = np.array([gene not in deleted for gene in genes], dtype=float)

        def rate(_, state):
            level, protein = state[: len(genes)], state[-len(genes) :]
            acting = np.log((np.maximum(protein, 0) + 0.1) / 1.1) if self.logarithmic else protein
            made = present * self.production * expit(matrix @ acting - self.threshold)
            lag = (level - protein) / self.delay if self.delay else []
            return np.append(made - self.degradation * level, lag)

        start = np.tile(present, 2 if self.delay else 1)
        return solve_ivp(rate, (0, times[-1]), start, "LSODA", times, rtol=rtol, atol=1e-13).y[: len(genes)]

    def measure(self, random, times, noise, replicates=1, knockouts=()):
        """Log2 ratios with Gaussian noise, for the wild type and each single knockout."""
        conditions = []
        for deleted in [(), *((gene,) for gene in knockouts)]:
            levels = self.levels(times, deleted, rtol=1e-8)
            values = np.repeat(np.log2(np.where(levels > 0, levels, 1.0)), replicates, axis=1)
            values += noise * random.normal(size=values.shape)
            name = f"d{deleted[0]}" if deleted else "wt"
            conditions.append(Condition(name, np.repeat(times, replicates).astype(float), values, deleted))
        return Expression(self.network.genes, tuple(conditions))


def log_sigmoid(truth, delay=0.0):
    """The same network under log-sigmoid kinetics, with each gene as active at time 0 as it was."""
    targets = [truth.network.genes.index(target) for _, target in truth.network.edges]
    resting = np.bincount(targets, truth.weights, len(truth.network.genes))
    return replace(truth, threshold=truth.threshold - resting, logarithmic=True, delay=delay)


def random_truth(random, size, edges_per_gene=1.8, effect=1.0):
    """A network with a cycle and a self-loop, started away from rest.

    Weights are uniform in size between 0.3 and 2.5 with either sign, which is nothing like a Gaussian prior.
    """
    genes = tuple(f"G{index + 1}" for index in range(size))
    ring = list(random.choice(size, min(size, 3), replace=False))
    pairs = {*zip(ring, ring[1:] + ring[:1], strict=True), (int(random.integers(size)),) * 2}
    while len(pairs) < min(round(edges_per_gene * size), size**2):
        pairs.add(tuple(random.integers(size, size=2)))
    source, target = np.array(sorted(pairs)).T
    weights = effect * random.uniform(0.3, 2.5, source.size) * random.choice([-1, 1], source.size)
    regulated = np.bincount(target, minlength=size) > 0
    threshold = np.bincount(target, weights, size) + regulated * random.uniform(-1.5, 1.5, size)
    degradation = np.exp(random.uniform(np.log(0.02), np.log(0.2), size))
    production = 2 * degradation * 2 ** random.uniform(-1.5, 1.5, size)
    network = Network(genes, tuple((genes[i], genes[j]) for i, j in zip(source, target, strict=True)))
    return Truth(network, weights, threshold, production, degradation)
