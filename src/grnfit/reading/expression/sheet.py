"""Sample sheets, which say what the samples of a wide table are where their names do not."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.numerics import Floats
from grnfit.reading.expression import design, samples
from grnfit.reading.expression.datasets import each_source, open_expression
from grnfit.reading.expression.formats import SECOND_CHANNEL, ExpressionSource, names_file
from grnfit.reading.expression.references import replicate_stems
from grnfit.reading.expression.samples import SampleBlock
from grnfit.reading.expression.wide import WideTable
from grnfit.reading.headings import CONDITION, DELETED, REPLICATE, SAMPLE, TIME
from grnfit.reading.names import name_key, positions
from grnfit.reading.tables import Table, words
from grnfit.reading.times import SampleTime, are_ordinals, heading_unit, parse_time, parse_times, sample_name

if TYPE_CHECKING:
    import pandas as pd
_COLUMNS = ["sample", "time", "condition", "deleted", "baseline", "control", "batch", "description", "file"]
_FILE = "file", "files", "file name", "filename", "path"
_TIME_WORDS = {*TIME.synonyms, "hour", "day"}
_CONDITION_WORDS = {*CONDITION.synonyms, "treated", "agent", "stress"}


def _sample_column(table: Table) -> int | None:
    """R and pandas write the samples' names under no heading."""
    column = SAMPLE.column(table)
    has_names = not table.headings[0] and (column is None or table.is_text(0))
    column = table.find_column(_FILE) if column is None else column
    return 0 if has_names and not SAMPLE.chosen(table.headings, table.request) else column


def _times_from_treatment(table: Table, column: int | None, faults: Faults) -> tuple[Floats, str | None]:
    """Until the treatment the cells are at rest, so earlier samples are replicates of time 0."""
    if column is None:
        return np.full(len(table), np.inf), None
    early = np.array([bool(re.match(r"[-\u2212]\s*\.?\d", cell)) for cell in table.column(column)])
    if not early.any():
        return samples.column_times(table, column, faults)
    text, numbers = table.text.copy(), np.abs(table.numbers)
    text[early, column] = [cell[1:].strip() for cell in text[early, column].tolist()]
    times, unit = samples.column_times(replace(table, text=text, numbers=numbers), column, faults)
    notices.warning(
        f"{table.name}: {early.sum()} samples from before the treatment were taken as replicates of time 0. "
        "If the cells were not at rest then, count time from the first sample."
    )
    return np.where(early, 0.0, times), unit


class SampleSheet:
    """A sample sheet: a row for each sample to use, with its name, and its condition or time or both."""

    def __init__(self, table: Table, faults: Faults) -> None:
        table = table.starting_at(SAMPLE.row(table) or TIME.row(table) or 0).headed()
        if _sample_column(table) is None and table.lacks_corner:
            table = table.with_corner()
        if {"prev col", "del t"} <= set(map(words, table.headings)) and samples.time_column(table) is None:
            raise InputError(
                f"{table.name} is Inferelator's meta data, whose del.t is the time since the sample in "
                "prevCol. Add a column 'time' with the sum of del.t along each series, and a column "
                "'condition' that names the series. Keep only the rows of time series, and the columns "
                "condName, time and condition, and give --column sample=condName."
            )
        if not samples.states_design(table) or _sample_column(table) is None:
            raise InputError(
                f"{table.name} needs a header with 'sample', and 'condition' or 'time'. For other headings, "
                f"give {SAMPLE.advice}, {CONDITION.advice} or {TIME.advice}."
            )
        table = table.compact()  # a template's columns may be left empty
        column, time = _sample_column(table), samples.time_column(table)
        if column is None or not samples.states_design(table):
            raise InputError(f"{table.name}: fill in the name of each sample, and its condition or time.")
        file = table.find_column(_FILE)
        known = {column, time, file, *REPLICATE.columns(table)}
        known |= {*samples.describing_columns(table), *design.design_columns(table)}
        table.leave_out_all_but({*known, table.find_column(["description"])}, faults)
        for at, heading in enumerate(table.headings if time is None else ()):
            if at not in known and _says(heading, _TIME_WORDS) and len(set(table.column(at))) > 1:
                faults.add(
                    f"{table.name}: '{heading}' may hold the times. Give --column time='{heading}', or "
                    f"ignore='{heading}'."
                )

        self._table, self._column, self._faults = table, column, faults
        self._keys = list(map(name_key, table.names(column, faults, "sample")))
        self._files = [""] * len(table) if file is None else table.column(file)
        self._times, self._unit = _times_from_treatment(table, time, faults)
        self._groups = design.designed_groups(table, self._times, faults)
        self._batches = design.batches(table, faults)
        self._group_of = {row: group.label for group in self._groups for row in group.rows.tolist()}
        design.question_other_columns(table, known, self._groups, self._times, faults)
        self._unmatched = {row for row, key in enumerate(self._keys) if key}

    def blocks(self, table: Table, path: Path | None) -> list[SampleBlock]:
        wide = WideTable.by_samples(table, set(self._keys))
        present = wide.samples
        places = self._places(present, path)
        chosen = sorted({place for found in places.values() for place in found})
        if not chosen:
            raise InputError(f"{self._table.name} names no sample of {table.name} ({listing(present, 3)}).")
        self._unmatched -= places.keys()
        if others := [present[place] for place in sorted(set(range(len(present))) - set(chosen))]:
            notices.warning(
                f"{table.name}: samples that the sheet does not list were left out: {listing(others, 4)}."
            )
        genes, values = wide.take(chosen, genes=False).read({wide.label, *wide.measured}, self._faults)
        blocks: list[SampleBlock] = []
        for group in self._groups:
            if pairs := [(row, place) for row in group.rows.tolist() for place in places.get(row, ())]:
                rows, columns = np.array(pairs).T
                block = values[:, np.searchsorted(chosen, columns)]
                batches = tuple(self._batches[row] for row in rows.tolist() if self._batches)
                names = tuple(self._table.cell(row, self._column) for row in rows.tolist())
                blocks.append(
                    SampleBlock(
                        group,
                        genes,
                        self._times[rows],
                        self._unit,
                        block,
                        batches=batches,
                        sample_names=names,
                    )
                )
        return blocks

    def report_unmatched(self) -> None:
        """Once every table has been read."""
        problem = "the data have no sample '{cell}'. Correct it, or delete the row."
        self._table.report_rows(self._faults, sorted(self._unmatched), self._column, problem)

    def _places(self, present: list[str], path: Path | None) -> dict[int, list[int]]:
        """The samples that each row describes. A repeated name is paired in order, or has one row for all."""
        keys = set(self._keys)
        # featureCounts heads a column with the path of the sample's alignments.
        places = positions(
            name_key(one if name_key(one) in keys else sample_name(one, keys)) for one in present
        )
        for key, found_at in places.items():
            if key in keys and len({name_key(present[place]) for place in found_at}) > 1:
                paths = listing(present[place] for place in found_at)
                self._faults.add(
                    f"{self._table.name}: one name fits {paths}. Write each sample's whole heading."
                )
        files = {"", *((str(path), path.name, path.stem) if path else ())}
        for row, key in enumerate(self._keys):
            cell = self._files[row] or self._table.cell(row, self._column)
            if path and len(present) == 1 and names_file(cell, path, present[0]):
                places[key] = [0]
                files.add(self._files[row])
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(self._keys):
            if key in places and self._files[row] in files:
                rows.setdefault(key, []).append(row)
        found = {}
        for key, listed in rows.items():
            if len(listed) == len(places[key]):
                found.update({row: [place] for row, place in zip(listed, places[key], strict=True)})
                continue
            found.update(dict.fromkeys(listed, places[key]))
            # Several conditions may start from one sample.
            if len({self._group_of[row] for row in listed}) < len(listed) or self._times[listed].any():
                problem = (
                    "sample {cell} already has a row above. Keep one, unless conditions share it at time 0."
                )
                self._table.report_rows(self._faults, listed[1:], self._column, problem)
        return found


