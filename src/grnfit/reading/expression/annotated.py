"""AnnData objects and their .h5ad files."""

import io
import math
from typing import Any

import numpy as np

from grnfit.errors import InputError, listing, needing_extra, notices
from grnfit.reading.tables import Table
from grnfit.reading.tables.files import check_cells
from grnfit.reading.tables.frames import read_frame

HDF5 = b"\x89HDF"


def is_anndata(source: object) -> bool:
    return hasattr(source, "obs") and hasattr(source, "var_names")


def read_h5ad(name: str, content: bytes, layer: str | None) -> tuple[Table, Table]:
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


def read_anndata(name: str, data: Any, layer: str | None) -> tuple[Table, Table]:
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
