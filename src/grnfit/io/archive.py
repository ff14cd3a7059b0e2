"""`fit.json`: a few headline figures, and everything needed to load the fit again."""

import base64
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import cattrs
import numpy as np

from grnfit.arrays import Flags, Floats, Ints, Names, Packed
from grnfit.errors import InputError
from grnfit.estimation.fit import Fit

FORMAT_VERSION = 1
ARCHIVE = "fit.json"

Saved = TypeVar("Saved", bound=Fit)


def plain_float(number: float) -> float | str:
    """JSON has no NaN or infinity, so these are spelt out."""
    return float(number) if np.isfinite(number) else str(number)


def _plain_array(array: Any) -> Any:
    if array.dtype != float:
        return array.tolist()
    cells, special = array.astype(object), ~np.isfinite(array)
    cells[special] = array[special].astype(str)
    return cells.tolist()


def _pack(array: Packed) -> dict[str, Any]:
    return {"shape": array.shape, "float32_le": base64.b64encode(array.astype("<f4").tobytes()).decode()}


def _unpack(packed: dict[str, Any], _: Any) -> Packed:
    return np.frombuffer(base64.b64decode(packed["float32_le"]), "<f4").reshape(packed["shape"])


def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    converter.register_unstructure_hook(float, plain_float)
    for hint, kind in ((Floats, float), (Ints, np.int64), (Flags, bool), (Names, str)):

        def matches(candidate: Any, hint: Any = hint) -> bool:
            return bool(candidate == hint)

        def build(cells: Any, _: Any, kind: Any = kind) -> Any:
            return np.array(cells, dtype=kind)

        converter.register_structure_hook_func(matches, build)
        converter.register_unstructure_hook_func(matches, _plain_array)
    converter.register_unstructure_hook_func(lambda hint: hint == Packed, _pack)
    converter.register_structure_hook_func(lambda hint: hint == Packed, _unpack)
    return converter


def write_archive(fit: Fit, folder: Path) -> None:
    libraries = {name: version(name) for name in ("grnfit", "numba", "numpy", "scipy")}
    document = {
        "format_version": FORMAT_VERSION,
        "objective": plain_float(fit.objective),
        "objective_name": fit.problem.objective,
        "converged": fit.converged,
        "alpha": fit.alpha,
        "lse": plain_float(fit.lse),
        "min_lse": fit.min_lse,
        "penalty": fit.penalty,
        "starts": fit.starts,
        "starts_at_best": fit.minima[0].hits,
        "seed": fit.seed,
        "versions": libraries | {"python": platform.python_version()},
        "checksums": dict(fit.checksums),
        "fit": _converter().unstructure(fit),
    }
    lines = (f" {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in document.items())
    (folder / ARCHIVE).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_archive(folder: Path, kind: type[Saved]) -> Saved:
    path = folder if folder.name == ARCHIVE else folder / ARCHIVE
    if not path.exists() and (folder / "analysis.json").exists():
        raise InputError(f"{folder} holds an analysis, and this needs a folder that `grnfit fit` wrote.")
    try:
        document = json.loads(path.read_bytes())
        if str(document.get("kind")).startswith("sem"):
            raise InputError(
                f"{path.parent} holds a structural equation model, and this needs a result of `grnfit fit`. "
                "Read its parameters.csv and fit.json directly."
            )
        if (saved := document["format_version"]) <= FORMAT_VERSION:
            return _converter().structure(document["fit"], kind)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Name the folder that `grnfit fit` wrote."
        ) from error
    except InputError:
        raise
    except (ValueError, LookupError, AttributeError, TypeError, cattrs.BaseValidationError) as error:
        raise InputError(f"{path} is damaged, or was not written by `grnfit fit`.") from error
    raise InputError(f"{path} has format version {saved}, from a newer grnfit. Upgrade grnfit to open it.")
