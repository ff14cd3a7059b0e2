"""From a genome to a network that is small enough for `grnfit fit`."""

import numpy as np
import pandas as pd

from grnfit.activities.constants import CORE_REGULATORS, CORE_TARGETS, SIGNIFICANT
from grnfit.activities.summary import responding

_FEWEST_SUPPORTED = 2


def core_network(
    regulators: pd.DataFrame, edges: pd.DataFrame, measured: set[str], deleted: set[str]
) -> pd.DataFrame:
    """The regulators that respond most, each with its best targets. Those with a mutant come too, as anchors.

    A sign is the prior's. One learnt from these data would be counted twice if a fit took it as known.
    """
    chosen = responding(regulators)
    # The equations need a regulator's mRNA.
    chosen = chosen.sort_values("regulator", key=lambda names: ~names.isin(measured), kind="stable")
    names = {*chosen.regulator[:CORE_REGULATORS], *(deleted if len(chosen) else ())}
    own = edges[edges.regulator.isin(names) & edges.support.notna() & (edges.regulator != edges.target)]
    own = own[~own.contradicts_known_sign]
    supported = own.q_value <= SIGNIFICANT
    # Where few samples leave single edges unproven, the best targets are those that change as expected.
    score = own.regulator.map(regulators.set_index("regulator").score)
    expected = (
        (own.change * np.sign(score) * own.known_sign.astype(float)).fillna(own.change.abs()).fillna(0.0)
    )
    proven = supported.groupby(own.regulator).transform("sum") >= _FEWEST_SUPPORTED
    own = own.assign(supported=supported, merit=expected * own.support.where(proven, 1.0))[
        supported | ~proven
    ]
    best = (
        own.sort_values(["supported", "merit"], ascending=False, kind="stable")
        .groupby("regulator")
        .head(CORE_TARGETS)
    )
    genes = names.union(best.target)
    # A target's other regulators must be in the model, or their effect would be put down to this one.
    core = own[own.index.isin(best.index) | (own.supported & own.target.isin(genes))]
    table = core[["regulator", "target", "known_sign"]].rename(columns={"known_sign": "sign"})
    return table.sort_values(["regulator", "target"], ignore_index=True)
