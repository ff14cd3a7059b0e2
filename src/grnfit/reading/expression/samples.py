"""Sample annotation within a table: times, conditions and deletions."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from grnfit.errors import Faults, listing, notices
from grnfit.expression import Baseline
from grnfit.expression.measurements import Forced
from grnfit.expression.scales import OWN, WILD_TYPE
from grnfit.numerics import Floats, Ints
from grnfit.reading.headings import (
    BASELINE,
    BATCH,
    CONDITION,
    DELETED,
    DOSE,
    IGNORED,
    KNOCKDOWN,
    OVEREXPRESSED,
    SAMPLE,
    STIMULUS,
    TIME,
    TRANSCRIPT,
)
from grnfit.reading.names import Spellings, positions
from grnfit.reading.tables import MISSING, Table, words
from grnfit.reading.times import (
    SECONDS,
    SampleTime,
    are_ordinals,
    finest,
    heading_unit,
    parse_time,
    parse_times,
)

_WILD_TYPE = {"wt", "wild type", "wild-type", "wildtype"}
_MOST_ARMS = 20
_AMOUNT = r"(?:[pnu\u00b5\u03bcm] ?(?:m|mol|g)|gy|i?u)(?:[ /](?:per )?(?:[umd]? ?l|kg))?"
_DOSE_HEADING = re.compile(rf"\b(?:doses?|dosage|conc|concentration|moi|temperature)\b|\w {_AMOUNT}$")
_DOSE_CELL = re.compile(rf"\d ?{_AMOUNT}$", re.IGNORECASE)
_DOSE_IN_TEXT = re.compile(rf"(?<![a-z\d.])[\d.]+ ?{_AMOUNT}(?![^\W_])", re.IGNORECASE)
# What was measured in a sample, as in 'tumor size: 12 mm'.
_MEASURE = re.compile(r"\b(size|diameter|weight|mass|input|yield)\s*:[^;,]*", re.IGNORECASE)
_CLOCK = re.compile(r"(?<![a-z])[zc]t(?![a-z])|\d:\d\d|clock|time of day| [0-2]\d[0-5]\d$", re.IGNORECASE)
_NO_DELETION = MISSING | _WILD_TYPE
_BASELINES: dict[str, Baseline] = {OWN: OWN, **dict.fromkeys(_WILD_TYPE, WILD_TYPE)}


@dataclass(frozen=True)
class Intervention:
    """The intervention in one condition, and its control, as a sample sheet states them."""

    forced: tuple[Forced, ...] = ()
    treatment: str = ""
    stimulus: tuple[float, float] | None = None
    control: str = ""


@dataclass(frozen=True, eq=False)
class ConditionRows:
    """The rows of a table that belong to one condition."""

    label: str  # the table's name for the condition, if it has one
    deleted: tuple[str, ...]
    baseline: Baseline | None
    rows: Ints
    intervention: Intervention | None = None  # only a sample sheet has one


@dataclass(frozen=True, eq=False)
class SampleBlock:
    """The samples of one condition in one table, before tables are merged."""

    group: ConditionRows
    genes: list[str]
    times: Floats
    unit: str | None
    values: Floats  # genes x samples
    series: int | None = None  # its number, where the time column starts over
    samples: tuple[str, ...] = ()  # their names, where those are all that is known of them
    batches: tuple[tuple[str, ...], ...] = ()
    sample_names: tuple[str, ...] = ()


def time_column(table: Table) -> int | None:
    return next(iter(TIME.ranked(table)), None)


def states_design(table: Table) -> bool:
    """Whether a table of samples says anything that could group them."""
    roles = TIME, CONDITION, DELETED, DOSE, STIMULUS, OVEREXPRESSED, KNOCKDOWN
    return bool([column for role in roles for column in role.columns(table)])


def describing_columns(table: Table) -> set[int | None]:
    """The columns that `groups` reads."""
    return {*CONDITION.columns(table), DELETED.column(table), BASELINE.column(table), *IGNORED.columns(table)}


def split_genes(text: str) -> tuple[str, ...]:
    """A semicolon always parts names. A comma or a plus does, except in a name such as ARG5,6."""
    genes = []
    for piece in text.split(";"):
        first, *rest = map(str.strip, re.split(r",|(?<=\w)\s*\+", piece))
        is_one = not first.isdigit() and all(map(str.isdigit, rest))
        genes += [piece.strip()] if is_one else [first, *rest]
    return tuple(filter(None, genes))


def deleted_genes(cell: str) -> tuple[str, ...]:
    return () if cell.casefold() in _NO_DELETION else split_genes(cell)


def groups(table: Table, faults: Faults) -> list[ConditionRows]:
    """The table's conditions, in order. Without a condition column, each deletion is a condition."""
    named = [table.names(column, faults, "condition") for column in CONDITION.columns(table)]
    labels = [" ".join(parts) for parts in zip(*named, strict=True)] or [""] * len(table)
    labels = Spellings(labels).respell(labels)
    column = DELETED.column(table)
    cells = [""] * len(table) if column is None else table.column(column)
    cells = Spellings(cells).respell(cells)
    deletions = {cell: deleted_genes(cell) for cell in set(cells)}
    if not named and any(deletions.values()):
        names = {
            cell: f"{'+'.join(genes)} deleted" if genes else "wild type" for cell, genes in deletions.items()
        }
        labels = [names[cell] for cell in cells]

    baselines, found = _baselines(table, faults), []
    for label, rows in positions(labels).items():
        # A deletion may be written on one row of its condition alone.
        stated = list(dict.fromkeys(deletions[cells[row]] for row in rows if cells[row]))
        if len(set(map(frozenset, stated))) > 1:
            faults.add(
                f"{table.name}: the rows of condition {label} disagree on what is deleted "
                f"({listing('+'.join(genes) or 'nothing' for genes in stated)}). Give each its own condition."
            )
        against = {baselines[row] for row in rows} - {None}
        if len(against) > 1:
            faults.add(f"{table.name}: the rows of condition {label} disagree on the baseline. Keep one.")
        found.append(
            ConditionRows(label, stated[0] if stated else (), next(iter(against), None), np.array(rows))
        )
    return found


