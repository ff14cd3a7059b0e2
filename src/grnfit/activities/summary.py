"""The finding, in words."""

from collections.abc import Mapping

import pandas as pd

from grnfit.activities.constants import FEWEST_DIRECTIONS, FEWEST_TARGETS, FOLLOWS_MRNA, SIGNIFICANT
from grnfit.errors import listing, plural
from grnfit.results import Facts

_NAMED, _TOGETHER, _SURE = 6, 4, 0.9
_FEW_TARGETS = 2 * FEWEST_TARGETS  # with fewer, two or three genes can make the whole score


def responding(regulators: pd.DataFrame) -> pd.DataFrame:
    return regulators[regulators.q_value <= SIGNIFICANT]


def finding_numbers(regulators: pd.DataFrame) -> pd.Series:
    """Each regulator's finding, from 1. A responder's takes in those that it cannot be told from."""
    found, numbers, count = responding(regulators), dict[str, int](), 0
    for name, others in zip(found.regulator, found.confused_with, strict=True):
        if name not in numbers:
            count += 1
            numbers = dict.fromkeys([name, *filter(None, others.split("; "))], count) | numbers
    return regulators.regulator.map(numbers).astype("Int64")


def _leaders(regulators: pd.DataFrame) -> pd.DataFrame:
    """The first regulator of each finding."""
    found = responding(regulators)
    return found[~finding_numbers(found).duplicated()]


def headline(regulators: pd.DataFrame, facts: Facts) -> str:
    found, scored = responding(regulators), plural(int(regulators.score.notna().sum()), "regulator")
    if found.empty:
        return f"None of the {scored} that could be scored responds more than chance would give."
    count, one = f"{len(found):,} of the {scored} that could be scored", len(found) == 1
    if facts["replicated"] or facts.get("from_statistics"):
        apart = len(_leaders(regulators))
        together = f", as {plural(apart, 'separate finding')}" * (apart < len(found))
        return f"{count} {'responds' if one else 'respond'}, with q at most {SIGNIFICANT}{together}."
    return (
        f"{count} {'stands' if one else 'stand'} out in these samples. With no replicates, this describes "
        "these samples only, and promises no false discovery rate for the treatment."
    )


def summary(tables: Mapping[str, pd.DataFrame], facts: Facts) -> str:
    lines = [
        headline(tables["regulators"], facts),
        *(line for part in findings(tables, facts).values() for line in part),
        *doubts(tables["regulators"], facts).values(),
    ]
    return "\n".join(lines)


def findings(tables: Mapping[str, pd.DataFrame], facts: Facts) -> dict[str, list[str]]:
    """Sentences, under the questions that they answer."""
    several = tables["activities"].query("score != 0").condition.nunique() > 1
    found = {"Which regulators respond?": _on_regulators(tables["regulators"], facts, several)}
    if facts.get("directions", FEWEST_DIRECTIONS) < FEWEST_DIRECTIONS:
        too_few = (
            f"Single edges were not tested. That needs {FEWEST_DIRECTIONS + 1} or more times or conditions."
        )
        return found | {"Which edges act?": [too_few]}
    return found | {
        "Which edges act?": _on_edges(tables["edges"], facts),
        "Which edges are missing?": _on_proposals(tables["proposals"]),
    }


def verdict(regulators: pd.DataFrame, facts: Facts) -> str:
    """The finding, and whether to trust it."""
    finding = headline(regulators, facts)
    if responding(regulators).empty:
        return finding
    if faults := list(doubts(regulators, facts)):
        return f"{finding} Treat this with caution: {faults[0]}."
    return f"{finding} This can be trusted as far as it has been checked."


def doubts(regulators: pd.DataFrame, facts: Facts) -> dict[str, str]:
    """What weakens the finding, the gravest first: a clause for the verdict, and its sentence."""
    top, found = _leaders(regulators).head(_NAMED), {}
    if len(top) and facts.get("from_statistics"):
        found["a table of statistics does not show the replicates"] = (
            "Here a q-value says that the targets change more than other genes. Only the samples could show "
            "whether they also move together between replicates, so give those if you have them."
        )
    elif len(top) and not facts["replicated"]:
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


def _on_regulators(regulators: pd.DataFrame, facts: Facts, several: bool) -> list[str]:
    found, leaders, lines = responding(regulators), _leaders(regulators), []
    if len(found):
        numbers = finding_numbers(regulators)
        groups = (regulators[numbers == number] for number in range(1, min(len(leaders), _NAMED) + 1))
        described = (_described(group, facts["time_unit"], several) for group in groups)
        more = f"; and {len(leaders) - _NAMED:,} more" * (len(leaders) > _NAMED)
        lines.append(f"Strongest first: {'; '.join(described)}{more}.")
    if found.time.notna().any():
        lines.append("A time is when the targets had changed most clearly. The regulator acted before that.")
    if "expressed" in found and len(silent := found.regulator[found.expressed == "no"]):
        lines.append(f"Listed last, since the data show no mRNA of their own: {listing(silent, _NAMED)}.")
    if (found.direction == "unknown").any():
        lines.append(
            "Where the direction is unknown, the network has too few signs to tell a rise from a fall."
        )
    if trusted := found.regulator[found.mrna_correlation >= FOLLOWS_MRNA].tolist():
        lines.append(f"The activity follows the mRNA, as --trust assumes, for {listing(trusted, _NAMED)}.")
    if small := int(regulators.score.isna().sum()):
        lines.append(
            f"Not scored, with fewer than {FEWEST_TARGETS} measured targets: {plural(small, 'regulator')}."
        )
    return lines


def _described(finding: pd.DataFrame, unit: str, several: bool) -> str:
    """A regulator that does not respond on its own is named only if it would move as the first does."""
    row = responding(finding).iloc[0]
    named = finding[(finding.q_value <= SIGNIFICANT) | (finding.direction == row.direction)].head(_TOGETHER)
    states = ", or ".join(
        " or ".join(names) + (" changes" if direction == "unknown" else f" is {direction}")
        for direction, names in named.groupby("direction", sort=False).regulator
    )
    when = "" if pd.isna(row.time) else f"{row.time:g} {unit}" if unit else f"time {row.time:g}"
    return f"{states}{f' in {row.condition}' * several}{f' (targets at {when})' * bool(when)}"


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
