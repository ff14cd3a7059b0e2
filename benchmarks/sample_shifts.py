"""Ridge regression on steady states, with and without shifts common to a whole sample.

Each figure is given for a plain regression, then for the default. An edge is called if its 95% interval
excludes zero. Arguments change the data sets per row (a fifth as many for large networks) and the first seed,
and pick shapes by a start and a step. The method's constants were chosen on seeds below 1000.
"""

import logging
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import pandas as pd

import grnfit
from grnfit.network import Network


@dataclass(frozen=True)
class Shape:
    genes: int = 8
    edges: int = 12
    samples: int = 40
    scale: str = "log2"
    hub: bool = False  # the first gene has an edge to every other
    positive: bool = False  # every edge that acts is positive
    cycles: bool = False
    hidden: float = 0.0  # the effect on the last third of the genes of a regulator that the network lacks
    missing: float = 0.0
    measurement: float = 0.0  # noise that, unlike a gene's own 0.3, does not reach its targets


SHAPES = {
    "8 genes": Shape(),
    "8 genes, 15 samples": Shape(samples=15),
    "8 genes, 200 samples": Shape(samples=200),
    "8 genes, 15% missing": Shape(missing=0.15),
    "8 genes, linear": Shape(scale="linear"),
    "8 genes, counts": Shape(scale="counts"),
    "8 genes, cycles": Shape(cycles=True),
    "8 genes, one activator": Shape(edges=7, hub=True, positive=True),
    "8 genes, one noisy activator": Shape(edges=7, hub=True, positive=True, measurement=0.2),
    "8 genes, hidden regulator": Shape(samples=100, hidden=0.6),
    "60 genes, hidden regulator": Shape(60, 120, hidden=0.6),
    "60 genes": Shape(60, 120),
    "60 genes, 15% missing": Shape(60, 120, missing=0.15),
    "60 genes, counts": Shape(60, 120, scale="counts"),
    "60 genes, one activator": Shape(60, 59, hub=True, positive=True),
    "60 genes, one noisy activator": Shape(60, 59, hub=True, positive=True, measurement=0.2),
}


def simulate(shape, shift, seed):
    """The true weights by edge, a third of them 0, and the samples. `shift` is in log2 units."""
    random, count = np.random.default_rng(seed), shape.genes
    regulators = max(5, count // 4)
    pairs = [(a, b) for a in range(regulators) for b in range(count) if a < b or (shape.cycles and a > b)]
    chosen = pairs[: shape.edges] if shape.hub else random.permutation(pairs)[: shape.edges]
    sources, targets = np.transpose(chosen)
    weights = random.uniform(0.3, 0.9, shape.edges)
    weights *= 1 if shape.positive else random.choice([-1, 1], shape.edges)
    weights[random.permutation(shape.edges)[: shape.edges // 3]] = 0
    matrix, size = np.zeros((count, count)), (shape.samples, count)
    matrix[sources, targets] = weights
    own = random.normal(0, 0.3, size)
    own[:, 0] *= 2 if shape.hub else 1
    if shape.hidden:
        own[:, -(count // 3) :] += random.normal(0, shape.hidden, (shape.samples, 1))
    values = own @ np.linalg.inv(np.eye(count) - matrix) + random.normal(0, shape.measurement, size)
    values += random.uniform(3, 6, count)
    shifts = random.normal(0, shift, (shape.samples, 1))
    values = values + shifts if shape.scale == "log2" else np.maximum(values, 0) * 2**shifts
    if shape.scale == "counts":
        values = random.poisson(200 * values).astype(float)
    values[random.random(size) < shape.missing] = np.nan
    names = np.array([f"G{index}" for index in range(count)])
    truth = pd.Series(weights, pd.MultiIndex.from_arrays([names[sources], names[targets]]))
    return truth, pd.DataFrame(values, columns=names)


def fit(truth, data, scale, plain=False):
    """The edges, with their true weights."""
    with patch("grnfit.inference.sample_shifts.find_shifts", return_value=None) if plain else nullcontext():
        edges = grnfit.fit(Network.from_edges(list(truth.index)), steady_states=data, scale=scale).edges
    return edges.assign(truth=truth[list(zip(edges.regulator, edges.target, strict=True))].to_numpy())


def fits(shape, shift, seeds, plain=False):
    return [fit(*simulate(shape, shift, seed), shape.scale, plain) for seed in seeds]


def shares(tables):
    """Of the idle edges, those called; and of the others, those called with the right sign."""
    edges = pd.concat(tables)
    called, idle = (edges.lower > 0) * 1 - (edges.upper < 0) * 1, edges.truth == 0
    return (called[idle] != 0).mean(), (called == np.sign(edges.truth))[~idle].mean()


def main(count=100, first=1000, start=0, step=1):
    logging.getLogger("grnfit").setLevel(logging.ERROR)
    print(f"{'':31}shift  removed  idle called   acting called rightly")
    for name, shape in list(SHAPES.items())[start::step]:
        seeds = range(first, first + (count if shape.genes < 20 else count // 5))
        for shift in (0, 0.15, 0.5):
            plain, default = (fits(shape, shift, seeds, plain) for plain in (True, False))
            removed = np.mean([not a.weight.equals(b.weight) for a, b in zip(plain, default, strict=True)])
            (idle, power), (idle_now, power_now) = shares(plain), shares(default)
            print(
                f"{name:31}{shift:5.2f} {removed:8.0%} {idle:6.1%} {idle_now:6.1%} "
                f"{power:7.0%} {power_now:4.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
