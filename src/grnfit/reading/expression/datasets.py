"""Any source of expression data, as a table and whatever else it says about its samples."""

import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grnfit.errors import InputError
from grnfit.reading.expression import annotated
from grnfit.reading.expression.counters import counter_of, read_counter
from grnfit.reading.expression.geo import is_series_matrix, read_series_matrix
from grnfit.reading.expression.samples import time_column
from grnfit.reading.tables import Table, read_table
from grnfit.reading.tables.files import read_bytes
from grnfit.reading.tables.sources import path_of
from grnfit.reading.tables.table import NO_REQUEST, Request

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


def open_dataset(
    source: Any, what: str, request: Request = NO_REQUEST, layer: str | None = None, scale: str | None = None
) -> Dataset:
    path = path_of(source)
    content = read_bytes(path) if path else b""
    if hasattr(source, "obs") and hasattr(source, "var_names"):
        tables = annotated.read_anndata(f"The {what} AnnData", source, layer, scale, request)
    elif content.startswith(_HDF5):
        tables = annotated.read_h5ad(str(path), content, layer, scale, request)
    else:
        return _tabular(read_table(source, what, request, content), path, layer)
    values, obs = (replace(table, request=request) for table in tables)
    body = obs.headed()
    keys = body.headings[1:]
    facts = {
        sample: dict(zip(keys, cells, strict=True)) for sample, *cells in map(body.row, range(len(body)))
    }
    return Dataset(values, path, facts, None if time_column(body) is None else obs)


def _tabular(table: Table, path: Path | None, layer: str | None) -> Dataset:
    if path and (counter := counter_of(table)):
        return Dataset(
            replace(read_counter(table, path, layer), request=table.request), path, counter=counter
        )
    if layer:
        raise InputError(f"--layer is for AnnData, and {table.name} is a table. Leave it out.")
    values, facts = read_series_matrix(table) if is_series_matrix(table) else (table, {})
    return Dataset(values, path, facts)
