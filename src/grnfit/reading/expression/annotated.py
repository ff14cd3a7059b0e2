"""AnnData: which matrix to read, what it holds, and its cells pooled into samples."""

import gzip
import io
import math
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grnfit.errors import InputError, listing, needing_extra, notices
from grnfit.expression.scales import Scale
from grnfit.reading.expression.bands import Bands
from grnfit.reading.expression.blocks import BlockMatrix, ValueSummary
from grnfit.reading.headings import CONDITION, SAMPLE, TIME
from grnfit.reading.tables import Request, Table, check_cells, path_of, read_bytes, read_frame

_HDF5 = b"\x89HDF"
_LARGEST_LOG1P = 30.0  # of any count or depth
_COPIED = 2**25  # values at a time
_MOST_REPLICATES = 50  # of one description; more are single cells


class AnnotatedMatrix(NamedTuple):
    """The chosen matrix of an AnnData, with what describes its rows."""

    matrix: BlockMatrix
    obs: Any
    log1p: Any  # scanpy's mark, if that may refer to this matrix


def is_anndata(source: Any) -> bool:
    if path := path_of(source):
        return _storage(path) is not None
    return hasattr(source, "obs") and hasattr(source, "var_names")


def _storage(path: Path) -> str | None:
    """How an AnnData is stored there, if one is. A pipe is not looked into, since that would empty it."""
    with suppress(OSError, EOFError, zlib.error):
        if path.is_dir() and any((path / mark).is_file() for mark in (".zgroup", "zarr.json")):
            return "zarr"
        if path.is_file():
            with path.open("rb") as file:
                if file.peek().startswith(_HDF5):
                    return "hdf5"
                if (
                    file.peek().startswith(b"\x1f\x8b")
                    and gzip.GzipFile(fileobj=file).read(len(_HDF5)) == _HDF5
                ):
                    return "gzip"
    return None


@contextmanager
def open_anndata(name: str, source: Any, layer: str | None) -> Iterator[AnnotatedMatrix]:
    """A file's matrix stays on disk, so no limit applies to its size. `name` is for an object."""
    if not (path := path_of(source)):
        yield _of_object(name, source, layer)
        return
    with needing_extra("anndata", f"To read {path}, install AnnData"), ExitStack() as stack:
        try:
            found = _of_file(path, layer, stack)
        except InputError:
            raise
        except (OSError, KeyError, AttributeError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{path} is not a readable AnnData file ({error}). Save it with write_h5ad or write_zarr."
            ) from error
        opened = stack.pop_all()
    with opened:
        yield found


def _of_object(name: str, data: Any, layer: str | None) -> AnnotatedMatrix:
    raw = None if data.raw is None else (data.raw.X, data.raw.var_names)
    matrix, genes, is_main = _chosen(name, (data.X, data.var_names), raw, data.layers, layer)
    log1p = data.uns.get("log1p") if is_main else None
    return AnnotatedMatrix(BlockMatrix(Bands(name, matrix), data.obs_names, genes), data.obs, log1p)


def _of_file(path: Path, layer: str | None, stack: ExitStack) -> AnnotatedMatrix:
    import h5py
    from anndata.io import read_elem, sparse_dataset

    if (storage := _storage(path)) == "zarr":
        file = _zarr_group(path)
    else:
        file = stack.enter_context(h5py.File(path if storage == "hdf5" else io.BytesIO(read_bytes(path))))
    if "encoding-type" not in file["obs"].attrs:  # the layout before AnnData 0.7
        return _of_object(str(path), _whole(path), layer)
    genes, obs = read_elem(file["var"]).index, read_elem(file["obs"])
    raw = (file["raw/X"], read_elem(file["raw/var"]).index) if "raw/X" in file else None
    matrix, genes, is_main = _chosen(str(path), (file.get("X"), genes), raw, file.get("layers", {}), layer)
    matrix = matrix if hasattr(matrix, "shape") else sparse_dataset(matrix)
    if tuple(matrix.shape) != (len(obs), len(genes)):
        raise ValueError("its matrix does not match obs and var")
    log1p = read_elem(file["uns/log1p"]) if "uns/log1p" in file and is_main else None
    return AnnotatedMatrix(BlockMatrix(Bands(str(path), matrix), obs.index, genes), obs, log1p)


