"""Any source of expression data, as a table and whatever else it says about its samples."""

import io
import math
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from grnfit.errors import InputError, listing, needing_extra, notices
from grnfit.reading.expression import geo
from grnfit.reading.expression.samples import time_column
from grnfit.reading.tables import Table, read_table
from grnfit.reading.tables.files import check_cells, read_bytes
from grnfit.reading.tables.frames import read_frame
from grnfit.reading.tables.sources import path_of

_HDF5 = b"\x89HDF"


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    path: Path | None
    facts: dict[str, dict[str, str]] = field(default_factory=dict)  # by sample, where its name is only a code
    sheet: Table | None = None  # a sample sheet that the source holds itself

    @property
    def sheet_advice(self) -> str:
        if self.path is None:
            return "Describe the samples in a table of sample, time and condition, and pass it as samples=."
        return (
            f"Run `grnfit check --expression {shlex.quote(str(self.path))} --write-samples samples.csv`, "
            "complete that sheet, and add --samples samples.csv."
        )


def open_dataset(source: Any, what: str, layer: str | None) -> Dataset:
    path = path_of(source)
    content = read_bytes(path) if path else b""
    if hasattr(source, "obs") and hasattr(source, "var_names"):
        return _annotated(None, *_read_anndata(f"The {what} AnnData", source, layer))
    if content.startswith(_HDF5):
        return _annotated(path, *_read_h5ad(str(path), content, layer))
    table = read_table(source, what, content)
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


def _read_h5ad(name: str, content: bytes, layer: str | None) -> tuple[Table, Table]:
    """Only the one matrix is unpacked, and only once its size is known to be within the limit."""
    with needing_extra("anndata", f"To read {name}, install AnnData"):
        import h5py
        from anndata.io import read_elem
    try:
        with h5py.File(io.BytesIO(content)) as file:
            matrix = _matrix(name, file.get("X"), file.get("layers", {}), layer)
            check_cells(name, math.prod(map(int, matrix.attrs.get("shape", getattr(matrix, "shape", ())))))
            log1p = read_elem(file["uns/log1p"]) if "uns/log1p" in file and not layer else None
            return _tables(
                name, read_elem(matrix), read_elem(file["obs"]), read_elem(file["var"]).index, log1p
            )
    except (OSError, KeyError, AttributeError) as error:
        raise InputError(
            f"{name} is not a readable AnnData file ({error}). Save it with write_h5ad."
        ) from error


def _read_anndata(name: str, data: Any, layer: str | None) -> tuple[Table, Table]:
    """A table of genes by samples, and one that describes the samples."""
    check_cells(name, data.n_obs * data.n_vars)
    matrix = _matrix(name, data.X, data.layers, layer)
    return _tables(name, matrix, data.obs, data.var_names, None if layer else data.uns.get("log1p"))


def _matrix(name: str, main: Any, layers: Any, layer: str | None) -> Any:
    matrix = layers.get(layer) if layer else main
    named = [key for key in layers if key is not None]  # newer AnnData lists X as the layer None
    if matrix is None:
        wanted = f"layer {layer}" if layer else "X"
        raise InputError(f"{name} has no {wanted}. Its layers, for --layer: {listing(named) or 'none'}.")
    if not layer and named:
        notices.warning(f"{name}: the values are those of X. --layer chooses another: {listing(named)}.")
    return matrix


def _tables(name: str, matrix: Any, obs: Any, genes: Any, log1p: Any) -> tuple[Table, Table]:
    import pandas as pd

    values = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix[:], dtype=float)
    if log1p is not None:
        notices.warning(f"{name}: X is marked as log1p, and was converted to logarithms of base 2.")
        values = values * math.log2(log1p.get("base") or math.e)
    frame = pd.DataFrame(values.T, pd.Index(genes, name="gene"), obs.index.rename(None))
    described = obs.rename(columns={"sample": "sample name"}).rename_axis("sample")
    return read_frame(name, frame), read_frame(f"{name}, obs", described)
