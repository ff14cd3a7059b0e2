"""Large fits to real data, beside the same fits with stopping rules that are at least ten times as tight."""

import logging
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

import grnfit
from benchmarks import genome, real_calls
from grnfit.inference import cost, hyperparameters
from grnfit.inference.effort import effort_for


def tighter(problem):
    usual = effort_for(problem)
    longer = {"updates": 3 * usual.updates, "between": 3 * usual.between}
    return replace(usual, slack=usual.slack / 100, settled=usual.settled / 10, **longer)


def table():
    logging.disable(logging.WARNING)
    mouse = real_calls.DATA / "mouse-brain" / "network_628.csv"
    fits = {
        "The yeast genome": partial(grnfit.fit, genome.NETWORK, genome.HEAT_SHOCK, regulators="mrna"),
        "*B. subtilis*": lambda: real_calls.fit("bsubtilis")[0],
        "Mouse brain, 628 edges": partial(
            grnfit.fit, mouse, regulators="mrna", **real_calls.DATA_SETS["mouse-brain"]()[1]
        ),
    }
    rows = []
    for name, fit in fits.items():
        usual = fit().edges
        with patch.object(cost, "effort_for", tighter), patch.object(hyperparameters, "effort_for", tighter):
            longer = fit().edges
        clear, later = (edges.association != "undetermined" for edges in (usual, longer))
        kept = clear & (usual.association == longer.association)
        rows.append(
            (name, clear.sum(), kept.sum(), later.sum(), np.corrcoef(usual.weight, longer.weight)[0, 1])
        )
    columns = [
        "Fit",
        "Clear associations",
        "Of those, kept",
        "Clear in the longer run",
        "Correlation of weights",
    ]
    return pd.DataFrame(rows, columns=columns)
