"""On simulated networks, does the top-ranked experiment reduce the weights' error more than a random one?

The random one is a new knockout of a regulator, at as many random times. A first argument changes the number
of networks.
"""

import sys
from dataclasses import replace

import numpy as np

import grnfit
from benchmarks.simulated import random_truth

TIMES, NOISE, REPLICATES = np.array([5.0, 15, 30, 60]), 0.2, 2


def trial(seed, size, starts=32):
    """The weights' root mean square error: at first, after the best experiment, and after a random one."""
    random = np.random.default_rng(seed)
    truth = random_truth(random, size)
    data = truth.measure(random, TIMES, NOISE, REPLICATES)

    def fit(expression, **options):
        return grnfit.fit(
            truth.network,
            expression,
            degradation=truth.rates,
            starts=starts,
            trust_mrna=True,
            deletion="sudden",
            **options,
        )

    def error(result):
        return np.sqrt(np.mean((result.edges.weight - truth.weights) ** 2))

    def after(knockout, times):
        new = truth.measure(random, np.sort(times), NOISE, REPLICATES, [knockout] if knockout else [])
        conditions = (*data.conditions, replace(new.conditions[-1], name="new"))
        return error(fit(replace(data, conditions=conditions), uncertainty=False))

    first = fit(data)
    plan = grnfit.analyze.next_experiment(first)
    best, times = plan.table.knockout[0], np.array(plan.table.times[0].split(";"), dtype=float)
    any_gene = random.choice(sorted(set(plan.table.knockout) - {""}))
    any_times = random.choice(plan.tables["times"].time.unique(), times.size, replace=False)
    return error(first), after(best, times), after(str(any_gene), any_times)


def main(networks=100):
    errors = np.array([trial(seed, 10 + seed % 11) for seed in range(networks)])
    print("Error at first {:.3f}, after the best {:.3f}, after a random one {:.3f}".format(*errors.mean(0)))
    lead = errors[:, 2] - errors[:, 1]
    print(
        f"The best leads by {lead.mean():.3f} (paired standard error "
        f"{lead.std(ddof=1) / np.sqrt(networks):.3f}), and wins on {np.sum(lead > 0)} of {networks} networks."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