def _baselines(table: Table, faults: Faults) -> list[Baseline | None]:
    column = BASELINE.column(table)
    if column is None:
        return [None] * len(table)
    cells = table.column(column)
    known = {cell: _BASELINES[words(cell)] for cell in set(cells) if words(cell) in _BASELINES}
    odd = [row for row, cell in enumerate(cells) if cell not in known and cell.casefold() not in MISSING]
    table.report_rows(faults, odd, column, "'{cell}' is not a baseline. Write own or wild-type.")
    return list(map(known.get, cells))


def column_times(table: Table, column: int, faults: Faults) -> tuple[Floats, str | None]:
    times = table.numbers[:, column].copy()
    unit = heading_unit(table.headings[column])
    rows = np.flatnonzero(~np.isfinite(times))
    if len(rows):
        labels = table.rows(rows).column(column)
        parsed = {label: _plain_time(label) for label in set(labels)}
        spelled = [SampleTime(value, unit) for value in times.tolist()]
        for row, label in zip(rows, labels, strict=True):
            spelled[row] = parsed[label] or SampleTime(np.nan, unit)
        times, unit = in_one_unit(table, spelled, faults)
    wrong, filled = ~(times >= 0), table.columns([column]).filled[:, 0]
    problem = "the time is missing. Fill it in, or delete the row."
    table.report_rows(faults, np.flatnonzero(~filled), column, problem)
    problem = "'{cell}' is not a time. Write a number from 0 up, such as 15 or 15 min."
    table.report_rows(faults, np.flatnonzero(wrong & filled), column, problem)
    firsts = np.sort(np.unique(times, return_index=True)[1])
    if not wrong.any() and len(firsts) and firsts[np.argmin(times[firsts])]:
        labels = table.rows(firsts).column(column)
        _question_midnight(table, labels, times[firsts], unit, faults, table.headings[column])
    return times, unit


