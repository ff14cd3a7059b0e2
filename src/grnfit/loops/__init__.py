"""Feed-forward loops: X regulates Y, and both regulate Z."""

from importlib import import_module
from typing import Any

# Users call these as `grnfit.loops.NAME`. They read and write files, and so live in `api.loops`.
# A module of this package with one of these names would hide it.
__all__ = ["LoopFindings", "fit", "scan", "test"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'grnfit.loops' has no attribute '{name}'")
    return getattr(import_module("grnfit.api.loops"), name)


def __dir__() -> list[str]:
    return __all__
