"""Replicates and controls that only names show: which samples belong together, and their reference."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from grnfit.errors import InputError, listing, notices
from grnfit.expression import Condition, Expression
from grnfit.expression.design import compares_responses
from grnfit.reading.names import Spellings, name_key, positions
from grnfit.reading.stimulus import UNTREATED
from grnfit.reading.tables import words
from grnfit.reading.times import without_replicate

_UNTREATED = (UNTREATED - {"no"}) | {
    "controls",
    "ctl",
    "ctr",
    "cntrl",
    "con",
    "veh",
    "ut",
    "nt",
    "nc",
    "untr",
}
_UNTREATED |= {
    "unstim",
    "uninfected",
    "uninduced",
    "sham",
    "saline",
    "placebo",
    "scr",
    "scramble",
    "scrambled",
}
_USUAL = _UNTREATED | {"wt", "wild", "wildtype", "parental", "naive", "normal", "healthy"}
_QUALIFIERS = {"si", "sh", "sg", "type", "neg", "negative"}
_NO_DOSE = re.compile(r"\bdos.* 0(?:\.0+)?(?: ?[^\W\d]\S*)?$", re.IGNORECASE)
# Words that only number samples, as in GSM101. So many that they are a compendium are taken to differ.
_SERIAL = re.compile(
    r"\W*(?:[a-z]?|sample|array|profile|column|exp(?:eriment)?|gsm|[sed]r[rx])[\W_]*", re.IGNORECASE
)
_MOST_REPLICATES = 12
_SHEET = "Give --samples, a table with the columns sample and condition, and time if there is one."


def replicate_stems(names: Sequence[str], genes: Collection[str]) -> list[str]:
    """Each name less its replicate's mark. A last number or letter is one only where those count up.

    So ctrl_1, ctrl_2 are replicates. The doses drug_1, drug_10 are not, nor are mutants named after `genes`.
    """
    parsed, known = [without_replicate(name) for name in names], set(map(name_key, genes))
    found, all_marked = list(names), all(stem != name for (stem, _), name in zip(parsed, names, strict=True))
    for rows in positions(name_key(stem) for stem, _ in parsed).values():
        stem, counts = parsed[rows[0]][0], [count for row in rows if (count := parsed[row][1]) is not None]
        # Letters may be different things: drug_A and drug_B beside mock, or strain_A to strain_E alone.
        lettered = not any(names[row][-1:].isdecimal() for row in rows)
        if counts and (
            max(counts) > 2 * len(names)
            or max(counts) - min(counts) > 2 * len(rows)
            or (len(rows) == 1 and (counts != [1] or not all_marked))
            or all(name_key(names[row]) in known for row in rows)
            or (_SERIAL.fullmatch(stem) and (len(rows) > _MOST_REPLICATES or len(rows) == len(names)))
            or (lettered and (not all_marked or len(rows) == len(names)))
        ):
            continue
        for row in rows:
            found[row] = stem
    return Spellings(found).respell(found)


def in_named_groups(
    conditions: tuple[Condition, ...], genes: Collection[str], control: str | None
) -> tuple[tuple[Condition, ...], dict[str, list[str]]]:
    """Samples that have only names become the conditions that those show, if they show any.

    With the conditions come the new names of each one that was split.
    """
    tables = [one for one in conditions if one.samples]
    owners = [one for one in tables for _ in one.samples]
    names = [name for one in tables for name in one.samples]
    if any(count > 1 for count in Counter(name for one in tables for name in set(one.samples)).values()):
        # The same headings in several tables are not the same samples, and may be no samples at all.
        for one in tables:
            shared = [name for name in one.samples if names.count(name) > 1]
            if len({without_replicate(name)[0] for name in shared}) > 1:
                raise InputError(
                    f"Several tables have the headings {listing(shared, 4)}, which may be quantities and not "
                    "samples. Keep one of them in each with --column ignore=HEADING, or give --samples, "
                    "a table with the columns file, sample and condition."
                )
        names = [
            f"{one.name} {name}" if one.samples[1:] else one.name for one in tables for name in one.samples
        ]
    taken = {name_key(one.name) for one in conditions if not one.samples}
    stems = [stem or one.name for stem, one in zip(replicate_stems(names, genes), owners, strict=True)]
    stems = [stem + " (steady)" * (name_key(stem) in taken) for stem in stems]
    if not tables or not (_mostly_repeated(stems) or control or _usual_names(stems, _USUAL)):
        if tables:
            notices.warning("The samples have no times and no replicates, so each stands under its own name.")
        return conditions, {}
    values = np.hstack([one.values for one in tables])
    groups = [
        Condition(
            stem, np.full(len(rows), np.inf), values[:, rows], sample_names=tuple(names[at] for at in rows)
        )
        for stem, rows in positions(stems).items()
    ]
    shown = listing(f"{one.name} ({listing(one.sample_names, 4)})" for one in groups)
    notices.warning(
        f"The samples have no times, and were grouped by their names: {shown}. If that is wrong, or they "
        "come in pairs or batches, give --samples."
    )
    split = {name: [stems[at] for at in rows] for name, rows in positions(one.name for one in owners).items()}
    return (*(one for one in conditions if not one.samples), *groups), split


def _mostly_repeated(stems: list[str]) -> bool:
    return 2 * sum(size for size in Counter(stems).values() if size > 1) >= len(stems)


def _usual_names(names: Sequence[str], usual: set[str]) -> list[str]:
    """Those that say 'control', and nothing else that the others do not say too."""
    said = {name: set(words(name).split()) for name in names}
    allowed = usual | _QUALIFIERS | (set.intersection(*said.values()) if said else set())
    return [name for name, own in said.items() if (own & usual and own <= allowed) or _NO_DOSE.search(name)]


def with_references(data: Expression, required: bool = False) -> Expression:
    """With a control for each condition that has no start to be compared with, where names show one.

    A model needs that only for treated courses. Where it is `required`, a missing one is asked for.
    """
    named, controls = {one.name: one for one in data.conditions}, {one.control for one in data.conditions}
    free = [one for one in named.values() if not (one.control or one.corrected_by or one.name in controls)]
    lone = [one for one in free if required and not one.samples and np.unique(one.times).size == 1]
    late = [
        one
        for one in free
        if one not in lone and 0 < one.times.min() < np.inf and (required or not data.scale.relative)
    ]
    wild = [name for name, one in named.items() if not one.perturbed]
    usual, untreated = _usual_names(list(named), _USUAL), _usual_names(list(named), _UNTREATED)
    chosen = {}
    for series in (*lone, *late):
        meant = [name for name in untreated if named[name].same_strain(series)]
        meant = meant if series in late else usual if len(usual) == 1 or len(wild) > 1 else wild
        if len(meant) == 1 and meant[0] != series.name:
            control = named[meant[0]]
            covers = control.times.min() <= series.times.min() and series.times.max() <= control.times.max()
            if covers and not control.control and control.name not in chosen:
                chosen[series.name] = control.name
    for name in dict.fromkeys(chosen.values()):
        users = listing(user for user in chosen if chosen[user] == name)
        notices.warning(f"{name} was taken as the control of {users}. --control chooses another.")
    data = replace(
        data,
        conditions=tuple(replace(one, control=chosen.get(name, one.control)) for name, one in named.items()),
    )
    if required:
        settled = {*chosen, *chosen.values()}
        _ask_for_control(data, [one for one in lone if one.name not in settled])
        _explain(data, [one.name for one in late if one.name not in settled], untreated)
    return data


def _ask_for_control(data: Expression, lone: list[Condition]) -> None:
    """Ratios have their reference. Profiles with no replicates are described against their mean."""
    if data.scale.relative or not lone or len(data.conditions) == 1:
        return
    names = listing(one.name for one in lone)
    if any(one.control for one in data.conditions):
        raise InputError(f"These conditions have no control: {names}. Name it in the sheet's column control.")
    if len(lone) == 1:
        if not lone[0].perturbed and not any(one.perturbed and not one.is_course for one in data.conditions):
            notices.warning(f"{names} has one time and no control, so it is compared with nothing.")
    elif any(one.times.size > 1 for one in lone) or _mostly_repeated(
        replicate_stems([one.name for one in lone], data.genes)
    ):
        raise InputError(
            f"Say which condition the others are compared with: give --control, with one of {names}."
        )


def _explain(data: Expression, late: list[str], untreated: list[str]) -> None:
    """Say what each course is compared with, where there is a choice."""
    named = {one.name: one for one in data.conditions}
    kinds: dict[bool, list[str]] = {}
    for one in data.conditions:
        if control := named.get(one.control):
            responses = compares_responses(data, one, control)
            if one.baseline_stated and one.baseline.own and not data.scale.relative and not responses:
                raise InputError(
                    f"The baseline own compares responses, so {one.name} and {control.name} each need their "
                    "own samples at time 0, and later ones. Leave it out to compare their levels."
                )
            if one.is_course:
                kinds.setdefault(responses, []).append(f"{one.name} with {control.name}")
    for responses, pairs in kinds.items():
        what = "The changes since time 0" if responses else "The values"
        notices.warning(f"{what} are compared time for time: {listing(pairs)}.")
    if late:
        notices.warning(
            f"With no time 0 and no control, changes are counted from the first time: {listing(late)}."
        )
    elif len(untreated) == 1 < len(data.courses) and not kinds:
        notices.warning(
            f"Each course is compared with its own start. Give --control to compare with {untreated[0]}."
        )


def require_comparison(data: Expression) -> None:
    """Levels are compared with the mean of all samples only if nothing suggests that those are replicates."""
    if data.scale.relative:
        return
    first, *others = data.conditions
    if not others and not first.samples and np.unique(first.times).size == 1:
        raise InputError(
            "All samples seem to be replicates of one state "
            f"({listing(first.sample_names or [first.name], 4)}), so there is nothing to compare them with. "
            f"Add their controls, or say how they differ. {_SHEET}"
        )
    known = set(map(name_key, data.genes))
    names = [name for one in data.conditions for name in one.samples]
    unnumbered = positions(
        name if name_key(name) in known else re.sub(r"\d+|[ ._-][a-zA-Z]$", "", name) for name in names
    )
    alike = [
        names[row]
        for stem, rows in unnumbered.items()
        for row in rows
        if len(rows) > 1 and not (_SERIAL.fullmatch(stem) and len(rows) > _MOST_REPLICATES)
    ]
    if 2 * len(alike) > len(names) and not any(one.perturbed for one in data.conditions):
        raise InputError(
            f"Samples whose names differ only in a count may be replicates: {listing(alike, 4)}. {_SHEET}"
        )
