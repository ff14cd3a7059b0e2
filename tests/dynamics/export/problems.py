"""Small simulated problems with awkward names, and every sort of condition."""

from functools import cache

import numpy as np

import grnfit
from grnfit import Condition, Expression, Network, Parameter

GENES = ("=1+1", "<script>", "YAL034W-A", "YAL034W_A", "β &amp; time", "alone")
A, B, C, D, E, _ = GENES
NETWORK = Network(GENES, ((A, B), (A, C), (B, C), (C, D), (D, B), (D, D), (B, E), (C, E)))
WEIGHTS = (0.9, -0.6, 1.4, -0.8, 0.5, 0.3, -0.4, -0.7)
RATES = dict(zip(GENES, (0.08, 0.15, 0.2, 0.1, 0.3, 0.05), strict=True))
TIMES = np.array([0.0, 5, 5, 12, 30])


def expression(scale="log2-ratio", *layouts):
    """Random values for each (name, times, deleted, stimulus)."""
    random, conditions = np.random.default_rng(0), []
    for name, times, deleted, stimulus in layouts:
        values = random.normal(0, 0.5, (len(GENES), len(times)))
        values = {"log2-ratio": values, "log2": values + 7}.get(scale, np.round(40 * 2**values))
        if len(times) > 2:
            values[1, 1] = np.nan
        conditions.append(Condition(name, np.array(times, dtype=float), values, deleted, stimulus))
    return Expression(GENES, tuple(conditions), scale)


@cache
def varied(kinetics="sigmoid", scale="log2", **options):
    """Starting levels and stimuli are estimated per series. Held weights keep both signs in play."""
    data = expression(
        scale,
        ("wild type", TIMES, (), (6.0, 6.5)),
        ("wild-type", TIMES, (), (0.0, 8.0)),
        ("=mutant", TIMES, (A,), None),
        ("settled", [np.inf], (C,), None),
    )
    size = 0.03 if kinetics == "linear" else 1.0
    held = [
        Parameter("weight", target, regulator, value=size * weight, fixed=target != B)
        for (regulator, target), weight in zip(NETWORK.edges, WEIGHTS, strict=True)
    ]
    held.append(Parameter("stimulus", D, value=2 * size, fixed=True))
    options = {"degradation": RATES, "starts": 1, "uncertainty": False, "workers": 1} | options
    return grnfit.fit(NETWORK, data, kinetics=kinetics, parameters=held, **options)


@cache
def pulsed(scale="log2-ratio", kinetics="sigmoid", given=(), baseline="own", delay=None):
    """A default fit of pulses that no equation follows, in series with different times.

    A has no regulator and D regulates itself. Only the first series has a time 0, and ratios are 0 there.
    """
    random, conditions = np.random.default_rng(1), []
    for name, times, deleted in (
        ("others", [0, 4, 8, 15, 30, 45], ()),
        ("=mutant", [4, 8, 15, 30, 45], (C,)),
        ("no top", [3, 10, 20, 25], (A,)),
    ):
        times = np.repeat(np.array(times, dtype=float), 2)
        values = random.normal(0, 0.05, (len(GENES), times.size))
        values += random.uniform(1, 2, (len(GENES), 1)) * np.sin(
            times / random.uniform(3, 6, (len(GENES), 1))
        )
        values[:, times == 0] = 0.0
        values = {"log2-ratio": values, "log2": values + 7}.get(scale, np.round(40 * 2**values))
        conditions.append(Condition(name, times, values, deleted, baseline=baseline))
    data = Expression(GENES, tuple(conditions), scale)
    options = {"degradation": RATES, "starts": 1, "uncertainty": False, "workers": 1}
    return grnfit.fit(NETWORK, data, kinetics=kinetics, given=list(given), delay=delay, **options)