def _plain_time(label: str) -> SampleTime | None:
    time = parse_time(label)
    # A bare number that the table did not accept has an ambiguous decimal mark.
    return time if time and not time.context and re.search(r"[^\d.,]", label) else None


def heading_times(table: Table, faults: Faults, advice: str = "") -> tuple[Floats, str | None]:
    """The time of each column. `advice` says what else to do where the headings are not a plain series."""
    assert table.header
    parsed = parse_times(_unnumbered(table.header, faults))
    _refuse_doubtful(table.header, parsed, faults, advice)
    contexts = {time.context: label for time, label in zip(parsed, table.headings, strict=True) if time}
    if len(contexts) > 1:
        faults.add(
            f"{table.name}: the headings seem to mix experiments ({listing(contexts.values(), 3)}). "
            f"{advice or 'Head each column with its time alone.'}"
            + f" To leave a column out, give {IGNORED.advice}."
            * bool(advice)
        )
        return np.full(len(parsed), np.nan), None
    wrong = [column for column, time in enumerate(parsed) if time is None]
    early = [column for column, time in enumerate(parsed) if time and time.value < 0]
    problem = "the heading '{cell}' is not a time from 0 up, but negative. Count time from the first sample."
    table.report_headings(faults, early, problem)
    problem = "the heading '{cell}' is not a time. Write a number from 0 up, such as 15 or 15 min."
    table.report_headings(faults, wrong, problem)
    if advice and (wrong or early):
        faults.add(
            f"{table.name}: to keep these headings, give a sample sheet. {advice} To leave one out, give "
            f"{IGNORED.advice}."
        )
    times, unit = in_one_unit(table, [time or SampleTime(np.nan) for time in parsed], faults)
    labels = table.headings
    is_alphabetical = labels == sorted(labels) and not times[:1] > times.min(initial=np.inf)
    if not wrong and not is_alphabetical:
        # A series that starts over under a new replicate's mark is no second day.
        for rows in positions(_replicate_mark(label) for label in labels).values():
            if _question_midnight(table, [labels[at] for at in rows], times[rows], unit, faults):
                break
    return times, unit


def _replicate_mark(label: str) -> str:
    """What a label says beside its clock time, less the number that pandas or R gives a repeat."""
    return re.sub(r"(?i)[zc]t[ ._]?[\d.]+|\d+(:\d\d)+(\.\d+)?|^[\d.]+|[\d.]+(?= ?h)", "", label)


def _question_midnight(
    table: Table, labels: list[str], times: Floats, unit: str | None, faults: Faults, heading: str = ""
) -> bool:
    """Times that fall by half the clock or more may have gone round it, so they cannot be sorted.

    Either their labels are those of a clock, or they would then be evenly spaced.
    """
    if not (falls := np.flatnonzero(np.diff(times) < 0)).size:
        return False
    is_clock = all(_CLOCK.search(f"{words(heading)} {label}") for label in labels)
    hours = times * SECONDS[unit or "hours"] / SECONDS["hours"]
    if unit is None and times.max() >= 1200:  # as in 2230
        hours = times // 100 + times % 100 / 60
    steps = np.diff(hours)
    is_one_round = len(set(hours.tolist())) > np.count_nonzero(steps)  # times that come again are replicates
    is_dial = is_clock and is_one_round and ":" in labels[0] and 1 <= hours.min() <= hours.max() < 13
    period = 12 if is_dial else 24
    onward = steps[steps != 0] % period
    is_even = (
        is_one_round and len(onward) > 1 and np.allclose(onward, onward[0]) and 0 < onward[0] < period / 2
    )
    # No clock shows 24, and in 6, 12, 18, 0 a control is listed last.
    is_even = is_even and hours.max() < 24 and not (hours[-1] == 0 and hours[0] == onward[0])
    if asks := bool(hours.max() <= 24 and (steps[falls] <= -period / 2).all() and (is_clock or is_even)):
        before, after = labels[falls[0]], labels[falls[0] + 1]
        faults.add(
            f"{table.name}: {after} comes after {before}, so it may be "
            f"{'on the next day' if period == 24 else 'past noon or midnight'}. If it is, count the hours on "
            f"({hours[falls[0]]:g}h and then {hours[falls[0] + 1] + period:g}h), here or in a sample sheet. "
            "If it is not, put the samples in order of time."
        )
    return asks


