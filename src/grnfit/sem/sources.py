"""The choice between profiles and a covariance matrix."""

from grnfit.dynamics.analyze.limits import count_faults
from grnfit.errors import Faults


def check_sources(option: str, data: object, cov: object, n: int | None, seed: int, faults: Faults) -> None:
    """`option` is the one that takes the profiles."""
    if (data is None) == (cov is None):
        faults.add(f"Give either {option}, or --cov with --n.")
    elif cov is not None and n is None:
        faults.add("--cov needs --n, the number of profiles behind the matrix.")
    elif data is not None and n is not None:
        faults.add(f"--n goes with --cov. The profiles of {option} are counted.")
    faults.found += count_faults(seed=(seed, 0))
