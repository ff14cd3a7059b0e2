"""The finding, in words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from grnfit.activities.constants import FEWEST_TARGETS, FOLLOWS_MRNA, MOST_DISPUTED, SIGNIFICANT
from grnfit.errors import listing, plural
from grnfit.results import Facts

_NAMED, _SURE = 6, 0.9
_FEW_TARGETS = 2 * FEWEST_TARGETS  # with fewer, two or three genes can make the whole score


def responding(regulators: pd.DataFrame) -> pd.DataFrame:
    return regulators[regulators.q_value <= SIGNIFICANT]


def headline(regulators: pd.DataFrame) -> str:
    found, scored = responding(regulators), plural(int(regulators.score.notna().sum()), "regulator")
    if found.empty:
        return f"None of the {scored} that could be scored responds more than chance would give."
    verb = "responds" if len(found) == 1 else "respond"
    return f"{len(found):,} of the {scored} that could be scored {verb}, with q at most {SIGNIFICANT}."


def summary(tables: Mapping[str, pd.DataFrame], facts: Facts) -> str:
    lines = [
        headline(tables["regulators"]),
        *(line for part in findings(tables, facts).values() for line in part),
        *doubts(tables["regulators"], facts).values(),
    ]
    return "\n".join([*lines, *warnings(facts)])


def findings(tables: Mapping[str, pd.DataFrame], facts: Facts) -> dict[str, list[str]]:
    """Sentences, under the questions that they answer."""
    several = tables["activities"].condition.nunique() > 1
    return {
        "Which regulators respond?": _on_regulators(tables["regulators"], facts, several),
        "Which edges act?": _on_edges(tables["edges"], facts),
        "Which edges are missing?": _on_proposals(tables["proposals"]),
    }


def verdict(regulators: pd.DataFrame, facts: Facts) -> str:
    """The finding, and whether to trust it."""
    finding = headline(regulators)
    if responding(regulators).empty:
        return finding
    if faults := [*doubts(regulators, facts), *["single edges are unsure"] * len(warnings(facts))]:
        return f"{finding} Treat this with caution: {faults[0]}."
    return f"{finding} This can be trusted as far as it has been checked."


def doubts(regulators: pd.DataFrame, facts: Facts) -> dict[str, str]:
    """What weakens the finding, the gravest first: a clause for the verdict, and its sentence."""
    top, found = responding(regulators).head(_NAMED), {}
    if len(top) and not facts["replicated"]:
        found["the data have no replicates"] = (
            "Without replicates, a response cannot be told from a difference between cultures."
        )
    if len(confused := top[top.confused_with != ""]):
        pairs = (
            f"{row.regulator} from {listing(row.confused_with.split('; '), 3)}"
            for row in confused.itertuples()
        )
        found[f"{listing(confused.regulator, 3)} cannot be told from other regulators"] = (
            f"The data cannot tell {'; '.join(pairs)}. These share so many changing targets that the "
            "response may belong to either."
        )
    if len(thin := top[top.targets < _FEW_TARGETS]):
        counts = (f"{row.regulator} ({row.targets})" for row in thin.itertuples())
        found[f"the response of {listing(thin.regulator, 3)} rests on very few targets"] = (
            f"Very few measured targets stand behind {listing(counts)}, so two or three genes could make "
            "the whole response."
        )
    return found


def warnings(facts: Facts) -> list[str]:
    if facts["disputed"] <= MOST_DISPUTED:
        return []
    return [
        f"The sampler's chains disagree on {facts['disputed']:.0%} of the edges, so the weights and signs of "
        "single edges are unsure. The regulators' scores and the q-values do not depend on their agreement."
    ]


def _on_regulators(regulators: pd.DataFrame, facts: Facts, several: bool) -> list[str]:
    found, lines = responding(regulators), []
    if len(found):
        described = (_described(row, facts["time_unit"], several) for row in found.head(_NAMED).itertuples())
        more = f"; and {len(found) - _NAMED:,} more" * (len(found) > _NAMED)
        lines.append(f"Strongest first: {'; '.join(described)}{more}.")
    if (found.direction == "unknown").any():
        lines.append(
            "Where the direction is unknown, the network has too few signs to tell a rise from a fall."
        )
    if confused := int((found.confused_with.iloc[_NAMED:] != "").sum()):
        lines.append(
            f"Of the weaker ones, {confused:,} cannot be told from other regulators (see confused_with)."
        )
    if trusted := found.regulator[found.mrna_correlation >= FOLLOWS_MRNA].tolist():
        lines.append(f"The activity follows the mRNA, as --trust assumes, for {listing(trusted, _NAMED)}.")
    if small := int(regulators.score.isna().sum()):
        lines.append(
            f"Not scored, with fewer than {FEWEST_TARGETS} measured targets: {plural(small, 'regulator')}."
        )
    return lines


def _described(row: Any, unit: str, several: bool) -> str:
    when = "" if pd.isna(row.time) else f" at {row.time:g} {unit}" if unit else f" at time {row.time:g}"
    where = f" in {row.condition}" if several else ""
    return (
        f"{row.regulator} {'changes' if row.direction == 'unknown' else 'is ' + row.direction}{when}{where}"
    )


def _on_edges(edges: pd.DataFrame, facts: Facts) -> list[str]:
    tested, count = plural(int(edges.support.notna().sum()), "edge"), edges.verdict.value_counts()
    if not (acting := int((edges.q_value <= SIGNIFICANT).sum())):
        return [
            f"None of the {tested} with a measured target stands out from decoy edges. "
            f"{facts['samples']:,} samples may be too few to show single edges, so this is no evidence "
            "against them."
        ]
    lines = [
        f"{acting:,} of the {tested} with a measured target act in these data: "
        f"{count.get('activates', 0):,} activate, {count.get('represses', 0):,} repress, "
        f"and the sign of {count.get('acts', 0):,} is not settled.",
        "The others may act under other conditions.",
    ]
    if len(against := edges[edges.contradicts_known_sign]):
        lines.append(
            f"The data contradict the sign of {listing(against.regulator + ' -> ' + against.target, 4)}."
        )
    return lines


def _on_proposals(proposals: pd.DataFrame) -> list[str]:
    sure = proposals[proposals.probability > _SURE]
    if sure.empty:
        return [f"No edge that the network lacks has a probability above {_SURE}."]
    names = listing(sure.regulator + " -> " + sure.target, 4)
    return [f"Edges that the network lacks, with a probability above {_SURE}: {names}."]