def sample_template(source: Any, layer: str | None = None) -> "pd.DataFrame":
    """A row for each sample, with the time and condition that its name or description states."""
    import pandas as pd

    faults, rows = Faults(), []
    sources = each_source(source)
    for one in sources:
        with faults.collecting():
            rows += _rows(open_expression(one, "expression", layer=layer, among=sources))
    faults.raise_if_any()
    sheet = pd.DataFrame(rows, columns=_COLUMNS if len(sources) > 1 else _COLUMNS[:-1], dtype=object)
    return sheet.where(sheet.notna(), "")


def _rows(dataset: ExpressionSource) -> list[dict[str, str]]:
    values: dict[str, set[str]] = {}
    for facts in dataset.facts.values():
        for key, value in facts.items():
            values.setdefault(key, set()).add(value)
    rows = []
    samples = WideTable.by_samples(dataset.table).samples
    may_count = bool(dataset.facts) or are_ordinals(samples)
    titles = [dataset.facts.get(sample, {}).get("title", sample) for sample in samples]
    stems = replicate_stems(titles, ())
    for sample, named, stem in zip(samples, parse_times(titles), stems, strict=True):
        facts = dataset.facts.get(sample, {})
        telling = {key: value for key, value in facts.items() if value and len(values[key]) > 1}
        # What the other channel holds says what a ratio means, even if it is always the same.
        shown = facts if any(key.endswith(SECOND_CHANNEL) for key in facts) else telling
        if may_count and named and not named.unit:
            named = None  # a title such as T1 may only count the samples
        time = _stated_time(telling if any(_says(key, _TIME_WORDS) for key in telling) else facts) or named
        condition = [
            value
            for key, value in telling.items()
            if _says(key, _CONDITION_WORDS) and not _says(key, _TIME_WORDS)
        ]
        deleted = (value for key, value in facts.items() if DELETED.fits(words(key), dataset.table.request))
        rows.append(
            {
                "sample": sample,
                "time": f"{time.value:.10g} {time.unit or ''}".strip() if time else "",
                "condition": " ".join(dict.fromkeys(condition))
                or (named.context if named else stem * (stems.count(stem) > 1)),
                "deleted": next(deleted, ""),
                "description": "; ".join(f"{key}: {value}" for key, value in shown.items()),
                "file": str(dataset.path or ""),
            }
        )
    return rows


def _says(key: str, wanted: set[str]) -> bool:
    return not wanted.isdisjoint(words(key).split())


def _stated_time(facts: dict[str, str]) -> SampleTime | None:
    """From the one characteristic that is a time, such as 'time (min): 15'."""
    times = {
        time._replace(unit=time.unit or heading_unit(key.removesuffix(SECOND_CHANNEL)))
        for key, value in facts.items()
        if _says(key, _TIME_WORDS) and (time := parse_time(value))
    }
    return times.pop() if len(times) == 1 else None
