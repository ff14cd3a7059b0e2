"""AnnData: which matrix to read, what it holds, and its cells pooled into samples."""

import io
import math
from typing import Any

import numpy as np

from grnfit.errors import InputError, listing, needing_extra, notices
from grnfit.expression.scales import Scale
from grnfit.reading.headings import CONDITION, SAMPLE, TIME
from grnfit.reading.tables import Request, Table, check_cells, path_of, read_frame

HDF5 = b"\x89HDF"
_LARGEST_LOG1P = 30.0  # of any count or depth
_MOST_REPLICATES = 50  # of one description; more are single cells


def read_h5ad(
    name: str, content: bytes, layer: str | None, scale: str | None, request: Request
) -> tuple[Table, Table]:
    """Only the one matrix is unpacked, and only once its size is known to be within the limit."""
    with needing_extra("anndata", f"To read {name}, install AnnData"):
        import h5py
        from anndata.io import read_elem
    try:
        with h5py.File(io.BytesIO(content)) as file:
            genes = read_elem(file["var"]).index
            raw = (file["raw/X"], read_elem(file["raw/var"]).index) if "raw/X" in file else None
            matrix, genes, is_main = _chosen(name, (file.get("X"), genes), raw, file.get("layers", {}), layer)
            stored = matrix["data"] if isinstance(matrix, h5py.Group) else matrix
            check_cells(name, math.prod(stored.shape))
            log1p = read_elem(file["uns/log1p"]) if "uns/log1p" in file and is_main else None
            return _tables(name, read_elem(matrix), read_elem(file["obs"]), genes, log1p, scale, request)
    except (OSError, KeyError, AttributeError) as error:
        raise InputError(
            f"{name} is not a readable AnnData file ({error}). Save it with write_h5ad."
        ) from error


def read_anndata(
    name: str, data: Any, layer: str | None, scale: str | None, request: Request
) -> tuple[Table, Table]:
    """A table of genes by samples, and one that describes the samples."""
    matrix, genes, log1p = matrix_of(name, data, layer)
    return _tables(name, matrix[:], data.obs, genes, log1p, scale, request)


def matrix_of(name: str, data: Any, layer: str | None) -> tuple[Any, Any, Any]:
    """The matrix as it is stored, its genes, and scanpy's mark of log1p if that may refer to it."""
    raw = None if data.raw is None else (data.raw.X, data.raw.var_names)
    matrix, genes, is_main = _chosen(name, (data.X, data.var_names), raw, data.layers, layer)
    return matrix, genes, data.uns.get("log1p") if is_main else None


def load_anndata(source: Any) -> Any:
    """The whole AnnData that a source is or names, or None for a table."""
    if not (path := path_of(source)) or not path.is_file():
        return source if hasattr(source, "obs") and hasattr(source, "var_names") else None
    try:
        with path.open("rb") as file:
            if ".h5ad" not in path.suffixes and not file.peek().startswith(HDF5):
                return None
        with needing_extra("anndata", f"To read {path}, install AnnData"):
            import anndata
        return anndata.read_h5ad(path)
    except (OSError, KeyError, AttributeError, TypeError) as error:
        raise InputError(f"{path} cannot be read ({error}). An AnnData is saved with write_h5ad.") from error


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


def log_base(name: str, matrix: Any, log1p: Any, scale: str | None) -> float | None:
    """The mark says only that log1p was once applied, so the values must bear it out."""
    if log1p is None:
        return None
    values = matrix.data if hasattr(matrix, "toarray") else np.asarray(matrix)
    values = values[np.isfinite(values)]
    stated = Scale.named(scale) if scale in Scale.all() else None
    others = "Choose other values with --layer, such as raw or a layer of counts."
    if values.min(initial=0) < 0:
        if stated and stated.relative:
            notices.warning(
                f"{name} is marked as log1p but has negative values, which were left as they are."
            )
            return None
        raise InputError(
            f"{name} is marked as log1p, but has negative values, so it was scaled to z-scores or corrected "
            f"since. {others}"
        )
    if values.max(initial=0) > _LARGEST_LOG1P or (values == np.round(values)).all():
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


def _tables(
    name: str, matrix: Any, obs: Any, genes: Any, log1p: Any, scale: str | None, request: Request
) -> tuple[Table, Table]:
    import pandas as pd

    base, headings = log_base(name, matrix, log1p, scale), list(map(str, obs.columns))
    matrix = matrix.astype(float) * math.log2(base) if base else matrix
    if chosen := SAMPLE.chosen(headings, request):
        matrix, obs = _pooled(name, matrix, obs, list(obs.columns[chosen]), bool(base), scale, request)
    elif stated := TIME.among(headings, request) or CONDITION.among(headings, request):
        labels = obs.select_dtypes(exclude="number").columns.union([obs.columns[stated[0]]], sort=False)
        labels = [label for label in labels if 2 * obs[label].nunique() <= len(obs)]
        if labels and obs.groupby(labels, observed=True).size().max() > _MOST_REPLICATES:
            raise InputError(
                f"{name} seems to hold single cells, which are not replicates. Pool them with --column "
                f"sample=HEADING, naming the column of obs that has each cell's sample ({listing(headings)})."
            )
    check_cells(name, math.prod(matrix.shape))
    values = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)
    frame = pd.DataFrame(values.T, pd.Index(genes, name="gene"), obs.index.rename(None))
    described = obs.rename(
        columns=lambda label: f"{label} in obs" if str(label).casefold() == "sample" else label
    )
    return read_frame(name, frame), read_frame(f"{name}, obs", described.rename_axis("sample"))


def _pooled(
    name: str, matrix: Any, obs: Any, by: list[Any], is_log1p: bool, scale: str | None, request: Request
) -> tuple[Any, Any]:
    """Counts are summed and other values averaged. A sample keeps what its cells have in common."""
    from scipy import sparse

    if obs[by].isna().any(axis=None):
        raise InputError(f"{name}: some cells have no '{by[0]}'. Name their sample, or leave them out.")
    codes, names = obs[by].astype(str).agg(" ".join, axis=1).factorize()
    check_cells(name, len(names) * matrix.shape[1])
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
    shares = np.ones(codes.size) if counted else 1 / sizes[codes]
    members = sparse.csr_array((shares, (codes, np.arange(codes.size))))
    cells = sparse.csr_array(matrix, dtype=float)
    # The mean of logarithms would depend on how many cells have a zero.
    values = (members @ ((cells * math.log(2)).expm1() if is_log1p else cells)).toarray()
    notices.warning(
        f"{name}: {len(obs):,} cells were {'summed' if counted else 'averaged'} into {len(names):,} samples "
        f"of {sizes.min():,} to {sizes.max():,} cells."
        + (f" That pools cells that differ in {listing(map(str, varied))}." if varied else "")
    )
    # A column that the user made part of the sample's name may still say its time or condition.
    kept = groups.first().drop(columns=varied).set_axis(names)
    kept = kept.drop(columns=[label for label in by if len(by) == 1])
    kept = kept.rename(columns={label: f"{label} (obs)" for label in by})
    return np.log2(1 + values) if is_log1p else values, kept
