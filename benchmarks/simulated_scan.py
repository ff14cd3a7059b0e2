"""Many simulated loops for a scan, solved by Runge-Kutta steps, independently of the rank test's grid."""

import numpy as np
from scipy.interpolate import make_smoothing_spline

import grnfit
from grnfit.loops.types import TYPES

TIMES = np.array([5.0, 10, 15, 20, 30, 40, 60, 80])
FINE = np.linspace(5, 80, 601)


def real_inputs(heat_shock, count, random):
    """Log2 curves on `FINE`: smoothed Gasch heat-shock genes with every value and a 2-fold range."""
    values = grnfit.read_expression(heat_shock).conditions[0].values
    values = values[~np.isnan(values).any(axis=1)]
    curves = values @ np.array([make_smoothing_spline(TIMES, unit, lam=10)(FINE) for unit in np.eye(8)])
    return random.choice(curves[np.ptp(curves, axis=1) >= 1], count, replace=False)


def waves(count, random):
    """Log2 curves on `FINE` that need no data."""
    phases, periods = random.uniform(0, 2 * np.pi, (count, 1)), random.uniform(50, 150, (count, 1))
    return 1.5 * np.sin(2 * np.pi * FINE / periods + phases)


def simulate(inputs, random, types=TYPES[:1], gate="and", unrest=0):
    """Log2 levels of X, Y and Z (3 x loops x `FINE`), the loops taking `types` in turn.

    Rates are log-uniform from 0.05 to 1 a minute, and thresholds within 2-fold of the regulator's median.
    Y and Z start at rest, or up to `unrest` log2 units from it.
    """
    kinds = [types[loop % len(types)] for loop in range(len(inputs))]

    def hill(level, edge):
        threshold = np.median(level, axis=1) * 2 ** random.uniform(-1, 1, len(level))
        signs = np.array([getattr(kind, edge) for kind in kinds])
        return 1 / (1 + (threshold[:, None] / level) ** (2 * signs[:, None]))

    def respond(production):
        rate, step = np.exp(random.uniform(np.log(0.05), 0, len(production))), FINE[2] - FINE[0]
        level = np.empty_like(production)
        level[:, 0] = production[:, 0] / rate
        if unrest:
            level[:, 0] *= 2 ** random.uniform(-unrest, unrest, len(level))
        for at in range(0, len(FINE) - 2, 2):
            now, (first, middle, last) = level[:, at], production[:, at : at + 3].T
            a = first - rate * now
            b = middle - rate * (now + step / 2 * a)
            c = middle - rate * (now + step / 2 * b)
            d = last - rate * (now + step * c)
            level[:, at + 2] = now + step / 6 * (a + 2 * b + 2 * c + d)
            level[:, at + 1] = (now + level[:, at + 2]) / 2
        return level

    x = 2**inputs
    y = respond(hill(x, "xy"))
    by_x, by_y = hill(x, "xz"), hill(y, "yz")
    z = respond(by_x * by_y if gate == "and" else 1 - (1 - by_x) * (1 - by_y))
    return np.log2([x, y, z])


def measure(levels, noise, random, times=TIMES, name="simulated"):
    """A time course of the genes G0000, G0001, ..., of which each three in a row are a loop."""
    values = np.array(
        [np.interp(times, FINE, curve) for curve in levels.swapaxes(0, 1).reshape(-1, len(FINE))]
    )
    condition = grnfit.Condition(name, times, values + random.normal(0, noise, values.shape))
    return grnfit.Expression(tuple(f"G{row:04}" for row in range(len(values))), (condition,), "log2")


def claimed_network(genes, true, random):
    """Disjoint loops: the first `true` as simulated, and the other genes in threes at random."""
    order = [*genes[: 3 * true], *random.permutation(genes[3 * true :]).tolist()]
    loops = zip(order[::3], order[1::3], order[2::3], strict=True)
    return grnfit.Network.from_edges(edge for x, y, z in loops for edge in ((x, y), (x, z), (y, z)))
