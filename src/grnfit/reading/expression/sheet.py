"""Sample sheets, which say what the samples of a wide table are where their names do not."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from grnfit.errors import Faults, InputError, listing, notices
from grnfit.numerics import Floats
from grnfit.reading.expression import design, samples
from grnfit.reading.expression.layouts import is_text, sample_columns
from grnfit.reading.expression.samples import Course
from grnfit.reading.headings import (
    GENE,
    REPLICATE,
    SAMPLE,
    TIME,
)
from grnfit.reading.jobs import naming_column, usable_rows
from grnfit.reading.labels import sample_name
from grnfit.reading.names import column_genes, name_key, row_genes
from grnfit.reading.tables import Table, words


@dataclass(frozen=True, eq=False)
class Wide:
    """A headed table whose samples are known by name alone."""

    table: Table
    label: int  # the column that names the rows
    row_per_sample: bool

    @classmethod
    def of(cls, table: Table, expected: Collection[str] = ()) -> "Wide":
        """`expected` has the keys of samples, which show which way round the table is."""
        table = table.untitled((*GENE, *SAMPLE)).headed()
        corner = words(table.headings[0])
        known = ("", *GENE, *SAMPLE)
        if not table.headings[-1] and corner not in known and is_text(table, 0):
            table = table.with_corner()
        across, down = (
            sum(name_key(name) in expected for name in names) for names in (table.headings, table.column(0))
        )
        if down > across or (down == across and corner in SAMPLE):
            return cls(table, 0, True)
        return cls(table, naming_column(table) or 0, False)

    @cached_property
    def measured(self) -> dict[int, str]:
        """The heading of each column of values."""
        if not self.row_per_sample:
            headings = self.table.headings
            return {column: headings[column] for column in sample_columns(self.table, self.label)}
        return {
            column: heading
            for column, heading in enumerate(self.table.headings)
            if heading and column != self.label and not is_text(self.table, column)
        }

    def samples(self) -> dict[int, str]:
        """Each sample's name, by its row or column."""
        return dict(enumerate(self.table.column(self.label))) if self.row_per_sample else self.measured

    def read(self, chosen: list[int], faults: Faults) -> tuple[list[str], Floats]:
        """The genes, and their values in these samples."""
        table, measured = self.table, list(self.measured)
        table.leave_out_all_but({self.label, *measured}, faults)
        if self.row_per_sample:
            cells = table.rows(chosen).columns(measured)
            return column_genes(cells, faults), cells.values(faults).T
        table = usable_rows(table, self.label, chosen)
        return row_genes(table, self.label, faults), table.columns(chosen).values(faults)


def _sample_column(table: Table) -> int | None:
    """R and pandas write the samples' names under no heading."""
    column = SAMPLE.column(table)
    is_chosen = column is not None and SAMPLE.rank(table.headings[column]) == -1
    has_names = not table.headings[0] and (column is None or is_text(table, 0))
    return 0 if has_names and not is_chosen else column


def _times_from_treatment(table: Table, column: int, faults: Faults) -> tuple[Floats, str | None]:
    """Until the treatment the cells are at rest, so earlier samples are replicates of time 0."""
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
    """A row for each sample to use: its name and time, and what else tells it from the others."""

    def __init__(self, table: Table, faults: Faults) -> None:
        table = table.starting_at(SAMPLE.row(table) or TIME.row(table) or 0).headed()
        if not table.headings[-1] and table.headings[0] and _sample_column(table) is None:
            table = table.with_corner()
        if _sample_column(table) is None or samples.time_column(table) is None:
            raise InputError(
                f"{table.name} needs a header with 'sample' and 'time'. For other headings, give "
                f"{SAMPLE.advice} or {TIME.advice}."
            )
        table = table.compact()  # a template's columns may be left empty
        column, time = _sample_column(table), samples.time_column(table)
        if column is None or time is None:
            raise InputError(f"{table.name}: fill in the name and the time of each sample.")
        file = table.find_column(["file"])
        known = {column, time, file, table.find_column(["description"]), *REPLICATE.columns(table)}
        known |= {*samples.describing_columns(table), *design.design_columns(table)}
        table.leave_out_all_but(known, faults)

        self._table, self._column, self._faults = table, column, faults
        self._keys = list(map(name_key, table.names(column, faults, "sample")))
        self._files = [""] * len(table) if file is None else table.column(file)
        self._times, self._unit = _times_from_treatment(table, time, faults)
        self._groups = design.designed_groups(table, self._times, faults)
        self._batches = design.batches(table, faults)
        self._group_of = {row: group.label for group, _ in self._groups for row in group.rows.tolist()}
        design.question_other_columns(table, known, [group for group, _ in self._groups], self._times, faults)
        self._unmatched = {row for row, key in enumerate(self._keys) if key}

    def courses(self, table: Table, path: Path | None) -> list[Course]:
        wide = Wide.of(table, set(self._keys))
        present = wide.samples()
        places = self._places(present, path)
        chosen = sorted({place for found in places.values() for place in found})
        if not chosen:
            raise InputError(
                f"{self._table.name} names no sample of {table.name} ({listing(present.values(), 3)})."
            )
        self._unmatched -= places.keys()
        if others := [present[place] for place in sorted(present.keys() - set(chosen))]:
            notices.warning(
                f"{table.name}: samples that the sheet does not list were left out: {listing(others, 4)}."
            )
        genes, values = wide.read(chosen, self._faults)
        courses: list[Course] = []
        for group, planned in self._groups:
            if pairs := [(row, place) for row in group.rows.tolist() for place in places.get(row, ())]:
                rows, columns = np.array(pairs).T
                block = values[:, np.searchsorted(chosen, columns)]
                batches = tuple(self._batches[row] for row in rows.tolist() if self._batches)
                course = group, genes, self._times[rows], self._unit, block
                courses.append(design.SheetCourse(*course, design=planned, batches=batches))
        return courses

    def report_unmatched(self) -> None:
        """Once every table has been read."""
        cells = [(row, self._column) for row in sorted(self._unmatched)]
        self._table.report(
            self._faults, cells, "the data have no sample '{cell}'. Correct it, or delete the row."
        )

    def _places(self, present: dict[int, str], path: Path | None) -> dict[int, list[int]]:
        """The samples that each row describes. A repeated name is paired in order, or has one row for all."""
        places: dict[str, list[int]] = {}
        for place, name in present.items():
            # featureCounts heads a column with the path of the sample's alignments.
            key = name_key(name if name_key(name) in self._keys else sample_name(name, self._keys))
            places.setdefault(key, []).append(place)
        for key, found_at in places.items():
            if key in self._keys and len({name_key(present[place]) for place in found_at}) > 1:
                paths = listing(present[place] for place in found_at)
                self._faults.add(
                    f"{self._table.name}: one name fits {paths}. Write each sample's whole heading."
                )
        files = {"", *((str(path), path.name, path.stem) if path else ())}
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
            shared = (
                len({self._group_of[row] for row in listed}) == len(listed) and not self._times[listed].any()
            )
            again = [] if shared else [(row, self._column) for row in listed[1:]]
            self._table.report(
                self._faults,
                again,
                "sample {cell} already has a row above. Keep one, unless conditions share it at time 0.",
            )
        return found
