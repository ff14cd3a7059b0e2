"""The choice between profiles and a covariance matrix."""

from pathlib import Path

from grnfit.errors import Faults
from grnfit.io.tables import Source
from grnfit.io.tables.sources import path_of


def check_sources(option: str, data: object, cov: object, n: int | None, seed: int, faults: Faults) -> None:
    """`option` is the one that takes the profiles."""
    if (data is None) == (cov is None):
        faults.add(f"Give either {option}, or --cov with --n.")
    elif cov is not None and n is None:
        faults.add("--cov needs --n, the number of profiles behind the matrix.")
    elif data is not None and n is not None:
        faults.add(f"--n goes with --cov. The profiles of {option} are counted.")
    if seed < 0:
        faults.add(f"--seed must not be negative, and is {seed}.")


def files_among(*sources: "Source | None") -> tuple[Path, ...]:
    return tuple(path for path in map(path_of, sources) if path)
