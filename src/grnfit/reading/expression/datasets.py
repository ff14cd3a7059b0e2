"""Any source of expression data, as a table and whatever else it says about its samples."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grnfit.errors import InputError
from grnfit.reading.expression import annotated, counters, geo
from grnfit.reading.expression.samples import time_column
from grnfit.reading.tables import Table, read_table
from grnfit.reading.tables.files import read_bytes
from grnfit.reading.tables.sources import path_of

_HDF5 = b"\x89HDF"


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    path: Path | None
    facts: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample, where its name is only a code
    sheet: Table | None = None  # a sample sheet that the source holds itself
    counter: str | None = None  # the program that wrote this file for a single sample

    @property
    def sheet_advice(self) -> str:
        if self.path is None:
            return "Describe the samples in a table of sample, time and condition, and pass it as samples=."
        if self.counter:
            return (
                f"It is {self.counter}'s counts of one sample, with no header. Run `grnfit check` with every "
                "--expression and --write-samples samples.csv, complete that sheet, and add --samples "
                "samples.csv."
            )
        return (
            f"Run `grnfit check --expression {shlex.quote(str(self.path))} --write-samples samples.csv`, "
            "complete that sheet, and add --samples samples.csv."
        )


def open_dataset(source: Any, what: str, layer: str | None, scale: str | None = None) -> Dataset:
    path = path_of(source)
    content = read_bytes(path) if path else b""
    if hasattr(source, "obs") and hasattr(source, "var_names"):
        return _annotated(None, *annotated.read_anndata(f"The {what} AnnData", source, layer, scale))
    if content.startswith(_HDF5):
        return _annotated(path, *annotated.read_h5ad(str(path), content, layer, scale))
    table = read_table(source, what, content)
    if path and (counter := counters.counter_of(table)):
        return Dataset(counters.read_counter(table, path, layer), path, counter=counter)
    if layer:
        raise InputError(f"--layer is for AnnData, and {table.name} is a table. Leave it out.")
    if geo.is_series_matrix(table):
        values, facts = geo.read_series_matrix(table)
        return Dataset(values, path, facts)
    return Dataset(table, path)


def _annotated(path: Path | None, values: Table, obs: Table) -> Dataset:
    body = obs.headed()
    keys = body.headings[1:]
    facts = {
        sample: dict(zip(keys, cells, strict=True)) for sample, *cells in map(body.row, range(len(body)))
    }
    return Dataset(values, path, facts, None if time_column(body) is None else obs)
