"""Provenance: the files that a result came from."""

from importlib.metadata import version
from pathlib import Path

from grnfit.reading.tables import path_of
from grnfit.writing.manifest import checksum


def files_among(*sources: object) -> tuple[Path, ...]:
    return tuple(filter(None, map(path_of, sources)))


def provenance(files: tuple[Path, ...], seed: int) -> dict[str, float | str]:
    """The facts that let a run be repeated."""
    inputs = "; ".join(f"{path.name} (SHA-256 {checksum(path)})" for path in files)
    return {"seed": int(seed), "version": version("grnfit"), "inputs": inputs}
