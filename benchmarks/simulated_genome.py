"""A simulated genome whose targets answer to their regulators' activities, with a prior that is partly wrong.

python -m benchmarks.simulated_genome    writes the package's example
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from grnfit import Condition, Expression

TIMES = np.array([0.0, 10, 20, 40, 60, 90, 120, 180])


@dataclass(frozen=True)
class Genome:
    network: pd.DataFrame  # regulator, target, sign; and weight, which is zero for an idle edge
    activities: pd.DataFrame  # regulators x times: the log2 change of an average target
    expression: Expression  # log2 ratios


def random_genome(
    random,
    genes=2_000,
    regulators=40,
    edges=1_500,
    responding=0.25,
    times=TIMES,
    replicates=3,
    noise=0.3,
    unrelated=False,
):
    """Weights differ, and a fifth are zero. Genes also drift together, and each culture differs a little.

    With `unrelated`, activities are independent from sample to sample, as in a compendium of many conditions.
    """
    names = [f"TF{index + 1}" for index in range(regulators)]
    names += [f"G{index + 1}" for index in range(genes - regulators)]
    popularity = random.lognormal(0, 0.7, regulators)
    source = random.choice(regulators, edges, p=popularity / popularity.sum())
    source, target = np.unique([source, random.integers(regulators, genes, edges)], axis=1)
    sign = random.choice([1, -1], source.size, p=[0.7, 0.3])
    weight = sign * random.gamma(4, 0.25 / 0.8, source.size) * (random.random(source.size) < 0.8)

    def courses(count):
        """Pulses, and steps that stay."""
        if unrelated:
            return random.normal(size=(count, times.size)) * (times > 0)
        clock = times / (times[-1] * random.uniform(0.08, 0.5, (count, 1)))
        shape = np.where(random.random((count, 1)) < 0.6, clock * np.exp(1 - clock), -np.expm1(-clock))
        return shape * random.uniform(0.8, 2, (count, 1)) * random.choice([-1, 1], (count, 1))

    activity = courses(regulators) * (np.arange(regulators) < responding * regulators)[:, None]
    in_cultures = activity.repeat(replicates, axis=1) + random.normal(
        0, 0.05, (regulators, times.size * replicates)
    )
    values = np.outer(random.normal(0, 0.2, genes), times.repeat(replicates) / times[-1])
    np.add.at(values, target, weight[:, None] * in_cultures[source])
    # Every other regulator is controlled as a protein, so that its mRNA does something else.
    own = np.where(np.arange(regulators)[:, None] % 2, 0.5 * courses(regulators), activity)
    values[:regulators] += own.repeat(replicates, axis=1)
    values += random.normal(0, noise, values.shape)
    values -= values[:, :replicates].mean(axis=1, keepdims=True)
    network = pd.DataFrame(
        {
            "regulator": np.take(names, source),
            "target": np.take(names, target),
            "sign": sign,
            "weight": weight,
        }
    )
    expression = Expression(tuple(names), (Condition("stress", times.repeat(replicates), values),))
    return Genome(network, pd.DataFrame(activity, names[:regulators], times), expression)


def write_example():
    """The prior lacks a tenth of the true edges."""
    random = np.random.default_rng(0)
    genome = random_genome(random, genes=600, regulators=12, edges=420, responding=1 / 3, noise=0.2)
    folder = Path(__file__).parents[1] / "src" / "grnfit" / "examples" / "stress"
    prior = genome.network[random.random(len(genome.network)) < 0.9]
    prior[["regulator", "target", "sign"]].to_csv(folder / "network.csv", index=False)
    (series,) = genome.expression.conditions
    headings = [f"{time:g}min_rep{index % 3 + 1}" for index, time in enumerate(series.times)]
    table = pd.DataFrame(series.values, pd.Index(genome.expression.genes, name="gene"), headings)
    (table.round(2) + 0.0).to_csv(folder / "expression.csv")


if __name__ == "__main__":
    write_example()