def _refuse_doubtful(header: Table, times: list[SampleTime | None], faults: Faults, advice: str) -> None:
    """Headings that parse as times, but more likely count samples or hold a slip of the finger."""
    labels = header.row(0)
    counts = Counter(time.value for time in times if time)
    if are_ordinals(labels):
        faults.add(
            f"{header.name}: the headings {listing(labels, 3)} may number the time points rather than give "
            f"their times. Head each column with its time, such as 15 or 15 min. {advice}".strip()
        )
    # 't3O' and '3 0' read as replicates of time 3, but nothing else is at that time, or marked that way.
    marked = [
        (column, time)
        for column, (label, time) in enumerate(zip(labels, times, strict=True))
        if time and not time.unit and re.fullmatch(r"\D*\d+(?:[a-z]\d*| \d+)", label, re.IGNORECASE)
    ]
    if 2 * len(marked) <= len(labels):
        lone = [(0, column) for column, time in marked if counts[time.value] == 1]
        header.report(faults, lone, "the heading '{cell}' looks like a mistyped time. Write the time alone.")


def _value(label: str) -> float:
    return time.value if (time := parse_time(label)) else np.nan


def _unnumbered(header: Table, faults: Faults) -> list[str]:
    """Without the numbers of replicates: 15, 15.1, 15.2, as pandas and R rename repeats, or T15.1, T15.2."""
    labels = header.row(0)
    texts = header.text[0].tolist()
    split = [(base, count) for base, _, count in (text.rpartition(".") for text in texts)]
    counts: dict[str, list[str]] = {}
    for base, count in split:
        if base and count == str(len(counts.get(base, ())) + 1):
            counts.setdefault(base, []).append(count)
    are_all_first = len(counts) == len(labels) > 2
    runs = {base: run for base, run in counts.items() if base in labels or len(run) > 1 or are_all_first}
    longest = max(map(len, runs.values()), default=0)
    # A replicate may have been dropped, which leaves T15.2 alone, or T15.1 and T15.3.
    marks = set(map(str, range(1, longest + 1)))
    has_gaps = len(runs) > 1 or np.isnan(header.numbers).all()
    originals, renamed = [], {}
    for label, (base, count) in zip(labels, split, strict=True):
        is_mark = count in marks and label not in runs and (base in runs or (has_gaps and count != "5"))
        if is_mark and _value(base) != _value(label) and not np.isnan(_value(base)):
            renamed[base] = label
        originals.append(base if is_mark and (base in labels or base in renamed) else label)
    if not renamed:
        return originals
    steps = np.diff(list(map(_value, labels)))
    is_even = len(steps) > 1 and np.allclose(steps, steps[0])
    if set(renamed) == {"0"} or is_even or all(base not in runs for base in renamed):
        return labels
    for base, label in list(renamed.items())[:1]:
        if len(renamed) == 1 or are_all_first:
            faults.add(
                f"{header.name}: the heading {label} may be a time, or a replicate of {base}. "
                f"Write {label}0 for a time, or {base} for a replicate."
            )
        else:
            notices.warning(f"{header.name}: headings such as {label} were read as replicates of {base}.")
    return originals


