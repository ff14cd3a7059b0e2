"""Simulated experiments on a three-gene cascade, integrated by SciPy."""

from dataclasses import replace

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import expit

import grnfit
from grnfit import Condition, Expression, Network

GENES = ("A", "B", "C")
NETWORK = Network(GENES, (("A", "B"), ("B", "C")))
WEIGHTS, THRESHOLD = np.array([1.5, -2.0]), np.array([0.0, 1.5, -2.0])
DECAY = np.array([0.08, 0.15, 0.2])
UNITS = np.array([200.0, 1000.0, 500.0])  # what a level of 1 measures
STARTS = ([3.0, 0.3, 1.5], [0.1, 2.0, 0.4])
TIMES = np.array([0.0, 3, 6, 10, 15, 20, 30, 45, 60])


def levels(start, times, deleted=(), push=(0, 0, 0), until=0.0):
    """`push` adds to each gene's activation up to the time `until`."""
    present = ~np.isin(GENES, deleted)

    def rate(time, level):
        activation = np.append(0, WEIGHTS * level[:2]) - THRESHOLD + np.multiply(push, time < until)
        return DECAY * (2 * present * expit(activation) - level)

    finite = np.minimum(times, 1000)
    return solve_ivp(rate, (0, finite[-1]), present * start, "LSODA", finite, rtol=1e-8, atol=1e-12).y


def series(name, start, times=TIMES, deleted=(), noise=0.02, **stimulus):
    random = np.random.default_rng(list(name.encode()))
    values = UNITS[:, None] * levels(np.array(start), np.array(times), deleted, **stimulus).repeat(2, axis=1)
    values *= 2 ** (noise * random.normal(size=values.shape))
    window = (0.0, stimulus["until"]) if stimulus else None
    return Condition(name, np.repeat(times, 2), values, deleted, window)


def courses():
    return [series(f"course {index}", start) for index, start in enumerate(STARTS)]


def steady_states():
    return [series(f"without {gone}", [1, 1, 1], [np.inf], tuple(gone)) for gone in ("", "A", "B")]


def changed(conditions, change):
    return [replace(condition, values=change(condition.values)) for condition in conditions]


def fit(conditions, scale="linear", **options):
    rates = dict(zip(GENES, DECAY, strict=True))
    options = {"degradation": rates, "starts": 2, "uncertainty": False, "workers": 1} | options
    return grnfit.fit(NETWORK, Expression(GENES, tuple(conditions), scale), **options)


def weights(result):
    """Per unit of the simulated level, where the fit's are per reference level."""
    return (result.edges.weight * (UNITS / result.genes.reference)[:2]).to_numpy()
