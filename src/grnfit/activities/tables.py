"""The answer as tables for people."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from grnfit.activities.constants import CORE_FINDINGS, SIGNIFICANT
from grnfit.activities.regulons import Regulons
from grnfit.activities.responses import Responses
from grnfit.activities.summary import finding_numbers
from grnfit.expression.design import Experiment
from grnfit.network import Network
from grnfit.numerics import Floats, Ints

_FEWEST_TO_CORRELATE = 4


def regulator_table(
    network: Network, experiment: Experiment, regulons: Regulons, found: Responses, expressed: pd.Series
) -> pd.DataFrame:
    """The findings, the strongest first, and then the others. Regulons too small to score come last."""
    names, peak = np.array(regulons.names, dtype=object)[found.scored], found.peak
    score = found.estimates.score[np.arange(peak.size), peak]
    courses = pd.DataFrame(found.estimates.activity).corrwith(
        pd.DataFrame(_own_changes(experiment, names)), axis=1
    )
    scored = pd.DataFrame(
        {
            "score": score,
            "condition": np.array(experiment.labels, dtype=object)[peak],
            "time": experiment.times[peak],
            "q_value": found.q_value,
            "direction": np.select([~found.signed, score > 0], ["unknown", "up"], "down"),
            "mrna_correlation": courses.where(
                found.signed & (experiment.times.size >= _FEWEST_TO_CORRELATE)
            ).to_numpy(),
            "confused_with": ["; ".join(names[others]) for others in found.alike],
        },
        index=names,
    )
    every = pd.Index(sorted({regulator for regulator, _ in network.edges}), name="regulator")
    targets = pd.Series(regulons.per_regulator(), regulons.names).reindex(every, fill_value=0).astype(int)
    table = targets.to_frame("targets").join(scored).assign(expressed=expressed)
    table = table.fillna({"condition": "", "direction": "unknown", "confused_with": ""}).reset_index()
    responds = table.q_value <= SIGNIFICANT
    table = table.iloc[np.lexsort([-table.score.abs(), responds & (table.expressed == "no"), ~responds])]
    return table.assign(finding=finding_numbers(table)).sort_values(
        "finding", kind="stable", ignore_index=True
    )


def _own_changes(experiment: Experiment, names: np.ndarray) -> Floats:
    """Of each regulator's mRNA, and NaN where it was not measured."""
    rows = pd.Index(experiment.genes).get_indexer(names)
    return np.where(rows[:, None] >= 0, experiment.changes(rows), np.nan)


def activity_table(experiment: Experiment, regulons: Regulons, found: Responses) -> pd.DataFrame:
    names, courses = np.array(regulons.names, dtype=object)[found.scored], found.estimates
    place = {
        "regulator": names.repeat(experiment.times.size),
        "condition": np.tile(np.array(experiment.labels, dtype=object), names.size),
        "time": np.tile(experiment.times, names.size),
    }
    numbers = {
        "activity": courses.activity,
        "lower": courses.lower,
        "upper": courses.upper,
        "score": courses.score,
        "q_value": found.q_values,
    }
    numbers["mrna"] = _own_changes(experiment, names)
    return pd.DataFrame(place | {name: part.ravel() for name, part in numbers.items()}, copy=False)


def sample_tables(experiment: Experiment, regulons: Regulons, found: Responses) -> dict[str, pd.DataFrame]:
    """The samples' activities, where a time 0 that several courses share is listed once, and their groups."""
    samples, names = pd.Index(experiment.sample_names, name="sample"), np.array(regulons.names)[found.scored]
    table = pd.DataFrame(found.estimates.by_sample.T, samples, names.tolist())
    groups = pd.DataFrame({"condition": experiment.labels, "time": experiment.times}).iloc[experiment.group]
    sums = experiment.values.sum(axis=0, where=~np.isnan(experiment.values))
    repeated = pd.DataFrame({"name": samples, "sum": sums}).duplicated()
    return {
        name: own[~repeated.to_numpy()].reset_index(allow_duplicates=True)
        for name, own in {"sample_activities": table, "sample_groups": groups.set_axis(samples)}.items()
    }


def core_network(
    regulators: pd.DataFrame, edges: pd.DataFrame, measured: set[str], silent: set[str], deleted: set[str]
) -> pd.DataFrame:
    """The whole measured regulons of the strongest findings, and of the regulators that have a mutant.

    Targets chosen for their change would prove nothing in a fit to the same data, nor would signs learnt from
    them. So no target is chosen, and a sign is the prior's.
    """
    # A name that has no row and is no one's target may be a complex, such as AP1, and no silent gene.
    absent = (regulators.expressed == "no") & regulators.regulator.isin({*silent, *edges.target})
    chosen = regulators[regulators.finding.notna() & ~absent]
    chosen = chosen[chosen.finding.isin(chosen.finding.unique()[:CORE_FINDINGS])]
    names = {*chosen.regulator, *(deleted if len(chosen) else ())}
    core = edges[edges.regulator.isin(names) & edges.target.isin(measured)]
    table = core[["regulator", "target", "known_sign"]].rename(columns={"known_sign": "sign"})
    return table.sort_values(["regulator", "target"], ignore_index=True)


@dataclass(frozen=True, eq=False)
class Grid:
    """A column is one condition at one time. The table has the same columns for each regulator in turn."""

    table: pd.DataFrame
    regulators: pd.Index
    times: Floats  # per column
    courses: dict[str, Ints]  # the columns of each condition that has several times
    states: Ints  # the other columns
    conditions: list[str]  # per column

    @classmethod
    def of(cls, activities: pd.DataFrame) -> Self:
        regulators = pd.Index(activities.regulator.unique())
        columns = activities.head(len(activities) // len(regulators)).reset_index(drop=True)
        timed = columns.dropna(subset="time").groupby("condition", sort=False)
        courses = {str(name): rows.index.to_numpy() for name, rows in timed if len(rows) > 1}
        states = np.setdiff1d(columns.index, [at for course in courses.values() for at in course])
        times, conditions = columns.time.to_numpy(float), list(map(str, columns.condition))
        return cls(activities, regulators, times, courses, states, conditions)

    def values(self, name: str) -> Floats:
        return self.table[name].to_numpy(float).reshape(len(self.regulators), -1)


def time_label(unit: str) -> str:
    return f"time ({unit})" if unit else "time"


def with_changes(
    edges: pd.DataFrame, experiment: Experiment, regulons: Regulons, found: Responses
) -> pd.DataFrame:
    """Add each target's change where its regulator's score is largest."""
    peak = (
        pd.Series(found.peak, np.array(regulons.names)[found.scored])
        .reindex(edges.regulator, fill_value=-1)
        .to_numpy()
    )
    row = pd.Index(experiment.genes).get_indexer(edges.target)
    return edges.assign(change=np.where((peak >= 0) & (row >= 0), experiment.changes(row, peak), np.nan))
