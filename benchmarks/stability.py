"""Whether an edge that is called on db5 changes sign when a random 3% of the values are left out."""

from dataclasses import replace

import numpy as np

import grnfit
from benchmarks.common import DB5
from grnfit.reading.workbook import read_workbook


def thinned_weights(workbook, seed):
    study, random = read_workbook(workbook).study, np.random.default_rng(seed)
    conditions = tuple(
        replace(series, values=np.where(random.random(series.values.shape) < 0.03, np.nan, series.values))
        for series in study.expression.conditions
    )
    settings = {"parameters": study.parameters, "objective": study.objective, "alpha": study.alpha}
    thinned = replace(study.expression, conditions=conditions)
    return grnfit.fit(study.network, thinned, uncertainty=False, **settings).edges.weight


def main():
    edges = grnfit.fit(DB5, deletion="sudden").edges
    called = edges.association_confidence >= 0.9
    flips = sum(thinned_weights(DB5, seed) * edges.weight < 0 for seed in range(20))
    print(
        f"In 20 refits, {(flips[called] > 0).sum()} of {called.sum()} of the clearest weights changed sign,"
    )
    print(f"and {(flips[~called] > 0).sum()} of {(~called).sum()} others.")


if __name__ == "__main__":
    main()
