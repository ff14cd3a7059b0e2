"""What the functions of `grnfit.loops` return."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from grnfit.api.findings import Presented
from grnfit.io.tables.files import checksum


@dataclass(frozen=True, eq=False, repr=False)
class LoopFindings(Presented):
    """A summary in words, tables (`table` is the main one), headline `facts` and a figure."""


def provenance(files: tuple[Path, ...], seed: int) -> dict[str, float | str]:
    """The facts that let a run be repeated."""
    inputs = "; ".join(f"{name} (SHA-256 {digest})" for name, digest in map(checksum, files))
    return {"seed": seed, "version": version("grnfit"), "inputs": inputs}