def in_one_unit(table: Table, times: list[SampleTime], faults: Faults) -> tuple[Floats, str | None]:
    units = {time.unit for time in times if time.unit}
    unit = finest(units)
    if unit is None or len(units) == 1:
        return np.array([time.value for time in times]), unit
    if bare := [f"{time.value:g}" for time in times if time.unit is None and time.value > 0]:
        faults.add(f"{table.name}: times are in several units, so these need one too: {listing(bare)}.")
    notices.warning(f"{table.name}: times are in several units, and were all converted to {unit}.")
    return np.array([time.value * SECONDS[time.unit or unit] / SECONDS[unit] for time in times]), unit


def names_dose(heading: str) -> bool:
    """Whether a heading is of an amount of treatment, such as drug_uM, and not of the sample's RNA."""
    plain = words(re.sub(r"[()\[\]]", " ", heading))
    return bool(_DOSE_HEADING.search(plain)) and not re.search(r"\b(rna|c?dna|lib|library)\b", plain)


def may_be_dose(table: Table, column: int) -> bool:
    """By its heading, its cells' units, or a few round numbers that start at 0 or span a wide range."""
    cells = set(table.column(column))
    amounts = [one for one in cells if _DOSE_CELL.search(_MEASURE.sub("", one))]
    if names_dose(table.headings[column]) or 2 * len(amounts) >= len(cells):
        return True
    levels = np.unique(table.numbers[:, column])
    is_round = len(levels) <= _MOST_ARMS and all(float(f"{one:.3g}") == one >= 0 for one in levels.tolist())
    return bool(is_round and levels[-1] >= 50 * levels[0] and (np.diff(levels) != 1).any())


def doses_in(text: str) -> str:
    """The amounts that a text states, as in 'drug 10 nM rep2'."""
    return ";".join(_DOSE_IN_TEXT.findall(_MEASURE.sub("", text))).replace(" ", "")


def as_condition(table: Table, heading: str) -> str:
    """The options that add a column to the conditions. One alone would put the others out."""
    headings = [*(table.headings[at] for at in CONDITION.columns(table)), heading]
    return " ".join(f"--column condition={shlex.quote(one)}" for one in headings)


def question_columns(table: Table, unused: Iterable[int], alike: Ints, times: Floats, faults: Faults) -> None:
    """Rows with one code in `alike` are to be pooled. A column that parts them may be an arm or a dose."""
    if len(np.unique(alike)) == len(alike):
        return
    for column in unused:
        heading = table.headings[column]
        if not heading or BATCH.fits(heading, table.request) or SAMPLE.fits(heading, table.request):
            continue
        levels, codes = np.unique(table.column(column), return_inverse=True)
        parts = len(np.unique(alike * len(levels) + codes))
        recurs = len(set(zip(codes.tolist(), times.tolist(), strict=True))) >= 2 * len(levels)
        is_arm = (recurs or parts < len(alike)) and len(levels) <= _MOST_ARMS
        is_named = TRANSCRIPT.fits(heading, table.request) or names_dose(heading)
        if parts > len(np.unique(alike)) and (is_arm or is_named or may_be_dose(table, column)):
            faults.add(
                f"{table.name}: the column '{heading}' ({listing(levels.tolist(), 3)}) tells apart rows that "
                f"would be pooled. Give {as_condition(table, heading)}, or replicate= or ignore= "
                "in the same way."
            )


def series_starts(times: Floats) -> list[int]:
    """The rows, after the first, at which time starts over. Rows that are only out of order start nothing."""
    if len(set(times.tolist())) == len(times):
        return []
    starts: list[int] = []
    first, seen, risen = times[0], {times[0]}, False
    for row, (before, time) in enumerate(pairwise(times.tolist()), start=1):
        if time < before and (time in seen or (risen and time < first)):
            starts.append(row)
            first, seen, risen = time, set(), False
        risen |= time > before
        seen.add(time)
    return starts
