"""The finding, in words."""

from collections.abc import Mapping
from textwrap import shorten

import pandas as pd

from grnfit.activities.constants import FEWEST_DIRECTIONS, FEWEST_TARGETS, FOLLOWS_MRNA, SIGNIFICANT
from grnfit.errors import listing, plural, time_in_words
from grnfit.results import Check, Facts

_NAMED, _LEADING, _TOGETHER, _SURE = 6, 5, 4, 0.9
_LONGEST_NAME = 40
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


def responses(regulators: pd.DataFrame, activities: pd.DataFrame) -> pd.DataFrame:
    """The rows of `activities` in which a responding regulator stands out, each with its direction."""
    own = responding(regulators)
    # Results of the first format have a band for each time, and no q-value.
    tested = "q_value" in activities
    clear = activities.q_value <= SIGNIFICANT if tested else activities.lower * activities.upper > 0
    rows = activities[activities.regulator.isin(own.regulator)]
    own = (
        own.set_index("regulator")[["condition", "time", "direction"]]
        .reindex(rows.regulator)
        .set_axis(rows.index)
    )
    peak = (own.condition == rows.condition) & ((own.time == rows.time) | rows.time.isna())
    rows = rows[clear[rows.index] | peak]
    direction = (rows.activity > 0).map({True: "up", False: "down"})
    return rows.assign(direction=direction.where(own.direction[rows.index] != "unknown", "unknown"))


def _contrasts(activities: pd.DataFrame) -> int:
    return activities.condition[activities.score != 0].nunique()


def headline(tables: Mapping[str, pd.DataFrame], facts: Facts) -> str:
    """The two strongest findings, from two conditions where there are several, and the count."""
    regulators, conditions = tables["regulators"], tables["activities"].condition.nunique()
    if (leaders := _leaders(regulators)).empty:
        return _count(regulators, facts)
    named = leaders.head(_LEADING).sort_values("condition", key=pd.Series.duplicated, kind="stable").head(2)
    alike: dict[tuple[str, str], list[str]] = {}
    rows = tables["activities"]
    rows = rows[rows.q_value <= SIGNIFICANT] if "q_value" in rows else rows[:0]
    for name, others, direction, condition in named[
        ["regulator", "confused_with", "direction", "condition"]
    ].to_numpy():
        own = rows[(rows.regulator == name) & (rows.score * (-1 if direction == "down" else 1) > 0)]
        # Naming one condition would suggest that it differs from the others.
        condition = "" if own.condition.nunique() == conditions else condition
        alike.setdefault((direction, condition), []).append(name + f" (or {_rivals(others)})" * bool(others))
    states = [
        f"{' and '.join(names)} {_state(direction, len(names))}"
        + f" in {_brief(condition)}" * bool(conditions > 1 and condition)
        for (direction, condition), names in alike.items()
    ]
    count, tested = len(responding(regulators)), facts["replicated"] or facts.get("from_statistics")
    verb = ("respond{}" if tested else "stand{} out").format("s" * (count == 1))
    return (
        f"{' and '.join(states)}: {count:,} of {plural(int(regulators.score.count()), 'regulator')} {verb}."
    )


def _state(direction: str, count: int) -> str:
    one, more = ("changes", "change") if direction == "unknown" else (f"is {direction}", f"are {direction}")
    return one if count == 1 else more


def _rivals(confused_with: str) -> str:
    first, *others = confused_with.split("; ")
    return first + f", or {plural(len(others), 'other')}" * bool(others)


def _brief(name: str) -> str:
    return shorten(name, _LONGEST_NAME, placeholder="…") if " " in name[:_LONGEST_NAME] else name


def leading(tables: Mapping[str, pd.DataFrame], facts: Facts) -> pd.DataFrame:
    top = _leaders(tables["regulators"]).head(_LEADING)
    columns = {
        "regulator": top.regulator,
        "direction": top.direction,
        "condition": top.condition.map(_brief),
        "clearest at": top.time.map(lambda time: time_in_words(time, facts["time_unit"])),
        "targets": top.targets.map("{:,}".format),
        "q": top.q_value.map("{:.1g}".format),
    }
    idle = ["condition"] * (_contrasts(tables["activities"]) < 2) + ["clearest at"] * (not top.time.count())
    return pd.DataFrame(columns).drop(columns=idle)


