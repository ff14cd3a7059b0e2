"""One simulated feed-forward loop with known parameters, solved without grnfit's integrator.

python -m benchmarks.simulated_loop writes the package's example again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

from grnfit.expression import Condition, Expression
from grnfit.loops.types import TYPES

TIMES = np.array([5.0, 10, 15, 20, 30, 40, 60, 80])
FINE = np.linspace(5, 80, 1501)


def hill(level, threshold, sign, exponent=2):
    return 1 / (1 + (threshold / level) ** (sign * exponent))


def respond(production, rate, start):
    """The solution of dx/dt = production - rate x on the fine grid."""
    kept = np.exp(-rate * (FINE[1] - FINE[0]))
    gains = (production[1:] + production[:-1]) / 2 * (1 - kept) / rate
    return lfilter([1], [1, -kept], np.append(start, gains))


def solve(x, truth, kind, gate="and", exponent=2):
    y = respond(truth["beta_y"] * hill(x, truth["K_xy"], kind.xy, exponent), truth["alpha_y"], truth["Y0"])
    a, b = hill(x, truth["K_xz"], kind.xz, exponent), hill(y, truth["K_yz"], kind.yz, exponent)
    z = respond(truth["beta_z"] * (a * b if gate == "and" else a + b - a * b), truth["alpha_z"], truth["Z0"])
    return np.array([x, y, z])


def random_course(random):
    """A smooth curve with a range of 2- to 8-fold."""
    logs = CubicSpline([5, 15, 30, 55, 80], random.normal(size=5), bc_type="natural")(FINE)
    return 2 ** ((logs - logs.mean()) / np.ptp(logs) * random.uniform(1, 3))


def random_loop(random, kind):
    """Alpha is from 0.05 to 1, and K within 2-fold of the regulator's median."""
    x, near = random_course(random), lambda: 2 ** random.uniform(-1, 1)
    truth = {name: np.median(x) * near() for name in ("K_xy", "K_xz", "K_yz")}
    for gene, factor in (("y", 2), ("z", 4)):
        rate = np.exp(random.uniform(np.log(0.05), 0))
        truth |= {f"alpha_{gene}": rate, f"beta_{gene}": factor * rate, f"{gene.upper()}0": near()}
    truth["K_yz"] = np.median(solve(x, truth, kind)[1]) * near()
    return solve(x, truth, kind), truth


def measure(curves, random, noise, times=TIMES, name="course"):
    logs = np.log2([np.interp(times, FINE, curve) for curve in curves])
    return Condition(name, times, random.normal(logs, noise))


def as_loop(*courses, scale="log2-ratio"):
    return Expression(("X", "Y", "Z"), courses, scale)


def write_example(folder):
    random = np.random.default_rng(0)
    pulse = 2 ** CubicSpline([5, 15, 25, 45, 65, 80], [-1.5, 1.2, 1.5, -1, 0.3, 0.8], bc_type="natural")(FINE)
    truth = {"alpha_y": 0.1, "alpha_z": 0.3, "beta_y": 0.2, "beta_z": 1.2, "Y0": 0.3, "Z0": 0.4}
    truth |= {"K_xy": 1.2, "K_xz": 1.0, "K_yz": 0.8}
    curves = dict(zip("XYZ", solve(pulse, truth, TYPES[4]), strict=True))
    edges, rates = [("X", "Y"), ("X", "Z"), ("Y", "Z")], {"X": 0.2, "Y": 0.1, "Z": 0.3}
    for number in range(1, 12):
        x, y, z = (f"{role}{number}" for role in "XYZ")
        loop, own = random_loop(random, TYPES[number % 8])
        curves |= zip((x, y, z), loop if number <= 3 else [random_course(random) for _ in "XYZ"], strict=True)
        edges += [(x, y), (x, z), (y, z)]
        rates |= {x: 0.2, y: own["alpha_y"], z: own["alpha_z"]}
    curves |= {f"G{number}": random_course(random) for number in range(1, 85)}
    times = np.repeat([5.0, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80], 2)
    values = measure(curves.values(), random, 0.12, times).values
    table = pd.DataFrame(values, pd.Index(curves, name="gene"), (times - 5).astype(int))
    table.to_csv(folder / "expression.csv", float_format="%.2f")
    pd.DataFrame(edges, columns=["regulator", "target"]).to_csv(folder / "network.csv", index=False)
    pd.Series(rates, name="degradation").round(3).to_csv(folder / "degradation.csv", index_label="gene")


if __name__ == "__main__":
    write_example(Path(__file__).parents[1] / "src" / "grnfit" / "examples" / "feed-forward")
