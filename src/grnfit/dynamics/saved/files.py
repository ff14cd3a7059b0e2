"""Writing and opening the file, whatever its version."""

import json
from pathlib import Path

import numpy as np

from grnfit.dynamics.saved import format_1
from grnfit.dynamics.saved.reading import read_fit
from grnfit.dynamics.saved.writing import headline, write_fit
from grnfit.errors import InputError
from grnfit.inference.estimate import Estimate
from grnfit.inference.fit import Fit
from grnfit.writing.encoding import Json, Lookup, floats
from grnfit.writing.formats import ARCHIVE

FORMAT_VERSION = 3


def _from_format_2(document: Json) -> Json:
    """Format 2 held a regression in the parts of a fit of equations, and nothing else has changed."""
    fit = document["fit"]
    if not (errors := fit["regression_errors"]):
        return document
    hyperparameters, estimates = fit["weighting"], fit["minima"]["estimates"]
    squares = np.hstack([floats(series["squares"]) for series in errors["conditions"]]).sum(axis=1)
    noise = Lookup(hyperparameters["noise"]["gene"], errors["gene"]).floats(hyperparameters["noise"]["sd"])
    regression = {
        "alpha": hyperparameters["alpha"],
        "alpha_chosen": hyperparameters["alpha_chosen"],
        "objective": fit["minima"]["objective"][0],
        "estimates": estimates | {"value": floats(estimates["values"]).ravel()},
        "genes": {"gene": errors["gene"], "noise": noise, "squared_errors": squares},
    }
    return document | {"fit": fit | {"regression": regression}}


_MIGRATIONS = {1: format_1.migrate, 2: _from_format_2}  # each gives a document of the next version


def write_archive(fit: Estimate, folder: Path) -> None:
    version = 2 if isinstance(fit, Fit) else FORMAT_VERSION  # the oldest that holds it
    document = {"format_version": version, **headline(fit), "fit": write_fit(fit)}
    lines = (
        f" {json.dumps(key)}: {json.dumps(value, allow_nan=False, separators=(',', ':'))}"
        for key, value in document.items()
    )
    (folder / ARCHIVE).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_archive(folder: Path) -> Estimate:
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
        if (version := document["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, from a newer grnfit. Upgrade grnfit to open it."
            )
        return _fit_in(document, version, path)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Name a folder of results that grnfit wrote."
        ) from error
    except InputError:
        raise
    except Exception as error:  # a wrong value can make the reader fail in any way
        raise InputError(f"{path} is damaged, or was not written by `grnfit fit`.") from error


def _fit_in(document: Json, version: int, path: Path) -> Estimate:
    versions = document.get("versions")
    try:
        for older in range(version, FORMAT_VERSION):
            document = _MIGRATIONS[older](document)
        return read_fit(document["fit"], versions)
    except InputError as error:
        raise InputError(f"{path} is damaged, or is from a newer grnfit. {error}") from error