def _zarr_group(path: Path) -> Any:
    import zarr

    return zarr.open_group(str(path), mode="r")


def _whole(path: Path) -> Any:
    import anndata

    if (storage := _storage(path)) == "zarr":
        return anndata.read_zarr(path)
    return anndata.read_h5ad(path if storage == "hdf5" else io.BytesIO(read_bytes(path)))


def copy_with_obsm(path: Path, destination: Path, key: str, frame: Any) -> None:
    """Write the AnnData as .h5ad with one more entry of obsm. Its matrices are not loaded."""
    import h5py
    from anndata.io import write_elem

    if (storage := _storage(path)) == "hdf5":
        shutil.copyfile(path, destination)
    with h5py.File(destination, "r+" if storage == "hdf5" else "w") as file:
        if storage == "zarr" and "encoding-type" in (store := _zarr_group(path)).attrs:
            _copy_group(store, file)
        if "encoding-type" in file.attrs and "obsm" in file:
            write_elem(file["obsm"], key, frame)
            return
    data = _whole(path)
    data.obsm[key] = frame
    data.write_h5ad(destination)


def _copy_group(source: Any, destination: Any) -> None:
    """From Zarr to HDF5, which hold numbers alike but text in their own ways."""
    from anndata.io import read_elem, write_elem

    destination.attrs.update(source.attrs)
    for key in source:
        kind = (part := source[key]).attrs.get("encoding-type", "array")
        if kind in ("dict", "raw", "csr_matrix", "csc_matrix"):
            _copy_group(part, destination.create_group(key))
        elif kind == "array" and getattr(part, "shape", None) and part.dtype.kind in "biuf":
            copy = destination.create_dataset(key, part.shape, part.dtype)
            copy.attrs.update(part.attrs)
            step = max(_COPIED // max(math.prod(part.shape[1:]), 1), 1)
            for at in range(0, part.shape[0], step):
                copy[at : at + step] = part[at : at + step]
        else:
            write_elem(destination, key, read_elem(part))


def _chosen(name: str, main: Any, raw: Any, layers: Any, layer: str | None) -> tuple[Any, Any, bool]:
    """The matrix, its genes, and whether scanpy's mark of log1p may refer to it."""
    named = [key for key in layers if key is not None]  # newer AnnData lists X as the layer None
    if layer in named:
        return layers[layer], main[1], False
    named += ["raw"] * bool(raw)
    matrix, genes = {None: main, "X": main, "raw": raw}.get(layer) or (None, None)
    if matrix is None:
        wanted = f"layer {layer}" if layer else "X"
        raise InputError(f"{name} has no {wanted}. Its layers, for --layer: {listing(named) or 'none'}.")
    if not layer and raw and len(lost := raw[1].difference(genes)):
        raise InputError(
            f"{name}: X lacks {len(lost):,} genes that .raw has ({listing(lost, 3)}). Give --layer raw for "
            "all genes, or --layer X."
        )
    if not layer and named:
        notices.warning(f"{name}: the values are those of X. --layer chooses another: {listing(named)}.")
    return matrix, genes, True


def log_base(name: str, values: ValueSummary, log1p: Any, scale: str | None) -> float | None:
    """The mark says only that log1p was once applied, so the values must bear it out."""
    if log1p is None:
        return None
    stated = Scale.named(scale) if scale in Scale.all() else None
    others = "Choose other values with --layer, such as raw or a layer of counts."
    if values.least < 0:
        if stated and stated.relative:
            notices.warning(
                f"{name} is marked as log1p but has negative values, which were left as they are."
            )
            return None
        raise InputError(
            f"{name} is marked as log1p, but has negative values, so it was scaled to z-scores or corrected "
            f"since. {others}"
        )
    if values.largest > _LARGEST_LOG1P or values.whole:
        if stated and stated.logged:
            raise InputError(
                f"{name} is marked as log1p, but holds no logarithms. Give --scale counts or linear."
            )
        notices.warning(f"{name} is marked as log1p but holds no logarithms, so it was left as it is.")
        return None
    if stated and not stated.logged:
        raise InputError(f"{name} holds log1p values, not {stated.words}. Give --scale log2. {others}")
    notices.warning(f"{name}: the values are marked as log1p, and were converted to logarithms of base 2.")
    return float(log1p.get("base") or math.e)


def read_anndata(
    name: str, source: Any, layer: str | None, scale: str | None, request: Request
) -> tuple[Table, Table]:
    """A table of genes by samples, and one that describes the samples."""
    with open_anndata(name, source, layer) as data:
        return _tables(*data, scale, request)


def _tables(
    matrix: BlockMatrix, obs: Any, log1p: Any, scale: str | None, request: Request
) -> tuple[Table, Table]:
    import pandas as pd

    name, headings = matrix.name, list(map(str, obs.columns))
    if chosen := SAMPLE.chosen(headings, request):
        values, obs = _pooled(matrix, obs, list(obs.columns[chosen]), log1p, scale, request)
    elif stated := TIME.among(headings, request) or CONDITION.among(headings, request):
        labels = obs.select_dtypes(exclude="number").columns.union([obs.columns[stated[0]]], sort=False)
        labels = [label for label in labels if 2 * obs[label].nunique() <= len(obs)]
        if labels and obs.groupby(labels, observed=True).size().max() > _MOST_REPLICATES:
            raise InputError(
                f"{name} seems to hold single cells, which are not replicates. Pool them with --column "
                f"sample=HEADING, naming the column of obs that has each cell's sample ({listing(headings)})."
            )
    if not chosen:
        try:
            check_cells(name, len(obs) * len(matrix.genes))
        except InputError as error:
            raise InputError(f"{error} Or pool single cells with {SAMPLE.advice}.") from error
        base, values = log_base(name, matrix.summary, log1p, scale), np.empty((len(obs), len(matrix.genes)))
        for rows, block in matrix:
            values[rows] = block.toarray() * math.log2(base or 2)
    frame = pd.DataFrame(values.T, pd.Index(matrix.genes, name="gene"), obs.index.rename(None), copy=False)
    described = obs.rename(
        columns=lambda label: f"{label} in obs" if str(label).casefold() == "sample" else label
    )
    return read_frame(name, frame), read_frame(f"{name}, obs", described.rename_axis("sample"))


def _pooled(
    matrix: BlockMatrix, obs: Any, by: list[Any], log1p: Any, scale: str | None, request: Request
) -> tuple[Any, Any]:
    """Counts are summed and other values averaged. A sample keeps what its cells have in common."""
    name = matrix.name
    if obs[by].isna().any(axis=None):
        raise InputError(f"{name}: some cells have no '{by[0]}'. Name their sample, or leave them out.")
    labels = [obs[label].astype(str) for label in by]
    codes, names = (labels[0].str.cat(labels[1:], sep=" ") if by[1:] else labels[0]).factorize()
    check_cells(name, len(names) * len(matrix.genes))
    groups = obs.groupby(codes)
    varied = [label for label, count in groups.nunique(dropna=False).max().items() if count > 1]
    if mixed := [
        label for label in varied if any(role.fits(str(label), request) for role in (TIME, CONDITION))
    ]:
        raise InputError(
            f"{name}: the cells of one '{by[0]}' differ in '{mixed[0]}', so they are not one sample. Give "
            "--column sample=HEADING once for each column that tells samples apart."
        )
    sizes, counted = np.bincount(codes), scale in Scale.all() and Scale.named(scale).counted
    base, values = log_base(name, matrix.summary, log1p, scale), np.zeros((len(names), len(matrix.genes)))
    for rows, cells in matrix:
        if base:  # the mean of logarithms would depend on how many cells have a zero
            cells.data = np.expm1(cells.data * math.log(base))
        places = np.repeat(codes[rows] * values.shape[1], np.diff(cells.indptr)) + cells.indices
        np.add.at(values.reshape(-1), places, cells.data)
    values /= 1 if counted else sizes[:, None]
    notices.warning(
        f"{name}: {len(obs):,} cells were {'summed' if counted else 'averaged'} into {len(names):,} samples "
        f"of {sizes.min():,} to {sizes.max():,} cells."
        + (f" That pools cells that differ in {listing(map(str, varied))}." if varied else "")
    )
    # A column that the user made part of the sample's name may still say its time or condition.
    kept = groups.first().drop(columns=varied).set_axis(names)
    kept = kept.drop(columns=[label for label in by if len(by) == 1])
    kept = kept.rename(columns={label: f"{label} (obs)" for label in by})
    return np.log2(1 + values) if base else values, kept
