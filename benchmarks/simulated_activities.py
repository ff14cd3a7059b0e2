"""A simulated genome with activities of their own, hidden drives and unequal half-lives.

Nothing here uses grnfit's equations. The activities are smooth pulses, the drives act on production, and the
mRNAs are integrated in small steps.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

TIMES = np.array([0.0, 10, 20, 40, 60, 90, 120, 180])
_TYPICAL_HALF_LIVES = (8.0, 120.0)  # the range of a study's median
_FINE = np.linspace(0, TIMES[-1], 721)


class Simulated(NamedTuple):
    network: pd.DataFrame  # with each edge's sign, and its weight, which is 0 where it is idle
    expression: pd.DataFrame  # log2 levels
    samples: pd.DataFrame
    activities: pd.DataFrame  # by (regulator, condition), at fine times
    half_lives: pd.Series

    @property
    def inputs(self):
        return {"expression": self.expression, "samples": self.samples, "scale": "log2"}

    @property
    def signed(self):
        return self.network[["regulator", "target", "sign"]]


def _pulses(random, count):
    """Each rises, and falls back in part or not at all."""
    rise, fall = np.exp(random.uniform(np.log([8, 30]), np.log([70, 300]), (count, 2))).T[..., None]
    lasting = random.uniform(0, 1, (count, 1))
    shape = -np.expm1(-((_FINE / rise) ** random.uniform(1, 2, (count, 1))))
    shape *= lasting + (1 - lasting) * np.exp(-_FINE / fall)
    return shape / shape.max(axis=1, keepdims=True)


def _levels(production, half_lives):
    kept, made = 0.5 ** (_FINE[1] / half_lives), 2**production
    levels = [made[:, 0]]
    for step in range(1, _FINE.size):
        levels.append(kept * levels[-1] + (1 - kept) * (made[:, step - 1] + made[:, step]) / 2)
    return np.log2(levels).T[:, np.searchsorted(_FINE, TIMES)]


def simulate(
    seed, regulators=3, targets=25, others=300, courses=2, drive=0.4, idle=0.2, mutant=False, noise=0.2
):
    """With `mutant`, the first course is repeated without the first regulator, which rests at 0."""
    random = np.random.default_rng(seed)
    names = [f"R{number + 1}" for number in range(regulators)]
    genes = np.array([*names, *(f"g{number + 1}" for number in range(regulators * targets + others))])
    owner = np.repeat(np.arange(regulators), targets)
    target = regulators + np.arange(owner.size)
    shared = (random.random(owner.size) < 0.2) & (regulators > 1)
    owner, target = np.append(owner, (owner[shared] + 1) % regulators), np.append(target, target[shared])
    sign = random.choice([1, -1], owner.size, p=[0.7, 0.3])
    weight = sign * random.lognormal(0, 0.4, owner.size) * (random.random(owner.size) >= idle)
    weights = np.zeros((genes.size, regulators))
    weights[target, owner] = weight
    half_lives = np.exp(random.uniform(*np.log(_TYPICAL_HALF_LIVES)) + random.normal(0, 0.7, genes.size))
    level, loadings = random.normal(8, 1.5, genes.size), random.standard_t(5, (genes.size, 3)) * drive / 2

    activities, columns, sheet = {}, {}, []
    for course in range(courses):
        size = random.uniform(1, 2.5, (regulators, 1)) * np.where(
            random.random((regulators, 1)) < 0.25, -1, 1
        )
        activity = _pulses(random, regulators) * np.vstack([abs(size[:1]), size[1:]])
        own = _pulses(random, genes.size) * random.normal(0, drive / 2, (genes.size, 1))
        hidden = loadings @ _pulses(random, 3) + own
        strains = {f"course{course + 1}": (activity, "")}
        if mutant and not course:
            strains["mutant"] = activity * (np.arange(regulators) > 0)[:, None], names[0]
        for condition, (curves, deleted) in strains.items():
            activities |= {(name, condition): curve for name, curve in zip(names, curves, strict=True)}
            means = level[:, None] + _levels(weights @ curves + hidden, half_lives)
            for place, time in enumerate(TIMES):
                for replicate in "abc":
                    sample = f"{condition}_{time:g}_{replicate}"
                    columns[sample] = means[:, place] + random.normal(0, noise, genes.size)
                    sheet.append((sample, condition, time, deleted))
    network = {"regulator": genes[owner], "target": genes[target], "sign": sign, "weight": weight}
    samples = pd.DataFrame(sheet, columns=["sample", "condition", "time", "deleted"])
    return Simulated(
        pd.DataFrame(network),
        pd.DataFrame(columns, pd.Index(genes, name="gene")),
        samples,
        pd.DataFrame(activities, _FINE).T,
        pd.Series(half_lives, genes),
    )