def checks(regulators: pd.DataFrame, facts: Facts) -> list[Check]:
    """Of the leading findings. `doubts` has the reasons in full."""
    if (top := _leaders(regulators).head(_LEADING)).empty:
        return []
    noise: Check = (True, "The changes exceed the noise between replicates.")
    if facts.get("from_statistics"):
        noise = (None, "A table of statistics does not show the replicates.")
    elif not facts["replicated"]:
        noise = (False, "With no replicates, this describes these samples only.")
    faults = {
        "Other regulators share the changing targets of": top.confused_with != "",
        "Very few targets stand behind": top.targets < _FEW_TARGETS,
        "The data show no mRNA of": top.get("expressed", top.regulator.str[:0]) == "no",
    }
    found: list[Check] = [
        (None, f"{fault} {listing(top.regulator[rows], 3)}.") for fault, rows in faults.items() if rows.any()
    ]
    return [noise, *(found or [(True, "Each regulator listed has enough targets of its own.")])]


def _count(regulators: pd.DataFrame, facts: Facts) -> str:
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
        _count(tables["regulators"], facts),
        *(line for part in findings(tables, facts).values() for line in part),
        *doubts(tables["regulators"], facts),
    ]
    return "\n".join(lines)


def findings(tables: Mapping[str, pd.DataFrame], facts: Facts) -> dict[str, list[str]]:
    """Sentences, under the questions that they answer."""
    several = _contrasts(tables["activities"]) > 1
    found = {"Which regulators respond?": _on_regulators(tables["regulators"], facts, several)}
    if facts.get("directions", FEWEST_DIRECTIONS) < FEWEST_DIRECTIONS:
        too_few = (
            f"Single edges were not tested. That needs {FEWEST_DIRECTIONS + 1} or more times or conditions."
        )
        return found | {"Which edges are at work?": [too_few]}
    return found | {
        "Which edges are at work?": _on_edges(tables["edges"], facts),
        "Which edges are missing?": _on_proposals(tables["proposals"]),
    }


def doubts(regulators: pd.DataFrame, facts: Facts) -> list[str]:
    """What weakens the finding, the gravest first."""
    top, found = _leaders(regulators).head(_NAMED), []
    if len(top) and facts.get("from_statistics"):
        found.append(
            "Here a q-value says that the targets change more than other genes. Only the samples could show "
            "whether they also move together between replicates, so give those if you have them."
        )
    elif len(top) and not facts["replicated"]:
        found.append("Without replicates, a response cannot be told from a difference between cultures.")
    rivals: dict[str, list[str]] = {}
    for name, others in zip(top.regulator, top.confused_with, strict=True):
        rivals[name] = [other for other in others.split("; ") if other and name not in rivals.get(other, ())]
    if pairs := [f"{name} from {listing(others, 3)}" for name, others in rivals.items() if others]:
        found.append(
            f"The data cannot tell {'; '.join(pairs)}. These share so many changing targets that the "
            "response may belong to either."
        )
    if len(thin := top[top.targets < _FEW_TARGETS]):
        counts = (f"{row.regulator} ({row.targets})" for row in thin.itertuples())
        found.append(
            f"Very few measured targets stand behind {listing(counts)}, so two or three genes could make "
            "the whole response."
        )
    return found


def advice(regulators: pd.DataFrame, facts: Facts) -> str:
    if (found := responding(regulators)).empty:
        return "Check that the network suits this organism and tissue, or add replicates."
    if not (facts["replicated"] or facts.get("from_statistics")):
        return "Repeat the experiment with replicates."
    return f"Delete or knock down {found.regulator.iloc[0]}, and measure its targets beside the wild type."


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
        f"{' or '.join(names)} {_state(direction, 1)}"
        for direction, names in named.groupby("direction", sort=False).regulator
    )
    when = time_in_words(row.time, unit)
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
        f"{acting:,} of the {tested} with a measured target are at work in these data: "
        f"{count.get('activates', 0):,} activate, {count.get('represses', 0):,} repress, "
        f"and the sign of {count.get('acts', 0):,} is not settled.",
        "The others may work under other conditions.",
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
