"""Writing and opening the file, whatever its version."""

import json
from pathlib import Path

from grnfit.dynamics.saved import format_1
from grnfit.dynamics.saved.reading import read_fit
from grnfit.dynamics.saved.writing import headline, write_fit
from grnfit.errors import InputError
from grnfit.inference.fit import Estimate
from grnfit.writing.encoding import Json
from grnfit.writing.formats import ARCHIVE

FORMAT_VERSION = 2
_MIGRATIONS = {1: format_1.migrate}  # each gives a document of the next version


def write_archive(fit: Estimate, folder: Path) -> None:
    document = {"format_version": FORMAT_VERSION, **headline(fit), "fit": write_fit(fit)}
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
